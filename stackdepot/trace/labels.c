// SPDX-License-Identifier: GPL-2.0
/* Labels. A label's text is stored in a depot, as if its bytes were frames. */
#include <linux/export.h>
#include <linux/percpu.h>

#include "labels.h"

#define TEXT_WORDS	((SDEPOT_MAX_NOTE + 1) / sizeof(long))
#define LABEL_BITS	5	/* the low bits of a sdepot_label_t: the label's depth, from 1 */

/* One for tasks and one for the timer, each used with preemption off. */
static DEFINE_PER_CPU(unsigned long [2][SDEPOT_STACK_ROOM + SDEPOT_MAX_LABELS], scratch);

/* Store the current task's @frames, with the labels of @traced among them. Takes a reference. */
sdepot_id_t labelled_stack(const struct traced *traced, const unsigned long *frames,
			   unsigned int nr)
{
	unsigned int labels = traced ? READ_ONCE(traced->nr_labels) : 0, len = 0, i;
	unsigned long *out;

	lockdep_assert_once(!preemptible());
	if (likely(!labels || !nr || !(READ_ONCE(traced->features) & SDEPOT_LABELS)))
		return sdepot_get(trace_depot, frames, nr, GFP_NOWAIT);

	out = *this_cpu_ptr(&scratch[!in_task()]);
	for (i = 0; i < nr; i++) {
		for (; labels && traced->labels[labels - 1].depth >= nr - i; labels--)
			out[len++] = LABEL_BASE + traced->labels[labels - 1].text;
		out[len++] = frames[i];
	}
	return sdepot_get(trace_depot, out, len, GFP_NOWAIT);
}

void label_text(const struct recording *rec, unsigned long frame, char text[SDEPOT_MAX_NOTE + 1])
{
	unsigned long words[TEXT_WORDS] = {};

	sdepot_fetch(rec->texts, frame - LABEL_BASE, words, TEXT_WORDS);
	memcpy(text, words, sizeof(words));
}

static void note_depth(void *depth, unsigned long *frames, unsigned int nr)
{
	*(u32 *)depth = nr;
}

static __always_inline sdepot_label_t push(const struct recording *rec, struct traced *traced,
					   const char *text)
{
	unsigned long words[TEXT_WORDS] = {};
	u32 nr = traced->nr_labels;
	struct label label = {};

	strscpy((char *)words, text, sizeof(words));
	if (nr < SDEPOT_MAX_LABELS)
		label.text = sdepot_save(rec->texts, words,
					 strlen((char *)words) / sizeof(long) + 1, GFP_NOWAIT);
	if (!label.text || !sdepot_with_stack(1, note_depth, &label.depth)) {
		trace_count(LABELS_MISSED);
		return 0;
	}
	traced->labels[nr] = label;
	/* The timer may look at any moment. */
	barrier();
	WRITE_ONCE(traced->nr_labels, nr + 1);
	return traced->epoch << LABEL_BITS | (nr + 1);
}

noinline sdepot_label_t __sdepot_label_push(const char *text)
{
	const struct recording *rec;
	sdepot_label_t label = 0;
	struct traced *traced;

	rcu_read_lock_sched();
	rec = rcu_dereference_sched(trace_active);
	traced = rec && text ? traced_current(rec) : NULL;
	if (traced && READ_ONCE(traced->features) & SDEPOT_LABELS)
		label = push(rec, traced, text);
	rcu_read_unlock_sched();
	return label;
}
EXPORT_SYMBOL_GPL(__sdepot_label_push);

void __sdepot_label_pop(sdepot_label_t label)
{
	u32 left = label % BIT(LABEL_BITS) - 1;
	struct traced *traced = NULL;

	rcu_read_lock_sched();
	if (in_task() && rcu_dereference_sched(trace_active))
		traced = traced_find(current);
	/* Ignore a label from an earlier recording or registration. */
	if (traced && (traced->epoch << LABEL_BITS ^ label) < BIT(LABEL_BITS) &&
	    left < traced->nr_labels)
		WRITE_ONCE(traced->nr_labels, left);
	rcu_read_unlock_sched();
}
EXPORT_SYMBOL_GPL(__sdepot_label_pop);
