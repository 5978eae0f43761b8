// SPDX-License-Identifier: MIT
#include "symbols/image.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/mem.h"
#include "parse/elf/go_table.h"
#include "symbols/interpreter.h"
#include "symbols/machine.h"
#include "symbols/plt.h"
#include "symbols/source_info.h"
#include "symbols/symbol_table.h"

/* A full cache starts afresh, which keeps memory flat however much code a run visits. */
#define MAX_CACHED_ADDRESSES 32768
#define MAX_PROBLEMS 8

struct image {
	struct image_context *context;
	struct names names;
	struct mapping mapping; /* the first that was seen */
	int fd;			/* until `main` takes it over */
	struct stat opened;
	struct held_elf main;
	struct held_elf debug; /* with the symbols that `main` lacks */
	struct debug_search search;
	struct buf problem;
	struct symbol_table symbols;
	struct source_info *source;
	struct cfi cfi;
	struct idmap sites;
	struct idmap rules; /* to the image itself where there is no rule */
	struct hosted hosted;
	struct {
		bool open, main, symbols, source, complaining, interpreters;
	} tried;
};

struct image *image_new(struct image_context *context, const struct mapping *mapping)
{
	struct image *image = xcalloc(1, sizeof(*image));

	image->context = context;
	image->mapping = *mapping;
	image->names.demangle = context->names.demangle;
	image->mapping.path = names_text(&image->names, mapping->path);
	image->fd = -1;
	image->search = (struct debug_search){ context->opener, context->naming.symfs, OWN_ROOT,
					       image->mapping.path, &image->problem };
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
	buf_free(&image->problem);
	names_free(&image->names);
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

int image_dup(struct image *image)
{
	if (!image->tried.open)
		image_open(image, &image->mapping);
	return fcntl(descriptor_of(image), F_DUPFD_CLOEXEC, 0);
}

const struct elf_file *image_file(struct image *image)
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

static void load_symbols(struct image *image)
{
	if (!image->tried.symbols) {
		image->debug = debug_symbols_find(&image->search, image->main.file);
		symbol_table_load(&image->symbols, image->main.file, image->debug.file);
	}
	image->tried.symbols = true;
}

static const struct elf_symbol *symbol_at(struct image *image, uint64_t address)
{
	load_symbols(image);
	return symbol_table_find(&image->symbols, address);
}

static struct source_info *source_of(struct image *image)
{
	if (!image->tried.source)
		image->source = source_info_open(&image->search, image->main.file);
	image->tried.source = true;
	return image->source;
}

/* Go's own table is there even in a stripped file, and costs less to read than DWARF. */
static size_t find_places(struct image *image, uint64_t address,
			  struct source_place places[MAX_INLINE_DEPTH + 1])
{
	const struct go_table *go = image->main.file->go;
	struct go_place in_go[MAX_INLINE_DEPTH + 1];
	size_t count = go ? go_table_places(go, address, in_go, ARRAY_SIZE(in_go)) : 0;

	for (size_t i = 0; i < count; i++)
		places[i] =
			(struct source_place){ in_go[i].function, in_go[i].file, in_go[i].line };
	if (count)
		return count;
	return source_of(image) ? source_info_find(image->source, address, places) : 1;
}

static void report_problem(struct image *image)
{
	struct strmap *problems = &image->context->problems;
	AUTO_FREE char *text = NULL;

	if (!image->problem.len || image->tried.complaining || problems->count == MAX_PROBLEMS)
		return;
	image->tried.complaining = true;
	text = xasprintf(
		"some names or lines of %s are unknown, for want of its debug information: %s",
		image->mapping.path, buf_string(&image->problem));
	strmap_add(problems, text, strlen(text));
}

static const char *srcline_of(struct image *image, const struct source_place *place)
{
	char text[512];

	if (!image->context->naming.srcline || !place->file)
		return NULL;
	snprintf(text, sizeof(text), "%.480s:%u", basename(place->file), place->line);
	return names_text(&image->names, text);
}

static struct site *find_site(struct image *image, uint64_t offset, bool with_inlines)
{
	struct image_context *context = image->context;
	struct frame function = { .dso = image->mapping.path };
	struct source_place places[MAX_INLINE_DEPTH + 1] = {};
	const struct elf_symbol *symbol = NULL;
	size_t nr_places = 1;
	struct site *site;
	uint64_t address;

