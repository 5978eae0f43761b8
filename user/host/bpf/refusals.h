/* SPDX-License-Identifier: MIT */
/* Asks the kernel about one helper, with a program that does nothing but call it. */
#pragma once

#include <stdbool.h>

/* Debian's 6.12.122 lists bpf_perf_event_read_value() as a helper, and then refuses it. */
bool refuses_counter_times(void);
