// SPDX-License-Identifier: GPL-2.0
/* The Gecko format, version 30. It groups events by thread, so all is written at the end. */
#include <stdio.h>
#include <string.h>

#include "common/text.h"
#include "formats/gecko.h"
#include "formats/json.h"

#define PID	1
#define NONE	UINT32_MAX

enum category { KERNEL, DRIVER, LABEL };

struct sample {
	uint64_t time, cpu;
	uint32_t stack;
};

/* @bytes is positive for an allocation, negative for a free, and 0 for any other marker. */
struct marker {
	uint64_t start, time, serial;
	int64_t bytes;
	uint32_t stack, name;
};

struct node {
	uint32_t caller, frame;
};

/* A thread's tables. Each index maps a key to its row's number plus one. */
struct track {
	const struct thread *thread;
	uint32_t tid;
	GArray *samples, *markers, *nodes;
	GPtrArray *strings, *functions;
	GHashTable *string_index, *function_index, *node_index, *stack_index;
};

/*
 * The viewer pairs a free with its allocation only within a thread, so both go in the track
 * of the thread that allocated.
 */
struct allocation {
	uint64_t handle;
	struct track *track;
	struct marker marker;
};

struct point {
	uint64_t time;
	int64_t bytes, count;	/* the change since the previous point */
};

static struct {
	struct output *out;
	uint64_t start, period, nr_allocations;
	int64_t wall_start;
	GPtrArray *tracks;
	GHashTable *live, *tids;
	GArray *memory;
} profile;

/* If @tid is 0 or an earlier track has it, make one up. Real ones are below 2^22. */
static uint32_t unique_tid(uint32_t tid)
{
	return tid && g_hash_table_add(profile.tids, GUINT_TO_POINTER(tid)) ?
		       tid :
		       (1 << 22) + profile.tracks->len;
}

static struct track *track_of(struct thread *thread)
{
	if (!thread->data) {
		struct track track = {
			thread,
			unique_tid(thread->tid),
			g_array_new(false, false, sizeof(struct sample)),
			g_array_new(false, false, sizeof(struct marker)),
			g_array_new(false, false, sizeof(struct node)),
			g_ptr_array_new(),
			g_ptr_array_new(),
			g_hash_table_new(g_str_hash, g_str_equal),
			g_hash_table_new(NULL, NULL),
			g_hash_table_new(g_int64_hash, g_int64_equal),
			g_hash_table_new(NULL, NULL),
		};

		thread->data = g_memdup2(&track, sizeof(track));
		g_ptr_array_add(profile.tracks, thread->data);
	}
	return thread->data;
}

static uint32_t lookup(GHashTable *index, const void *key)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(index, key)) - 1;
}

static uint32_t enter(GHashTable *index, void *key, uint32_t row)
{
	g_hash_table_insert(index, key, GUINT_TO_POINTER(row + 1));
	return row;
}

static uint32_t string_row(struct track *track, const char *text)
{
	uint32_t row = lookup(track->string_index, text);
	char *copy;

	if (row != NONE)
		return row;
	copy = g_strdup(text);
	g_ptr_array_add(track->strings, copy);
	return enter(track->string_index, copy, track->strings->len - 1);
}

static uint32_t node_row(struct track *track, uint32_t caller, struct function *function)
{
	struct node node = { caller, lookup(track->function_index, function) };
	uint64_t key;
	uint32_t row;

	if (node.frame == NONE) {
		g_ptr_array_add(track->functions, function);
		node.frame = enter(track->function_index, function, track->functions->len - 1);
	}
	/* The multiplier spreads both halves over the bits that GLib hashes. */
	key = (uint64_t)node.frame << 32 | (uint32_t)(caller + node.frame * 0x9e3779b1);
	row = lookup(track->node_index, &key);
	if (row != NONE)
		return row;
	g_array_append_val(track->nodes, node);
	return enter(track->node_index, g_memdup2(&key, sizeof(key)), track->nodes->len - 1);
}

