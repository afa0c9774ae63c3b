// SPDX-License-Identifier: GPL-2.0
/* Protobuf merges consecutive messages, so each part is written as a Profile of its own. */
#include "formats/pprof.h"
#include "profile.pb-c.h"
#include "report/dump.h"
#include "system/symbols.h"

struct writer {
	struct output *out;
	GHashTable *strings;	/* text -> index in the string table, plus one */
	GByteArray *packed;
	bool *frame_done, *module_done;
	uint64_t nr_functions;
};

#define MESSAGE(type, ...) \
	(&(Pprof__##type) { .base = PROTOBUF_C_MESSAGE_INIT(&DESCRIPTOR_##type), __VA_ARGS__ })
#define DESCRIPTOR_Profile	pprof__profile__descriptor
#define DESCRIPTOR_ValueType	pprof__value_type__descriptor
#define DESCRIPTOR_Sample	pprof__sample__descriptor
#define DESCRIPTOR_Label	pprof__label__descriptor
#define DESCRIPTOR_Mapping	pprof__mapping__descriptor
#define DESCRIPTOR_Location	pprof__location__descriptor
#define DESCRIPTOR_Line		pprof__line__descriptor
#define DESCRIPTOR_Function	pprof__function__descriptor

static void put(struct writer *writer, const Pprof__Profile *part)
{
	g_byte_array_set_size(writer->packed, pprof__profile__get_packed_size(part));
	output_write(writer->out, writer->packed->data,
		     pprof__profile__pack(part, writer->packed->data));
}

/* @text must outlast the writer. */
static int64_t string(struct writer *writer, const char *text)
{
	char *key = (char *)(text ?: "");
	unsigned int known = GPOINTER_TO_UINT(g_hash_table_lookup(writer->strings, key));

	if (!known) {
		known = g_hash_table_size(writer->strings) + 1;
		g_hash_table_insert(writer->strings, key, GUINT_TO_POINTER(known));
		put(writer, MESSAGE(Profile, .n_string_table = 1, .string_table = &key));
	}
	return known - 1;
}

static uint64_t mapping(struct writer *writer, struct module *module)
{
	if (!writer->module_done[module->number]) {
		Pprof__Mapping *item = MESSAGE(Mapping, .id = module->number + 1,
			.memory_start = module_address(module),
			.memory_limit = module_address(module) + (1ULL << 36),
			.filename = string(writer, module->name),
			.build_id = string(writer, build_id_of(module)), .has_functions = true);

		put(writer, MESSAGE(Profile, .n_mapping = 1, .mapping = &item));
		writer->module_done[module->number] = true;
	}
	return module->number + 1;
}

/*
 * A pprof Function has one file, but inlining spreads a function's frames over several. So each
 * line gets a Function of its own.
 */
static Pprof__Line line_of(struct writer *writer, const struct source_line *source)
{
	int64_t name = string(writer, source->function->name);
	Pprof__Function *function = MESSAGE(Function, .id = ++writer->nr_functions, .name = name,
					    .system_name = name,
					    .filename = string(writer, source->file));

	put(writer, MESSAGE(Profile, .n_function = 1, .function = &function));
	return *MESSAGE(Line, .function_id = function->id, .line = source->line);
}

static void put_location(struct writer *writer, const struct frame *frame, uint64_t id)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	/* A made-up address. Its offset is the same in every profile, so they merge. */
	Pprof__Location *item =
		MESSAGE(Location, .id = id, .mapping_id = mapping(writer, frame->function->module),
			.address = module_address(frame->function->module) + g_str_hash(frame->text));

	for_each_source_line(source, frame) {
		Pprof__Line line = line_of(writer, source);

		g_ptr_array_add(lines, g_memdup2(&line, sizeof(line)));
	}
	item->n_line = lines->len;
	item->line = (Pprof__Line **)lines->pdata;
	put(writer, MESSAGE(Profile, .n_location = 1, .location = &item));
}

static uint64_t location(struct writer *writer, const struct frame *frame)
{
	if (!writer->frame_done[frame->number])
		put_location(writer, frame, frame->number + 1);
	writer->frame_done[frame->number] = true;
	return frame->number + 1;
}

static void sample(struct writer *writer, const struct site *site, struct amount ever)
{
	int64_t values[] = { ever.allocs, ever.bytes, site->live.allocs, site->live.bytes };
	struct Pprof__Label *labels[] = {
		MESSAGE(Label, .key = string(writer, "class"), .str = string(writer, site->class)),
		MESSAGE(Label, .key = string(writer, "allocator"),
			.str = string(writer, site->allocator)),
	};
	g_autofree uint64_t *ids = g_new(uint64_t, site->nr_frames);
	__auto_type item = MESSAGE(Sample, .n_location_id = site->nr_frames, .location_id = ids,
				      .n_value = 4, .value = values, .n_label = 2, .label = labels);

	for (unsigned int i = 0; i < site->nr_frames; i++)
		ids[i] = location(writer, site->frames[i]);
	put(writer, MESSAGE(Profile, .n_sample = 1, .sample = &item));
}

static void sample_type(struct writer *writer, const char *type, const char *unit)
{
	Pprof__ValueType *item =
		MESSAGE(ValueType, .type = string(writer, type), .unit = string(writer, unit));

	put(writer, MESSAGE(Profile, .n_sample_type = 1, .sample_type = &item));
}

void pprof_write(struct output *out, const GPtrArray *sites, bool only_live)
{
	struct module *kernel = module_named(VMLINUX);
	g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GByteArray) packed = g_byte_array_new();
	g_autofree bool *frame_done = g_new0(bool, all_frames->len);
	g_autofree bool *module_done = g_new0(bool, all_modules->len);
	struct writer writer = { out, strings, packed, frame_done, module_done };

	string(&writer, "");
	sample_type(&writer, "alloc_objects", "count");
	sample_type(&writer, "alloc_space", "bytes");
	sample_type(&writer, "inuse_objects", "count");
	sample_type(&writer, "inuse_space", "bytes");
	put(&writer, MESSAGE(Profile, .time_nanos = g_get_real_time() * 1000,
			     .default_sample_type = string(&writer, "inuse_space")));
	/* pprof takes the first mapping to be the main program. */
	mapping(&writer, kernel);
	for (unsigned int i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];

		if (!only_live || site->live.allocs)
			sample(&writer, site, only_live ? site->live : site->total);
	}
}
