// SPDX-License-Identifier: MIT
#include "host/bpf/slots.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "base/mem.h"
#include "host/bpf/cgroup_keys.h"

#define READ_TRIES 1000

struct slots {
	struct tracer *tracer;
	struct ring_buffer *alerts;
	size_t nr_totals;
	size_t nr_flag_words;
	__u64 *seen; /* each slot's totals at its previous visit */
	/*
	 * The dirty flags of the previous harvest. BPF has no barrier between a total and its flag,
	 * so a slot is read once more after it was last flagged.
	 */
	uint64_t *recent;
	uint64_t next_free;
	/* With totals by CPU: what the threads that now wait on each have waited so far. */
	struct open_waits {
		uint64_t runnable_ns;
		uint64_t blocked_ns;
	} * open_waits;
	struct bt_slot *copy;
};

struct harvest_pass {
	enum harvest which;
	uint64_t now_ns;
	slot_visitor *visit;
	void *context;
};

static struct bt_slot *slot_at(const struct slots *slots, uint32_t index)
{
	return (struct bt_slot *)(slots->tracer->slots + index * slots->tracer->slot_size);
}

static uint32_t first_cpu_slot(const struct slots *slots)
{
	return BT_FIRST_THREAD_SLOT + slots->tracer->plan.config.nr_thread_slots;
}

/* Among the slots of CPUs. */
static size_t cpu_slot_number(const struct slots *slots, uint32_t key, uint32_t cpu)
{
	return (size_t)key * slots->tracer->nr_cpus + cpu;
}

static size_t nr_cpu_slots(const struct slots *slots)
{
	return slots->tracer->nr_slots - first_cpu_slot(slots);
}

/* Slots are first handed out in order, so a small target leaves most of them untouched. */
static uint32_t end_of_used_slots(const struct slots *slots)
{
	return MIN(BT_FIRST_THREAD_SLOT + slots->tracer->state->next_free_slot,
		   first_cpu_slot(slots));
}

static void offer(struct slots *slots, uint32_t first, uint32_t count)
{
	struct tracer *tracer = slots->tracer;

	for (uint32_t index = first; index < first + count; index++)
		tracer->free_slots[slots->next_free++ % tracer->plan.config.nr_thread_slots] =
			index;
	__atomic_fetch_add(&tracer->state->nr_free_slots, count, __ATOMIC_RELEASE);
}

static int ignore_alert(void *context UNUSED, void *data UNUSED, size_t size UNUSED)
{
	return 0;
}

struct slots *slots_open(struct tracer *tracer, struct error *err)
{
	struct ring_buffer *alerts =
		ring_buffer__new(tracer_alerts_fd(tracer), ignore_alert, NULL, NULL);
	struct slots *slots;

	if (!alerts) {
		error_set(err, STATUS_FAILED, errno, "cannot map a BPF ring buffer");
		return NULL;
	}
	slots = xcalloc(1, sizeof(*slots));
	slots->tracer = tracer;
	slots->alerts = alerts;
	slots->nr_totals = tracer->plan.config.nr_totals;
	slots->nr_flag_words = howmany(first_cpu_slot(slots), sizeof(uint64_t));
	slots->seen = xcalloc(tracer->nr_slots * slots->nr_totals, sizeof(*slots->seen));
	slots->recent = xcalloc(slots->nr_flag_words, sizeof(*slots->recent));
	slots->open_waits = xcalloc(nr_cpu_slots(slots), sizeof(*slots->open_waits));
	slots->copy = xcalloc(1, tracer->slot_size);
	offer(slots, BT_FIRST_THREAD_SLOT, tracer->plan.config.nr_thread_slots);
	return slots;
}

void slots_close(struct slots *slots)
{
	if (!slots)
		return;
	ring_buffer__free(slots->alerts);
	free(slots->seen);
	free(slots->recent);
	free(slots->open_waits);
	free(slots->copy);
	free(slots);
}

int slots_alert_fd(const struct slots *slots)
{
	return ring_buffer__epoll_fd(slots->alerts);
}

/* Copies a slot as of one moment, so that its ratios hold. Returns false if it kept changing. */
static bool copy_slot(struct slots *slots, uint32_t index)
{
	const struct bt_slot *slot = slot_at(slots, index);
	const volatile uint64_t *from = (const volatile uint64_t *)slot;

	for (int tries = 0; tries < READ_TRIES; tries++) {
		uint32_t sequence = __atomic_load_n(&slot->sequence, __ATOMIC_ACQUIRE);

		/* Word by word: memcpy() may tear a total that is being added to. */
		for (size_t i = 0; i < slots->tracer->slot_size / sizeof(*from); i++)
			memcpy((char *)slots->copy + i * sizeof(*from), &(uint64_t){ from[i] },
			       sizeof(*from));
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (sequence % 2 == 0 &&
		    sequence == __atomic_load_n(&slot->sequence, __ATOMIC_RELAXED))
			return true;
	}
	return false;
}

