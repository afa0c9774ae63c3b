// SPDX-License-Identifier: GPL-2.0
#include "common/messages.h"
#include "common/options.h"
#include "common/text.h"
#include "formats/coverage_text.h"
#include "formats/frame_text.h"
#include "report/allocators.h"

/* For the verdict's own line, so that nobody takes a run that tested nothing for a pass. */
void print_if_nothing_reached(const struct report *report)
{
	const struct coverage *coverage = report->coverage;

	if (!coverage || coverage->nr_ran || coverage->may_be_more || !coverage->calls->len)
		return;
	printf("; ");
	if (coverage->calls->len == 1)
		print_in(YELLOW, "its one allocating call did not run");
	else
		print_in(YELLOW, "none of its %u allocating calls ran", coverage->calls->len);
}

static void print_unreached(const struct coverage *coverage)
{
	for (unsigned int i = 0; i < coverage->calls->len; i++) {
		const struct allocating_call *call = coverage->calls->pdata[i];
		g_autofree char *callee = source_name(call->callee);

		if (call->ran)
			continue;
		printf("  %-24s in ", callee);
		print_place(call->frame);
	}
}

void print_reached(const struct report *report)
{
	const struct coverage *coverage = report->coverage;
	unsigned int all = coverage ? coverage->calls->len : 0;

	if (!all) {
		if (options.unreached)
			puts(coverage ? "Reached: the driver calls no allocator itself." :
					"Reached: not known, since that takes the file of each of the driver's modules.");
		return;
	}
	printf("Reached: %s%u of the driver's %u allocating call%s%s\n",
	       coverage->may_be_more ? "at least " : "", coverage->nr_ran, all, plural(all),
	       coverage->nr_ran == all ? "." :
	       options.unreached       ? ". These did not run:" : "; --unreached lists the others.");
	if (options.unreached)
		print_unreached(coverage);
}
