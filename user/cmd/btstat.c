// SPDX-License-Identifier: MIT
#include "cmd/btstat_options.h"

int main(int argc, char **argv)
{
	struct btstat_settings settings AUTO(btstat_settings_free) = btstat_defaults();
	struct error err;
	int status = -1;

	switch (tool_parse(&btstat_tool, argc, argv, &settings, &settings.common,
			   &settings.run.target, &err)) {
	case PARSE_DONE:
		return 0;
	case PARSE_RUN:
		if (!check_options(&settings, &err))
			status = run_stat(&settings.run, &err);
		break;
	case PARSE_FAILED:
		break;
	}
	return tool_exit(status, &err);
}
