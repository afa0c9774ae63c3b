// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "common/text.h"
#include "formats/growth_text.h"

/* In the largest unit of which there are at least two. */
void print_duration(int width, uint64_t ms)
{
	static const struct {
		const char *name;
		uint64_t ms;
	} units[] = { { "d", 86400000 }, { "h", 3600000 }, { "min", 60000 }, { "s", 1000 }, { "ms", 1 } };
	g_autofree char *text = NULL;
	size_t i = 0;

	while (i + 1 < G_N_ELEMENTS(units) && ms < 2 * units[i].ms)
		i++;
	text = g_strdup_printf("%" PRIu64 " %s", ms / units[i].ms, units[i].name);
	printf("%*s", width, text);
}

void print_net_growth(struct growth growth)
{
	printf("%+" PRId64 " byte%s and %+" PRId64 " allocation%s", growth.bytes,
	       growth.bytes == -1 ? "" : plural(growth.bytes), growth.allocs,
	       growth.allocs == -1 ? "" : plural(growth.allocs));
}

void print_growth_columns(const struct row *row)
{
	printf("%+12" PRId64 " %+8" PRId64, row->growth.bytes, row->growth.allocs);
	print_duration(8, row->age_ms);
}
