// SPDX-License-Identifier: MIT
#include "symbols/image.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/mem.h"
#include "symbols/machine.h"
#include "symbols/plt.h"
#include "symbols/source_info.h"
#include "symbols/symbol_table.h"

/* A full cache starts afresh, which keeps memory flat however much code a run visits. */
#define MAX_CACHED_ADDRESSES 32768

struct image {
	struct image_context *context;
	struct mapping mapping; /* the first that was seen */
	int fd;			/* until `main` takes it over */
	struct stat opened;
	struct held_elf main;
	struct held_elf debug;
	struct symbol_table symbols;
	struct source_info *source;
	struct cfi cfi;
	struct idmap sites;
	struct idmap rules; /* to the image itself where there is no rule */
	struct {
		bool open, main, debug, symbols, source;
	} tried;
};

struct image *image_new(struct image_context *context, const struct mapping *mapping)
{
	struct image *image = xcalloc(1, sizeof(*image));

	image->context = context;
	image->mapping = *mapping;
	image->mapping.path = names_text(&context->names, mapping->path);
	image->fd = -1;
	return image;
}

void image_free(struct image *image)
{
	idmap_free(&image->sites, free);
	idmap_free(&image->rules, NULL);
	cfi_free(&image->cfi);
	source_info_close(image->source);
	symbol_table_free(&image->symbols);
	held_elf_close(&image->debug);
	held_elf_close(&image->main);
	close_fd(&image->fd);
	free(image);
}

static int descriptor_of(const struct image *image)
{
	return image->main.file ? image->main.fd : image->fd;
}

static int open_mapped(struct image_context *context, const struct mapping *mapping)
{
	bool is_unproven = context->provenance == FROM_OTHER_KERNEL && !mapping->build_id_size;
	int fd;

	/* The vdso is a part of its kernel. */
	if (is_unproven && !strcmp(mapping->path, VDSO_DSO))
		return -1;
	fd = context->opener->open_mapped(context->opener, mapping);
	context->nr_unproven += is_unproven && fd >= 0 && !context->naming.symfs;
	return fd;
}

void image_open(struct image *image, const struct mapping *mapping)
{
	if (descriptor_of(image) >= 0)
		return;
	image->fd = open_mapped(image->context, mapping);
	if (image->fd >= 0 && fstat(image->fd, &image->opened))
		close_fd(&image->fd);
	image->tried.open = true;
	image->tried.main = false;
}

