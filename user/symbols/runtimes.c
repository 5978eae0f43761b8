// SPDX-License-Identifier: MIT
#include "symbols/runtimes.h"

#include <fnmatch.h>
#include <string.h>

#include "base/macros.h"

const struct runtime runtimes[NR_RUNTIMES] = {
	{ "a program", "have it write /tmp/perf-PID.map or a jitdump file" },
	{ "Java",
	  "run `jcmd PID Compiler.perfmap` before the trace ends, or start it as `java "
	  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer`",
	  { "libjvm.so*" } },
	{ "Node.js",
	  "start it as `node --perf-basic-prof --interpreted-frames-native-stack`",
	  { "node", "libnode.so*" } },
	{ ".NET", "start it with DOTNET_PerfMapEnabled=1 set", { "libcoreclr.so*" } },
	{ "Mono", "start it as `mono --jitmap`", { "mono-sgen" } },
	{ "Erlang", "start it as `erl +JPperf true`", { "beam.smp" } },
	{ "Julia", "start it with ENABLE_JITPROFILING=1 set", { "libjulia.so*" } },
	{ "Wasmtime", "start it as `wasmtime --profile=perfmap`", { "wasmtime" } },
	{ "Ruby", "start it as `ruby --yjit-perf`", { "ruby", "libruby*.so*" } },
	{ "PHP", "start it as `php -d opcache.jit_debug=0x10`", { "opcache.so" } },
	{ "PostgreSQL", "set jit_profiling_support = on", { "llvmjit.so" } },
};

size_t runtime_of_file(const char *path)
{
	const char *name = basename(path);

	for (size_t i = 1; i < NR_RUNTIMES; i++)
		for (size_t j = 0; j < ARRAY_SIZE(runtimes[i].files) && runtimes[i].files[j]; j++)
			if (!fnmatch(runtimes[i].files[j], name, 0))
				return i;
	return 0;
}
