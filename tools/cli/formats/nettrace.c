// SPDX-License-Identifier: GPL-2.0
/*
 * NetTrace version 6, written as events arrive. Symbols belong to a process, so every thread is
 * in one made-up process. All events come from one capturing thread, in order.
 */
#include <string.h>

#include "formats/nettrace.h"

#define PID		1
#define CAPTURER	1	/* the capturing thread's index; real threads follow it */
#define BLOCK_BYTES	65536
#define POINT_BLOCKS	64	/* between sequence points, at which a reader forgets all stacks */

enum block { TRACE = 1, EVENTS, METADATA, SEQUENCE_POINT, STACKS, THREADS };
enum kind { PROCESS = 1, MAPPING, SYMBOL, CPU, SAMPLE, MARKER, ALLOC, RESIZE, FREE, NR_KINDS };

/*
 * In @fields, a letter for the type precedes each name: n for an unsigned number, i for a signed
 * one, s for UTF-8 and u for UTF-16.
 */
static const struct {
	const char *provider;
	unsigned int id;
	const char *name, *fields;
} kinds[NR_KINDS] = {
	[PROCESS] = { "Universal.System", 0, "ExistingProcess",
		      "nNamespaceId sName sNamespaceName" },
	[MAPPING] = { "Universal.System", 3, "ProcessMapping",
		      "nId nStartAddress nEndAddress nFileOffset sFileName nMetadataId" },
	[SYMBOL] = { "Universal.System", 4, "ProcessSymbol",
		     "nId nMappingId nStartAddress nEndAddress sName" },
	[CPU] = { "Universal.Events", 1, "cpu", "nValue" },
	[SAMPLE] = { "Sdepot", 1, "Sample", "iDepotId iCpuNanoseconds iWakeups sState" },
	[MARKER] = { "Sdepot", 2, "Marker", "iDepotId iDurationNanoseconds uText" },
	[ALLOC] = { "Sdepot", 3, "Alloc", "iDepotId iHandle iBytes sClass" },
	[RESIZE] = { "Sdepot", 4, "Resize", "iHandle iBytes" },
	[FREE] = { "Sdepot", 5, "Free", "iHandle iBytes" },
};

static struct {
	struct output *out;
	GString *events, *stacks, *payload;	/* not yet written */
	uint32_t seq, nr_blocks;
	uint32_t point;		/* sequence points so far, plus one */
	uint32_t nr_stacks, nr_stacks_written;	/* since the last sequence point */
	uint32_t last_seq;			/* this and the times are of the open block */
	uint64_t first_time, last_time;
} file;

static void put_fixed(GString *to, uint64_t value, size_t bytes)
{
	value = GUINT64_TO_LE(value);
	g_string_append_len(to, (const char *)&value, bytes);
}

static void put_number(GString *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		g_string_append_c(to, value | 0x80);
	g_string_append_c(to, value);
}

static void put_name(GString *to, const char *text)
{
	put_number(to, strlen(text));
	g_string_append(to, text);
}

/* A string in a payload has a 16-bit length, where a name has a varint. */
static void put_text(const char *text)
{
	put_fixed(file.payload, strlen(text), 2);
	g_string_append(file.payload, text);
}

/* Use UTF-16: in our own events, TraceEvent reads each byte of UTF-8 as a character. */
static void put_wide_text(const char *text)
{
	g_autofree gunichar2 *units = g_utf8_to_utf16(text, -1, NULL, NULL, NULL);
	const gunichar2 *unit = units;

	do
		put_fixed(file.payload, *unit, 2);
	while (*unit++);
}

/* Put the length of all that follows @start in front of it. */
static void prefix_length(GString *in, size_t start)
{
	uint16_t len = GUINT16_TO_LE(in->len - start);

	g_string_insert_len(in, start, (const char *)&len, sizeof(len));
}

static void write_block(enum block block, GString *head, GString *body)
{
	uint32_t word = GUINT32_TO_LE(block << 24 | (head->len + (body ? body->len : 0)));

	output_write(file.out, &word, sizeof(word));
	output_write(file.out, head->str, head->len);
	g_string_truncate(head, 0);
	if (body) {
		output_write(file.out, body->str, body->len);
		g_string_truncate(body, 0);
	}
}

