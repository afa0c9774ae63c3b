// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>

#include "formats/finding_text.h"

void print_holder(const struct holder *holder)
{
	switch (holder->kind) {
	case HOLDER_SYMBOL:
		printf("the variable %s", holder->name);
		if (holder->module)
			printf(" [%s]", holder->module);
		break;
	case HOLDER_SLAB:
		printf("an object of %s", holder->name);
		break;
	case HOLDER_STACK:
		printf("the stack of %s (pid %" PRIu64 ")", holder->name, holder->pid);
		break;
	case HOLDER_PROCESS:
		printf("the process %s (pid %" PRIu64 ")", holder->name, holder->pid);
		break;
	default:
		printf("other kernel memory");
	}
}

static void print_registration(const struct finding *finding)
{
	printf("in ");
	print_holder(&finding->object);
	if (finding->callback.name) {
		printf(", with the callback %s", finding->callback.name);
		if (finding->callback.module)
			printf(" [%s]", finding->callback.module);
	}
	if (finding->holder.kind) {
		printf(", held by ");
		print_holder(&finding->holder);
	}
}

bool has_evidence(const struct finding *finding)
{
	return finding->evidence || finding->in_own_ledger;
}

/* Print a phrase that can follow "N allocations, ". There must be evidence. */
void print_evidence(const struct finding *finding)
{
	if (finding->evidence == EVIDENCE_REGISTERED) {
		print_registration(finding);
		return;
	}
	if (finding->evidence == EVIDENCE_REFERENCE ||
	    (finding->in_own_ledger && finding->sort == SORT_REFERENCE)) {
		printf("taken and never put");
		return;
	}
	if (finding->in_own_ledger) {
		printf("recorded in its own ledger and never released");
		return;
	}
	if (finding->evidence == EVIDENCE_LOST) {
		printf(finding->under_id ? "lost: only lost memory points there" :
					   "lost: nothing points there");
		return;
	}
	printf(finding->evidence == EVIDENCE_HANDED_ON ? "handed on, and in use" : "held");
	if (finding->holder.kind) {
		printf(" by ");
		print_holder(&finding->holder);
	}
	if (finding->evidence == EVIDENCE_DANGLING)
		printf(", and pointing into the unloaded module");
	else if (finding->evidence == EVIDENCE_PROCESS)
		printf(", through an open file or its working folder");
	else if (finding->evidence == EVIDENCE_VARIABLE)
		printf(", for other code's own use");
}
