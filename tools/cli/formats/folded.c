// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "formats/folded.h"
#include "report/dump.h"

void folded_write(struct output *out, const GPtrArray *sites)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (unsigned int i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];

		if (!site->live.bytes)
			continue;
		g_string_truncate(line, 0);
		for (unsigned int n = site->nr_frames; n--;) {
			const char *name = site->frames[n]->function->full_name;
			size_t start = line->len;

			/* Nothing can be quoted: ; ends a frame, and a last number is a count. */
			g_strdelimit(g_string_append(line, name)->str + start, ";", ':');
			if (!n && strrchr(name, ' ') && g_ascii_isdigit(strrchr(name, ' ')[1]))
				*strrchr(line->str, ' ') = '_';
			g_string_append_c(line, n ? ';' : ' ');
		}
		g_string_append_printf(line, "%" G_GUINT64_FORMAT "\n", site->live.bytes);
		output_write(out, line->str, line->len);
	}
}
