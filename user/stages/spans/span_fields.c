// SPDX-License-Identifier: MIT
#include "stages/spans/span_fields.h"

#include "base/mem.h"
#include "model/activity.h"
#include "parse/spec/filter_parse.h"

#define SPAN_FILTER_FIELDS \
	(FILTER_FIELDS | FIELD(CARRIED) | FIELD(DURATION) | FIELD(QUEUED) | FIELD(SELF))

static bool has_field(const struct stream_event *event, const char *name)
{
	return field_bind(&(struct field_scope){ event, FIELD(OWN) }, name,
			  &(struct field_ref){ 0 });
}

/* Whether the line has it anyway: from the end, or from the begin after a hit of --from. */
static bool is_shared_key(const struct span_role *role, size_t index, const char *key)
{
	if (!role->enqueues && (role->tie != TIED_BY_FIELDS || strchr(key, ',')))
		return false;
	for (size_t i = 0; i < role->begin_key.count; i++)
		if (role->begin_key.items[i].index == index)
			return true;
	return false;
}

static char *name_apart(const struct stream_event *event, const char *name, const char *prefix,
			const struct strmap *taken)
{
	char *shown = xstrdup(name);

	while (strmap_find(taken, shown, strlen(shown)) ||
	       (strcmp(shown, name) != 0 && has_field(event, shown))) {
		char *shorter AUTO_FREE = shown;

		shown = xasprintf("%s%s", prefix, shorter);
	}
	return shown;
}

static struct carried_field *add_field(struct span_fields *fields, struct stream_field about)
{
	size_t index = fields->count, nr_sources = fields->count;

	ARRAY_PUSH(fields->sources, nr_sources);
	*ARRAY_PUSH(fields->carried, fields->count) = (struct carried_field){ index, about };
	return &fields->carried[index];
}

static void carry(struct span_fields *fields, const struct stream_event *event,
		  const struct span_options *options, const struct strmap *taken)
{
	const struct span_role *role = &fields->roles->by_event[event->index];
	struct of_event *own = &fields->by_event[event->index];

	own->first = fields->count;
	for (size_t i = 0; i < event->nr_fields; i++) {
		const char *name = event->fields[i].name;
		bool is_shown = event->parts & PART_FOR_SPAN || field_is_named(event, name);
		struct carried_field *carried;

		if (!is_shown || is_shared_key(role, i, options->key))
			continue;
		carried = add_field(fields, event->fields[i]);
		carried->about.name =
			name_apart(event, name, role->enqueues ? "from_" : "begin_", taken);
		fields->sources[carried->index].index = i;
		if (options->as_printed &&
		    printed_place_find(&fields->sources[carried->index].printed, event, i))
			carried->about.look = LOOK_BARE;
		own->count++;
	}
}

static void add_names(struct strmap *names, const struct stream_event *event)
{
	for (size_t i = 0; i < event->nr_fields; i++)
		strmap_add(names, event->fields[i].name, strlen(event->fields[i].name));
}

/* An unended span is its begin's own record, so it needs nothing carried from there. */
static void carry_all(struct span_fields *fields, const struct span_options *options)
{
	const struct span_roles *roles = fields->roles;
	struct strmap *of_ends AUTO_FREE = xcalloc(1 + roles->titles.count, sizeof(*of_ends));
	struct strmap of_spans = { 0 };

	for (size_t i = 0; i < roles->info.nr_events; i++) {
		if (roles->by_event[i].ends)
			add_names(&of_ends[roles->by_event[i].family], &roles->events[i]);
		if (roles->by_event[i].is_queued)
			add_names(&of_spans, &roles->events[i]);
	}
	for (size_t i = 0; i < roles->info.nr_events; i++)
		if (roles->by_event[i].enqueues)
			carry(fields, &roles->events[i], options, &of_spans);
	fields->nr_common = fields->count;
	for (size_t i = 0; !options->unended && i < roles->info.nr_events; i++)
		if (roles->by_event[i].begins && !event_is_activity(&roles->events[i]))
			carry(fields, &roles->events[i], options,
			      &of_ends[roles->by_event[i].family]);
	for (size_t i = 0; i <= roles->titles.count; i++)
		strmap_free(&of_ends[i], NULL);
	strmap_free(&of_spans, NULL);
}

/* A call that never returns has a line, though no duration. */
static bool has_span_lines(const struct stream_event *event)
{
	return event->parts & PART_FOR_SPAN && !(event->parts & PART_SILENT);
}

