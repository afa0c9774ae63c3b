// SPDX-License-Identifier: GPL-2.0
/*
 * The file "events". Opening it starts a recording. A read merges the CPUs' buffers by
 * time, defines each stack before its first use, and hides the allocations' addresses.
 */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/ring_buffer.h>
#include <linux/sched/signal.h>
#include <linux/siphash.h>
#include <linux/slab.h>

#include "labels.h"
#include "reader.h"
#include "recording.h"

#define BATCH		SZ_64K
#define MAX_TEXT	(U8_MAX * 4)
/* One event past a batch, with all the frames of its stack. */
#define OUT_BYTES	(BATCH + (SDEPOT_MAX_FRAMES + 3) * (sizeof(struct sdepot_event) + MAX_TEXT))

struct reader {
	struct recording *rec;
	siphash_key_t key;
	struct mutex lock;	/* for all that follows */
	u64 horizon;		/* every event before this is in the buffers */
	size_t len;		/* of @out */
	loff_t taken;		/* from @out */
	sdepot_id_t defined[SDEPOT_STREAM_STACKS];	/* each holds a reference */
	unsigned long frames[SDEPOT_MAX_FRAMES];
	char text[SDEPOT_MAX_TEXT], code[SDEPOT_MAX_TEXT];
	char out[OUT_BYTES] __aligned(8);
};

static struct sdepot_event *put(struct reader *reader, const struct sdepot_event *event)
{
	size_t size = sizeof(*event) + event->words * 4;

	reader->len += size;
	return memcpy(reader->out + reader->len - size, event, size);
}

static void put_frame(struct reader *reader, const char *text, bool is_label)
{
	struct sdepot_event *event =
		put(reader, &(struct sdepot_event){ .type = SDEPOT_EVENT_FRAME, .a = is_label });

	event->words = strnlen(text, MAX_TEXT - 1) / 4 + 1;
	strscpy_pad(event->text, text, event->words * 4);
	reader->len += event->words * 4;
}

static bool is_label(unsigned long frame)
{
	return frame >= LABEL_BASE && frame < LABEL_LIMIT;
}

/* The tracker must see the stack as its ledger has it, with no labels. */
static struct sdepot_origin classify(struct reader *reader, int nr)
{
	const char *line = reader->text;
	char *to = reader->code;
	int i;

	for (i = 0; i < nr; i++) {
		size_t len = strchr(line, '\n') + 1 - line;

		if (!is_label(reader->frames[i]))
			to = memcpy(to, line, len) + len;
		line += len;
	}
	*to = '\0';
	return sdepot_observer_classify(&reader->rec->observer, reader->code);
}

static void define_stack(struct reader *reader, const struct sdepot_event *user)
{
	int nr = sdepot_fetch(trace_depot, user->stack, reader->frames, SDEPOT_MAX_FRAMES), i;
	char label[SDEPOT_MAX_NOTE + 1], *rest = reader->text, *line;
	struct sdepot_origin origin = {};

	sdepot_snprint(trace_depot, user->stack, reader->text, sizeof(reader->text));
	if (user->type == SDEPOT_EVENT_ALLOC)
		origin = classify(reader, nr);
	/* A truncated stack has one more line than it has frames. */
	for (i = 0; (line = strsep(&rest, "\n")) && *line; i++) {
		if (i < nr && is_label(reader->frames[i])) {
			label_text(reader->rec, reader->frames[i], label);
			put_frame(reader, label, true);
		} else if (origin.skip) {
			origin.skip--;
		} else {
			put_frame(reader, skip_spaces(line), false);
		}
	}
	put(reader, &(struct sdepot_event){
		.type = SDEPOT_EVENT_STACK, .stack = user->stack, .a = origin.class });
}

static void pass_on(struct reader *reader, const struct sdepot_event *event)
{
	sdepot_id_t *defined = &reader->defined[event->stack % SDEPOT_STREAM_STACKS];
	struct sdepot_event *copy;

	if (event->stack && *defined != event->stack) {
		define_stack(reader, event);
		sdepot_put(trace_depot, *defined);
		*defined = event->stack;
	} else {
		sdepot_put(trace_depot, event->stack);
	}
	copy = put(reader, event);
	if (event->type >= SDEPOT_EVENT_ALLOC)
		copy->a = siphash_1u64(event->a, &reader->key);
}

