// SPDX-License-Identifier: GPL-2.0
/*
 * kfree_rcu() gathers pointers in pages, which it reuses without wiping them. None of those
 * pointers holds anything, since a watch takes the call itself for the free.
 */
#include <linux/kernel_stat.h>
#include <linux/mm.h>

#include "../peek.h"
#include "batches.h"
#include "slab_layout.h"

#define MAX_PAGES 256	/* on one list, which is not locked */

static void visit_list(unsigned long head, int link, batch_fn fn, void *data)
{
	unsigned long page = peek_word(head);
	int i;

	for (i = 0; i < MAX_PAGES && PAGE_ALIGNED(page) && virt_addr_valid((void *)page); i++) {
		fn(data, page);
		page = peek_word(page + link);
	}
}

/* Visit the pages that each CPU is filling or has spare. Without BTF, none is known. */
void batches_visit(batch_fn fn, void *data)
{
	const typeof(slab_layout.batches) *at = &slab_layout.batches;
	int cpu;

	if ((at->krc | at->kstat | at->spare | (at->list & at->chain)) < 0)
		return;
	for_each_possible_cpu(cpu) {
		/* BTF places variables within their section, and kstat is one that is exported. */
		unsigned long krc = (unsigned long)&per_cpu(kstat, cpu) - at->kstat + at->krc;

		visit_list(krc + at->spare, offsetof(struct llist_node, next), fn, data);
		if (at->list >= 0)
			visit_list(krc + at->list, offsetof(struct list_head, next), fn, data);
		else if (at->next >= 0)
			visit_list(krc + at->chain, at->next, fn, data);
	}
}
