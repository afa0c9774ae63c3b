/* SPDX-License-Identifier: GPL-2.0 */
/* A ledger at one moment, as read from its file "dump". */
#ifndef DUMP_H
#define DUMP_H

#include "frames.h"

struct amount {
	uint64_t allocs, bytes;
};

static inline void add_amount(struct amount *sum, struct amount more)
{
	sum->allocs += more.allocs;
	sum->bytes += more.bytes;
}

/* All the stacks that read the same, as those of several loads of a module do. */
struct site {
	const char *class, *allocator;	/* interned */
	struct amount live, total;
	uint64_t age_ms;
	uint32_t id;			/* of the first */
	unsigned int nr_frames;		/* at least one */
	struct frame *frames[];
};

struct dump {
	char *depot;
	const char *module;	/* that is watched, or NULL */
	GHashTable *stats;
	GPtrArray *sites;
};

bool dump_parse(struct dump *dump, FILE *file, bool since_mark, GError **error);
struct dump dump_read(const char *depot, bool since_mark);
uint64_t dump_stat(const struct dump *dump, const char *key);
void dump_free(struct dump *dump);
bool is_cached(const struct site *site);

/* The sites that one call in the driver is behind. */
struct row {
	const struct frame *frame;
	const char *class, *allocator;
	struct amount live;
	GPtrArray *sites;	/* largest first */
};

unsigned int row_hash(const void *row);
gboolean row_equal(const void *a, const void *b);
GPtrArray *rows_of(const struct dump *dump, const GPtrArray *sites);

/* profile.c */
struct output *profile_open(void);
void profile_write(struct output *out, const GPtrArray *sites, bool only_live);
void pprof_write(struct output *out, const GPtrArray *sites, bool only_live);

#endif /* DUMP_H */
