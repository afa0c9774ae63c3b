// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "common/text.h"
#include "report/allocators.h"
#include "report/calls.h"
#include "system/branches.h"
#include "system/debugfs.h"
#include "system/symbols.h"

/* What the source calls the functions that a macro hides. The first pattern that fits counts. */
static const struct {
	const char *pattern, *name;
} spellings[] = {
	{ "^kmalloc(_cache|_large|_trace|_node_trace)", "kmalloc" },
	{ "^kvmalloc_node$", "kvmalloc" },
	{ "^pcpu_alloc$", "alloc_percpu" },
	{ "^get_free_pages$", "__get_free_pages" },
	{ "^dma_map_single_attrs$", "dma_map_single" },
	{ "^alloc_etherdev_mqs$", "alloc_etherdev" },
	{ "^alloc_netdev_mqs$", "alloc_netdev" },
	{ "^kthread_create_on_node$", "kthread_create" },
};

struct calls calls_read(const char *depot)
{
	struct calls calls = { g_array_new(false, false, sizeof(struct call)) };
	FILE *file = depot_open(depot, "calls");
	g_autofree char *line = NULL;
	struct call *last = NULL;
	size_t room;

	while (getline(&line, &room, file) > 0) {
		struct call call = {};

		if (sscanf(line, "call %" SCNx32 " %" SCNu32, &call.site, &call.nth) == 2) {
			g_array_append_val(calls.all, call);
			last = &g_array_index(calls.all, struct call, calls.all->len - 1);
		} else if (g_str_has_prefix(line, "unlisted:")) {
			parse_number(line + strlen("unlisted:"), UINT64_MAX, &calls.unlisted);
		} else if (last && !last->caller && *g_strstrip(line)) {
			*(last->callee ? &last->caller : &last->callee) = frame_from(line);
		}
	}
	fclose(file);
	return calls;
}

const struct call *calls_find(const struct calls *calls, uint32_t site)
{
	for (unsigned int i = 0; i < calls->all->len; i++)
		if (g_array_index(calls->all, struct call, i).site == site)
			return &g_array_index(calls->all, struct call, i);
	return NULL;
}

/* "SITE" or "SITE:N". */
bool site_parse(const char *text, struct call *call)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(text));

	call->nth = 1;
	return g_regex_match_simple("^(0x)?[0-9a-f]{8}(:[1-9][0-9]{0,8})?$", trimmed,
				    G_REGEX_CASELESS, 0) &&
	       sscanf(trimmed, "%" SCNx32 ":%" SCNu32, &call->site, &call->nth) > 0;
}

char *site_text(const struct call *call)
{
	return call->nth == 1 ? g_strdup_printf("%08" PRIx32, call->site) :
				g_strdup_printf("%08" PRIx32 ":%" PRIu32, call->site, call->nth);
}

/*
 * The function that the driver's code calls, by its file, or NULL. The stack lacks that function
 * if it has jumped on to another.
 */
static const char *linked_callee(const struct frame *caller)
{
	static GHashTable *by_map;
	const struct text_map *map = text_map_of(caller->function->module->name);
	g_autoptr(GArray) addresses = NULL;
	const struct branches *branches;
	const struct branch *branch;

	if (!map || !strcmp(map->module, VMLINUX))
		return NULL;
	by_map = by_map ?: g_hash_table_new(NULL, NULL);
	if (!g_hash_table_contains(by_map, map))
		g_hash_table_insert(by_map, (void *)map, branches_read(map));
	branches = g_hash_table_lookup(by_map, map);
	addresses = addresses_of(map, caller);
	if (!branches || addresses->len != 1)
		return NULL;
	branch = branch_ending_at(branches, g_array_index(addresses, uint64_t, 0));
	/* Those of the architecture's own are thunks, for calls through a pointer. */
	if (!branch || !branch->callee || g_regex_match_simple("^__(x86_|SCT__|fentry)", branch->callee, 0, 0))
		return NULL;
	return interned(branch->callee);
}

/* As near as we can get to the name in the driver's source. */
char *callee_name(const struct call *call)
{
	const char *written =
		call->caller ? source_of(call->caller).callee ?: linked_callee(call->caller) : NULL;
	char *name = source_name(written ?: call->callee ? call->callee->function->name : "a call");

	/* The compiler adds endings such as ".isra.0". */
	name[strcspn(name, ".")] = '\0';
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		if (g_regex_match_simple(spellings[i].pattern, name, 0, 0)) {
			g_free(name);
			return g_strdup(spellings[i].name);
		}
	}
	return name;
}

/* "file:line", or else the frame as the kernel prints it. */
char *place_of(const struct frame *frame)
{
	struct source_line source = source_of(frame);
	g_autofree char *file = source.file ? g_path_get_basename(source.file) : NULL;

	return file ? g_strdup_printf("%s:%d", file, source.line) : g_strdup(frame->text);
}

/* As "kmalloc at drip.c:20 fails". */
char *call_text(const struct call *call)
{
	g_autofree char *name = callee_name(call);
	g_autofree char *place = call->caller ? place_of(call->caller) : site_text(call);

	if (call->nth == 1)
		return g_strdup_printf("%s at %s fails", name, place);
	if (call->nth == 2)
		return g_strdup_printf("%s at %s fails the second time", name, place);
	return g_strdup_printf("%s at %s fails in its call number %" PRIu32, name, place, call->nth);
}
