// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "report/tally.h"

void tally_add(struct tally *tally, const struct site *site)
{
	const struct finding *finding = &site->finding;
	enum sort sort = finding->sort;
	const struct site *first = tally->first[sort] ?: site;

	add_amount(&tally->of[sort], site->live);
	tally->first[sort] = first;
	tally->mixed[sort] |= first->finding.kind != finding->kind ||
			      (sort == SORT_REFERENCE && first->finding.object.name != finding->object.name);
	if (sort != SORT_ALLOCATION || !strcmp(site->class, "direct") || finding->in_own_ledger)
		return;
	add_amount(finding->by == BY_DRIVER ? &tally->indirect : &tally->by_others, site->live);
}

struct tally tally_sites(const GPtrArray *sites)
{
	struct tally tally = {};

	for (unsigned int i = 0; i < sites->len; i++)
		tally_add(&tally, sites->pdata[i]);
	return tally;
}
