// SPDX-License-Identifier: MIT
#include "symbols/kernel.h"

#include "base/mem.h"

#define MAX_CACHED_ADDRESSES 32768
#define MAX_DISPATCH_DEPTH 8
#define MAX_MODULES 65536
#define SMALLEST_PAGE 4096

void kernel_free(struct kernel *kernel)
{
	kallsyms_free(&kernel->symbols);
	range_map_free(&kernel->modules);
	idmap_free(&kernel->frames, free);
}

static void map_module(struct kernel *kernel, const struct mapping *mapping)
{
	struct range range = { .start = mapping->start, .end = mapping->end };

	/* Where addresses are hidden, every module is said to be at 0. */
	if (!range.start || kernel->nr_modules == MAX_MODULES)
		return;
	/* Older versions of perf let the last module run on to the end of all addresses. */
	if (range.start < kernel->mapping.start)
		range.end = MIN(range.end, kernel->mapping.start);
	range.value = (void *)names_text(&kernel->context->names, mapping->path);
	range_map_put(&kernel->modules, range);
	kernel->nr_modules++;
	idmap_free(&kernel->frames, free);
}

void kernel_map(struct kernel *kernel, const struct mapping *mapping)
{
	if (!strncmp(mapping->path, KERNEL_DSO, strlen(KERNEL_DSO))) {
		kernel->mapping = *mapping;
		kernel->mapping.path = names_text(&kernel->context->names, mapping->path);
	} else if (mapping->path[0] == '/' || mapping->path[0] == '[') {
		map_module(kernel, mapping);
	}
}

/* Two builds hardly ever have the same size. */
static bool has_recorded_size(const struct kernel *kernel)
{
	uint64_t end = kernel->mapping.end + kernel->symbols.shift;

	return kernel->mapping.end &&
	       (end == kernel->symbols.text_end || end == kernel->symbols.data_end);
}

static void load(struct kernel *kernel)
{
	struct file_opener *opener = kernel->context->opener;
	struct mapping mapping = kernel->mapping;
	const char *anchor = mapping.path ? mapping.path + strlen(KERNEL_DSO) : "";
	enum provenance from = mapping.build_id_size ? FROM_THIS_HOST : kernel->context->provenance;
	int fd;

	mapping.pid = KERNEL_PID;
	mapping.path = KERNEL_DSO;
	fd = from == FROM_OTHER_KERNEL ? -1 : opener->open_mapped(opener, &mapping);
	stall_tell(&kernel->context->stall, true);
	if (fd >= 0)
		kallsyms_load(&kernel->symbols, fd, anchor, mapping.file_offset);
	stall_tell(&kernel->context->stall, false);
	if (from == FROM_SOME_HOST && !has_recorded_size(kernel))
		kallsyms_free(&kernel->symbols);
	kernel->was_loaded = true;
}

/* Whether a path such as ".../snd-pcm.ko.xz" is that of a module such as "[snd_pcm]". */
static bool is_path_of(const char *path, const char *module)
{
	const char *name = basename(path);

	name += *name == '[';
	for (module++; *module && *module != ']'; module++, name++)
		if (*name != *module && (*name != '-' || *module != '_'))
			return false;
	return *name == '.' || *name == ']';
}

static bool is_in_module(const struct kernel *kernel, uint64_t address, const char *path)
{
	struct kernel_symbol symbol;

	return kallsyms_find(&kernel->symbols, address, &symbol) && symbol.module &&
	       is_path_of(path, symbol.module);
}

/* A module's names hold only if it starts in the same page as when it was recorded. */
static bool fits_module(const struct kernel *kernel, const struct kernel_symbol *symbol,
			const struct range *module)
{
	uint64_t start = module->start - module->offset;

	if (!symbol->module)
		return false;
	/* The size of a module counts its data, which lies elsewhere. Programs fill the room. */
	if (!strcmp(symbol->module, "[bpf]"))
		return true;
	return is_path_of(module->value, symbol->module) &&
	       is_in_module(kernel, start + SMALLEST_PAGE - 1, module->value) &&
	       !is_in_module(kernel, start - 1, module->value);
}

static bool may_be_in_image(const struct kernel *kernel, uint64_t address)
{
	const struct mapping *image = &kernel->mapping;

	return !image->start || (address >= image->start && address < image->end);
}

static void name_frame(struct kernel *kernel, struct frame *frame)
{
	const struct range *module = range_map_find(&kernel->modules, frame->ip);
	struct names *names = &kernel->context->names;
	struct kernel_symbol symbol;

	if (kallsyms_find(&kernel->symbols, frame->ip, &symbol) &&
	    (!module || fits_module(kernel, &symbol, module))) {
		frame->sym = names_symbol(names, symbol.name);
		frame->offset = symbol.offset;
		frame->dso = names_text(names, symbol.module ? symbol.module : KERNEL_DSO);
	} else if (module) {
		frame->dso = module->value;
	} else if (!kernel->symbols.count && may_be_in_image(kernel, frame->ip)) {
		frame->dso = names_text(names, KERNEL_DSO);
	}
}

const struct frame *kernel_frame(struct kernel *kernel, uint64_t address)
{
	struct frame *frame = idmap_get(&kernel->frames, address);

	if (frame)
		return frame;
	if (!kernel->was_loaded)
		load(kernel);
	if (kernel->frames.count >= MAX_CACHED_ADDRESSES)
		idmap_free(&kernel->frames, free);

	frame = xcalloc(1, sizeof(*frame));
	frame->ip = address;
	name_frame(kernel, frame);
	idmap_put(&kernel->frames, address, frame);
	return frame;
}

static bool is_dispatch(const char *symbol)
{
	static const char *const prefixes[] = {
		"bpf_prog_",   "bpf_get_stack",	 "bpf_trace_run", "__bpf_trace_", "trace_call_bpf",
		"perf_trace_", "perf_call_bpf_", "perf_syscall_", "__traceiter_", "__probestub_",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(symbol, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

size_t kernel_dispatch_depth(struct kernel *kernel, const uint64_t *addresses, size_t depth)
{
	size_t dispatch_depth = 0;

	for (size_t i = 0; i < MIN(depth, MAX_DISPATCH_DEPTH); i++) {
		const char *symbol = kernel_frame(kernel, addresses[i])->sym;

		/* The program itself has no name unless net.core.bpf_jit_kallsyms is set. */
		if (!symbol)
			continue;
		if (!is_dispatch(symbol))
			break;
		dispatch_depth = i + 1;
	}
	return dispatch_depth;
}
