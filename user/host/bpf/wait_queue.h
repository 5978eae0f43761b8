/* SPDX-License-Identifier: MIT */
/*
 * Joins waits with their stacks, which have records of their own: the waker's comes before the
 * wait, and the waiter's once it has a CPU. All that comes meanwhile is held, to keep the order.
 */
#pragma once

#include "model/loss.h"
#include "plan/unpacker.h"

struct wait_queue;

struct wait_queue *wait_queue_new(const struct unpacker *unpacker);
void wait_queue_free(struct wait_queue *queue); /* or NULL */

/* Waits are cut to fit. Like every time here, these are on the clock of the records. */
void wait_queue_set_run(struct wait_queue *queue, uint64_t from_ns, uint64_t until_ns);

/*
 * Is shown each record once wait_queue_next() has none. False if it has no use for it, and the
 * record may go on as it is.
 */
bool wait_queue_take(struct wait_queue *queue, const struct record *record);

/* The next record, or NULL. A stack that is missing is waited for if it was due after `due_ns`. */
const struct record *wait_queue_next(struct wait_queue *queue, uint64_t due_ns);

/* The time of the oldest record that is held, or else the end of the run. */
uint64_t wait_queue_oldest_ns(const struct wait_queue *queue);

void wait_queue_report(const struct wait_queue *queue, struct loss_notes *notes);
