/* SPDX-License-Identifier: MIT */
/*
 * The kernel's types, read where they lie. libbpf would copy all six megabytes twice, and then go
 * through them once for each struct that a program names: over half of the time to start.
 */
#pragma once

#include <bpf/btf.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct kernel_btf;

/* Returns NULL and sets errno if it fails. */
struct kernel_btf *kernel_btf_open(void);
void kernel_btf_close(struct kernel_btf *kernel);

/* All of them, for libbpf's functions and then btf__free(); or NULL. */
struct btf *kernel_btf_parse(void);

/* The id of the first type with this kind and name, or 0. */
__u32 kernel_btf_find(const struct kernel_btf *kernel, __u32 kind, const char *name);

/*
 * Writes a BTF file with only the structs, unions and enums that `local` names, and what those
 * contain. It serves to relocate fields and enumerators. Ids differ, pointers lead nowhere, and a
 * type that the kernel lacks is there and empty, so that libbpf does not look for it in modules.
 * Returns 0 or -1.
 */
int kernel_btf_write_excerpt(const struct kernel_btf *kernel, const struct btf *local, int fd);
