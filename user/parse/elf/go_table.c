// SPDX-License-Identifier: MIT
#include "parse/elf/go_table.h"

#include "base/mem.h"

/* Kubernetes has a table of some 30 MiB, and functions of up to 1 MiB. */
#define MAX_SECTION_SIZE (512 << 20)
#define MAX_FUNCTION_SIZE (64 << 20)

#define FLAG_ASSEMBLY 4
#define PCDATA_PREEMPTION 0
#define PCDATA_INLINED_CALL 2
#define FUNCDATA_INLINED_CALLS 3
#define NO_FUNCDATA UINT32_MAX
#define MAX_CALL_SIZE 20

/* Words of the runtime's moduledata, which holds the addresses that the table counts from. */
#define MODULE_TABLE 0
#define MODULE_NAMES 1
#define MODULE_TEXT 22

static const struct version {
	uint32_t magic;
	uint8_t module_funcdata; /* another such word */
	uint8_t start_line_size; /* in a function's record */
	uint8_t call_size;
	uint8_t call_id_at;
	uint8_t call_name_at; /* and the call's site follows it */
} versions[] = {
	{ 0xfffffff1, 40, 4, 16, 0, 4 },  /* from Go 1.20 on */
	{ 0xfffffff0, 38, 0, 20, 2, 12 }, /* 1.18 and 1.19 */
};

struct go_table {
	const struct elf_file *file;
	const struct version *version;
	uint8_t quantum;    /* the size of the smallest instruction */
	uint8_t wrapper_id; /* differs between releases, but is always the last */
	size_t nr_functions;
	uint64_t text;
	uint64_t funcdata;
	struct cursor names, file_offsets, files, columns, functions;
};

bool is_go(const struct elf_file *file)
{
	return elf_file_has_section(file, ".go.buildinfo") ||
	       elf_file_has_section(file, ".note.go.buildid");
}

static struct cursor skipping(struct cursor cursor, uint64_t size)
{
	cursor_take(&cursor, size);
	return cursor;
}

static uint32_t u32_at(struct cursor array, uint64_t index)
{
	array = skipping(array, index * sizeof(uint32_t));
	return cursor_u32(&array);
}

static uint64_t u64_at(struct cursor array, uint64_t index)
{
	array = skipping(array, index * sizeof(uint64_t));
	return cursor_u64(&array);
}

/* Cut after its last NUL, so that any offset in it starts a string. */
static struct cursor strings_in(struct cursor table, uint64_t start, uint64_t end)
{
	struct cursor rest = skipping(table, start), strings = cursor_slice(&rest, end - start);
	const uint8_t *last = strings.left ? memrchr(strings.at, 0, strings.left) : NULL;

	strings.left = last ? last + 1 - strings.at : 0;
	return strings;
}

static const char *string_at(struct cursor strings, uint32_t offset)
{
	return offset < strings.left && strings.at[offset] ? (const char *)strings.at + offset
							   : NULL;
}

static struct cursor section_bytes(const struct elf_file *file, const char *name, uint64_t *address)
{
	Elf64_Shdr section;

	if (!elf_file_section(file, name, NULL, &section) || section.sh_type == SHT_NOBITS ||
	    section.sh_size > MAX_SECTION_SIZE)
		return cursor_over(NULL, 0);
	*address = section.sh_addr;
	return elf_file_bytes(file, section.sh_offset, section.sh_size);
}

/* Some linkers leave the addresses in a PIE's data to the loader alone. */
static void relocate(const struct elf_file *file, uint64_t *words, size_t count, uint64_t address)
{
	uint32_t relative = file->machine == EM_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
	uint64_t ignored;
	struct cursor relocations = section_bytes(file, ".rela.dyn", &ignored);

	while (relocations.left) {
		uint64_t index = (cursor_u64(&relocations) - address) / sizeof(*words);
		uint64_t type = cursor_u64(&relocations), addend = cursor_u64(&relocations);

		if (type == relative && index < count)
			words[index] = addend;
	}
}

