/* SPDX-License-Identifier: GPL-2.0 */
/* What the watcher found out about a site's allocations: the words that end its line in a dump. */
#ifndef REPORT_FINDING_H
#define REPORT_FINDING_H

#include <stdbool.h>

#include "common/frames.h"

enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_LOST,		/* nothing points to it */
	EVIDENCE_HELD,		/* something does */
	EVIDENCE_DANGLING,	/* it is held, and points into the module that has gone */
	EVIDENCE_HANDED_ON,	/* its holders account for all its references */
	EVIDENCE_PROCESS,	/* a process keeps it, as a part of a file that was removed */
	EVIDENCE_VARIABLE,	/* other code keeps it for itself, in a static variable */
	EVIDENCE_REFERENCE,	/* it is a reference, and was never put */
	EVIDENCE_REGISTERED,	/* the kernel still had it when the driver went */
	NR_EVIDENCE
};

/* What a site counts. */
enum sort { SORT_ALLOCATION, SORT_REFERENCE, SORT_REGISTERED, NR_SORTS };

#define OWN_LEDGER "ledger"	/* the kind of what a driver left in a ledger of its own */

/* Who made the allocation. */
enum party { BY_DRIVER, BY_COMMAND, BY_OTHERS, NR_PARTIES };

enum holder_kind {
	HOLDER_NONE,
	HOLDER_SYMBOL,
	HOLDER_SLAB,
	HOLDER_STACK,
	HOLDER_PROCESS,
	HOLDER_MEMORY,
	NR_HOLDER_KINDS
};

/* The words of the dump, which the JSON uses too. */
extern const char * const evidence_names[NR_EVIDENCE];
extern const char * const party_names[NR_PARTIES];
extern const char * const holder_kind_names[NR_HOLDER_KINDS];

/* Strings are printable and interned. */
struct holder {
	enum holder_kind kind;
	const char *name;	/* of the symbol, the slab cache or the task; else NULL */
	const char *module;	/* of a symbol that is not in vmlinux; else NULL */
	uint64_t pid;		/* of a task */
};

struct finding {
	enum evidence evidence;
	enum party by;
	struct holder holder;
	enum sort sort;
	const char *kind;		/* interned, as "netdev" or "timer"; NULL for plain memory */
	struct holder object, callback;	/* a reference's object has only a name, or nothing */
	bool in_own_ledger;
	uint32_t under_id, handed_id;	/* 0 for none */

	/* These are set from the ids once the whole dump is read, and may be NULL. */
	const struct site *under;	/* its stack made the holder, or the lost object above */
	const struct frame *handed;	/* the driver's function that was last handed it */
};

struct finding finding_parse(char *words);
void finding_from_frames(struct finding *finding, struct frame * const *frames, unsigned int nr);
bool same_holder(const struct holder *a, const struct holder *b);

#endif /* REPORT_FINDING_H */
