// SPDX-License-Identifier: MIT
#include "run/stat_output.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

int stat_output_open(struct stat_output *output, const struct stat_options *options,
		     struct error *err)
{
	struct report_style style = options->style;
	int fd = options->output_fd;
	int flags = fcntl(fd, F_GETFL);

	*output = (struct stat_output){ .options = options, .opened = time(NULL) };
	output->file = output_to_fd(fd, fd == STDERR_FILENO ? "standard error" : "--log-fd");
	if (options->output_path) {
		if (output_reserve(&output->file, options->output_path,
				   options->append ? O_APPEND : O_TRUNC, err))
			return -1;
	} else if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) {
		return fail(err, "descriptor %d is not open for writing; add %d>FILE", fd, fd);
	} else if (options->append && fd != STDERR_FILENO) {
		fcntl(fd, F_SETFL, flags | O_APPEND);
	}
	output->notes = (struct notes){
		.share_stream = style.syntax != SYNTAX_PLAIN && output->file.fd == STDERR_FILENO,
		.verbose = options->verbose,
		.quiet = options->quiet,
	};
	style.lists_unsupported = notes_are_muted(&output->notes);
	report_init(&output->report, &style, &output->file);
	return options->prometheus.path ? exposition_check(&options->prometheus, err) : 0;
}

static int write_totals(const struct stat_output *output, struct error *err)
{
	struct buf text AUTO(buf_free) = { 0 };

	exporter_text(output->exporter, &text);
	return exposition_write(&output->options->prometheus, &text, err);
}

int stat_output_begin(struct stat_output *output, const struct shape *shape, struct error *err)
{
	const struct stat_options *options = output->options;
	const struct report_style *style = &options->style;
	bool has_header =
		style->header || (style->syntax == SYNTAX_CSV && style->layout == LAYOUT_WIDE);
	char date[26];

	if (output->has_begun)
		return 0;
	output->has_begun = true;
	if (options->prometheus.path)
		output->exporter = exporter_new(shape, &options->prometheus);
	if (output->exporter && write_totals(output, err))
		return -1;
	if (!options->output_path || !strcmp(options->output_path, "-"))
		return 0;
	if (style->syntax != SYNTAX_JSON && !has_header && !options->quiet)
		buf_printf(&output->file.buf, "# started on %s\n", ctime_r(&output->opened, date));
	return output_flush(&output->file, err);
}

int stat_output_print(struct stat_output *output, struct sheet sheet, struct error *err)
{
	const struct report_style *style = &output->options->style;
	struct winsize window;

	if (output->options->quiet)
		return 0;
	notes_clear_progress(&output->notes);
	if (sheet.kind == SHEET_INTERVAL && style->clears_screen && style->layout == LAYOUT_WIDE &&
	    !ioctl(output->file.fd, TIOCGWINSZ, &window) && window.ws_col)
		sheet.screen = (struct screen){ window.ws_row, window.ws_col };
	return report_print(&output->report, &sheet, err);
}

int stat_output_export(struct stat_output *output, const struct tally *tally, struct error *err)
{
	if (!output->exporter)
		return 0;
	exporter_add(output->exporter, tally);
	return write_totals(output, err);
}

static void pass_on_doubts(const struct report *report, struct notes *notes)
{
	const struct report_style *style = &report->style;
	bool shows_shares = style->layout == LAYOUT_LONG ||
			    (style->layout == LAYOUT_WIDE && style->syntax == SYNTAX_JSON);

	if (report->saw_not_counted)
		notes_advise(notes, "some counters never got the PMU; count fewer events, or free "
				    "the counter that kernel.nmi_watchdog holds");
	if (report->least_running_percent < 100 && !shows_shares)
		notes_add_loss(notes,
			       "some numbers rest on counters that ran only %.2f%% of the time; "
			       "count fewer events for exact ones",
			       report->least_running_percent);
	if (report->implausible)
		notes_add_loss(notes,
			       "some values of '%s' are implausible; the counters may be "
			       "faulty, as they are in some VMs",
			       report->implausible->heading);
}

int stat_output_close(struct stat_output *output, struct error *err)
{
	int failed = output_close(&output->file, err);

	if (output->report.has_printed)
		pass_on_doubts(&output->report, &output->notes);
	notes_finish(&output->notes);
	report_free(&output->report);
	exporter_free(output->exporter);
	return failed;
}
