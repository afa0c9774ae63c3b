// SPDX-License-Identifier: GPL-2.0
#include <linux/bsearch.h>
#include <linux/ctype.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>

#include "findings.h"

#define MAX_NAMES 1024

struct name {
	struct list_head node;
	char text[];
};

struct findings *findings_alloc(size_t room)
{
	struct findings *findings = kzalloc(sizeof(*findings), GFP_KERNEL);

	if (!findings)
		return NULL;
	INIT_LIST_HEAD(&findings->names);
	findings->all = vmalloc(array_size(room + 1, sizeof(*findings->all)));
	if (findings->all)
		return findings;
	kfree(findings);
	return NULL;
}

void findings_free(struct findings *findings)
{
	struct name *name, *next;

	if (!findings)
		return;
	list_for_each_entry_safe(name, next, &findings->names, node)
		kfree(name);
	vfree(findings->all);
	kfree(findings);
}

/* Make @text one printable word, and return a copy that lasts as long as @findings, or NULL. */
const char *findings_intern(struct findings *findings, char *text)
{
	struct name *name;
	int nr = 0;
	char *c;

	for (c = text; *c; c++)
		if (!isascii(*c) || !isgraph(*c))
			*c = *c == ' ' ? '_' : '?';
	list_for_each_entry(name, &findings->names, node) {
		if (!strcmp(name->text, text))
			return name->text;
		nr++;
	}
	name = nr < MAX_NAMES ? kmalloc(struct_size(name, text, c - text + 1), GFP_KERNEL) : NULL;
	if (!name)
		return NULL;
	memcpy(name->text, text, c - text + 1);
	list_add(&name->node, &findings->names);
	return name->text;
}

static int by_key(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return a->key < b->key ? -1 : a->key > b->key;
}

static int by_key_politely(const void *left, const void *right)
{
	cond_resched();
	return by_key(left, right);
}

/* Replace the watch's findings. @findings may be NULL. */
void findings_publish(struct watch *watch, struct findings *findings)
{
	if (findings)
		sort(findings->all, findings->nr, sizeof(*findings->all), by_key_politely, NULL);
	mutex_lock(&watch->findings_lock);
	swap(watch->findings, findings);
	mutex_unlock(&watch->findings_lock);
	findings_free(findings);
}

/* An address can have been freed and recorded again since. */
static const struct finding *find(const struct watch *watch, unsigned long key, u64 recorded)
{
	const struct findings *findings = watch->findings;
	const struct finding *found;

	lockdep_assert_held(&watch->findings_lock);
	if (!findings)
		return NULL;
	found = bsearch(&(struct finding){ key }, findings->all, findings->nr, sizeof(*found), by_key);
	return found && found->recorded == recorded ? found : NULL;
}

enum evidence findings_earlier_evidence(struct watch *watch, unsigned long key, u64 recorded)
{
	const struct finding *found;
	enum evidence evidence;

	mutex_lock(&watch->findings_lock);
	found = find(watch, key, recorded);
	evidence = found ? found->evidence : EVIDENCE_NONE;
	mutex_unlock(&watch->findings_lock);
	return evidence;
}

/* Documentation/debugfs.rst has these words. */
static void describe(const struct finding *finding, struct sdepot_finding *result)
{
	static const char * const evidence[NR_EVIDENCE] = {
		[EVIDENCE_NONE] = "none", [EVIDENCE_LOST] = "lost", [EVIDENCE_HELD] = "held",
		[EVIDENCE_DANGLING] = "dangling", [EVIDENCE_HANDED_ON] = "handed_on",
		[EVIDENCE_PROCESS] = "process", [EVIDENCE_VARIABLE] = "variable",
	};
	static const char * const parties[] = {
		[BY_DRIVER] = "driver", [BY_COMMAND] = "command", [BY_OTHERS] = "others",
	};
	char *at = result->note, *end = at + sizeof(result->note);

	result->class = finding->class;
	result->related[0] = finding->related;
	result->related[1] = finding->handed;
	at += scnprintf(at, end - at, "evidence=%s by=%s", evidence[finding->evidence],
			parties[finding->party]);
	if (finding->related)
		at += scnprintf(at, end - at, " under=%u", finding->related);
	if (finding->handed)
		at += scnprintf(at, end - at, " handed=%u", finding->handed);
	if (finding->holder)
		scnprintf(at, end - at, " holder=%s", finding->holder);
}

static bool is_drivers(const struct watch *watch, sdepot_id_t site)
{
	unsigned long frame;

	return sdepot_fetch(sdepot_ledger_depot(watch->ledger), site, &frame, 1) == 1 &&
	       ((union stack_tag){ sdepot_tag_value(frame) }).party == BY_DRIVER;
}

bool findings_examine(const struct sdepot_tracker *tracker, unsigned long key,
		      const struct sdepot_entry_info *entry, struct sdepot_finding *result)
{
	struct watch *watch = container_of(tracker, struct watch, tracker);
	const struct finding *found;
	bool in_use;

	if (!READ_ONCE(watch->findings))
		return false;
	mutex_lock(&watch->findings_lock);
	found = find(watch, key, entry->recorded);
	if (found)
		describe(found, result);
	/* A driver that is still loaded has a right to all that is not lost. */
	in_use = !found && watch->findings && watch->findings->still_loaded &&
		 is_drivers(watch, entry->site);
	mutex_unlock(&watch->findings_lock);
	if (in_use)
		result->class = SDEPOT_CACHED;
	return found || in_use;
}