static void flush(bool with_point)
{
	g_autoptr(GString) head = g_string_new(NULL);

	if (file.stacks->len) {
		put_fixed(head, file.nr_stacks_written + 1, 4);
		put_fixed(head, file.nr_stacks - file.nr_stacks_written, 4);
		write_block(STACKS, head, file.stacks);
		file.nr_stacks_written = file.nr_stacks;
	}
	if (file.events->len) {
		put_fixed(head, 20, 2);	/* the length of this header */
		put_fixed(head, 1, 2);	/* rows are compressed */
		put_fixed(head, file.first_time, 8);
		put_fixed(head, file.last_time, 8);
		write_block(EVENTS, head, file.events);
	}
	if (with_point) {
		put_fixed(head, file.last_time, 8);
		put_fixed(head, 0, 4);
		put_fixed(head, 1, 4);
		put_number(head, CAPTURER);
		put_number(head, file.seq);
		write_block(SEQUENCE_POINT, head, NULL);
		file.point++;
		file.nr_stacks = 0;
		file.nr_stacks_written = 0;
	}
}

static void write_thread(unsigned int index, uint32_t tid, const char *name)
{
	g_autoptr(GString) row = g_string_new(NULL);

	put_number(row, index);
	put_name(g_string_append_c(row, 1), name);
	put_number(g_string_append_c(row, 2), PID);
	put_number(g_string_append_c(row, 3), tid);
	prefix_length(row, 0);
	write_block(THREADS, row, NULL);
}

static unsigned int thread_index(struct thread *thread)
{
	if (!thread)
		return CAPTURER;
	if (!thread->data)
		write_thread(CAPTURER + 1 + thread->number, thread->tid, thread->name);
	thread->data = thread;
	return CAPTURER + 1 + thread->number;
}

/* Make up an address inside the function's symbol that differs from its other frames'. */
static uint64_t frame_address(const struct frame *frame)
{
	return function_address(frame->function) + 1 + frame->offset % (FUNCTION_SPAN / 2 - 1);
}

static uint32_t stack_index(struct stack *stack)
{
	if (stack && stack->epoch != file.point) {
		stack->epoch = file.point;
		stack->index = ++file.nr_stacks;
		put_fixed(file.stacks, stack->nr_frames * 8, 4);
		for (unsigned int i = 0; i < stack->nr_frames; i++)
			put_fixed(file.stacks, frame_address(stack->frames[i]), 8);
	}
	return stack ? stack->index : 0;
}

/* Write an event with the contents of file.payload, and empty that. */
static void write_event(enum kind kind, const struct event *event)
{
	GString *row = file.events;
	bool first = !row->len;

	g_string_append_c(row, 0xcf);	/* sorted, and with every field but labels */
	put_number(row, kind);
	put_number(row, (uint32_t)(file.seq++ - (first ? 0 : file.last_seq)));
	put_number(row, CAPTURER);
	put_number(row, event->raw ? event->raw->cpu : 0);
	put_number(row, thread_index(event->thread));
	put_number(row, stack_index(event->stack));
	put_number(row, event->time - (first ? 0 : file.last_time));
	put_number(row, file.payload->len);
	g_string_append_len(row, file.payload->str, file.payload->len);
	g_string_truncate(file.payload, 0);

	file.first_time = first ? event->time : file.first_time;
	file.last_time = event->time;
	file.last_seq = file.seq;
	if (row->len + file.stacks->len >= BLOCK_BYTES)
		flush(!(++file.nr_blocks % POINT_BLOCKS));
}

static void put_kind(GString *block, enum kind kind)
{
	g_auto(GStrv) fields = g_strsplit(kinds[kind].fields, " ", 0);
	size_t row = block->len;

	put_number(block, kind);
	put_name(block, kinds[kind].provider);
	put_number(block, kinds[kind].id);
	put_name(block, kinds[kind].name);
	put_fixed(block, g_strv_length(fields), 2);
	for (char **field = fields; *field; field++) {
		size_t start = block->len;

		put_name(block, *field + 1);
		g_string_append(block, **field == 'n' ? "\x15" : **field == 'i' ? "\x0b" :
				       **field == 'u' ? "\x12" : "\x13\x17");
		prefix_length(block, start);
	}
	put_fixed(block, 0, 2);
	prefix_length(block, row);
}

static void put_clock(GString *block, uint64_t time)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	const int date[] = {
		g_date_time_get_year(now),
		g_date_time_get_month(now),
		g_date_time_get_day_of_week(now) % 7,
		g_date_time_get_day_of_month(now),
		g_date_time_get_hour(now),
		g_date_time_get_minute(now),
		g_date_time_get_second(now),
		g_date_time_get_microsecond(now) / 1000,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(date); i++)
		put_fixed(block, date[i], 2);
	put_fixed(block, time, 8);
	put_fixed(block, 1000000000, 8);
}

