/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot of a ledger, as read from its file "dump". */
#ifndef REPORT_DUMP_H
#define REPORT_DUMP_H

#include <stdbool.h>
#include <stdio.h>

#include "report/finding.h"

#define UNKNOWN_STACK "(unknown stack)"

struct amount {
	uint64_t allocs, bytes;
};

static inline void add_amount(struct amount *sum, struct amount more)
{
	sum->allocs += more.allocs;
	sum->bytes += more.bytes;
}

struct growth {
	int64_t allocs, bytes;
};

/* Sums wrap around, since a dump may hold any numbers. */
static inline void add_growth(struct growth *sum, struct amount now, struct amount before)
{
	sum->allocs = sum->allocs + now.allocs - before.allocs;
	sum->bytes = sum->bytes + now.bytes - before.bytes;
}

/*
 * What one stack allocated, with one finding. Stacks with the same text, as from two loads, are
 * merged.
 */
struct site {
	const char *class, *allocator;	/* interned */
	struct amount live, total;
	uint64_t age_ms;
	struct finding finding;
	uint32_t id;			/* of the first stack that was merged */
	unsigned int nr_frames;		/* at least one */
	struct amount now, at_mark;	/* all that is live, however old, and all that was then */
	struct frame *frames[];
};

struct dump {
	char *depot;
	const char *module;	/* the watched module, or NULL for a driver's own ledger */
	GHashTable *stats;
	GPtrArray *sites;
	GPtrArray *parsed;	/* it owns @sites, and the stacks that their findings name */
};

bool dump_parse(struct dump *dump, FILE *file, bool since_mark, GError **error);
struct dump dump_read(const char *depot, bool since_mark);
uint64_t dump_stat(const struct dump *dump, const char *key);
bool dump_has_mark(const struct dump *dump);
bool dump_has_evidence(const struct dump *dump);
void dump_free(struct dump *dump);
unsigned int stack_hash(const struct site *site);
bool same_stack(const struct site *a, const struct site *b);
bool is_cached(const struct site *site);
bool is_lost(const struct site *site);
bool is_our_own(const struct dump *dump, const struct site *site);

#endif /* REPORT_DUMP_H */
