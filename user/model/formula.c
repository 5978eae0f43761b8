// SPDX-License-Identifier: MIT
#include "model/formula.h"

#include <math.h>
#include <stdlib.h>

/* At each level of nesting, a sum and a product may wait for their right sides. */
#define MAX_OPERANDS (2 * (MAX_FORMULA_DEPTH + 1) + 1)

static double combine(enum formula_op op, double left, double right)
{
	double result = op == FORMULA_ADD	 ? left + right
			: op == FORMULA_SUBTRACT ? left - right
			: op == FORMULA_MULTIPLY ? left * right
			: right			 ? left / right
						 : NAN;

	/* An infinity would come back as 0 from the next division. */
	return isfinite(result) ? result : NAN;
}

double formula_value(const struct formula *formula, const double *terms, double seconds)
{
	double operands[MAX_OPERANDS + 1] = { 0 };
	double *top = operands;

	for (size_t i = 0; i < formula->nr_steps; i++) {
		const struct formula_step *step = &formula->steps[i];

		switch (step->op) {
		case FORMULA_NUMBER:
			*++top = step->number;
			break;
		case FORMULA_TERM:
			*++top = terms[step->term];
			break;
		case FORMULA_SECONDS:
			*++top = seconds;
			break;
		case FORMULA_NEGATE:
			*top = -*top;
			break;
		default:
			top--;
			*top = combine(step->op, top[0], top[1]);
		}
	}
	/* Never -0. */
	return *top ? *top : 0;
}

void formulas_free(struct formulas *formulas)
{
	for (size_t i = 0; i < formulas->count; i++) {
		struct formula *formula = &formulas->items[i];

		for (size_t term = 0; term < formula->nr_terms; term++)
			free(formula->terms[term].event);
		free(formula->terms);
		free(formula->steps);
		free(formula->name);
	}
	free(formulas->items);
	*formulas = (struct formulas){ 0 };
}