/* If @stack is NULL, use a single frame named @otherwise, or no stack if that is NULL too. */
static uint32_t stack_row(struct track *track, const struct stack *stack, const char *otherwise)
{
	uint32_t row;

	if (!stack)
		return otherwise ? node_row(track, NONE, frame_for_label(otherwise)->function) :
				   NONE;
	row = lookup(track->stack_index, GSIZE_TO_POINTER(stack->serial));
	if (row != NONE)
		return row;
	for (unsigned int i = stack->nr_frames; i--;)
		row = node_row(track, row, stack->frames[i]->function);
	return enter(track->stack_index, GSIZE_TO_POINTER(stack->serial), row);
}

static void add_change(const struct allocation *allocation, uint64_t time, int sign)
{
	struct marker marker = allocation->marker;
	struct point *last = &g_array_index(profile.memory, struct point, profile.memory->len - 1);
	struct point next = { time };

	marker.time = time;
	marker.bytes *= sign;
	g_array_append_val(allocation->track->markers, marker);
	/* The viewer draws no more than one point for each sampling period. */
	if (profile.memory->len == 1 || time - last->time >= profile.period)
		last = &g_array_index(g_array_append_val(profile.memory, next), struct point,
				      profile.memory->len - 1);
	last->bytes += marker.bytes;
	last->count++;
}

static void change_allocation(const struct event *event)
{
	uint64_t handle = event->raw->a;
	struct allocation *allocation = g_hash_table_lookup(profile.live, &handle);

	if (allocation)
		add_change(allocation, event->time, -1);
	if (event->raw->type == SDEPOT_EVENT_ALLOC) {
		allocation = g_new0(struct allocation, 1);
		allocation->handle = handle;
		allocation->track = track_of(event->thread);
		allocation->marker.stack =
			stack_row(allocation->track, event->stack, "(unknown stack)");
		allocation->marker.name = string_row(allocation->track, "Native allocation");
		g_hash_table_add(profile.live, allocation);
	}
	if (!allocation)
		return;
	allocation->marker.bytes += event->raw->b;
	if (event->raw->type == SDEPOT_EVENT_FREE || allocation->marker.bytes <= 0) {
		g_hash_table_remove(profile.live, &handle);
		return;
	}
	allocation->marker.serial = ++profile.nr_allocations;
	add_change(allocation, event->time, 1);
}

static void add_marker(const struct event *event, uint64_t start, const char *text)
{
	struct track *track = track_of(event->thread);
	struct marker marker = { start, event->time, .stack = stack_row(track, event->stack, NULL),
				 .name = string_row(track, text) };

	g_array_append_val(track->markers, marker);
}

static void add_sample(const struct event *event)
{
	const struct sdepot_event *raw = event->raw;
	struct track *track = track_of(event->thread);
	struct sample sample = { event->time, raw->a, stack_row(track, event->stack,
		raw->c == SDEPOT_IN_USER ? "(user space)" :
		raw->c == SDEPOT_OFF_CPU ? "(off the CPU)" : "(in the kernel)") };

	g_array_append_val(track->samples, sample);
	if (raw->b) {
		g_autofree char *text = g_strdup_printf("%llu wake-up%s", raw->b, plural(raw->b));

		add_marker(&(struct event){ .time = event->time, .thread = event->thread }, 0,
			   text);
	}
}

static void add_event(const struct event *event)
{
	if (event->raw->type == SDEPOT_EVENT_SAMPLE) {
		add_sample(event);
	} else if (event->raw->type == SDEPOT_EVENT_MARKER) {
		add_marker(event, event->raw->a, event->text);
	} else if (event->raw->type == SDEPOT_EVENT_LOST) {
		g_autofree char *text = g_strdup_printf("%llu events lost", event->raw->a);

		add_marker(event, 0, text);
	} else {
		change_allocation(event);
	}
}

static void begin(struct output *out, uint64_t time, uint64_t period)
{
	/* The viewer shows a process's memory only beside a thread of this name. */
	static struct thread main_thread;
	struct point nothing = { time };

	profile = (typeof(profile)){
		out, time, period, .wall_start = g_get_real_time(), .tracks = g_ptr_array_new(),
		.live = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
		.tids = g_hash_table_new(NULL, NULL),
		.memory = g_array_new(false, false, sizeof(struct point)),
	};
	g_array_append_val(profile.memory, nothing);
	main_thread = (struct thread){ .name = "GeckoMain", .start = time };
	track_of(&main_thread);
}