/* BPF credits a wait when it ends. An interval gets its share of one that has not. */
static void add_open_wait(struct slots *slots, struct bt_slot *slot, uint64_t now_ns)
{
	const struct tracer *tracer = slots->tracer;
	uint64_t end_ns = slot->is_abandoned ? slot->abandoned_ns : now_ns;
	uint64_t waited = MAX(end_ns, slot->since_ns) - slot->since_ns;
	uint64_t runnable = slot->state == BT_RUNNABLE ? waited : 0;
	uint64_t blocked = slot->state == BT_BLOCKED ? waited : 0;
	struct open_waits *sum;

	if (slot->cpu >= tracer->nr_cpus || tracer->cpus[slot->cpu].left_out ||
	    slot->cgroup == BT_NO_CGROUP)
		return;
	slot->totals[BT_RUNNABLE_NS] += runnable;
	slot->totals[BT_BLOCKED_NS] += blocked;
	if (!tracer->plan.config.by_cpu)
		return;
	sum = &slots->open_waits[cpu_slot_number(slots, slot->cgroup, slot->cpu)];
	sum->runnable_ns += runnable;
	sum->blocked_ns += blocked;
}

/* Replaces totals by their growth. With an open wait they can be a moment behind what was seen. */
static void take_growth(struct slots *slots, uint32_t index, __u64 *totals)
{
	__u64 *seen = &slots->seen[index * slots->nr_totals];

	for (size_t i = 0; i < slots->nr_totals; i++) {
		totals[i] = MAX(totals[i], seen[i]) - seen[i];
		seen[i] += totals[i];
	}
}

static bool did_something(const struct plan *plan, const __u64 *growth)
{
	bool counted = growth[BT_ON_CPU_NS];

	for (size_t i = 0; !counted && i < plan->request.nr_counted; i++)
		counted = plan_reading(plan, i, growth).value;
	return counted;
}

static struct count_owner owner_of(uint32_t index, const struct bt_slot *slot)
{
	struct count_owner owner = {
		.kind = index == BT_SLOT_OVERFLOW ? OWNER_OVERFLOW : OWNER_THREAD,
		.cpu = NO_CPU,
		.serial = slot->serial,
		.pid = slot->pid,
		.tid = slot->tid,
		.comm = "swapper",
		.exited = slot->state == BT_DEAD,
	};

	if (index != BT_SLOT_IDLE)
		strncpy(owner.comm, slot->comm, sizeof(owner.comm));
	owner.comm[sizeof(owner.comm) - 1] = '\0';
	return owner;
}

static void set_dirty(struct slots *slots, uint32_t index, bool dirty)
{
	((volatile uint8_t *)slots->tracer->dirty_slots)[index] = dirty;
}

static void clear(struct slots *slots, uint32_t index)
{
	memset(slot_at(slots, index), 0, slots->tracer->slot_size);
	memset(&slots->seen[index * slots->nr_totals], 0, slots->nr_totals * sizeof(*slots->seen));
	set_dirty(slots, index, false);
}

static void recycle(struct slots *slots, uint32_t index)
{
	clear(slots, index);
	offer(slots, index, 1);
}

/* Whether it was left at a change of name, and no CPU credits it any more. */
static bool is_deserted(const struct slots *slots, uint32_t index)
{
	if (!__atomic_load_n(&slot_at(slots, index)->is_abandoned, __ATOMIC_ACQUIRE))
		return false;
	for (uint32_t cpu = 0; cpu < slots->tracer->nr_cpus; cpu++)
		if (__atomic_load_n(&slots->tracer->cpus[cpu].slot, __ATOMIC_ACQUIRE) == index)
			return false;
	return true;
}

static void harvest_thread(struct slots *slots, uint32_t index, const struct harvest_pass *pass)
{
	const struct plan *plan = &slots->tracer->plan;
	enum bt_thread_state state =
		__atomic_load_n(&slot_at(slots, index)->state, __ATOMIC_RELAXED);
	bool is_shared = index < BT_FIRST_THREAD_SLOT;
	bool has_ended = state == BT_DEAD || is_deserted(slots, index);
	struct bt_slot *slot = slots->copy;
	struct count_owner owner;
	bool shows_idle;

	if ((state == BT_FREE && !is_shared) || (pass->which == HARVEST_DEAD && !has_ended))
		return;
	/* Totals only grow, so a torn copy is good enough unless it is the last. */
	if (!copy_slot(slots, index) && (has_ended || slot->state == BT_DEAD)) {
		set_dirty(slots, index, true);
		return;
	}
	if (plan->config.waits)
		add_open_wait(slots, slot, pass->now_ns);
	take_growth(slots, index, slot->totals);
	owner = owner_of(index, slot);
	owner.exited |= has_ended;
	shows_idle = pass->which == HARVEST_ALL && !is_shared && slot->cgroup != BT_NO_CGROUP;
	if (pass->visit && !plan->config.by_cpu &&
	    (shows_idle || did_something(plan, slot->totals)))
		pass->visit(pass->context, &owner, slot->totals);
	if (owner.exited)
		recycle(slots, index);
}

