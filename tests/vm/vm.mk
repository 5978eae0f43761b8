# SPDX-License-Identifier: MIT
#
#   make test-vm   the live tests and those of tests/vm, in each of GUESTS; see tests/vm/run
#                  TAG=smoke for only the tests with that tag

AMD64_GUESTS := amd64-6.1 amd64-6.12 rt
ARM64_GUESTS := arm64-6.1 pmu
GUESTS := $(AMD64_GUESTS) $(ARM64_GUESTS)
# What tests/vm/last does to a kernel cannot be undone.
GUEST_TESTS := tests tests/vm tests/vm/last
NOT_IN_GUESTS := '!host,!pmu'
NOT_ON_ARM64 := '!host,!pmu,!x86'

.PHONY: test-vm

test-vm:
	$(call need,workloads test vm)
	$(Q)+$(MAKE) --no-print-directory -k -j1 $(GUESTS:%=test-vm-%)

# $(call in_guest,GUEST,TAGS)
in_guest = MAKEFLAGS= O=$(O) tests/vm/run $(1) \
	bats --print-output-on-failure --timing $(GUEST_TESTS) --filter-tags $(TAG:%=%,)$(2)

test-vm-amd64-%:
	$(call in_guest,amd64-$*,$(NOT_IN_GUESTS))

# Counting instructions slows QEMU down a lot, so the tests that need it get a boot of their own.
test-vm-arm64-%:
	PMU=off $(call in_guest,arm64-$*,$(NOT_ON_ARM64))

test-vm-rt:
	$(call in_guest,amd64-6.1-rt,smoke --filter-tags rt)

test-vm-pmu:
	$(call in_guest,arm64-6.1,pmu)