static void put_milliseconds(yajl_gen json, uint64_t nanoseconds)
{
	char text[32];

	yajl_gen_number(json, text,
			sprintf(text, "%" G_GUINT64_FORMAT ".%06u", nanoseconds / 1000000,
				(unsigned int)(nanoseconds % 1000000)));
}

/* A @time of 0 is written as null. */
static void put_time(yajl_gen json, uint64_t time)
{
	if (time)
		put_milliseconds(json, MAX(time, profile.start) - profile.start);
	else
		yajl_gen_null(json);
}

static void put_row(yajl_gen json, uint32_t row)
{
	if (row == NONE)
		yajl_gen_null(json);
	else
		yajl_gen_integer(json, row);
}

/* Leaves the table's array of rows open, for end_table(). */
static void begin_table(yajl_gen json, const char *key, const char *const *columns)
{
	json_begin_map(json, key);
	json_begin_map(json, "schema");
	for (int i = 0; columns[i]; i++)
		json_int_field(json, columns[i], i);
	yajl_gen_map_close(json);
	json_begin_array(json, "data");
}

#define BEGIN_TABLE(json, key, ...) begin_table(json, key, (const char * const []){ __VA_ARGS__, NULL })

static void end_table(yajl_gen json)
{
	yajl_gen_array_close(json);
	yajl_gen_map_close(json);
}

static void put_samples(yajl_gen json, const struct sample *sample, unsigned int nr, bool with_cpu)
{
	BEGIN_TABLE(json, "samples", "stack", "time", "eventDelay",
		    with_cpu ? "threadCPUDelta" : NULL);
	for (; nr--; sample++) {
		yajl_gen_array_open(json);
		put_row(json, sample->stack);
		put_time(json, sample->time);
		yajl_gen_integer(json, 0);
		if (with_cpu)
			yajl_gen_integer(json, sample->cpu);
		yajl_gen_array_close(json);
	}
	end_table(json);
}

static void put_marker(yajl_gen json, const struct track *track, const struct marker *marker)
{
	yajl_gen_array_open(json);
	put_row(json, marker->name);
	put_time(json, marker->start ?: marker->time);
	put_time(json, marker->start ? marker->time : 0);
	yajl_gen_integer(json, !!marker->start);
	yajl_gen_integer(json, DRIVER);
	yajl_gen_map_open(json);
	json_text_field(json, "type", marker->bytes ? "Native allocation" : "Marker");
	if (marker->bytes) {
		json_int_field(json, "size", marker->bytes);
		json_int_field(json, "memoryAddress", marker->serial);
		json_int_field(json, "threadId", track->tid);
	}
	if (marker->stack != NONE) {
		json_begin_map(json, "stack");
		put_samples(json, &(struct sample){ marker->time, 0, marker->stack }, 1, false);
		yajl_gen_map_close(json);
	}
	yajl_gen_map_close(json);
	yajl_gen_array_close(json);
}

static void put_frame(yajl_gen json, struct track *track, const struct function *function)
{
	const char *module = function->module->name;
	enum category category = !strcmp(module, LABELS) ? LABEL :
				 strcmp(module, VMLINUX) ? DRIVER :
							   KERNEL;
	g_autofree char *location = category == LABEL ? g_strdup(function->name) :
				    g_strdup_printf("%s (in %s)", function->name, module);

	yajl_gen_array_open(json);
	put_row(json, string_row(track, location));
	yajl_gen_bool(json, false);
	for (int unused = 0; unused < 4; unused++)
		yajl_gen_null(json);
	yajl_gen_integer(json, category);
	yajl_gen_integer(json, 0);
	yajl_gen_array_close(json);
}

