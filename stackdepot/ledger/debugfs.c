// SPDX-License-Identifier: GPL-2.0
/* A ledger's files. Each shows a report that was made when it was opened. */
#include <linux/debugfs.h>
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#include "../front/debugfs.h"
#include "../front/print.h"
#include "debugfs.h"
#include "report.h"

#define DUMP_VERSION 1

static const char * const class_names[] = {
	[SDEPOT_DIRECT] = "direct", [SDEPOT_INDIRECT] = "indirect", [SDEPOT_CACHED] = "cached",
};

static void show_amount(struct seq_file *seq, const char *name, struct sdepot_amount amount)
{
	seq_printf(seq, "%s_allocs: %llu\n%s_bytes: %llu\n", name, amount.allocs, name,
		   amount.bytes);
}

static void show_stats(struct seq_file *seq, const struct sdepot_ledger *ledger,
		       const struct sdepot_ledger_stats *stats)
{
	show_amount(seq, "live", stats->live[SDEPOT_DIRECT]);
	if (ledger->tracker) {
		show_amount(seq, "indirect", stats->live[SDEPOT_INDIRECT]);
		show_amount(seq, "cached", stats->live[SDEPOT_CACHED]);
	}
	show_amount(seq, "total", stats->total);
	show_amount(seq, "unknown", stats->unknown);
	seq_printf(seq, "lost: %llu\nreplaced: %llu\nbad_releases: %llu\nledger_bytes: %llu\n",
		   stats->lost, stats->replaced, stats->bad_releases, stats->bytes);
	if (ledger->tracker)
		ledger->tracker->show_stats(ledger->tracker, seq);
}

int sdepot_ledger_show_stats(struct sdepot_owner *owner, struct seq_file *seq)
{
	struct sdepot_ledger *ledger = sdepot_owner_to_ledger(owner);
	struct sdepot_ledger_stats stats;
	int err = sdepot_ledger_read_stats(ledger, &stats);

	if (!err)
		show_stats(seq, ledger, &stats);
	return err;
}

static struct sdepot_ledger *ledger_of(const struct seq_file *seq)
{
	return file_inode(seq->file)->i_private;
}

static const char *allocator_of(const struct sdepot_ledger *ledger, const struct sdepot_row *row)
{
	return ledger->tracker ? ledger->tracker->allocators[row->origin.allocator] : "driver";
}

static u64 age_ms(const struct seq_file *seq, const struct sdepot_row *row)
{
	const struct sdepot_report *report = seq->private;

	return div_u64(report->time - row->oldest, NSEC_PER_MSEC);
}

static void *rows_start(struct seq_file *seq, loff_t *pos)
{
	const struct sdepot_report *report = seq->private;

	if (!*pos)
		return SEQ_START_TOKEN;
	return *pos <= report->nr_rows ? report->rows[*pos - 1] : NULL;
}

static void *rows_next(struct seq_file *seq, void *row, loff_t *pos)
{
	++*pos;
	cond_resched();
	return rows_start(seq, pos);
}

static void rows_stop(struct seq_file *seq, void *row)
{
}

static void show_finding(struct seq_file *seq, const struct sdepot_row *row, const char *separator)
{
	if (row->finding && *row->finding->note)
		seq_printf(seq, "%s%s", separator, row->finding->note);
}

/* End the row's first line, and show its stack. */
static void show_stack_of(struct seq_file *seq, const struct sdepot_row *row)
{
	seq_putc(seq, '\n');
	if (sdepot_seq_print(seq, ledger_of(seq)->depot, row->id, row->origin.skip))
		seq_puts(seq, "  (unknown stack)\n");
	seq_putc(seq, '\n');
}

