// SPDX-License-Identifier: GPL-2.0
/* A stack as text: the same lines for the log, a buffer and debugfs. */
#include <linux/export.h>
#include <linux/seq_file.h>

#include "print.h"

#define LINE "  %s\n"

static int each_line(struct sdepot *depot, sdepot_id_t id, unsigned int skip,
		     void (*emit)(void *to, const char *line), void *to)
{
	const struct sdepot_slot *slot;
	char name[SDEPOT_NAME_LEN];
	unsigned int i;

	if (IS_ERR_OR_NULL(depot))
		return -EINVAL;
	rcu_read_lock();
	slot = sdepot_ids_find(&depot->table.ids, id);
	if (slot) {
		struct sdepot_stack stack = sdepot_stack_in(&depot->table, slot);

		for (i = skip; i < stack.record->nr; i++) {
			sdepot_frame_name(stack.addrs, sdepot_record_index(stack.record, i), name);
			emit(to, name);
		}
		if (sdepot_record_is_cut(stack.record))
			emit(to, "(truncated)");
	}
	rcu_read_unlock();
	return slot ? 0 : sdepot_ids_error(&depot->table.ids, id);
}

static void to_log(void *unused, const char *line)
{
	pr_warn(LINE, line);
}

/**
 * sdepot_print() - Write a stack to the kernel log, in the form of sdepot_snprint().
 * @depot: The depot.
 * @id: Any value.
 *
 * Context: Wherever printk() is safe.
 * Return: 0, or an error as from sdepot_fetch().
 */
int sdepot_print(struct sdepot *depot, sdepot_id_t id)
{
	return each_line(depot, id, 0, to_log, NULL);
}
EXPORT_SYMBOL_GPL(sdepot_print);

struct buffer {
	char *buf;
	size_t size;
	size_t len;	/* of the whole text, even past @size */
};

static void to_buffer(void *to, const char *line)
{
	struct buffer *b = to;
	size_t at = min(b->len, b->size);

	b->len += snprintf(b->buf + at, b->size - at, LINE, line);
}

/**
 * sdepot_snprint() - Write a stack to a buffer, a line for each frame.
 * @depot: The depot.
 * @id: Any value.
 * @buf: Gets as much as fits, and always a NUL. Empty after an error.
 * @size: Of @buf. With 0, @buf may be NULL.
 *
 * A line is two spaces and ``function+0xoffset/0xsize [module]``, with
 * ``(unloaded)`` in front if that module has gone. No address is ever shown: a frame
 * with no symbol is ``?``.
 *
 * Context: Any.
 * Return: The length of the whole text, as from snprintf(), or an error as from
 * sdepot_fetch().
 */
int sdepot_snprint(struct sdepot *depot, sdepot_id_t id, char *buf, size_t size)
{
	struct buffer b = { buf, min_t(size_t, size, INT_MAX) };

	if (size && !buf)
		return -EINVAL;
	if (size)
		*buf = '\0';
	return each_line(depot, id, 0, to_buffer, &b) ?: b.len;
}
EXPORT_SYMBOL_GPL(sdepot_snprint);

static void to_seq(void *seq, const char *line)
{
	seq_printf(seq, LINE, line);
}

int sdepot_seq_print(struct seq_file *seq, struct sdepot *depot, sdepot_id_t id, unsigned int skip)
{
	return each_line(depot, id, skip, to_seq, seq);
}