static bool find_module(struct go_table *table, const char *section, uint64_t table_address,
			uint64_t names_address)
{
	uint64_t address = 0;
	struct cursor data = section_bytes(table->file, section, &address);
	size_t count = data.left / sizeof(uint64_t);
	uint64_t *words AUTO_FREE = count ? xmemdup(data.at, data.left) : NULL;

	if (count)
		relocate(table->file, words, count, address);
	for (size_t i = 0; i + table->version->module_funcdata < count; i++) {
		if (words[i + MODULE_TABLE] == table_address &&
		    words[i + MODULE_NAMES] == names_address) {
			table->text = words[i + MODULE_TEXT];
			table->funcdata = words[i + table->version->module_funcdata];
			return true;
		}
	}
	return false;
}

static bool read_header(struct go_table *table, struct cursor bytes, uint64_t address)
{
	enum {
		NR_FUNCTIONS = 1,
		NAMES = 4,
		FILE_OFFSETS,
		FILES,
		COLUMNS,
		FUNCTIONS
	};
	uint64_t names = u64_at(bytes, NAMES);

	table->nr_functions = u64_at(bytes, NR_FUNCTIONS);
	table->names = strings_in(bytes, names, u64_at(bytes, FILE_OFFSETS));
	table->file_offsets = skipping(bytes, u64_at(bytes, FILE_OFFSETS));
	table->files = strings_in(bytes, u64_at(bytes, FILES), u64_at(bytes, COLUMNS));
	table->columns = skipping(bytes, u64_at(bytes, COLUMNS));
	table->functions = skipping(bytes, u64_at(bytes, FUNCTIONS));
	return table->names.left && table->nr_functions < table->functions.left / 8 &&
	       (find_module(table, ".go.module", address, address + names) ||
		find_module(table, ".noptrdata", address, address + names));
}

/* A C linker puts the table among other data. */
static bool find_header(struct go_table *table, const char *section)
{
	uint64_t address = 0;
	struct cursor bytes = section_bytes(table->file, section, &address);

	for (size_t i = 0; i < ARRAY_SIZE(versions) && bytes.left; i++) {
		uint8_t start[] = { [6] = table->quantum, [7] = sizeof(uint64_t) };
		const uint8_t *found;

		memcpy(start, &versions[i].magic, sizeof(versions[i].magic));
		found = memmem(bytes.at, bytes.left, start, sizeof(start));
		table->version = &versions[i];
		if (found && read_header(table, skipping(bytes, found - bytes.at),
					 address + (found - bytes.at)))
			return true;
	}
	return false;
}

static uint64_t start_of(const struct go_table *table, size_t index)
{
	return table->text + u32_at(table->functions, 2 * index);
}

static bool read_function(const struct go_table *table, size_t index, struct go_function *function,
			  uint8_t *id)
{
	struct cursor record = skipping(table->functions, u32_at(table->functions, 2 * index + 1));
	struct cursor pcdata;
	uint32_t nr_pcdata;
	uint8_t nr_funcdata;

	function->start = start_of(table, index);
	function->end = start_of(table, index + 1);
	cursor_u32(&record); /* its start again */
	function->name = string_at(table->names, cursor_u32(&record));
	cursor_u64(&record); /* the size of its arguments, and where it runs deferred calls */
	function->columns[GO_FRAME_SIZE] = cursor_u32(&record);
	function->columns[GO_FILE] = cursor_u32(&record);
	function->columns[GO_LINE] = cursor_u32(&record);
	nr_pcdata = cursor_u32(&record);
	function->first_file = cursor_u32(&record);
	cursor_take(&record, table->version->start_line_size);
	*id = cursor_u8(&record);
	function->is_wrapper = *id == table->wrapper_id;
	function->is_assembly = cursor_u16(&record) & FLAG_ASSEMBLY;
	nr_funcdata = cursor_u8(&record);
	pcdata = cursor_slice(&record, nr_pcdata * sizeof(uint32_t));
	function->columns[GO_PREEMPTION] = u32_at(pcdata, PCDATA_PREEMPTION);
	function->columns[GO_INLINED_CALL] = u32_at(pcdata, PCDATA_INLINED_CALL);
	function->inlined_calls = nr_funcdata > FUNCDATA_INLINED_CALLS
					  ? u32_at(record, FUNCDATA_INLINED_CALLS)
					  : NO_FUNCDATA;
	return function->name && !record.failed && function->start < function->end &&
	       function->end - function->start <= MAX_FUNCTION_SIZE;
}

