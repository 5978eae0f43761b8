// SPDX-License-Identifier: MIT
/* Takes the input for a --metric, and works it out on some counts. */
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/mem.h"
#include "parse/spec/formula_parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text AUTO_FREE = xstrndup((const char *)data, size);
	struct formulas formulas AUTO(formulas_free) = { 0 };
	struct error err;

	if (formula_parse(&formulas, text, &err)) {
		assert(err.status == STATUS_USAGE);
		return 0;
	}

	const struct formula *formula = formulas.items;
	double *terms AUTO_FREE = xcalloc(formula->nr_terms, sizeof(*terms));

	for (size_t i = 0; i < formula->nr_terms; i++) {
		const struct formula_term *term = &formula->terms[i];

		assert(!strncmp(text + term->offset, term->event, strlen(term->event)));
		terms[i] = (double)i;
	}
	assert(!isinf(formula_value(formula, terms, 1)));
	/* No formula makes a number of a count that is missing. */
	terms[0] = NAN;
	assert(!formula->nr_terms || isnan(formula_value(formula, terms, 1)));
	return 0;
}
