// SPDX-License-Identifier: MIT
#include "host/bpf/wait_args.h"

#include "host/events/syscalls.h"

_Static_assert((int)NR_RUNQ_ARGS <= (int)NR_BLOCKED_ARGS, "both kinds must fit");

static const char *const on_futex[] = { "futex", "futex_wait" };

static const char *const on_descriptor[] = {
	"accept",	  "accept4",
	"connect",	  "copy_file_range",
	"epoll_pwait",	  "epoll_pwait2",
	"epoll_wait",	  "fadvise64",
	"fallocate",	  "fchmod",
	"fchown",	  "fcntl",
	"fdatasync",	  "fgetxattr",
	"flock",	  "fsetxattr",
	"fstat",	  "fstatfs",
	"fsync",	  "ftruncate",
	"getdents",	  "getdents64",
	"io_uring_enter", "ioctl",
	"lseek",	  "mq_timedreceive",
	"mq_timedsend",	  "pread64",
	"preadv",	  "preadv2",
	"pwrite64",	  "pwritev",
	"pwritev2",	  "read",
	"readahead",	  "readv",
	"recvfrom",	  "recvmmsg",
	"recvmsg",	  "sendfile",
	"sendmmsg",	  "sendmsg",
	"sendto",	  "shutdown",
	"splice",	  "sync_file_range",
	"syncfs",	  "tee",
	"vmsplice",	  "write",
	"writev",
};

static void mark(__u8 *objects, const char *const *names, size_t count, enum bt_object object)
{
	for (size_t i = 0; i < count; i++) {
		unsigned int number = syscall_number(names[i]);

		if (number < BT_MAX_SYSCALLS)
			objects[number] = object;
	}
}

void wait_objects_list(__u8 objects[BT_MAX_SYSCALLS])
{
	mark(objects, on_futex, ARRAY_SIZE(on_futex), BT_FUTEX);
	mark(objects, on_descriptor, ARRAY_SIZE(on_descriptor), BT_DESCRIPTOR);
}

/* NULL gives VALUE_NULL. */
static struct value text(const char *string, size_t most)
{
	if (!string)
		return (struct value){ VALUE_STR, VALUE_NULL };
	return (struct value){ VALUE_STR, .len = strnlen(string, most), .bytes = string };
}

static struct value word(const char *string)
{
	return text(string, string ? strlen(string) : 0);
}

static struct value name_of(const struct bt_culprit *culprit)
{
	if (culprit->kind == BT_THREAD)
		return text(culprit->comm, COMM_SIZE);
	return word(culprit->kind == BT_TIMER ? "[timer]"
		    : culprit->kind == BT_IRQ ? "[irq]"
					      : NULL);
}

static struct value id_of(const struct bt_culprit *culprit, uint32_t id)
{
	return (struct value){ VALUE_UINT, culprit->kind == BT_THREAD ? VALUE_OK : VALUE_NULL,
			       .u = id };
}

static const char *spell_syscall(int number, struct buf *out)
{
	if (number < 0)
		return number == BT_PAGE_FAULT ? "page-fault" : NULL;
	if (syscall_name(number))
		return syscall_name(number);
	out->len = 0;
	buf_printf(out, "syscall_%d", number);
	return buf_string(out);
}

/* The names come leaf first. A path that is too long has lost its start. */
static void spell_path(const struct bt_section *path, struct buf *out)
{
	const char *names = (const char *)path->data;

	if (path->state == BT_CUT)
		buf_str(out, "...");
	for (size_t end = path->size; end;) {
		const char *before = memrchr(names, '\0', end - 1);
		size_t start = before ? before + 1 - names : 0;

		/* The root of a file system that is mounted nowhere has a name. */
		if (names[start] != '/') {
			buf_char(out, '/');
			buf_add(out, names + start, end - 1 - start);
		}
		end = start;
	}
	if (!out->len)
		buf_char(out, '/');
}

/* As the links in /proc/PID/fd. */
static const char *spell_object(const struct bt_wait *wait, const struct bt_section *path,
				struct buf *out)
{
	out->len = 0;
	if (wait->object_kind == BT_FUTEX)
		buf_printf(out, "0x%llx", wait->object);
	else if (wait->object_kind == BT_PIPE || wait->object_kind == BT_SOCKET)
		buf_printf(out, "%s:[%llu]", wait->object_kind == BT_PIPE ? "pipe" : "socket",
			   wait->object);
	else if (wait->object_kind == BT_ANONYMOUS && path)
		buf_printf(out, "anon_inode:%.*s", (int)path->size, (const char *)path->data);
	else if (path)
		spell_path(path, out);
	return out->len ? buf_string(out) : NULL;
}

const struct value *wait_args_read(struct wait_args *args, const struct unpacker *unpacker,
				   bool was_under_way, bool is_cut)
{
	static const struct bt_culprit nobody;
	const struct bt_wait *wait = unpacker->wait;
	const struct bt_culprit *culprit = is_cut ? &nobody : &wait->culprit;
	const struct value partial = { VALUE_INT, .i = was_under_way || is_cut };
	struct value *values = args->values;

	if (!wait->is_blocked) {
		values[RUNQ_CAUSE] = word(wait->was_woken ? "woken" : "preempted");
		values[RUNQ_BEHIND] = name_of(culprit);
		values[RUNQ_BEHIND_TID] = id_of(culprit, culprit->tid);
		values[RUNQ_PARTIAL] = partial;
		return values;
	}
	values[BLOCKED_STATE] = text(wait->state ? &wait->state : NULL, 1);
	values[BLOCKED_SYSCALL] = word(spell_syscall(wait->syscall, &args->syscall));
	values[BLOCKED_OBJECT] = word(spell_object(wait, unpacker->path, &args->object));
	values[BLOCKED_WAKER] = name_of(culprit);
	values[BLOCKED_WAKER_PID] = id_of(culprit, culprit->pid);
	values[BLOCKED_WAKER_TID] = id_of(culprit, culprit->tid);
	values[BLOCKED_PARTIAL] = partial;
	return values;
}

void wait_args_free(struct wait_args *args)
{
	buf_free(&args->syscall);
	buf_free(&args->object);
}
