// SPDX-License-Identifier: MIT
#include "run/replay_files.h"

#include <unistd.h>

#include "base/mem.h"
#include "host/process/recorded_files.h"
#include "recording/perf_reader.h"
#include "recording/reader.h"

static const char *default_input(struct error *err)
{
	static const char *const paths[] = { "btscript.data", "perf.data" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (!access(paths[i], F_OK))
			return paths[i];
	}
	error_set(err, STATUS_USAGE, 0,
		  "there is no btscript.data or perf.data here; give a command or -p to trace, or "
		  "-i FILE to read (see --help)");
	return NULL;
}

static struct file_reader *open_reader(struct replay_files *files, struct input *input,
				       const struct replay_options *options, struct error *err)
{
	if (is_perf_data(input)) {
		/* As in perf: such a file decides which other files are opened, and parsed. */
		if (input->is_file && input->owner && input->owner != geteuid() &&
		    !options->force) {
			error_set(
				err, STATUS_FAILED, 0,
				"%s belongs neither to you nor to root; give -f to read it anyway",
				input->name);
			return NULL;
		}
		if (!files->opener)
			files->opener = recorded_files_new(options->naming.symfs);
		return perf_data_open(input, &options->naming, files->opener, err);
	}
	if (is_recording(input))
		return recording_open(input, &options->naming, err);
	error_set(err, STATUS_FAILED, 0, "%s is %s", input->name,
		  input_peek(input, 1).left ? "neither a recording nor a perf.data" : "empty");
	return NULL;
}

static int add_file(struct replay_files *files, const char *path,
		    const struct replay_options *options, struct error *err)
{
	struct merge_input *merged = &files->merged[files->count];
	struct replay_file *file = &files->files[files->count++];

	if (input_open(&file->input, path, err))
		return -1;
	file->input.on_wait = files->on_wait;
	file->input.wait_context = files->wait_context;
	file->reader = open_reader(files, &file->input, options, err);
	if (!file->reader)
		return -1;
	*merged = (struct merge_input){ .source = &file->reader->source, .name = file->input.name };
	return 0;
}

static int check_stdin(const struct string_list *paths, struct error *err)
{
	size_t uses = 0;

	for (size_t i = 0; i < paths->count; i++)
		uses += !strcmp(paths->items[i], "-");
	return uses > 1 ? fail_usage(err, "-i - can be given only once") : 0;
}

/* From the merged clock to that of one file. */
static struct time_window shift_back(struct time_window window, uint64_t shift_ns)
{
	if (window_is_empty(window) || window.last_ns < shift_ns)
		return NO_TIME;
	return (struct time_window){ window.first_ns - MIN(window.first_ns, shift_ns),
				     window.last_ns - shift_ns };
}

int replay_files_open(struct replay_files *files, const struct replay_options *options,
		      struct time_window window, struct error *err)
{
	struct string_list paths = options->inputs;
	const char *fallback;

	if (!paths.count) {
		fallback = default_input(err);
		if (!fallback)
			return -1;
		paths = (struct string_list){ &fallback, 1 };
	}
	if (check_stdin(&paths, err))
		return -1;
	files->files = xcalloc(paths.count, sizeof(*files->files));
	files->merged = xcalloc(paths.count, sizeof(*files->merged));
	for (size_t i = 0; i < paths.count; i++) {
		if (add_file(files, paths.items[i], options, err))
			return -1;
	}
	files->source = files->count == 1 ? files->merged->source
					  : merge_open(files->merged, files->count, err);
	for (size_t i = 0; i < files->count; i++)
		files->files[i].reader->window = shift_back(window, files->merged[i].shift_ns);
	return files->source ? 0 : -1;
}

void replay_files_close(struct replay_files *files)
{
	if (files->source && files->count > 1)
		files->source->close(files->source);
	for (size_t i = 0; i < files->count; i++) {
		struct replay_file *file = &files->files[i];

		if (file->reader)
			file->reader->source.close(&file->reader->source);
		input_close(&file->input);
	}
	if (files->opener)
		recorded_files_free(files->opener);
	free(files->files);
	free(files->merged);
}

struct file_totals replay_files_skipped(const struct replay_files *files)
{
	struct file_totals sum = NO_TOTALS;

	for (size_t i = 0; i < files->count; i++) {
		struct file_totals totals = files->files[i].reader->skipped;

		if (!window_is_empty(totals.span)) {
			totals.span.first_ns += files->merged[i].shift_ns;
			totals.span.last_ns += files->merged[i].shift_ns;
		}
		file_totals_add(&sum, &totals);
	}
	return sum;
}

uint64_t replay_files_end_ns(const struct replay_files *files)
{
	uint64_t end_ns = 0;

	for (size_t i = 0; i < files->count; i++)
		if (files->files[i].reader->end_ns)
			end_ns = MAX(end_ns,
				     files->files[i].reader->end_ns + files->merged[i].shift_ns);
	return end_ns;
}

void replay_files_notes(const struct replay_files *files, struct loss_notes *notes)
{
	for (size_t i = 0; i < files->count; i++) {
		const struct replay_file *file = &files->files[i];
		struct loss_notes own AUTO(loss_notes_free) = { 0 };
		char *prefix AUTO_FREE = xasprintf("%s: ", file->input.name);

		file->reader->report(file->reader, &own);
		for (size_t j = 0; j < own.count; j++) {
			bool is_clear =
				files->count == 1 || !strncmp(own.texts[j], prefix, strlen(prefix));

			loss_notes_add(notes, "%s%s", is_clear ? "" : prefix, own.texts[j]);
		}
	}
}

bool replay_files_report(struct replay_files *files)
{
	bool damaged = false;

	for (size_t i = 0; i < files->count; i++) {
		struct input *input = &files->files[i].input;
		char *rest = buf_string(&input->damages);

		for (const char *line; (line = strsep(&rest, "\n")) && rest;)
			note("%s: %s", input->name, line);
		damaged |= input->nr_damages > 0;
	}
	return damaged;
}