static void put_track(yajl_gen json, struct track *track)
{
	yajl_gen_map_open(json);
	json_text_field(json, "name", track->thread->name);
	json_text_field(json, "processType", "default");
	json_text_field(json, "processName", "kernel");
	json_int_field(json, "pid", PID);
	json_int_field(json, "tid", track->tid);
	json_text(json, "registerTime");
	put_time(json, track->thread->start);
	json_text(json, "unregisterTime");
	put_time(json, track->thread->end);
	put_samples(json, (struct sample *)track->samples->data, track->samples->len, true);

	BEGIN_TABLE(json, "markers", "name", "startTime", "endTime", "phase", "category", "data");
	for (unsigned int i = 0; i < track->markers->len; i++)
		put_marker(json, track, &g_array_index(track->markers, struct marker, i));
	end_table(json);

	BEGIN_TABLE(json, "stackTable", "prefix", "frame");
	for (unsigned int i = 0; i < track->nodes->len; i++) {
		yajl_gen_array_open(json);
		put_row(json, g_array_index(track->nodes, struct node, i).caller);
		put_row(json, g_array_index(track->nodes, struct node, i).frame);
		yajl_gen_array_close(json);
	}
	end_table(json);

	BEGIN_TABLE(json, "frameTable", "location", "relevantForJS", "innerWindowID",
		    "implementation", "line", "column", "category", "subcategory");
	for (unsigned int i = 0; i < track->functions->len; i++)
		put_frame(json, track, track->functions->pdata[i]);
	end_table(json);

	json_begin_array(json, "stringTable");
	for (unsigned int i = 0; i < track->strings->len; i++)
		json_text(json, track->strings->pdata[i]);
	yajl_gen_array_close(json);
	yajl_gen_map_close(json);
}

static void put_memory(yajl_gen json)
{
	yajl_gen_map_open(json);
	json_text_field(json, "name", "malloc");
	json_text_field(json, "category", "Memory");
	json_text_field(json, "description", "Memory that the watched module holds");
	BEGIN_TABLE(json, "samples", "time", "count", "number");
	for (unsigned int i = 0; i < profile.memory->len; i++) {
		const struct point *point = &g_array_index(profile.memory, struct point, i);

		yajl_gen_array_open(json);
		put_time(json, point->time);
		yajl_gen_integer(json, point->bytes);
		yajl_gen_integer(json, point->count);
		yajl_gen_array_close(json);
	}
	end_table(json);
	yajl_gen_map_close(json);
}

static void put_json(yajl_gen json, const char *key, const char *value)
{
	json_text(json, key);
	/* yajl_gen_number() copies its text unchecked, so it can write any JSON. */
	yajl_gen_number(json, value, strlen(value));
}

static void put_meta(yajl_gen json)
{
	json_begin_map(json, "meta");
	json_int_field(json, "version", 30);
	json_text_field(json, "product", "sdepot");
	json_int_field(json, "processType", 0);
	json_int_field(json, "stackwalk", 1);
	json_bool_field(json, "presymbolicated", true);
	json_int_field(json, "startTime", profile.wall_start / 1000);
	json_text_field(json, "shutdownTime", NULL);
	json_text(json, "interval");
	put_milliseconds(json, profile.period);
	put_json(json, "sampleUnits",
		 "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
	put_json(json, "markerSchema", "[{\"name\":\"Marker\",\"data\":[],\"display\":"
		 "[\"marker-chart\",\"marker-table\",\"timeline-overview\"]}]");
	put_json(json, "categories",
		 "[{\"name\":\"Kernel\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
		 "{\"name\":\"Driver\",\"color\":\"orange\",\"subcategories\":[\"Other\"]},"
		 "{\"name\":\"Label\",\"color\":\"blue\",\"subcategories\":[\"Other\"]}]");
	yajl_gen_map_close(json);
}

static void end(uint64_t time)
{
	yajl_gen json = json_open(profile.out, false);
	struct point last = { time };

	yajl_gen_map_open(json);
	put_meta(json);
	put_json(json, "libs", "[]");
	put_json(json, "processes", "[]");
	put_json(json, "pausedRanges", "[]");
	json_begin_array(json, "threads");
	for (unsigned int i = 0; i < profile.tracks->len; i++)
		put_track(json, profile.tracks->pdata[i]);
	yajl_gen_array_close(json);
	json_begin_array(json, "counters");
	g_array_append_val(profile.memory, last);
	if (profile.nr_allocations)
		put_memory(json);
	yajl_gen_array_close(json);
	yajl_gen_map_close(json);
	yajl_gen_free(json);
}

const struct format gecko = { begin, add_event, end };
