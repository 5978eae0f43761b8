// SPDX-License-Identifier: MIT
#include "host/bpf/refusals.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "base/file.h"
#include "base/macros.h"

/* libbpf's own probe goes by the verifier's wording, and passes a helper no valid arguments. */
bool refuses_counter_times(void)
{
	const int size = sizeof(struct bpf_perf_event_value);
	int map AUTO_CLOSE = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, sizeof(__u32),
					    sizeof(__u32), 1, NULL);
	const struct bpf_insn code[] = {
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, .imm = map },
		{},
		{ BPF_ALU64 | BPF_MOV, BPF_REG_2, .imm = 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_3, BPF_REG_10 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_3, .imm = -size },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_4, .imm = size },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_perf_event_read_value },
		{ BPF_JMP | BPF_EXIT },
	};
	int program AUTO_CLOSE = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "Dual MIT/GPL",
					       code, ARRAY_SIZE(code), NULL);

	return map >= 0 && program == -EINVAL;
}
