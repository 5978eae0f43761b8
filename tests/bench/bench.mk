# SPDX-License-Identifier: MIT
#
#   make bench         each speed and memory target beside its peer; BENCH='stream start' for some
#   make bench-quick   the same rows in under three minutes, with fewer and smaller runs
#   make soak          SOAK_SECONDS of mixed load, with flat memory and descriptors

BENCH_PROGRAMS := $(patsubst tests/%.c,$(O)/%,$(wildcard tests/bench/*.c))
RUNS := 5
SOAK_SECONDS := 600

.PHONY: bench bench-quick soak

bench-quick: RUNS := quick
bench bench-quick:
	$(call need,workloads test bench)
	$(Q)+$(submake) all workloads $(BENCH_PROGRAMS) $(O)/large-program $(O)/servers
	$(Q)scripts/dev/as-root unshare -m tests/bench/run $(abspath $(O)) $(RUNS) $(BENCH)

soak:
	$(call need,workloads test)
	$(Q)+$(submake) all workloads
	$(Q)scripts/dev/as-root tests/bench/soak $(abspath $(O)) $(SOAK_SECONDS)

$(O)/bench/%: tests/bench/%.c $(O)/libbttools.a
	$(call step,CC)
	$(Q)$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

$(O)/large-program: scripts/dev/packages.txt
	$(call step,FETCH)
	$(Q)scripts/dev/deps --unpack $@ large-program && touch $@
