// SPDX-License-Identifier: GPL-2.0
/*
 * Memory that a driver has handed on can wait in a socket, a pipe or a mapping long after the
 * driver has gone, and is its holder's to free. The driver may have leaked a reference to the
 * same memory, though, so it is excused only if such holders account for all its references.
 *
 * No lock could keep those holders still. They are read once nothing has been freed for
 * seconds, through copies that cannot fault, and no pointer in them is trusted.
 */
#include <linux/mm.h>

#include "census.h"

/* Count @n of the @total references to @object, and return whether that makes all of them. */
bool census_count(struct census *census, const void *object, unsigned long n, unsigned long total)
{
	unsigned long index = (unsigned long)object;

	n += xa_to_value(xa_load(&census->references, index));
	if (xa_err(xa_store(&census->references, index, xa_mk_value(n), GFP_KERNEL)))
		census->in_doubt = true;
	return n == total;
}

/* NULL if @page is none. */
struct page *census_head_page(struct page *page)
{
	unsigned long pfn = page_to_pfn(page);

	/* Or the compiler would take the way back for granted. */
	OPTIMIZER_HIDE_VAR(pfn);
	return pfn_valid(pfn) && pfn_to_page(pfn) == page ? compound_head(page) : NULL;
}

void census_count_page(struct census *census, struct page *head, unsigned long n)
{
	if (head && census_count(census, head, n, page_ref_count(head)))
		forget_pages(census->watch, page_to_pfn(head), compound_order(head));
}

bool census_is_leak(const struct census *census, unsigned long key)
{
	int class = sdepot_ledger_class(census->watch->ledger, key);

	return class == SDEPOT_DIRECT || class == SDEPOT_INDIRECT;
}

static void visit_pipe(struct census *census, const struct pipe_inode_info *addr)
{
	const struct pipe_inode_info *pipe = &census->pipe;
	struct pipe_buffer buffer;
	unsigned int slot;

	/* Two CPUs may each have noted it. */
	if (!census_count(census, addr, 1, 1) || !peek(&census->pipe, addr) ||
	    pipe->head - pipe->tail > pipe->ring_size)
		return;
	for (slot = pipe->tail; slot != pipe->head; slot++, cond_resched()) {
		if (!peek(&buffer, &pipe->bufs[slot & (pipe->ring_size - 1)]))
			return;
		census_count_page(census, census_head_page(buffer.page), 1);
	}
}

/* Each mapping in a process holds a reference. */
static void visit_block(struct census *census, unsigned long key)
{
	unsigned long i;

	for (i = 0; i < BIT(key_order(key)); i++) {
		struct page *page = pfn_to_page(key_pfn(key) + i);
		int mappings = atomic_read(&page->_mapcount) + 1;

		if (mappings > 0)
			census_count_page(census, compound_head(page), mappings);
	}
}

static void visit(void *census, unsigned long key, size_t size)
{
	unsigned long kind = key % KEY_ALIGN;
	const void *addr = (void *)(key - kind);

	if (kind == KEY_PAGES && size >= PAGE_SIZE && census_is_leak(census, key))
		visit_block(census, key);
	else if (kind == KEY_NOTE && size == NOTE_PIPE)
		visit_pipe(census, addr);
	else if (IS_ENABLED(CONFIG_NET) && kind == KEY_NOTE)
		network_visit_packet(census, addr, size);
	else if (IS_ENABLED(CONFIG_NET) && kind == KEY_SLAB)
		network_visit_object(census, addr, size);
}

/*
 * Strike out what only others hold, and return whether the rest is surely the driver's.
 * The ledger's stats must be fresh.
 */
bool census_take(struct watch *watch)
{
	struct census *census = kvzalloc(sizeof(*census), GFP_KERNEL);
	bool sure;

	if (!census)
		return false;
	census->watch = watch;
	xa_init(&census->references);
	sdepot_ledger_for_each(watch->ledger, visit, census);
	sure = !census->in_doubt;
	xa_destroy(&census->references);
	kvfree(census);
	return sure;
}
