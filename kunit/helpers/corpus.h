/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TEST_CORPUS_H
#define _SDEPOT_TEST_CORPUS_H

#include <linux/types.h>

struct corpus_stack {
	unsigned long *frames;
	unsigned int nr;
};

/* Recorded stacks, each distinct, and the order in which they occurred. */
struct corpus {
	struct corpus_stack *stacks;
	unsigned long *words;
	unsigned int nr_stacks, nr_words;
	u32 *events;
	unsigned int nr_events;
};

/* Read /corpus/@name.stacks and .events, unpacked from corpus/. Free it even on error. */
int corpus_load(struct corpus *corpus, const char *name);
void corpus_free(struct corpus *corpus);

#endif /* _SDEPOT_TEST_CORPUS_H */