bool image_was_modified(const struct image *image)
{
	const struct stat *then = &image->opened;
	struct stat now;

	return descriptor_of(image) >= 0 && !fstat(descriptor_of(image), &now) &&
	       (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

const char *image_path(const struct image *image)
{
	return image->mapping.path;
}

static struct elf_file *main_file(struct image *image)
{
	if (!image->tried.open)
		image_open(image, &image->mapping);
	if (!image->tried.main) {
		image->main = held_elf_adopt(image->fd);
		image->fd = -1;
	}
	image->tried.main = true;
	return image->main.file;
}

static struct debug_search search_for(const struct image *image, uint32_t pid)
{
	const struct image_context *context = image->context;

	return (struct debug_search){ context->opener, context->naming.symfs, pid,
				      image->mapping.path };
}

/* The main file if it has this section; else the separate debug file, or NULL. */
static struct elf_file *file_with(struct image *image, uint32_t pid, const char *section_name)
{
	struct debug_search search = search_for(image, pid);
	Elf64_Shdr section;

	if (elf_file_section(image->main.file, section_name, NULL, &section))
		return image->main.file;
	if (!image->tried.debug)
		image->debug = debug_file_find(&search, image->main.file);
	image->tried.debug = true;
	return image->debug.file;
}

static const struct elf_symbol *symbol_at(struct image *image, uint32_t pid, uint64_t address)
{
	if (!image->tried.symbols) {
		struct elf_file *full = file_with(image, pid, ".symtab");

		symbol_table_load(&image->symbols, image->main.file,
				  full == image->main.file ? NULL : full);
	}
	image->tried.symbols = true;
	return symbol_table_find(&image->symbols, address);
}

static struct source_info *source_of(struct image *image, uint32_t pid)
{
	if (!image->tried.source) {
		struct elf_file *file = file_with(image, pid, ".debug_info");
		struct debug_search search = search_for(image, pid);

		image->source = file ? source_info_open(file, &search) : NULL;
	}
	image->tried.source = true;
	return image->source;
}

static const char *srcline_of(struct image_context *context, const struct source_place *place)
{
	char text[512];

	if (!context->naming.srcline || !place->file)
		return NULL;
	snprintf(text, sizeof(text), "%.480s:%u", basename(place->file), place->line);
	return names_text(&context->names, text);
}

static struct site *find_site(struct image *image, uint32_t pid, uint64_t offset, bool with_inlines)
{
	struct image_context *context = image->context;
	struct frame function = { .dso = image->mapping.path };
	struct source_place places[MAX_INLINE_DEPTH + 1] = {};
	const struct elf_symbol *symbol = NULL;
	size_t nr_places = 1;
	struct site *site;
	uint64_t address;

	if (elf_file_address_of(image->main.file, offset, 0, &address)) {
		symbol = symbol_at(image, pid, address);
		if (symbol) {
			function.sym = names_symbol(&context->names, symbol->name);
			function.offset = address - symbol->address;
		}
		if ((with_inlines || context->naming.srcline) && source_of(image, pid))
			nr_places = source_info_find(image->source, address, places);
	}
	if (!with_inlines)
		nr_places = 1;

	site = xcalloc(1, sizeof(*site) + nr_places * sizeof(*site->frames));
	for (size_t i = 0; i < nr_places; i++) {
		struct frame frame = function;

		frame.inlined = i + 1 < nr_places;
		if (frame.inlined && !places[i].function)
			continue;
		if (frame.inlined)
			frame.sym = names_symbol(&context->names, places[i].function);
		frame.srcline = srcline_of(context, &places[i]);
		site->frames[site->count++] = frame;
	}
	site->is_label = symbol && symbol->type == STT_NOTYPE;
	site->srcline = srcline_of(context, &places[0]);
	return site;
}

const struct site *image_site(struct image *image, uint32_t pid, uint64_t offset, bool with_inlines)
{
	uint64_t key = offset << 1 | with_inlines;
	struct site *site = idmap_get(&image->sites, key);

	if (site || !main_file(image))
		return site;
	if (image->sites.count >= MAX_CACHED_ADDRESSES)
		idmap_free(&image->sites, free);
	site = find_site(image, pid, offset, with_inlines);
	idmap_put(&image->sites, key, site);
	return site;
}

/* A return address is looked up one byte early, which for this function is just before it. */
static bool is_arm64_sigreturn(struct image *image, uint32_t pid, uint64_t address)
{
	const struct elf_symbol *symbol;

	if (image->main.file->machine != EM_AARCH64 || strcmp(image->mapping.path, VDSO_DSO) != 0)
		return false;
	symbol = symbol_at(image, pid, address + 1);
	return symbol && !strcmp(symbol->name, "__kernel_rt_sigreturn");
}

static const struct cfi_rule *find_rule(struct image *image, uint32_t pid, uint64_t offset)
{
	const struct elf_file *file = image->main.file, *debug;
	const struct elf_symbol *symbol;
	const struct cfi_rule *rule;
	uint64_t address;

	if (!file->machine || !machine_find(file->machine) || !file->is_64_bit ||
	    !elf_file_address_of(file, offset, 0, &address))
		return NULL;
	if (is_arm64_sigreturn(image, pid, address))
		return cfi_for_arm64_sigreturn(&image->cfi);
	rule = cfi_from_eh_frame(&image->cfi, file, address);
	if (rule)
		return rule;
	symbol = symbol_at(image, pid, address);
	if (symbol && strstr(symbol->name, PLT_SUFFIX))
		return cfi_for_stub(&image->cfi, file->machine);
	debug = file_with(image, pid, ".debug_frame");
	return debug ? cfi_from_debug_frame(&image->cfi, debug, address) : NULL;
}

const struct cfi_rule *image_rule(struct image *image, uint32_t pid, uint64_t offset)
{
	const void *rule = idmap_get(&image->rules, offset);

	if (!rule && main_file(image)) {
		if (image->rules.count >= MAX_CACHED_ADDRESSES)
			idmap_free(&image->rules, NULL);
		rule = find_rule(image, pid, offset);
		idmap_put(&image->rules, offset, rule ? (void *)rule : image);
	}
	return rule == image ? NULL : rule;
}
