// SPDX-License-Identifier: MIT
#include "model/constants.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/mem.h"

// clang-format off
#define N(name) { #name, name }
#define LIST(...) (const struct constant[]){ __VA_ARGS__, {} }
#define ONE_OF(...) { UINT64_MAX, LIST(__VA_ARGS__) }
#define ANY_OF(...) { .flags = LIST(__VA_ARGS__) }

/* The C library leaves it out where it is implied. */
#ifdef __aarch64__
#define KERNEL_O_LARGEFILE 0400000
#else
#define KERNEL_O_LARGEFILE 0100000
#endif

/* A flag comes before those that are a part of it. */
static const struct constant file_flags[] = {
	N(O_CREAT), N(O_EXCL), N(O_NOCTTY), N(O_TRUNC), N(O_APPEND), N(O_NONBLOCK), N(O_SYNC),
	N(O_DSYNC), N(O_DIRECT), { "O_LARGEFILE", KERNEL_O_LARGEFILE }, N(O_NOFOLLOW), N(O_NOATIME),
	N(O_CLOEXEC), N(O_PATH), N(O_TMPFILE), N(O_DIRECTORY), {}
};
static const struct constant socket_flags[] = { N(SOCK_CLOEXEC), N(SOCK_NONBLOCK), {} };
static const struct constant signal_names[] = {
	N(SIGHUP), N(SIGINT), N(SIGQUIT), N(SIGILL), N(SIGTRAP), N(SIGABRT), N(SIGBUS), N(SIGFPE),
	N(SIGKILL), N(SIGUSR1), N(SIGSEGV), N(SIGUSR2), N(SIGPIPE), N(SIGALRM), N(SIGTERM),
	N(SIGCHLD), N(SIGCONT), N(SIGSTOP), N(SIGTSTP), N(SIGTTIN), N(SIGTTOU), N(SIGURG),
	N(SIGXCPU), N(SIGXFSZ), N(SIGVTALRM), N(SIGPROF), N(SIGWINCH), N(SIGIO), N(SIGSYS), {}
};

const struct constants address_families =
	ONE_OF(N(AF_UNSPEC), N(AF_UNIX), N(AF_INET), N(AF_INET6), N(AF_NETLINK), N(AF_PACKET),
	       N(AF_ALG), N(AF_VSOCK), N(AF_XDP));

