// SPDX-License-Identifier: MIT
/*
 * The programs of both tools. They are one object because each object costs a parse of the kernel's
 * BTF; a run loads only those that it needs.
 */
#include "bpf/changes.h"
#include "bpf/disks.h"
#include "bpf/execs.h"
#include "bpf/filter.h"
#include "bpf/heirs.h"
#include "bpf/returns.h"
#include "bpf/stream.h"
#include "bpf/wait_programs.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Following the target */

/* User space runs this in its own context. */
SEC("raw_tp")
int introduce(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);

	state.self_pid = task->tgid;
	state.pid_level = BPF_CORE_READ(pid, level);
	pid = at_our_level(pid);
	state.pid_namespace = (__u64)BPF_CORE_READ(pid, numbers[0].ns);
	return 0;
}

SEC("iter/task")
int sweep(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (task)
		adopt_if_named(task);
	return 0;
}

/* Unlike sched_process_fork, this also fires for io_uring's workers. */
SEC("tp_btf/task_newtask")
int on_birth(__u64 *args)
{
	follow_birth((struct task_struct *)args[0], args[1]);
	return 0;
}

/* These three are apart because the verifier takes its time over unused code too. */
SEC("tp_btf/task_rename")
int on_rename(__u64 *args)
{
	follow_rename((struct task_struct *)args[0], (const char *)args[1], false);
	return 0;
}

SEC("tp_btf/task_rename")
int on_rename_by_name(__u64 *args)
{
	follow_rename((struct task_struct *)args[0], (const char *)args[1], true);
	return 0;
}

/* An exec renames its task just after the point at which perf would enable its counters. */
SEC("tp_btf/task_rename")
int on_command(__u64 *args)
{
	adopt_if_command((struct task_struct *)args[0], (const char *)args[1]);
	return 0;
}

SEC("iter/cgroup")
int find_cgroups(struct bpf_iter__cgroup *ctx)
{
	struct cgroup *cgroup = ctx->cgroup;

	if (cgroup)
		recognize_cgroup(cgroup);
	return 0;
}

SEC("tp_btf/cgroup_mkdir")
int on_mkdir(__u64 *args)
{
	follow_mkdir((struct cgroup *)args[0], (const char *)args[1]);
	return 0;
}

SEC("tp_btf/cgroup_rmdir")
int on_rmdir(__u64 *args)
{
	follow_rmdir((struct cgroup *)args[0]);
	return 0;
}

SEC("tp_btf/cgroup_attach_task")
int on_move(__u64 *args)
{
	follow_move((struct cgroup *)args[0], (struct task_struct *)args[2], args[3]);
	return 0;
}

/* For runs that do not follow switches, and so do not see a thread's last one. */
SEC("tp_btf/sched_process_free")
int on_free(__u64 *args)
{
	forget((struct task_struct *)args[0]);
	return 0;
}

/* Keeping the probes on the target. These run after those above. */

SEC("raw_tp/task_newtask")
int after_birth(__u64 *args)
{
	check_birth((struct task_struct *)args[0], args[1]);
	return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = find_thread(task);

	if (thread && config.has_heirs)
		check_exec(task, thread);
	if (state.running && (scope_is_open() ? in_open_scope(task) : !!thread))
		note_exec(task);
	return 0;
}

SEC("raw_tp/sched_process_exit")
int on_thread_exit(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = find_thread(task);

	if (thread && state.running)
		note_exit(task);
	if (thread && config.has_heirs)
		check_exit(task, thread);
	return 0;
}

/* User space runs this, with a task or 0 for its own, and an event's tag. */
SEC("raw_tp")
int event_users(__u64 *args)
{
	struct perf_event *event = find_event((void *)(args[0] ?: bpf_get_current_task()), args[1]);

	return event ? BPF_CORE_READ(event, tp_event, perf_refcount) ?: 1 : 0;
}

/* Return probes */

SEC("raw_tp/task_newtask")
int copy_marks(__u64 *args)
{
	struct task_struct *child = (struct task_struct *)args[0];

	if (!(args[1] & CLONE_THREAD))
		hand_over_marks((struct handover){ bpf_get_current_pid_tgid() >> 32,
						   BPF_CORE_READ(child, tgid) });
	return 0;
}

