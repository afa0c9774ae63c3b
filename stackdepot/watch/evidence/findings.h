/* SPDX-License-Identifier: GPL-2.0 */
/* The result of a judgement: what was found of each allocation, for reports to show. */
#ifndef _SDEPOT_WATCH_EVIDENCE_FINDINGS_H
#define _SDEPOT_WATCH_EVIDENCE_FINDINGS_H

#include "../watch.h"

/* These names are in debugfs. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_LOST,		/* nothing points to it */
	EVIDENCE_HELD,		/* something does */
	EVIDENCE_DANGLING,	/* it is held, and points into the module that has gone */
	EVIDENCE_HANDED_ON,	/* its holders account for all its references */
	EVIDENCE_PROCESS,	/* a process keeps it, as a part of a file that was removed */
	EVIDENCE_VARIABLE,	/* other code keeps it for itself, in a static variable */
	EVIDENCE_REFERENCE,	/* it is a reference that nobody has put */
	NR_EVIDENCE
};

struct finding {
	unsigned long key;
	u64 recorded;
	const char *words;	/* more for its note, from findings_intern(), or NULL */
	sdepot_id_t related;	/* the stack of the object that holds it, or 0 */
	sdepot_id_t handed;	/* the stack of the driver's function that last got it, or 0 */
	u8 class;
	u8 evidence;
	u8 party;
};

struct findings {
	struct finding *all;	/* sorted by key once they are published */
	size_t nr;
	struct list_head names;

	bool still_loaded;	/* the driver is loaded: held memory is not judged */
	u64 began;		/* what was recorded later was not judged */
	bool scanned;
	u64 scan_bytes, scan_ms;
	unsigned long held_leaks;	/* leaks that are held, and may yet be freed */
	unsigned long undecided;	/* objects that can be neither cleared nor blamed */
	bool unsettled;			/* frees were still coming */
};

struct findings *findings_alloc(size_t room);
void findings_free(struct findings *findings);
const char *findings_intern(struct findings *findings, const char *text);
void findings_publish(struct watch *watch, struct findings *findings);
enum evidence findings_earlier_evidence(struct watch *watch, unsigned long key, u64 recorded);
bool findings_examine(const struct sdepot_tracker *tracker, unsigned long key,
		      const struct sdepot_entry_info *entry, struct sdepot_finding *result);

#endif /* _SDEPOT_WATCH_EVIDENCE_FINDINGS_H */