static const struct constants
	directories = ONE_OF(N(AT_FDCWD)),
	permissions = { .is_octal = true },
	opening = { O_ACCMODE, LIST(N(O_RDONLY), N(O_WRONLY), N(O_RDWR)), file_flags },
	descriptors = { .flags = file_flags },
	lookups = ANY_OF(N(AT_SYMLINK_NOFOLLOW), N(AT_SYMLINK_FOLLOW), N(AT_NO_AUTOMOUNT),
			 N(AT_EMPTY_PATH)),
	removals = ANY_OF(N(AT_REMOVEDIR)),
	accesses = ANY_OF(N(F_OK), N(R_OK), N(W_OK), N(X_OK)),
	origins = ONE_OF(N(SEEK_SET), N(SEEK_CUR), N(SEEK_END), N(SEEK_DATA), N(SEEK_HOLE)),
	controls = ONE_OF(N(F_DUPFD), N(F_GETFD), N(F_SETFD), N(F_GETFL), N(F_SETFL), N(F_GETLK),
			  N(F_SETLK), N(F_SETLKW), N(F_SETOWN), N(F_OFD_GETLK), N(F_OFD_SETLK),
			  N(F_OFD_SETLKW), N(F_DUPFD_CLOEXEC), N(F_SETPIPE_SZ), N(F_GETPIPE_SZ)),
	protections = ANY_OF(N(PROT_NONE), N(PROT_READ), N(PROT_WRITE), N(PROT_EXEC)),
	mappings = { MAP_TYPE, LIST(N(MAP_SHARED), N(MAP_PRIVATE), N(MAP_SHARED_VALIDATE)),
		     LIST(N(MAP_FIXED), N(MAP_ANONYMOUS), N(MAP_NORESERVE), N(MAP_POPULATE),
			  N(MAP_GROWSDOWN), N(MAP_DENYWRITE), N(MAP_LOCKED), N(MAP_STACK),
			  N(MAP_HUGETLB), N(MAP_FIXED_NOREPLACE)) },
	advice = ONE_OF(N(MADV_NORMAL), N(MADV_RANDOM), N(MADV_SEQUENTIAL), N(MADV_WILLNEED),
			N(MADV_DONTNEED), N(MADV_FREE), N(MADV_DONTFORK), N(MADV_HUGEPAGE),
			N(MADV_NOHUGEPAGE), N(MADV_DONTDUMP)),
	socket_types = { 0xf, LIST(N(SOCK_STREAM), N(SOCK_DGRAM), N(SOCK_RAW), N(SOCK_SEQPACKET)),
			 socket_flags },
	acceptances = { .flags = socket_flags },
	messages = ANY_OF(N(MSG_OOB), N(MSG_PEEK), N(MSG_TRUNC), N(MSG_DONTWAIT), N(MSG_WAITALL),
			  N(MSG_ERRQUEUE), N(MSG_NOSIGNAL), N(MSG_MORE), N(MSG_CMSG_CLOEXEC)),
	watches = ONE_OF(N(EPOLL_CTL_ADD), N(EPOLL_CTL_DEL), N(EPOLL_CTL_MOD)),
	signals = { UINT64_MAX, signal_names },
	maskings = ONE_OF(N(SIG_BLOCK), N(SIG_UNBLOCK), N(SIG_SETMASK)),
	clones = { CSIGNAL, signal_names,
		   LIST(N(CLONE_VM), N(CLONE_FS), N(CLONE_FILES), N(CLONE_SIGHAND), N(CLONE_PIDFD),
			N(CLONE_VFORK), N(CLONE_PARENT), N(CLONE_THREAD), N(CLONE_NEWNS),
			N(CLONE_SYSVSEM), N(CLONE_SETTLS), N(CLONE_PARENT_SETTID),
			N(CLONE_CHILD_CLEARTID), N(CLONE_CHILD_SETTID), N(CLONE_NEWCGROUP),
			N(CLONE_NEWUTS), N(CLONE_NEWIPC), N(CLONE_NEWUSER), N(CLONE_NEWPID),
			N(CLONE_NEWNET)) },
	waits = ANY_OF(N(WNOHANG), N(WSTOPPED), N(WEXITED), N(WCONTINUED), N(WNOWAIT), N(__WALL)),
	futexes = { FUTEX_PRIVATE_FLAG - 1,
		    LIST(N(FUTEX_WAIT), N(FUTEX_WAKE), N(FUTEX_REQUEUE), N(FUTEX_CMP_REQUEUE),
			 N(FUTEX_WAKE_OP), N(FUTEX_LOCK_PI), N(FUTEX_UNLOCK_PI),
			 N(FUTEX_WAIT_BITSET), N(FUTEX_WAKE_BITSET)),
		    LIST(N(FUTEX_PRIVATE_FLAG), N(FUTEX_CLOCK_REALTIME)) },
	clocks = ONE_OF(N(CLOCK_REALTIME), N(CLOCK_MONOTONIC), N(CLOCK_PROCESS_CPUTIME_ID),
			N(CLOCK_THREAD_CPUTIME_ID), N(CLOCK_MONOTONIC_RAW), N(CLOCK_BOOTTIME));
// clang-format on