/* One call of a glob need not have what another has. No record carries these, so tests fail. */
static void add_call_args(struct buf *known, const struct stream_event *event)
{
	for (size_t i = 0; event->kind == STREAM_CALL && i < event->nr_fields; i++) {
		const struct carried_field lacking = { .about = event->fields[i] };

		if (!field_bind(&(struct field_scope){ event, FILTER_FIELDS & ~FIELD(OWN) },
				lacking.about.name, &(struct field_ref){ 0 }))
			buf_add(known, &lacking, sizeof(lacking));
	}
}

/* A filter knows the fields that any span may carry, and those from the begins of its --span. */
static int bind_filter(struct span_fields *fields, const struct event_request *request,
		       struct error *err)
{
	const struct span_roles *roles = fields->roles;
	struct buf known AUTO(buf_free) = { 0 };
	struct stream_info info = roles->info;

	buf_add(&known, fields->carried, fields->nr_common * sizeof(*fields->carried));
	for (size_t i = 0; i < info.nr_events; i++)
		if (info.events[i].request == request && fields->by_event[i].count)
			buf_add(&known, &fields->carried[fields->by_event[i].first],
				fields->by_event[i].count * sizeof(*fields->carried));
	for (size_t i = 0; i < info.nr_events; i++)
		if (info.events[i].request == request && has_span_lines(&info.events[i]))
			add_call_args(&known, &info.events[i]);
	info.carried = (const struct carried_field *)known.data;
	info.nr_carried = known.len / sizeof(*info.carried);
	for (size_t i = 0; i < info.nr_events; i++) {
		struct stream_event as_span = info.events[i];
		const struct field_scope scope = { &as_span, SPAN_FILTER_FIELDS, &info };

		if (as_span.request != request || !has_span_lines(&as_span))
			continue;
		if (!(as_span.parts & PART_DURATION))
			as_span.parts |= PART_DURATION | PART_CARRIED | PART_SELF;
		fields->by_event[i].filter = filter_parse(request->filter, &scope, err);
		if (!fields->by_event[i].filter)
			return error_prepend(err, "--filter for %s: ", scope.event->name);
	}
	return 0;
}

int span_fields_choose(struct span_fields *fields, struct span_roles *roles,
		       const struct span_options *options, struct error *err)
{
	struct stream_info *info = &roles->info;

	*fields = (struct span_fields){ .roles = roles, .first_own = info->nr_carried };
	fields->by_event = xcalloc(info->nr_events, sizeof(*fields->by_event));
	for (size_t i = 0; i < info->nr_carried; i++)
		add_field(fields, info->carried[i].about);
	carry_all(fields, options);
	if (options->unended)
		fields->partial =
			add_field(fields, (struct stream_field){ xstrdup("partial"), VALUE_INT });
	info->carried = fields->carried;
	info->nr_carried = fields->count;
	for (size_t i = 0; i < info->nr_events; i++) {
		const struct stream_event *event = &info->events[i];

		if (has_span_lines(event) && event->request && event->request->filter &&
		    !fields->by_event[i].filter && bind_filter(fields, event->request, err))
			return -1;
	}
	return 0;
}

void span_fields_free(struct span_fields *fields)
{
	for (size_t i = 0; fields->roles && i < fields->roles->info.nr_events; i++)
		filter_free(fields->by_event[i].filter);
	for (size_t i = fields->first_own; i < fields->count; i++) {
		free((void *)fields->carried[i].about.name);
		printed_place_free(&fields->sources[i].printed);
	}
	printed_text_free(&fields->printed);
	free(fields->by_event);
	free(fields->sources);
	free(fields->carried);
}

void span_fields_read(struct span_fields *fields, const struct record *record, struct buf *values)
{
	const struct of_event *own = &fields->by_event[record->event->index];
	bool has_text = false;

	for (size_t i = own->first; i < own->first + own->count; i++) {
		const struct carried_source *source = &fields->sources[i];
		struct carried_value carried = { &fields->carried[i],
						 record_field(record, source->index) };

		if (source->printed.before && carried.value.state == VALUE_OK) {
			if (!has_text)
				printed_text_make(&fields->printed, record);
			has_text = true;
			printed_text_pick(&fields->printed, &source->printed, &carried.value);
		}
		buf_add(values, &carried, sizeof(carried));
	}
}