static void peek(const struct recording *rec, int cpu)
{
	struct ring_buffer_event *item = ring_buffer_peek(rec->buffer, cpu, NULL, NULL);

	per_cpu_ptr(rec->cpus, cpu)->head = item ? ring_buffer_event_data(item) : NULL;
}

static const struct sdepot_event *earliest(const struct recording *rec)
{
	const struct sdepot_event *best = NULL, *head;
	int cpu;

	for_each_possible_cpu(cpu) {
		head = per_cpu_ptr(rec->cpus, cpu)->head;
		if (head && (!best || head->time < best->time))
			best = head;
	}
	return best;
}

static void merge(struct reader *reader)
{
	const struct recording *rec = reader->rec;
	const struct sdepot_event *event;
	int cpu;

	for_each_possible_cpu(cpu)
		peek(rec, cpu);
	while (reader->len < BATCH && (event = earliest(rec)) && event->time < reader->horizon) {
		cpu = event->cpu;
		pass_on(reader, event);
		ring_buffer_consume(rec->buffer, cpu, NULL, NULL);
		peek(rec, cpu);
		cond_resched();
	}
}

static void tell_of_losses(struct reader *reader)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct cpu_state *state = per_cpu_ptr(reader->rec->cpus, cpu);
		unsigned long more = READ_ONCE(state->lost) - state->lost_told;

		if (!more || reader->len >= BATCH)
			continue;
		put(reader, &(struct sdepot_event){
			.type = SDEPOT_EVENT_LOST, .cpu = cpu, .a = more,
			.time = min(reader->horizon, ktime_get_mono_fast_ns()) });
		state->lost_told += more;
	}
}

/* Move the horizon. Writers have preemption off, so a grace period waits for them all. */
static void advance(struct reader *reader)
{
	bool stopped = rcu_access_pointer(trace_active) != reader->rec;
	u64 now = ktime_get_mono_fast_ns();

	synchronize_rcu();
	reader->horizon = stopped ? U64_MAX : now;
}

/*
 * Refill @out; empty means end of file. Writers may hold the scheduler's locks and cannot
 * wake us, so poll.
 */
static int fill(struct reader *reader)
{
	bool idle = false;

	reader->len = 0;
	reader->taken = 0;
	for (;; idle = true) {
		merge(reader);
		tell_of_losses(reader);
		if (reader->len || reader->horizon == U64_MAX)
			return 0;
		if (idle && msleep_interruptible(20))
			return -ERESTARTSYS;
		advance(reader);
	}
}

static ssize_t events_read(struct file *file, char __user *buf, size_t len, loff_t *pos)
{
	struct reader *reader = file->private_data;
	ssize_t ret = mutex_lock_interruptible(&reader->lock);

	if (ret)
		return ret;
	if (reader->taken == reader->len)
		ret = fill(reader);
	ret = ret ?: simple_read_from_buffer(buf, len, &reader->taken, reader->out, reader->len);
	mutex_unlock(&reader->lock);
	return ret;
}

static int events_open(struct inode *inode, struct file *file)
{
	struct reader *reader = kvzalloc(sizeof(*reader), GFP_KERNEL);
	struct recording *rec = reader ? recording_start() : ERR_PTR(-ENOMEM);

	if (IS_ERR(rec)) {
		kvfree(reader);
		return PTR_ERR(rec);
	}
	reader->rec = rec;
	mutex_init(&reader->lock);
	get_random_bytes(&reader->key, sizeof(reader->key));
	put(reader, &(struct sdepot_event){
		.type = SDEPOT_EVENT_START, .time = rec->start, .a = SDEPOT_EVENTS_VERSION,
		.b = rec->period });
	file->private_data = reader;
	return nonseekable_open(inode, file);
}

static int events_release(struct inode *inode, struct file *file)
{
	struct reader *reader = file->private_data;
	struct ring_buffer_event *item;
	int cpu, i;

	recording_stop(reader->rec);
	for_each_possible_cpu(cpu) {
		while ((item = ring_buffer_consume(reader->rec->buffer, cpu, NULL, NULL))) {
			sdepot_put(trace_depot,
				   ((struct sdepot_event *)ring_buffer_event_data(item))->stack);
			cond_resched();
		}
	}
	for (i = 0; i < SDEPOT_STREAM_STACKS; i++)
		sdepot_put(trace_depot, reader->defined[i]);
	recording_free(reader->rec);
	kvfree(reader);
	return 0;
}

const struct file_operations events_fops = {
	.owner		= THIS_MODULE,
	.open		= events_open,
	.read		= events_read,
	.release	= events_release,
};