/* The first that fits counts. Calls and arguments are patterns, with the extensions of ksh. */
static const struct use {
	const char *args;
	const char *calls;
	const struct constants *set;
} uses[] = {
	{ "?(old|new)dfd", "!(dup?)", &directories },
	{ "fd", "execveat", &directories },
	{ "flags", "open?(at|_by_handle_at)", &opening },
	{ "flags", "@(dup3|pipe2)", &descriptors },
	{ "flag", "unlinkat", &removals },
	{ "flag?(s)", "@(newfstatat|statx|fchownat|linkat|utimensat|execveat)", &lookups },
	{ "mode", "*access*", &accesses },
	{ "mode", "@(open?(at)|creat|mkdir*|mknod*|*chmod*)", &permissions },
	{ "mask", "umask", &permissions },
	{ "whence", "lseek", &origins },
	{ "cmd", "fcntl", &controls },
	{ "prot", "@(mmap|*mprotect)", &protections },
	{ "flags", "mmap", &mappings },
	{ "behavior", "madvise", &advice },
	{ "family", "socket?(pair)", &address_families },
	{ "type", "socket?(pair)", &socket_types },
	{ "flags", "accept4", &acceptances },
	{ "flags", "@(send|recv)@(to|from|msg|mmsg)", &messages },
	{ "op", "epoll_ctl", &watches },
	{ "sig", "*", &signals },
	{ "how", "rt_sigprocmask", &maskings },
	{ "@(clone|unshare)_flags", "*", &clones },
	{ "options", "wait@(4|id)", &waits },
	{ "op", "futex", &futexes },
	{ "which_clock", "*", &clocks },
};

const struct constants *constants_for(const char *call, const char *arg)
{
	for (const struct use *use = uses; use < uses + ARRAY_SIZE(uses); use++)
		if (!fnmatch(use->args, arg, FNM_EXTMATCH) &&
		    !fnmatch(use->calls, call, FNM_EXTMATCH))
			return use->set;
	return NULL;
}

static const char *name_in(const struct constant *list, uint64_t number)
{
	for (; list && list->name; list++)
		if (list->value == number)
			return list->name;
	return NULL;
}

const char *constants_choice(const struct constants *set, uint64_t number)
{
	return name_in(set->choices, number & set->choice_mask);
}

static bool value_in(const struct constant *list, const char *name, uint64_t *number)
{
	for (; list && list->name; list++) {
		*number = list->value;
		if (!strcmp(list->name, name))
			return true;
	}
	return false;
}

bool constants_value(const struct constants *set, const char *name, uint64_t *number)
{
	return value_in(set->choices, name, number) || value_in(set->flags, name, number);
}

bool constant_exists(const char *name)
{
	for (const struct use *use = uses; use < uses + ARRAY_SIZE(uses); use++)
		if (constants_value(use->set, name, &(uint64_t){ 0 }))
			return true;
	return false;
}

static void format_flags(const struct constants *set, uint64_t rest, struct buf *out)
{
	const char *choice = constants_choice(set, rest);
	size_t start = out->len;

	if (choice) {
		buf_str(out, choice);
		rest &= ~set->choice_mask;
	}
	for (const struct constant *flag = set->flags; flag->name; flag++) {
		if (!flag->value || (rest & flag->value) != flag->value)
			continue;
		buf_str(out, out->len > start ? "|" : "");
		buf_str(out, flag->name);
		rest &= ~flag->value;
	}
	if (rest)
		buf_printf(out, "%s%#" PRIx64, out->len > start ? "|" : "", rest);
	else if (out->len == start)
		buf_str(out, name_in(set->flags, 0) ?: "0");
}

void constants_format(const struct constants *set, uint64_t number, struct buf *out)
{
	const char *choice = set->flags ? NULL : constants_choice(set, number);

	if (set->flags)
		format_flags(set, number, out);
	else if (set->is_octal)
		buf_printf(out, "%#03" PRIo64, number);
	else if (choice)
		buf_str(out, choice);
	else
		buf_i64(out, number);
}

struct enumeration *errno_names(void)
{
	/* Second names, and those that the kernel keeps to itself or lets slip. */
	static const struct constant more[] = {
		N(EWOULDBLOCK),
		N(ENOTSUP),
		{ "ERESTARTSYS", 512 },
		{ "ERESTARTNOINTR", 513 },
		{ "ERESTARTNOHAND", 514 },
		{ "ENOIOCTLCMD", 515 },
		{ "ERESTART_RESTARTBLOCK", 516 },
		{ "ENOTSUPP", 524 },
	};
	struct enumeration *names = xcalloc(1, sizeof(*names));

	for (int code = 1; code <= MAX_ERRNO; code++)
		enumeration_add(names, strerrorname_np(code), code);
	for (size_t i = 0; i < ARRAY_SIZE(more); i++)
		enumeration_add(names, more[i].name, more[i].value);
	enumeration_sort(names);
	return names;
}
