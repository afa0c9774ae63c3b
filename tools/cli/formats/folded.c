// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "formats/folded.h"
#include "report/dump.h"
#include "system/symbols.h"

void folded_write(struct output *out, const GPtrArray *sites)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GString) line = g_string_new(NULL);

	for (unsigned int i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];

		if (!site->live.bytes)
			continue;
		g_string_truncate(line, 0);
		g_ptr_array_set_size(names, 0);
		for (unsigned int n = 0; n < site->nr_frames; n++)
			for_each_source_line(source, site->frames[n])
				g_ptr_array_add(names, source->function->full_name);
		for (unsigned int n = names->len; n--;) {
			const char *name = names->pdata[n];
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
