/* SPDX-License-Identifier: MIT */
/*
 * Disk requests. Any thread may issue one, and an interrupt completes it, so the thread that asked
 * is noted by its bio when the request is made. Both records are written in that thread's name.
 */
#pragma once

#include "bpf/wait_records.h"

/* A merge puts other bios before the one that made a request. */
#define MAX_MERGED_BIOS 256

struct asker {
	char comm[BT_COMM_SIZE] __attribute__((aligned(8)));
	__u32 pid;
	__u32 tid;
	__u64 parent_and_user;
	__u64 cgroup_id;
	__u64 sector; /* of the bio, whose address may have been reused */
	__u64 id;     /* once it is issued */
	bool is_requeued;
};

/* By bio; or by disk, for the flush that is due. A bio may end with no issue, and stay here. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct asker);
} askers SEC(".maps");

/* By request. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct asker);
} issued SEC(".maps");

#define REQUEST_FLAG(name) (1U << bpf_core_enum_value(enum req_flag_bits, __REQ_##name))

static __always_inline bool ask_as_current(struct asker *asker)
{
	struct hit hit;

	if (!attribute_hit(&hit))
		return false;
	copy_comm(asker->comm, bpf_get_current_task_btf());
	asker->pid = hit.pid;
	asker->tid = hit.tid;
	asker->parent_and_user = (__u64)current_ppid() << 32 | current_uid();
	asker->cgroup_id = bpf_get_current_cgroup_id();
	return true;
}

SEC("tp_btf/block_getrq")
int activity_getrq(__u64 *args)
{
	struct bio *bio = (void *)args[0];
	__u64 key = args[0], disk = (__u64)bio->bi_bdev->bd_disk;
	struct asker asker = { .sector = bio->bi_iter.bi_sector };

	if (!ask_as_current(&asker)) {
		bpf_map_delete_elem(&askers, &key);
		return 0;
	}
	if (bio->bi_iter.bi_size)
		bpf_map_update_elem(&askers, &key, &asker, BPF_ANY);
	if (bio->bi_opf & REQUEST_FLAG(PREFLUSH))
		bpf_map_update_elem(&askers, &disk, &asker, BPF_ANY);
	return 0;
}

static __always_inline bool take_asker(__u64 key, struct asker *asker)
{
	const struct asker *noted = bpf_map_lookup_elem(&askers, &key);

	if (noted)
		*asker = *noted;
	return noted && !bpf_map_delete_elem(&askers, &key);
}

VERIFIED_ONCE int take_asker_of_bio(__u64 bio, struct asker *asker)
{
	return asker && take_asker(bio, asker) &&
	       asker->sector == BPF_CORE_READ((struct bio *)bio, bi_iter.bi_sector);
}

/* The kernel makes flushes itself, one for all who wait for one, and the last of those gets it. */
static __always_inline bool find_asker(struct request *request, struct asker *asker)
{
	struct bio *bio = BPF_CORE_READ(request, bio);

	if ((request->cmd_flags & REQ_OP_MASK) == BT_FLUSH)
		return take_asker((__u64)request->q->disk, asker);
	for (__u32 i = 0; bio && i < MAX_MERGED_BIOS; i++, bio = BPF_CORE_READ(bio, bi_next))
		if (take_asker_of_bio((__u64)bio, asker))
			return true;
	return false;
}

static __noinline void write_as(const struct asker *asker, __u32 site_and_one,
				const struct bt_disk_request *fields)
{
	struct hit hit = { .context = (__u64)fields,
			   .site = site_and_one - 1,
			   .cpu = bpf_get_smp_processor_id(),
			   .pid = asker->pid,
			   .tid = asker->tid,
			   .lacks_totals = true };
	const struct bt_site *site = element(&sites, hit.site);
	struct scratch *space = site && claim_scratch(&hit) ? scratch_of(&hit) : NULL;

	if (!space) {
		atomic_add(&state.lost_to_scratch, 1);
		atomic_add(&state.lost, 1);
		return;
	}
	begin_record(&hit, site);
	hit.size = fixed_size();
	__builtin_memcpy(((struct bt_record *)space->record)->comm, asker->comm, BT_COMM_SIZE);
	if (site->has_text)
		add_text(&hit, &site->args[1], 1);
	if (config.streams_owner)
		add_words(&hit, BT_TAG_OWNER, asker->parent_and_user, asker->cgroup_id);
	end_record_at(&hit, &(__u64){ 0 });
}

static __always_inline void write_issue(struct request *request, const struct asker *asker)
{
	__u64 op = at_most(request->cmd_flags & REQ_OP_MASK, BT_OTHER_OP);
	struct bt_disk_request fields = {
		.id = asker->id,
		.disk = (__u64)request->q->disk->disk_name,
		.op = op,
		.bytes = request->__data_len,
		.sector = request->__sector == ~0ULL ? 0 : request->__sector,
	};

	write_as(asker, config.activities.issue_site, &fields);
}

/* A request with no bio, such as a driver's own, can only be the issuer's. */
static __always_inline bool takes_every_request(void)
{
	return config.scope == BT_SCOPE_SYSTEM && !config.some_cpus_only;
}

SEC("tp_btf/block_rq_issue")
int activity_issue(__u64 *args)
{
	struct request *request = (void *)args[0];
	__u64 key = args[0], disk = (__u64)request->q->disk;
	struct asker *earlier = bpf_map_lookup_elem(&issued, &key);
	struct asker asker = {};

	if (earlier && earlier->is_requeued) {
		earlier->is_requeued = false;
		return 0;
	}
	if (earlier)
		bpf_map_delete_elem(&issued, &key);
	if (!state.running || !disk ||
	    !(find_asker(request, &asker) || (takes_every_request() && ask_as_current(&asker))))
		return 0;
	/* A disk that cannot write through its cache is flushed afterwards. */
	if (BPF_CORE_READ(request, bio, bi_opf) & ~request->cmd_flags & REQUEST_FLAG(FUA))
		bpf_map_update_elem(&askers, &disk, &asker, BPF_ANY);
	asker.id = __sync_fetch_and_add(&state.disk_requests, 1) + 1;
	if (bpf_map_update_elem(&issued, &key, &asker, BPF_ANY))
		atomic_add(&state.unfollowed_requests, 1);
	else
		write_issue(request, &asker);
	return 0;
}

SEC("raw_tp/block_rq_requeue")
int activity_requeue(__u64 *args)
{
	__u64 key = args[0];
	struct asker *asker = bpf_map_lookup_elem(&issued, &key);

	if (asker)
		asker->is_requeued = true;
	return 0;
}

/* It fires for each part of a request, with the bytes of that part. */
SEC("tp_btf/block_rq_complete")
int activity_completion(__u64 *args)
{
	struct request *request = (void *)args[0];
	__u64 key = args[0];
	const struct asker *asker = bpf_map_lookup_elem(&issued, &key);

	if (!asker || (__u32)args[2] < request->__data_len)
		return 0;
	if (state.running)
		write_as(asker, config.activities.completion_site,
			 &(struct bt_disk_request){ .id = asker->id });
	bpf_map_delete_elem(&issued, &key);
	return 0;
}
