// SPDX-License-Identifier: MIT
#include "host/bpf/kernel_btf.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/file.h"
#include "base/hashmap.h"
#include "base/mem.h"

struct kernel_btf {
	void *data;
	size_t size;
	const char *types;
	const char *strings;
	/* By id, of which 0 is void: */
	__u32 *offsets;
	__u8 *kinds;
	__u32 count;
};

/* What follows a struct btf_type: so many bytes, and so many for each of its `vlen`. */
static const struct {
	__u8 once, each;
} tails[BTF_KIND_ENUM64 + 1] = {
	[BTF_KIND_INT] = { .once = sizeof(__u32) },
	[BTF_KIND_ARRAY] = { .once = sizeof(struct btf_array) },
	[BTF_KIND_STRUCT] = { .each = sizeof(struct btf_member) },
	[BTF_KIND_UNION] = { .each = sizeof(struct btf_member) },
	[BTF_KIND_ENUM] = { .each = sizeof(struct btf_enum) },
	[BTF_KIND_FUNC_PROTO] = { .each = sizeof(struct btf_param) },
	[BTF_KIND_VAR] = { .once = sizeof(struct btf_var) },
	[BTF_KIND_DATASEC] = { .each = sizeof(struct btf_var_secinfo) },
	[BTF_KIND_DECL_TAG] = { .once = sizeof(__u32) },
	[BTF_KIND_ENUM64] = { .each = 3 * sizeof(__u32) },
};

static size_t size_of(const struct btf_type *type)
{
	return sizeof(*type) + tails[btf_kind(type)].once +
	       (size_t)tails[btf_kind(type)].each * btf_vlen(type);
}

static const struct btf_type *type_of(const struct kernel_btf *kernel, __u32 id)
{
	return (const void *)(kernel->types + kernel->offsets[id]);
}

static const char *name_of(const struct kernel_btf *kernel, __u32 id)
{
	return kernel->strings + type_of(kernel, id)->name_off;
}

