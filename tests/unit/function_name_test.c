// SPDX-License-Identifier: MIT
#include "code/function_name.h"

#include "base/macros.h"
#include "check.h"

#define NO_MATCH (-1)

static const struct example {
	const char *typed;
	const char *symbol;
	int kind;
	bool is_go;
} examples[] = {
	{ "f", "f@@VERSION_1", SYMBOL_WHOLE },
	{ "f", "f.__uniq.12.llvm.34", SYMBOL_WHOLE },
	{ "f", "f.lto_priv.0.constprop.1", SYMBOL_SPECIALIZED },
	{ "f", "f.constprop.0.isra.0", SYMBOL_RESHAPED },
	{ "f", "f.12", SYMBOL_RESHAPED },
	{ "f", "f.part.0.isra.0", SYMBOL_PART },
	{ "f", "f.constprop.0.cold", SYMBOL_COLD },
	{ "f", "f._omp_fn.0", NO_MATCH },
	{ "f", "f.resolver", NO_MATCH },
	{ "f", "ff", NO_MATCH },
	{ "?", "f.isra.0", NO_MATCH },
	{ "f", "_Z1fi", SYMBOL_WHOLE },
	{ "f", "_ZN1n1fEi", NO_MATCH },
	{ "n::f", "_ZN1n1fEi.isra.0", SYMBOL_RESHAPED },
	{ "_ZN1n1fEi", "_ZN1n1fEi.isra.0", SYMBOL_RESHAPED },
	{ "n::f", "_ZN1n1fB5cxx11Ev", SYMBOL_WHOLE },
	{ "n::f", "_ZN1n12_GLOBAL__N_11fEi", SYMBOL_WHOLE },
	{ "n::f", "_ZThn8_N1n1fEi", NO_MATCH },
	{ "n::operator<", "_ZN1nIiEltEi", SYMBOL_WHOLE },
	{ "n::*", "_ZN1n1fEi", SYMBOL_WHOLE },
	{ "n*f", "_ZN1n1fEi", NO_MATCH },
	{ "main.f", "main.f.abi0", SYMBOL_WHOLE, true },
	{ "main.init", "main.init.0", NO_MATCH, true },
	{ "main.(*T).f", "main.(*T[go.shape.[]int]).f", SYMBOL_SPECIALIZED, true },
	{ "main.(*T).f", "main.(*TT).f", NO_MATCH, true },
	{ "main.(*T).*", "main.(*TT).f", NO_MATCH, true },
	{ "main.(*).f", "main.(*TT).f", SYMBOL_WHOLE, true },
};

int main(void)
{
	for (const struct example *at = examples; at < examples + ARRAY_SIZE(examples); at++) {
		struct name_pattern pattern = name_pattern_parse(at->typed, at->is_go);
		struct name_match match = name_pattern_match(&pattern, at->symbol);
		int kind = match.name ? (int)match.kind : NO_MATCH;

		CHECK_THAT(kind == at->kind, "%s as %s is of kind %d", at->symbol, at->typed, kind);
		free(match.name);
		name_pattern_free(&pattern);
	}
	return 0;
}
