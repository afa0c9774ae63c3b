// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "common/text.h"
#include "report/finding.h"

const char * const evidence_names[NR_EVIDENCE] = {
	[EVIDENCE_NONE] = "none", [EVIDENCE_LOST] = "lost", [EVIDENCE_HELD] = "held",
	[EVIDENCE_DANGLING] = "dangling", [EVIDENCE_HANDED_ON] = "handed_on",
	[EVIDENCE_PROCESS] = "process", [EVIDENCE_VARIABLE] = "variable",
	[EVIDENCE_REFERENCE] = "reference", [EVIDENCE_REGISTERED] = "registered",
};

const char * const party_names[NR_PARTIES] = {
	[BY_DRIVER] = "driver", [BY_COMMAND] = "command", [BY_OTHERS] = "others",
};

const char * const holder_kind_names[NR_HOLDER_KINDS] = {
	[HOLDER_NONE] = "none", [HOLDER_SYMBOL] = "symbol", [HOLDER_SLAB] = "slab",
	[HOLDER_STACK] = "stack", [HOLDER_PROCESS] = "process", [HOLDER_MEMORY] = "memory",
};

/* A word that is not in @names counts as the first. */
static int index_of(const char *word, const char * const *names, int nr)
{
	while (--nr && strcmp(word, names[nr]))
		;
	return nr;
}

static uint64_t number_or_zero(const char *text)
{
	uint64_t number;

	return parse_number(text, UINT32_MAX, &number) ? number : 0;
}

/* Cut @text at its last @separator, and return what followed that, or NULL. */
static char *cut_at_last(char *text, char separator)
{
	char *at = strrchr(text, separator);

	if (at)
		*at++ = '\0';
	return at;
}

/* "symbol:NAME[MODULE]", "slab:CACHE", "stack:COMM/PID", "process:COMM/PID" or "memory". */
static struct holder parse_holder(char *text)
{
	struct holder holder = { index_of(strsep(&text, ":"), holder_kind_names, NR_HOLDER_KINDS) };
	char *module;

	if (!holder.kind || !text)
		return (struct holder){ holder.kind ? HOLDER_MEMORY : HOLDER_NONE };
	if (holder.kind == HOLDER_STACK || holder.kind == HOLDER_PROCESS)
		holder.pid = number_or_zero(cut_at_last(text, '/') ?: "");
	module = holder.kind == HOLDER_SYMBOL ? cut_at_last(text, '[') : NULL;
	if (module)
		holder.module = interned(strsep(&module, "]"));
	holder.name = interned(text);
	return holder;
}

/* @words may be NULL, and is changed. Later versions of the module may add words. */
struct finding finding_parse(char *words)
{
	struct finding finding = {};
	char *object = NULL;

	while (words) {
		char *value = strsep(&words, " ");
		const char *key = strsep(&value, "=");

		if (!value)
			continue;
		if (!strcmp(key, "evidence"))
			finding.evidence = index_of(value, evidence_names, NR_EVIDENCE);
		else if (!strcmp(key, "by"))
			finding.by = index_of(value, party_names, NR_PARTIES);
		else if (!strcmp(key, "under"))
			finding.under_id = number_or_zero(value);
		else if (!strcmp(key, "handed"))
			finding.handed_id = number_or_zero(value);
		else if (!strcmp(key, "holder"))
			finding.holder = parse_holder(value);
		else if (!strcmp(key, "callback"))
			finding.callback = parse_holder(value);
		else if (!strcmp(key, "kind"))
			finding.kind = interned(value);
		else if (!strcmp(key, "object"))
			object = value;
	}
	if (finding.kind)
		finding.sort = finding.evidence == EVIDENCE_REGISTERED ? SORT_REGISTERED : SORT_REFERENCE;
	if (object && finding.sort == SORT_REGISTERED)
		finding.object = parse_holder(object);
	else if (object)
		finding.object.name = interned(object);
	return finding;
}

/* A handle that stands for an entry of the driver's own ledger is known only by its stack. */
void finding_from_frames(struct finding *finding, struct frame * const *frames, unsigned int nr)
{
	for (unsigned int i = 0; i < nr && !finding->kind; i++) {
		const struct function *function = frames[i]->function;

		if (strcmp(function->module->name, "sdepot"))
			continue;
		if (g_str_has_prefix(function->name, "sdepot_ref_get"))
			finding->sort = SORT_REFERENCE;
		else if (!g_str_has_prefix(function->name, "sdepot_record"))
			continue;
		finding->in_own_ledger = true;
		finding->kind = g_intern_static_string(OWN_LEDGER);
	}
}

bool same_holder(const struct holder *a, const struct holder *b)
{
	return a->kind == b->kind && a->name == b->name && a->module == b->module &&
	       a->pid == b->pid;
}