SEC("raw_tp/sched_process_exit")
int drop_marks(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!task->signal->live.counter)
		hand_over_marks((struct handover){ task->tgid, 0 });
	return 0;
}

/* Counting */

SEC("tp_btf/sched_switch")
int on_switch(__u64 *args)
{
	follow_switch(args[0], (struct task_struct *)args[1], (struct task_struct *)args[2], 0);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int on_wakeup(__u64 *args)
{
	follow_wakeup((struct task_struct *)args[0], 0);
	return 0;
}

/*
 * User space runs this on a CPU of its choice, which the kernel allows only for raw_tp. It cannot
 * be one program with on_arrival, which it may interrupt: a program may have one stack for each
 * CPU.
 */
SEC("raw_tp")
int flush(void *ctx)
{
	flush_cpu();
	return 0;
}

/*
 * Some kernels leave a few switches out of sched_switch, as sandboxes do for tasks of their own.
 * The incoming thread would lose its whole run, but from Linux 6.16 on it passes this tracepoint.
 */
SEC("raw_tp/sched_exit_tp")
int on_arrival(void *ctx)
{
	struct bt_cpu *cpu = element(&cpus, bpf_get_smp_processor_id());

	if (cpu && cpu->task != (__u64)bpf_get_current_task_btf())
		flush_cpu();
	return 0;
}

/* A CPU that goes offline loses its perf events for good. */
SEC("raw_tp/cpuhp_exit")
int on_hotplug(__u64 *args)
{
	struct bt_cpu *cpu = element(&cpus, args[0]);

	if (cpu)
		atomic_add(&cpu->hotplugs, 1);
	atomic_add(&state.hotplugs, 1);
	alert();
	return 0;
}

/* Hits */

/*
 * Makes on_NAME, and sparing_NAME with the shortcuts, from the body that follows. Even as dead code
 * those would add a tenth to the time that any run takes to start.
 */
// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are declarators
#define HIT_PROGRAMS(section, name, type, context)                         \
	static __always_inline int run_##name(type *context, bool spares); \
	SEC(section) int on_##name(type *context)                          \
	{                                                                  \
		return run_##name(context, false);                         \
	}                                                                  \
	SEC(section) int sparing_##name(type *context)                     \
	{                                                                  \
		return run_##name(context, true);                          \
	}                                                                  \
	static __always_inline int run_##name(type *context, bool spares)
// NOLINTEND(bugprone-macro-parentheses)

static __always_inline __u64 amount_of(const struct hit *hit, const struct bt_site *site)
{
	__u64 amount = 1 + hit->repeats;

	if (config.has_amounts && site->amount_at)
		bpf_probe_read_kernel(&amount, sizeof(amount),
				      (void *)hit->context + site->amount_at);
	return amount;
}

static __always_inline void count(const struct hit *hit, const struct bt_site *site)
{
	if (config.counts)
		add_to_total(account_of(hit->slot, hit->cpu, hit->cgroup), site->total,
			     amount_of(hit, site));
}

static __always_inline const struct bt_site *site_of_target(struct hit *hit)
{
	return attribute_hit(hit) ? element(&sites, hit->site) : NULL;
}

/* Returns whether the filter passed it. */
static __always_inline bool handle_at(void *ctx, struct hit *hit, const struct bt_site *site,
				      enum origin origin, bool spares)
{
	if (config.most_tests && !filter_accepts(ctx, hit, site, origin))
		return false;
	if (config.streams && site->total == BT_STREAMED)
		stream(ctx, hit, site, origin, spares);
	else
		count(hit, site);
	return true;
}

static __always_inline void handle(void *ctx, struct hit *hit, enum origin origin, bool spares)
{
	const struct bt_site *site = site_of_target(hit);

	if (site)
		handle_at(ctx, hit, site, origin, spares);
}

/* Each of these visits one site of an instruction, and returns its `next`. */
typedef int site_visitor(struct bpf_user_pt_regs_t *registers, struct hit *hit);

static __always_inline int visit(struct bpf_user_pt_regs_t *registers, struct hit *hit,
				 enum origin origin, bool spares)
{
	struct bt_site *site = hit ? element(&sites, hit->site) : NULL;
	__u32 times;
	bool passed;

	if (!site)
		return 0;
	if (origin == FROM_KPROBE)
		times = follow_kprobe(registers, hit, site);
	else
		times = config.has_roles ? follow_call(registers, hit, site) : 1;
	if (!times)
		return site->next;
	hit->repeats = times - 1;
	passed = handle_at(registers, hit, site, origin, spares);
	if (config.has_marks && site->has_filtered_calls && site->role == BT_HIT)
		note_verdict(hit, passed);
	return site->next;
}

VERIFIED_ONCE int visit_site(struct bpf_user_pt_regs_t *registers, struct hit *hit)
{
	return visit(registers, hit, FROM_UPROBE, false);
}

VERIFIED_ONCE int spare_site(struct bpf_user_pt_regs_t *registers, struct hit *hit)
{
	return visit(registers, hit, FROM_UPROBE, true);
}

VERIFIED_ONCE int visit_site_with_text(struct bpf_user_pt_regs_t *registers, struct hit *hit)
{
	return visit(registers, hit, FROM_SLEEPABLE_UPROBE, false);
}

VERIFIED_ONCE int spare_site_with_text(struct bpf_user_pt_regs_t *registers, struct hit *hit)
{
	return visit(registers, hit, FROM_SLEEPABLE_UPROBE, true);
}

VERIFIED_ONCE int visit_only_text(struct bpf_user_pt_regs_t *registers, struct hit *hit)
{
	const struct bt_site *site = hit ? element(&sites, hit->site) : NULL;

	if (!site)
		return 0;
	fault_in_args(hit, site);
	return site->next;
}

static __always_inline __u32 begin_chain(struct bpf_user_pt_regs_t *registers, struct hit *hit)
{
	*hit = (struct hit){ .context = (__u64)registers, .ip = registers->words[REGISTER_IP] };
	return attribute_hit(hit) ? first_uprobe_site(registers, hit->ip) : 0;
}

static __always_inline void visit_from(struct bpf_user_pt_regs_t *registers, struct hit *hit,
				       __u32 next, site_visitor *visitor)
{
	for (__u32 i = 0; next && i < config.longest_uprobe_chain; i++) {
		hit->site = next - 1;
		next = visitor(registers, hit);
	}
}

/* Returning 0 keeps the hit from perf's own machinery, which has nothing to do. */
static __always_inline int visit_chain(struct bpf_user_pt_regs_t *registers, site_visitor *visitor)
{
	struct hit hit;

	visit_from(registers, &hit, begin_chain(registers, &hit), visitor);
	return 0;
}

/* Most runs have no chains, and a call with its guarded return adds 2% to the cost of a hit. */
static __always_inline int visit_alone(struct bpf_user_pt_regs_t *registers, enum origin origin,
				       bool spares)
{
	struct hit hit;
	__u32 next = begin_chain(registers, &hit);

	hit.site = next - 1;
	if (next)
		visit(registers, &hit, origin, spares);
	return 0;
}

HIT_PROGRAMS("uprobe", uprobe, struct bpf_user_pt_regs_t, ctx)
{
	return visit_alone(ctx, FROM_UPROBE, spares);
}

HIT_PROGRAMS("uprobe.s", uprobe_with_text, struct bpf_user_pt_regs_t, ctx)
{
	return visit_alone(ctx, FROM_SLEEPABLE_UPROBE, spares);
}

/* Programs of their own, since Linux 6.1 verifies a function even if no path leads to it. */
HIT_PROGRAMS("uprobe", chain, struct bpf_user_pt_regs_t, ctx)
{
	return visit_chain(ctx, spares ? spare_site : visit_site);
}

HIT_PROGRAMS("uprobe.s", chain_with_text, struct bpf_user_pt_regs_t, ctx)
{
	return visit_chain(ctx, spares ? spare_site_with_text : visit_site_with_text);
}

/* Runs before one of those where a record needs both strings and perf counters. */
SEC("uprobe.s")
int before_uprobe(struct bpf_user_pt_regs_t *ctx)
{
	return visit_chain(ctx, visit_only_text);
}

/* The event is someone else's, and returning 0 would hide its hits from them. */
static __always_inline int visit_defined(struct bpf_user_pt_regs_t *registers,
					 site_visitor *visitor)
{
	struct hit hit = { .context = (__u64)registers, .ip = registers->words[REGISTER_IP] };

	if (attribute_hit(&hit))
		visit_from(registers, &hit, first_site_by_offset(bpf_get_attach_cookie(registers)),
			   visitor);
	return 1;
}

HIT_PROGRAMS("uprobe", defined, struct bpf_user_pt_regs_t, ctx)
{
	return visit_defined(ctx, spares ? spare_site : visit_site);
}

HIT_PROGRAMS("uprobe.s", defined_with_text, struct bpf_user_pt_regs_t, ctx)
{
	return visit_defined(ctx, spares ? spare_site_with_text : visit_site_with_text);
}

HIT_PROGRAMS("kprobe", kprobe, struct bpf_user_pt_regs_t, ctx)
{
	struct hit hit = { .context = (__u64)ctx, .site = bpf_get_attach_cookie(ctx) };

	if (attribute_hit(&hit))
		visit(ctx, &hit, FROM_KPROBE, spares);
	return 0;
}

/* A tracepoint takes a program only once, so the events that share one are chained. */
static __always_inline void handle_chain(void *ctx, struct hit *hit, bool spares)
{
	for (__u32 i = 0; i < config.longest_chain; i++) {
		const struct bt_site *site = element(&sites, hit->site);

		handle(ctx, hit, FROM_TRACEPOINT, spares);
		if (!site || !site->next)
			break;
		hit->site = site->next - 1;
	}
}

/* Returning 0 would hide the event from every other user of perf. */
HIT_PROGRAMS("tracepoint", tracepoint, void, ctx)
{
	struct hit hit = { .context = (__u64)ctx, .site = bpf_get_attach_cookie(ctx) };

	handle_chain(ctx, &hit, spares);
	return 1;
}

/* Two raw tracepoints serve all of syscalls:*, whose perf events take 0.1 s each to close. */
static __always_inline void handle_syscall(__u64 *args, int side, __u32 number, bool spares)
{
	struct hit hit = { .context = args[0] };

	if (task_in_32bit_syscall(bpf_get_current_task_btf())) {
		count_32bit_call(!side);
		return;
	}
	if (number >= BT_MAX_SYSCALLS)
		return;
	hit.site = syscall_sites[side][at_most(number, BT_MAX_SYSCALLS - 1)];
	if (hit.site--)
		handle_chain(args, &hit, spares);
}

HIT_PROGRAMS("raw_tp/sys_enter", syscall_enter, __u64, args)
{
	handle_syscall(args, 0, args[1], spares);
	return 0;
}

HIT_PROGRAMS("raw_tp/sys_exit", syscall_exit, __u64, args)
{
	handle_syscall(args, 1, read_register(args[0], REGISTER_SYSCALL_NR), spares);
	return 0;
}

/* A raw tracepoint has no fields, but unlike on_tracepoint it is not skipped in an interrupt. */
#define RAW_TRACEPOINT(n)                                                    \
	SEC("raw_tp") int on_raw_##n(void *ctx)                              \
	{                                                                    \
		struct hit hit = { .context = (__u64)ctx,                    \
				   .site = config.raw_tracepoint_sites[n] }; \
		const struct bt_site *site = site_of_target(&hit);           \
                                                                             \
		if (site)                                                    \
			count(&hit, site);                                   \
		return 0;                                                    \
	}

static __noinline void handle_sample(struct bpf_perf_event_data *sample, __u32 site)
{
	struct hit hit = { .ip = sample->regs[REGISTER_IP],
			   .period = sample->sample_period,
			   .site = site };

	if (config.waiting.wall && site == config.waiting.wall_site && !weigh_sample(&hit.period))
		return;
	handle(sample, &hit, FROM_SAMPLE, false);
}

/* An event that a new thread inherits keeps its program, but not its cookie. */
#define SAMPLER(n)                                                           \
	SEC("perf_event") int on_sample_##n(struct bpf_perf_event_data *ctx) \
	{                                                                    \
		handle_sample(ctx, config.sampler_sites[n]);                 \
		return 0;                                                    \
	}

SIXTEEN(RAW_TRACEPOINT)
SIXTEEN(SAMPLER)
