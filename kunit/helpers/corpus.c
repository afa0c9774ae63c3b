// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/kernel_read_file.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "corpus.h"

#define MAX_TEXT	(32 << 20)
#define MAX_LINES	250000
#define MAX_WORDS	1100000

static int each_line(struct corpus *corpus, const char *name, const char *suffix,
		     int (*parse)(struct corpus *corpus, char *line))
{
	char path[64], *rest, *line;
	void *text = vzalloc(MAX_TEXT + 1);
	unsigned int lines = 0;
	ssize_t err;

	if (!text)
		return -ENOMEM;
	snprintf(path, sizeof(path), "/corpus/%s.%s", name, suffix);
	/* On new kernels, a test's thread has an empty root of its own. */
	err = kernel_read_file_from_path_initns(path, 0, &text, MAX_TEXT, NULL, READING_FIRMWARE);
	for (rest = text; err >= 0 && (line = strsep(&rest, "\n")) && *line; cond_resched())
		err = ++lines > MAX_LINES ? -E2BIG : parse(corpus, line);
	vfree(text);
	return err;
}

static int parse_stack(struct corpus *corpus, char *line)
{
	struct corpus_stack *stack = &corpus->stacks[corpus->nr_stacks++];
	const char *word;
	u32 frame;

	*stack = (struct corpus_stack){ &corpus->words[corpus->nr_words] };
	while ((word = strsep(&line, " "))) {
		if (kstrtou32(word, 16, &frame) || corpus->nr_words++ == MAX_WORDS)
			return -EINVAL;
		stack->frames[stack->nr++] = (s32)frame;
	}
	return 0;
}

static int parse_event(struct corpus *corpus, char *line)
{
	u32 *event = &corpus->events[corpus->nr_events++];

	return kstrtou32(line, 10, event) || *event >= corpus->nr_stacks ? -EINVAL : 0;
}

int corpus_load(struct corpus *corpus, const char *name)
{
	*corpus = (struct corpus){
		.stacks = kvmalloc_array(MAX_LINES, sizeof(*corpus->stacks), GFP_KERNEL),
		.words = kvmalloc_array(MAX_WORDS, sizeof(*corpus->words), GFP_KERNEL),
		.events = kvmalloc_array(MAX_LINES, sizeof(*corpus->events), GFP_KERNEL),
	};
	if (!corpus->stacks || !corpus->words || !corpus->events)
		return -ENOMEM;
	return each_line(corpus, name, "stacks", parse_stack) ?:
	       each_line(corpus, name, "events", parse_event);
}

void corpus_free(struct corpus *corpus)
{
	kvfree(corpus->stacks);
	kvfree(corpus->words);
	kvfree(corpus->events);
	*corpus = (struct corpus){};
}
