// SPDX-License-Identifier: GPL-2.0
#include <linux/bsearch.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>

#include "findings.h"
#include "leftovers.h"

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

/* Return a copy of @text that lasts as long as @findings, or NULL. */
const char *findings_intern(struct findings *findings, const char *text)
{
	struct name *name;
	int nr = 0;

	list_for_each_entry(name, &findings->names, node) {
		if (!strcmp(name->text, text))
			return name->text;
		nr++;
	}
	name = nr < MAX_NAMES ? kmalloc(struct_size(name, text, strlen(text) + 1), GFP_KERNEL) : NULL;
	if (!name)
		return NULL;
	memcpy(name->text, text, strlen(text) + 1);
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

/* Match the time @recorded too: the address may have been freed and reused since the scan. */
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
		[EVIDENCE_REFERENCE] = "reference",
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
	if (finding->words)
		scnprintf(at, end - at, " %s", finding->words);
}

/* Whether @entry, which has no finding, is one that a driver that is still loaded may keep. */
static bool is_in_use(const struct watch *watch, const struct sdepot_entry_info *entry)
{
	const struct findings *findings = watch->findings;
	union stack_tag tag;

	if (!findings || !(findings->still_loaded || watch_is_of_device(watch)))
		return false;
	tag = tag_of(watch, entry->site);
	return tag.party == BY_DRIVER &&
	       (findings->still_loaded || tag.is_bystander || entry->recorded >= findings->began);
}

bool findings_examine(const struct sdepot_tracker *tracker, unsigned long key,
		      const struct sdepot_entry_info *entry, struct sdepot_finding *result)
{
	struct watch *watch = container_of(tracker, struct watch, tracker);
	const struct finding *found;
	bool any = true;

	if (!READ_ONCE(watch->findings) && list_empty(&watch->leftovers))
		return false;
	mutex_lock(&watch->findings_lock);
	found = find(watch, key, entry->recorded);
	if (found)
		describe(found, result);
	else if (is_in_use(watch, entry))
		result->class = SDEPOT_CACHED;
	else
		any = key_kind(key) == KEY_HANDLE && leftovers_describe(watch, key, result);
	mutex_unlock(&watch->findings_lock);
	return any;
}
