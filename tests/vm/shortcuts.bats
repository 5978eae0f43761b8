#!/usr/bin/env bats
# The kernel pairs and sums the spans of its own functions too.

load guest

# bats test_tags=smoke,cross
@test "the calls of a kernel function are summed without records" {
	btscript --span syscalls:lseek --by comm --value ret -o expected -- random_spans 1 2 20
	RANDOM_STALLS=1 btscript --span 'kprobe:__*64_sys_lseek()(ret:s64)' --by comm --value ret \
		--buffer-size 4K -o summed -- random_spans 1 2 20
	same "$(<summed)" "$(<expected)"
	same "$(wc -l <summed)" 3
}