static void harvest_flagged(struct slots *slots, const struct harvest_pass *pass)
{
	uint64_t *dirty = slots->tracer->dirty_slots;

	for (size_t word = 0; word < slots->nr_flag_words; word++) {
		uint64_t flags = __atomic_load_n(&dirty[word], __ATOMIC_RELAXED);
		uint64_t due = slots->recent[word];

		if (flags && pass->which != HARVEST_DEAD)
			flags = __atomic_exchange_n(&dirty[word], 0, __ATOMIC_SEQ_CST);
		if (pass->which != HARVEST_DEAD)
			slots->recent[word] = flags;
		for (due |= flags; due; due &= due - 1) {
			uint32_t index = word * sizeof(due) + __builtin_ctzll(due) / 8;

			if (index < first_cpu_slot(slots))
				harvest_thread(slots, index, pass);
		}
	}
}

/* Without cgroups, all is under the key 0. */
static uint32_t *keys_in_use(const struct tracer *tracer, size_t *count)
{
	uint32_t *keys = NULL;

	*count = 0;
	for (uint32_t key = 0; key < MAX(tracer->plan.config.nr_cgroups, 1); key++)
		if (!tracer->cgroups || cgroup_keys_rows(tracer->cgroups, key)->count)
			*ARRAY_PUSH(keys, *count) = key;
	return keys;
}

/* One row tells that a cgroup is there. Of its other CPUs, the idle ones need none. */
static void visit_cpu(const struct tracer *tracer, uint32_t key, uint32_t cpu, const __u64 *growth,
		      const struct harvest_pass *pass)
{
	struct count_owner owner = { .kind = OWNER_TARGET, .cpu = cpu };
	bool is_active = did_something(&tracer->plan, growth);
	const struct cgroup_rows *rows;

	if (!tracer->cgroups) {
		if (!tracer->cpus[cpu].left_out && (is_active || id_list_has(&tracer->online, cpu)))
			pass->visit(pass->context, &owner, growth);
		return;
	}
	rows = cgroup_keys_rows(tracer->cgroups, key);
	for (size_t i = 0; (is_active || !cpu) && i < rows->count; i++) {
		owner.cgroup = rows->names[i];
		pass->visit(pass->context, &owner, growth);
	}
}

/* The CPUs are read before the threads, so that a wait which ends between is not counted twice. */
static void harvest_by_cpu(struct slots *slots, const struct harvest_pass *pass)
{
	const struct tracer *tracer = slots->tracer;
	size_t nr_totals = slots->nr_totals, nr_cpus = tracer->nr_cpus, nr_keys;
	uint32_t *keys AUTO_FREE = keys_in_use(tracer, &nr_keys);
	__u64 *all_totals AUTO_FREE = xcalloc(nr_keys * nr_cpus * nr_totals, sizeof(*all_totals));

	for (size_t i = 0; i < nr_keys * nr_cpus; i++) {
		size_t number = cpu_slot_number(slots, keys[i / nr_cpus], i % nr_cpus);

		copy_slot(slots, first_cpu_slot(slots) + number);
		memcpy(&all_totals[i * nr_totals], slots->copy->totals, nr_totals * sizeof(__u64));
		slots->open_waits[number] = (struct open_waits){ 0 };
	}
	for (uint32_t index = BT_FIRST_THREAD_SLOT; index < end_of_used_slots(slots); index++)
		harvest_thread(slots, index, pass);
	for (size_t i = 0; i < nr_keys * nr_cpus; i++) {
		size_t number = cpu_slot_number(slots, keys[i / nr_cpus], i % nr_cpus);
		__u64 *totals = &all_totals[i * nr_totals];

		totals[BT_RUNNABLE_NS] += slots->open_waits[number].runnable_ns;
		totals[BT_BLOCKED_NS] += slots->open_waits[number].blocked_ns;
		take_growth(slots, first_cpu_slot(slots) + number, totals);
		if (pass->visit)
			visit_cpu(tracer, keys[i / nr_cpus], i % nr_cpus, totals, pass);
	}
}

void slots_clear_cgroup(struct slots *slots, uint32_t key)
{
	for (uint32_t cpu = 0; cpu < slots->tracer->nr_cpus; cpu++)
		clear(slots, first_cpu_slot(slots) + cpu_slot_number(slots, key, cpu));
}

void slots_harvest(struct slots *slots, enum harvest which, slot_visitor *visit, void *context)
{
	const struct bt_config *config = &slots->tracer->plan.config;
	struct harvest_pass pass = { which, tracer_now(slots->tracer), visit, context };

	ring_buffer__consume(slots->alerts);
	tracer_prime_cpus(slots->tracer);
	if (which != HARVEST_DEAD && config->by_cpu)
		harvest_by_cpu(slots, &pass);
	else if (which == HARVEST_ALL || (which == HARVEST_CHANGED && config->waits))
		for (uint32_t index = 0; index < end_of_used_slots(slots); index++)
			harvest_thread(slots, index, &pass);
	else
		harvest_flagged(slots, &pass);
}