static int allocs_show(struct seq_file *seq, void *at)
{
	const struct sdepot_ledger *ledger = ledger_of(seq);
	const struct sdepot_row *row = at;

	if (at == SEQ_START_TOKEN)
		return 0;
	seq_printf(seq, "%llu bytes in %llu allocations", row->live.bytes, row->live.allocs);
	if (ledger->tracker)
		seq_printf(seq, " (%s, %s)", class_names[row->origin.class],
			   allocator_of(ledger, row));
	seq_printf(seq, ", oldest %llu ms; %llu bytes in %llu ever; id %u", age_ms(seq, row),
		   row->total.bytes, row->total.allocs, row->id);
	show_finding(seq, row, "; ");
	show_stack_of(seq, row);
	return 0;
}

static int dump_show(struct seq_file *seq, void *at)
{
	const struct sdepot_report *report = seq->private;
	const struct sdepot_ledger *ledger = ledger_of(seq);
	const struct sdepot_row *row = at;

	if (at == SEQ_START_TOKEN) {
		seq_printf(seq, "version: %d\n", DUMP_VERSION);
		sdepot_debugfs_show_stats(seq, ledger->depot);
		show_stats(seq, ledger, &report->stats);
		if (report->marked)
			seq_printf(seq, "mark_ms: %llu\n",
				   div_u64(report->time - min(report->marked, report->time), NSEC_PER_MSEC));
		seq_putc(seq, '\n');
		return 0;
	}
	seq_printf(seq, "site %u %s %s %llu %llu %llu %llu %llu %llu %llu", row->id,
		   class_names[row->origin.class], allocator_of(ledger, row), row->live.allocs,
		   row->live.bytes, row->since_mark.allocs, row->since_mark.bytes,
		   row->total.allocs, row->total.bytes, age_ms(seq, row));
	show_finding(seq, row, " ");
	if (row->at_mark.allocs)
		seq_printf(seq, " at_mark=%llu/%llu", row->at_mark.allocs, row->at_mark.bytes);
	show_stack_of(seq, row);
	return 0;
}

static const struct seq_operations allocs_ops = {
	.start = rows_start, .next = rows_next, .stop = rows_stop, .show = allocs_show,
};

static const struct seq_operations dump_ops = {
	.start = rows_start, .next = rows_next, .stop = rows_stop, .show = dump_show,
};

static int report_open(struct inode *inode, struct file *file, enum sdepot_rows which)
{
	const struct seq_operations *ops = which == SDEPOT_ROWS_ALL ? &dump_ops : &allocs_ops;
	int err = seq_open_private(file, ops, sizeof(struct sdepot_report));

	if (err)
		return err;
	err = sdepot_report_make(((struct seq_file *)file->private_data)->private, inode->i_private,
				 which);
	if (err)
		seq_release_private(inode, file);
	return err;
}

static int report_release(struct inode *inode, struct file *file)
{
	sdepot_report_free(((struct seq_file *)file->private_data)->private);
	return seq_release_private(inode, file);
}

#define DEFINE_REPORT_FILE(name, which)					\
static int name##_open(struct inode *inode, struct file *file)		\
{									\
	return report_open(inode, file, which);				\
}									\
									\
static const struct file_operations name##_fops = {			\
	.owner		= THIS_MODULE,					\
	.open		= name##_open,					\
	.read		= seq_read,					\
	.llseek		= seq_lseek,					\
	.release	= report_release,				\
}

DEFINE_REPORT_FILE(allocs, SDEPOT_ROWS_LIVE);
DEFINE_REPORT_FILE(since_mark, SDEPOT_ROWS_SINCE_MARK);
DEFINE_REPORT_FILE(dump, SDEPOT_ROWS_ALL);

void sdepot_ledger_add_files(struct sdepot_ledger *ledger)
{
	struct dentry *dir = ledger->depot->dir;

	debugfs_create_file("allocs", 0400, dir, ledger, &allocs_fops);
	debugfs_create_file("allocs_since_mark", 0400, dir, ledger, &since_mark_fops);
	debugfs_create_file("dump", 0400, dir, ledger, &dump_fops);
}
