// SPDX-License-Identifier: GPL-2.0
/*
 * What is passed into the driver. If another's object is lost after that, the driver's function
 * that last got it is the best lead.
 */
#include <linux/uaccess.h>

#include "../live.h"
#include "../peek.h"
#include "entered.h"

#define MAX_LISTED	256
#define DEVICE_OFFSET	1024	/* no bus has its struct device further into its own */

/* Return whether @addr is an object in the ledger. */
static bool note(struct watch *watch, unsigned long function, unsigned long addr)
{
	const unsigned long frames[] = { sdepot_tag_frame(0, true), function };
	unsigned long key = make_key(KEY_HANDED, addr);
	sdepot_id_t id;

	if ((long)addr >= 0 || !watch_has(watch, make_key(KEY_SLAB, addr)))
		return false;
	/* A stack keeps the function's name once the module has gone. */
	id = sdepot_save(watch->depot, frames, ARRAY_SIZE(frames), GFP_NOWAIT);
	if (sdepot_ledger_adjust(watch->ledger, key, 0) != id) {
		sdepot_ledger_remove(watch->ledger, key);
		sdepot_ledger_note(watch->ledger, key, id);
	}
	return true;
}

/* Each node must point back to the one before, so no node can come twice. */
static void note_list(struct watch *watch, unsigned long function, const struct list_head *prev,
		      const struct list_head *node)
{
	struct list_head links;
	int i;

	for (i = 0; i < MAX_LISTED && note(watch, function, (unsigned long)node); i++) {
		if (get_kernel_nofault(links, node) || links.prev != prev)
			return;
		prev = node;
		node = links.next;
	}
}

void entered_note(struct watch *watch, struct open_call *call, unsigned long function,
		  const unsigned long *args)
{
	unsigned int i;

	call->got_device |= watch_is_of_device(watch) && args[0] &&
			    READ_ONCE(watch->device) - args[0] < DEVICE_OFFSET;
	/* Some hooks get the address of their caller's variable: a pointer, or a list's head. */
	if (args[0] - (unsigned long)__builtin_frame_address(0) < THREAD_SIZE)
		note_list(watch, function, (void *)args[0], (void *)peek_word(args[0]));
	for (i = 0; i < ENTRY_ARGS; i++)
		note(watch, function, args[i]);
}