/* Functions that overlapped could make a small table take long to walk. */
static bool check_functions(struct go_table *table)
{
	struct go_function function;
	uint8_t id;

	for (size_t i = 0; i < table->nr_functions; i++) {
		if (start_of(table, i) > start_of(table, i + 1))
			return false;
		if (read_function(table, i, &function, &id))
			table->wrapper_id = MAX(table->wrapper_id, id);
	}
	return true;
}

struct go_table *go_table_open(const struct elf_file *file)
{
	struct go_table table = { .file = file, .quantum = file->machine == EM_X86_64 ? 1 : 4 };
	bool is_found = is_go(file) && (find_header(&table, ".gopclntab") ||
					find_header(&table, ".data.rel.ro.gopclntab") ||
					find_header(&table, ".data.rel.ro"));

	return is_found && check_functions(&table) ? xmemdup(&table, sizeof(table)) : NULL;
}

void go_table_close(struct go_table *table)
{
	free(table);
}

bool go_table_next(const struct go_table *table, size_t *position, struct go_function *function)
{
	uint8_t id;

	while (*position < table->nr_functions)
		if (read_function(table, (*position)++, function, &id))
			return true;
	return false;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	size_t low = 0, high = table->nr_functions;
	uint8_t id;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (start_of(table, middle + 1) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < table->nr_functions && read_function(table, low, function, &id) &&
	       function->start <= address;
}

struct go_run go_runs(const struct go_table *table, const struct go_function *function,
		      enum go_column column)
{
	uint32_t offset = function->columns[column];

	return (struct go_run){
		.end = function->start,
		.value = -1,
		.rest = offset ? skipping(table->columns, offset) : cursor_over(NULL, 0),
		.limit = function->end,
		.quantum = table->quantum,
	};
}

/* Each run is a change of value, with its sign in the lowest bit, and a length. */
bool go_run_next(struct go_run *run)
{
	uint32_t change = cursor_varint(&run->rest);
	uint64_t size = (uint64_t)(uint32_t)cursor_varint(&run->rest) * run->quantum;
	bool is_first = !run->start;

	if ((!change && !is_first) || !size || size > run->limit - run->end)
		return false;
	run->value = (int32_t)((uint32_t)run->value + (-(change & 1) ^ change >> 1));
	run->start = run->end;
	run->end += size;
	return true;
}

int32_t go_value_at(const struct go_table *table, const struct go_function *function,
		    enum go_column column, uint64_t address)
{
	for (struct go_run run = go_runs(table, function, column); go_run_next(&run);)
		if (address < run.end)
			return run.value;
	return -1;
}

const char *go_file_name(const struct go_table *table, const struct go_function *function,
			 int32_t file)
{
	uint64_t index = (uint64_t)function->first_file + file;

	if (file < 0 || index >= table->file_offsets.left / sizeof(uint32_t))
		return NULL;
	return string_at(table->files, u32_at(table->file_offsets, index));
}

bool go_inlined_call(const struct go_table *table, const struct go_function *function,
		     int32_t index, struct go_call *call)
{
	const struct version *version = table->version;
	uint64_t address =
		table->funcdata + function->inlined_calls + (uint64_t)index * version->call_size;
	uint8_t bytes[MAX_CALL_SIZE];
	struct cursor names =
		skipping(cursor_over(bytes, version->call_size), version->call_name_at);

	if (index < 0 || function->inlined_calls == NO_FUNCDATA ||
	    elf_file_read_at(table->file, address, bytes, version->call_size) != version->call_size)
		return false;
	call->callee = string_at(table->names, cursor_u32(&names));
	call->site = function->start + cursor_u32(&names);
	call->is_wrapper = bytes[version->call_id_at] == table->wrapper_id;
	return call->callee && call->site < function->end;
}

size_t go_table_places(const struct go_table *table, uint64_t address, struct go_place *places,
		       size_t max)
{
	struct go_function function;
	bool goes_on = go_table_find(table, address, &function);
	size_t count = 0;

	for (struct go_call call = { .site = address }; goes_on && count < max; count++) {
		int32_t file = go_value_at(table, &function, GO_FILE, call.site);
		int32_t line = go_value_at(table, &function, GO_LINE, call.site);
		int32_t index = go_value_at(table, &function, GO_INLINED_CALL, call.site);

		goes_on = count + 1 < max && go_inlined_call(table, &function, index, &call);
		places[count] =
			(struct go_place){ goes_on ? call.callee : function.name,
					   go_file_name(table, &function, file), MAX(line, 0) };
	}
	return count;
}
