// SPDX-License-Identifier: GPL-2.0
#include "formats/frame_json.h"
#include "system/symbols.h"

/* The offset is in the function that the kernel named, so "function" keeps that name. */
static void put_line(yajl_gen json, const struct frame *frame, const struct source_line *source)
{
	json_text_field(json, "function", (source->is_inlined ? source->function : frame->function)->name);
	json_int_field(json, "offset", frame->offset);
	json_text_field(json, "module", frame->function->module->name);
	if (source->is_inlined)
		json_text_field(json, "inlined_in", frame->function->name);
	if (source->file) {
		json_text_field(json, "file", source->file);
		json_int_field(json, "line", source->line);
	}
}

/* Add the fields of the one function and line that stand for @frame to an open map. */
void put_frame(yajl_gen json, const struct frame *frame)
{
	struct source_line source = source_of(frame);

	put_line(json, frame, &source);
}

/* Add a map for each function that was inlined at @frame, and one for itself, to an open array. */
void put_frame_maps(yajl_gen json, const struct frame *frame)
{
	for_each_source_line(source, frame) {
		yajl_gen_map_open(json);
		put_line(json, frame, source);
		yajl_gen_map_close(json);
	}
}
