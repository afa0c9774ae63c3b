// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "formats/frame_text.h"
#include "system/symbols.h"

static void end_line(const struct source_line *source)
{
	g_autofree char *file = source->file ? g_path_get_basename(source->file) : NULL;

	if (file)
		printf("  %s:%d", file, source->line);
	putchar('\n');
}

/* End a line with the one function and line that stand for @frame. */
void print_place(const struct frame *frame)
{
	struct source_line source = source_of(frame);

	fputs(source.file ? source.function->name : frame->text, stdout);
	end_line(&source);
}

/* A line for each function that was inlined at @frame, and then one that has @text. */
void print_frame(const char *indent, const char *text, const struct frame *frame)
{
	for_each_source_line(source, frame) {
		if (source->is_inlined)
			printf("%s%s (inlined)", indent, source->function->full_name);
		else
			printf("%s%s", indent, text);
		end_line(source);
	}
}