static void begin(struct output *out, uint64_t time, uint64_t period)
{
	g_autoptr(GString) block = g_string_new(NULL);
	g_autofree char *cpus = g_strdup_printf("%u", g_get_num_processors());
	g_autofree char *rate = g_strdup_printf("%" G_GUINT64_FORMAT, period);

	file = (typeof(file)){ out, g_string_new(NULL), g_string_new(NULL), g_string_new(NULL),
			       .point = 1 };
	output_write(out, "Nettrace\0\0\0\0\6\0\0\0\0\0\0\0", 20);
	put_clock(block, time);
	put_fixed(block, 8, 4);	/* bytes in an address */
	put_fixed(block, 2, 4);
	put_name(block, "HardwareThreadCount");
	put_name(block, cpus);
	put_name(block, "ExpectedCPUSamplingRate");
	put_name(block, rate);
	write_block(TRACE, block, NULL);

	put_fixed(block, 0, 2);
	for (enum kind kind = PROCESS; kind < NR_KINDS; kind++)
		put_kind(block, kind);
	write_block(METADATA, block, NULL);
	write_thread(CAPTURER, 0, "sdepot");

	put_number(file.payload, PID);
	put_text("kernel");
	put_text("");
	write_event(PROCESS, &(struct event){ .time = time });
}

static void add_event(const struct event *event)
{
	static const char * const states[] = { "kernel", "user", "off CPU" };
	const struct sdepot_event *raw = event->raw;

	switch (raw->type) {
	case SDEPOT_EVENT_LOST:
		/* A reader counts a gap in the sequence numbers as lost events. */
		file.seq += raw->a;
		break;
	case SDEPOT_EVENT_SAMPLE:
		put_fixed(file.payload, raw->stack, 8);
		put_fixed(file.payload, raw->a, 8);
		put_fixed(file.payload, raw->b, 8);
		put_text(states[MIN(raw->c, SDEPOT_OFF_CPU)]);
		write_event(SAMPLE, event);
		/* PerfView builds its CPU view from these events. */
		if (raw->c != SDEPOT_OFF_CPU) {
			put_number(file.payload, 1);
			write_event(CPU, event);
		}
		break;
	case SDEPOT_EVENT_MARKER:
		put_fixed(file.payload, raw->stack, 8);
		put_fixed(file.payload, raw->a ? raw->time - raw->a : 0, 8);
		put_wide_text(event->text);
		write_event(MARKER, event);
		break;
	case SDEPOT_EVENT_ALLOC:
		put_fixed(file.payload, raw->stack, 8);
		put_fixed(file.payload, raw->a, 8);
		put_fixed(file.payload, raw->b, 8);
		put_text(class_name(event->stack));
		write_event(ALLOC, event);
		break;
	default:
		put_fixed(file.payload, raw->a, 8);
		put_fixed(file.payload, raw->b, 8);
		write_event(raw->type == SDEPOT_EVENT_FREE ? FREE : RESIZE, event);
	}
}

/* Readers differ on whether an end address is inside, so each symbol leaves a gap to the next. */
static void end(uint64_t time)
{
	const struct event ours = { .time = time };

	for (unsigned int i = 0; i < all_modules->len; i++) {
		const struct module *module = all_modules->pdata[i];
		bool is_ko = strcmp(module->name, VMLINUX) && strcmp(module->name, LABELS);
		g_autofree char *name = g_strconcat(module->name, is_ko ? ".ko" : "", NULL);

		put_number(file.payload, module->number + 1);
		put_number(file.payload, module_address(module));
		put_number(file.payload,
			   module_address(module) + (module->nr_functions + 1ULL) * FUNCTION_SPAN);
		put_number(file.payload, 0);
		put_text(name);
		put_number(file.payload, 0);
		write_event(MAPPING, &ours);
	}
	for (unsigned int i = 0; i < all_functions->len; i++) {
		const struct function *function = all_functions->pdata[i];

		put_number(file.payload, function->number + 1);
		put_number(file.payload, function->module->number + 1);
		put_number(file.payload, function_address(function));
		put_number(file.payload, function_address(function) + FUNCTION_SPAN / 2);
		put_text(function->name);
		write_event(SYMBOL, &ours);
	}
	flush(true);
	output_write(file.out, "\0\0\0", 4);
}

const struct format nettrace = { begin, add_event, end };
