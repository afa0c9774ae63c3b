// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "common/text.h"
#include "formats/tally_text.h"

/* What follows "1 reference", without and with the object's name. Other kinds read "to a KIND". */
static const struct {
	const char *kind, *alone, *named;
} targets[] = {
	{ "netdev", "to a network device", "to the network device" },
	{ "dma_buf", "to a dma-buf" },
	{ "inode", "to an inode" },
	{ "runtime_pm", "to a device's runtime PM count", "to the runtime PM count of" },
	{ "clock_prepare", "to a clock's prepare count" },
	{ "clock_enable", "to a clock's enable count" },
	{ "regulator_enable", "to a regulator's enable count" },
	{ "ida", "to an id of an IDA" },
	{ "of_node", "to a device tree node" },
	{ OWN_LEDGER, "counted in its own ledger" },
};

char *amount_phrase(struct amount amount)
{
	return g_strdup_printf("%" PRIu64 " byte%s in %" PRIu64 " allocation%s", amount.bytes,
			       plural(amount.bytes), amount.allocs, plural(amount.allocs));
}

static void add_target(GString *text, const struct finding *finding)
{
	const char *name = finding->object.name;

	for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
		if (strcmp(targets[i].kind, finding->kind))
			continue;
		if (name)
			g_string_append_printf(text, " %s %s", targets[i].named ?: targets[i].alone, name);
		else
			g_string_append_printf(text, " %s", targets[i].alone);
		return;
	}
	if (name)
		g_string_append_printf(text, " to the %s %s", finding->kind, name);
	else
		g_string_append_printf(text, " to a %s", finding->kind);
}

static void add_references(GString *text, const struct tally *tally)
{
	uint64_t count = tally->of[SORT_REFERENCE].allocs;

	g_string_append_printf(text, "%" PRIu64 " reference%s", count, plural(count));
	if (!tally->mixed[SORT_REFERENCE])
		add_target(text, &tally->first[SORT_REFERENCE]->finding);
}

static void add_registered(GString *text, const struct tally *tally)
{
	const char *kind = tally->first[SORT_REGISTERED]->finding.kind;
	uint64_t count = tally->of[SORT_REGISTERED].allocs;
	const char *noun = tally->mixed[SORT_REGISTERED] ? "object" :
			   !strcmp(kind, "work")	 ? "work item" :
			   !strcmp(kind, "list_node")	 ? "list node" : kind;

	if (count == 1)
		g_string_append_printf(text, "%s %s", strcmp(kind, "hrtimer") ? "a" : "an", noun);
	else
		g_string_append_printf(text, "%" PRIu64 " %ss", count, noun);
	g_string_append(text, " registered");
}

static void add_shares(GString *text, const struct tally *tally)
{
	if (tally->indirect.allocs)
		g_string_append_printf(text, " (%" PRIu64 " bytes through kernel interfaces%s",
				       tally->indirect.bytes, tally->by_others.allocs ? ", " : ")");
	if (tally->by_others.allocs)
		g_string_append_printf(text, "%s%" PRIu64 " bytes allocated by others)",
				       tally->indirect.allocs ? "" : " (", tally->by_others.bytes);
}

/* Each of @verb and @left is "", or ends in a space. */
static char *phrase(const struct tally *tally, const char *verb, const char *left, bool with_shares)
{
	bool references = tally->of[SORT_REFERENCE].allocs, registered = tally->of[SORT_REGISTERED].allocs;
	g_autofree char *amount = amount_phrase(tally->of[SORT_ALLOCATION]);
	GString *text = g_string_new(NULL);

	if (tally->of[SORT_ALLOCATION].allocs || !(references || registered)) {
		g_string_append_printf(text, "%s%s", verb, amount);
		if (with_shares)
			add_shares(text, tally);
	}
	if (references) {
		g_string_append(text, text->len ? " and " : verb);
		add_references(text, tally);
	}
	if (registered) {
		g_string_append_printf(text, "%s%s", text->len ? ", and " : "", left);
		add_registered(text, tally);
	}
	return g_string_free(text, false);
}

/* As "14 bytes in 1 allocation and 1 reference to a file, and a timer registered". */
char *tally_phrase(const struct tally *tally)
{
	return phrase(tally, "", "", false);
}

/* With "leaked " and "left ": "leaked 1 reference to a file, and left a timer registered". */
char *deed_phrase(const struct tally *tally, const char *verb, const char *left)
{
	return phrase(tally, verb, left, true);
}