	if (elf_file_address_of(image->main.file, offset, 0, &address)) {
		symbol = symbol_at(image, address);
		if (symbol) {
			function.sym = names_symbol(&image->names, symbol->name);
			function.offset = address - symbol->address;
		}
		if (with_inlines || context->naming.srcline)
			nr_places = find_places(image, address, places);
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
			frame.sym = names_symbol(&image->names, places[i].function);
		frame.srcline = srcline_of(image, &places[i]);
		site->frames[site->count++] = frame;
	}
	site->is_label = symbol && symbol->type == STT_NOTYPE;
	site->srcline = srcline_of(image, &places[0]);
	return site;
}

const struct site *image_site(struct image *image, uint32_t pid, uint64_t offset, bool with_inlines)
{
	uint64_t key = offset << 1 | with_inlines;
	struct site *site = idmap_get(&image->sites, key);

	if (site || !image_file(image))
		return site;
	if (image->sites.count >= MAX_CACHED_ADDRESSES)
		idmap_free(&image->sites, free);
	image->search.pid = pid;
	stall_tell(&image->context->stall, true);
	site = find_site(image, offset, with_inlines);
	stall_tell(&image->context->stall, false);
	report_problem(image);
	idmap_put(&image->sites, key, site);
	return site;
}

/* A return address is looked up one byte early, which for this function is just before it. */
static bool is_arm64_sigreturn(struct image *image, uint64_t address)
{
	const struct elf_symbol *symbol;

	if (image->main.file->machine != EM_AARCH64 || strcmp(image->mapping.path, VDSO_DSO) != 0)
		return false;
	symbol = symbol_at(image, address + 1);
	return symbol && !strcmp(symbol->name, "__kernel_rt_sigreturn");
}

static const struct cfi_rule *find_go_rule(struct image *image, uint64_t address)
{
	const struct elf_file *file = image->main.file;
	struct go_function function;
	int32_t frame_size;

	if (!symbol_at(image, address) || !file->go || !go_table_find(file->go, address, &function))
		return NULL;
	frame_size = go_value_at(file->go, &function, GO_FRAME_SIZE, address);
	return frame_size < 0 ? NULL : cfi_for_go(&image->cfi, file->machine, frame_size);
}

static const struct cfi_rule *find_rule(struct image *image, uint64_t offset)
{
	const struct elf_file *file = image->main.file;
	const struct cfi_rule *rule;
	uint64_t address;
	int words_pushed;

	if (!file->machine || !machine_find(file->machine) || !file->is_64_bit ||
	    !elf_file_address_of(file, offset, 0, &address))
		return NULL;
	if (is_arm64_sigreturn(image, address))
		return cfi_for_arm64_sigreturn(&image->cfi);
	rule = cfi_from_eh_frame(&image->cfi, file, address) ?: find_go_rule(image, address);
	if (rule)
		return rule;
	words_pushed = plt_words_pushed(file, address);
	if (words_pushed >= 0)
		return cfi_for_stub(&image->cfi, file->machine, words_pushed);
	return cfi_from_debug_frame(&image->cfi, &image->search, file, address);
}

const struct cfi_rule *image_rule(struct image *image, uint32_t pid, uint64_t offset)
{
	const void *rule = idmap_get(&image->rules, offset);

	if (!rule && image_file(image)) {
		if (image->rules.count >= MAX_CACHED_ADDRESSES)
			idmap_free(&image->rules, NULL);
		image->search.pid = pid;
		stall_tell(&image->context->stall, true);
		rule = find_rule(image, offset);
		stall_tell(&image->context->stall, false);
		idmap_put(&image->rules, offset, rule ? (void *)rule : image);
	}
	return rule == image ? NULL : rule;
}

static struct hosted find_interpreter(struct image *image)
{
	struct strmap *problems = &image->context->problems;
	AUTO(buf_free) struct buf problem = {};
	AUTO_FREE char *text = NULL;

	load_symbols(image);
	for (int language = LANG_NATIVE + 1; language < NR_LANGUAGES; language++) {
		if (!interpreters[language]->is_in(image->main.file, &problem))
			continue;
		if (problem.len && problems->count < MAX_PROBLEMS) {
			text = xasprintf("%s is %s", image->mapping.path, buf_string(&problem));
			strmap_add(problems, text, strlen(text));
		}
		return (struct hosted){ language, !problem.len };
	}
	return (struct hosted){};
}

struct hosted image_interpreter(struct image *image, uint32_t pid)
{
	if (!image->tried.interpreters && image_file(image)) {
		image->tried.interpreters = true;
		image->search.pid = pid;
		stall_tell(&image->context->stall, true);
		image->hosted = find_interpreter(image);
		stall_tell(&image->context->stall, false);
	}
	return image->hosted;
}