/* Before Linux 6.16 the file cannot be mapped. */
static int map_file(struct kernel_btf *kernel)
{
	int fd AUTO_CLOSE = open(KERNEL_BTF, O_RDONLY | O_CLOEXEC);
	struct stat status;
	ssize_t got;

	if (fd < 0 || fstat(fd, &status))
		return -1;
	kernel->size = status.st_size;
	kernel->data = mmap(NULL, kernel->size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (kernel->data != MAP_FAILED)
		return 0;
	kernel->data = mmap(NULL, kernel->size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (kernel->data == MAP_FAILED)
		return -1;
	for (size_t done = 0; done < kernel->size; done += got) {
		errno = ENODATA;
		got = read(fd, (char *)kernel->data + done, kernel->size - done);
		if (got <= 0)
			return -1;
	}
	return 0;
}

/* The kernel checks its own types, so only their extent is checked here. */
static bool index_types(struct kernel_btf *kernel)
{
	const struct btf_header *header = kernel->data;
	size_t most;

	if (kernel->size < sizeof(*header) || header->magic != BTF_MAGIC ||
	    (size_t)header->hdr_len + header->type_off + header->type_len > kernel->size ||
	    (size_t)header->hdr_len + header->str_off + header->str_len > kernel->size)
		return false;
	kernel->types = (const char *)header + header->hdr_len + header->type_off;
	kernel->strings = (const char *)header + header->hdr_len + header->str_off;
	most = header->type_len / sizeof(struct btf_type) + 1;
	kernel->offsets = xcalloc(most, sizeof(*kernel->offsets));
	kernel->kinds = xcalloc(most, sizeof(*kernel->kinds));
	kernel->count = 1;
	for (size_t at = 0; at + sizeof(struct btf_type) <= header->type_len;) {
		const struct btf_type *type = (const void *)(kernel->types + at);

		if (btf_kind(type) >= ARRAY_SIZE(tails))
			return false;
		kernel->offsets[kernel->count] = at;
		kernel->kinds[kernel->count++] = btf_kind(type);
		at += size_of(type);
	}
	return true;
}

struct kernel_btf *kernel_btf_open(void)
{
	struct kernel_btf *kernel = xcalloc(1, sizeof(*kernel));
	int code;

	kernel->data = MAP_FAILED;
	code = map_file(kernel) ? errno : index_types(kernel) ? 0 : EPROTO;
	if (!code)
		return kernel;
	kernel_btf_close(kernel);
	errno = code;
	return NULL;
}

void kernel_btf_close(struct kernel_btf *kernel)
{
	if (kernel->data != MAP_FAILED)
		munmap(kernel->data, kernel->size);
	free(kernel->offsets);
	free(kernel->kinds);
	free(kernel);
}

struct btf *kernel_btf_parse(void)
{
	struct kernel_btf *kernel = kernel_btf_open();
	struct btf *btf = kernel ? btf__new(kernel->data, kernel->size) : NULL;

	if (kernel)
		kernel_btf_close(kernel);
	return btf;
}

__u32 kernel_btf_find(const struct kernel_btf *kernel, __u32 kind, const char *name)
{
	for (__u32 id = 1; id < kernel->count; id++)
		if (kernel->kinds[id] == kind && !strcmp(name_of(kernel, id), name))
			return id;
	return 0;
}

struct excerpt {
	const struct kernel_btf *kernel;
	struct idmap ids; /* from the kernel's to its own */
	__u32 count;
	struct buf types, strings;
};

static __u32 add_name(struct excerpt *excerpt, const char *name)
{
	__u32 offset = excerpt->strings.len;

	if (!*name)
		return 0;
	buf_add(&excerpt->strings, name, strlen(name) + 1);
	return offset;
}

static __u32 add_type(struct excerpt *excerpt, const struct btf_type *type)
{
	buf_add(&excerpt->types, type, size_of(type));
	return ++excerpt->count;
}

static void copy_name(struct excerpt *excerpt, __u32 *offset)
{
	*offset = add_name(excerpt, excerpt->kernel->strings + *offset);
}

/* Returns the copy's id. Without pointers there are no cycles. */
static __u32 copy_type(struct excerpt *excerpt, __u32 id)
{
	__u32 new_id = (uintptr_t)idmap_get(&excerpt->ids, id);
	struct btf_type *copy AUTO_FREE = NULL;

	if (!id || new_id)
		return new_id;
	copy = xmemdup(type_of(excerpt->kernel, id), size_of(type_of(excerpt->kernel, id)));
	copy_name(excerpt, &copy->name_off);
	/* Members and both kinds of enumerator begin with their name. */
	for (size_t at = sizeof(*copy), each = tails[btf_kind(copy)].each;
	     each && at < size_of(copy); at += each)
		copy_name(excerpt, (__u32 *)copy + at / sizeof(__u32));
	if (btf_is_composite(copy)) {
		for (int i = 0; i < btf_vlen(copy); i++)
			btf_members(copy)[i].type = copy_type(excerpt, btf_members(copy)[i].type);
	} else if (btf_is_array(copy)) {
		btf_array(copy)->type = copy_type(excerpt, btf_array(copy)->type);
		btf_array(copy)->index_type = copy_type(excerpt, btf_array(copy)->index_type);
	} else if (btf_is_typedef(copy) || btf_is_mod(copy)) {
		copy->type = copy_type(excerpt, copy->type);
	} else if (btf_is_ptr(copy)) {
		copy->type = 0;
	}
	new_id = add_type(excerpt, copy);
	idmap_put(&excerpt->ids, id, (void *)(uintptr_t)new_id);
	return new_id;
}

static bool may_be_named(__u32 kind)
{
	return kind == BTF_KIND_STRUCT || kind == BTF_KIND_UNION || kind == BTF_KIND_ENUM ||
	       kind == BTF_KIND_ENUM64;
}

/* For CO-RE, a name ends at three underscores. */
static size_t essential_length(const char *name)
{
	const char *flavor = strstr(name, "___");

	return flavor ? (size_t)(flavor - name) : strlen(name);
}

static void copy_namesakes(struct excerpt *excerpt, const struct btf *local)
{
	const struct kernel_btf *kernel = excerpt->kernel;
	struct strmap wanted = { 0 }; /* to the local type, until the kernel's is found */

	for (__u32 id = 1; id < btf__type_cnt(local); id++) {
		const struct btf_type *type = btf__type_by_id(local, id);
		const char *name = btf__name_by_offset(local, type->name_off);

		if (*name && may_be_named(btf_kind(type)))
			strmap_add(&wanted, name, essential_length(name))->value = (void *)type;
	}
	for (__u32 id = 1; id < kernel->count; id++) {
		const char *name = may_be_named(kernel->kinds[id]) ? name_of(kernel, id) : "";
		struct strmap_entry *entry =
			*name ? strmap_find(&wanted, name, strlen(name)) : NULL;

		if (entry) {
			copy_type(excerpt, id);
			entry->value = NULL;
		}
	}
	for (size_t i = 0; i < wanted.count; i++) {
		const struct btf_type *type = wanted.entries[i]->value;

		if (type)
			add_type(excerpt,
				 &(struct btf_type){ add_name(excerpt, wanted.entries[i]->key),
						     btf_kind(type) << 24,
						     { type->size } });
	}
	strmap_free(&wanted, NULL);
}

int kernel_btf_write_excerpt(const struct kernel_btf *kernel, const struct btf *local, int fd)
{
	struct btf_header header = { BTF_MAGIC, BTF_VERSION, .hdr_len = sizeof(header) };
	struct excerpt excerpt = { .kernel = kernel };
	struct buf file AUTO(buf_free) = { 0 };

	buf_char(&excerpt.strings, '\0');
	copy_namesakes(&excerpt, local);
	header.type_len = header.str_off = excerpt.types.len;
	header.str_len = excerpt.strings.len;
	buf_add(&file, &header, sizeof(header));
	buf_append(&file, &excerpt.types);
	buf_append(&file, &excerpt.strings);
	idmap_free(&excerpt.ids, NULL);
	buf_free(&excerpt.types);
	buf_free(&excerpt.strings);
	return write(fd, file.data, file.len) == (ssize_t)file.len ? 0 : -1;
}
