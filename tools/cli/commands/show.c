// SPDX-License-Identifier: GPL-2.0
/* This reads "by_id", since lockdown forbids the write that "lookup" needs. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "commands/show.h"
#include "common/messages.h"
#include "common/options.h"
#include "common/status.h"
#include "common/text.h"
#include "formats/answer.h"
#include "formats/frame_json.h"
#include "formats/frame_text.h"
#include "system/debugfs.h"
#include "system/symbols.h"

#define BY_ID_SHIFT 20

struct found {
	uint64_t id;
	GStrv lines;	/* the heading, and then a frame on each */
};

static struct frame *frame_in(const char *line)
{
	return frame_from(line + strspn(line, " "));
}

static void add_stack(GArray *all, uint64_t id, const char *bytes, size_t len)
{
	g_autofree char *text = g_strndup(bytes, len);
	struct found found = { id, g_strsplit(g_strchomp(text), "\n", 0) };

	for (int i = 0; found.lines[i] && found.lines[i + 1]; i++)
		frame_in(found.lines[i + 1]);
	g_array_append_val(all, found);
}

static bool look_up(GArray *all, const char *depot, int by_id, const char *typed)
{
	static char text[1 << BY_ID_SHIFT];
	uint64_t id;
	ssize_t len;

	if (!parse_number(typed, UINT32_MAX, &id)) {
		complain("'%s' is not an id, which is a 32-bit number in decimal or 0x hex", typed);
		return false;
	}
	len = pread(by_id, text, sizeof(text), id << BY_ID_SHIFT);
	/* In a copy of the file, any other position reads as nothing. */
	if (!len || (len > 0 && !*text)) {
		len = -1;
		errno = ENOENT;
	}
	if (len >= 0)
		add_stack(all, id, text, len);
	else if (errno == ENOENT)
		complain("%s has no stack %s; 'sdepot stats' lists the other depots", depot, typed);
	else if (errno == ESTALE)
		complain("%s has reclaimed stack %s, since nothing was using it", depot, typed);
	else
		complain("cannot read stack %s of %s: %s", typed, depot, strerror(errno));
	return len >= 0;
}

static void print_stack(const struct found *found)
{
	printf("id %" PRIu64 "\n", found->id);
	for (int i = 0; found->lines[i] && found->lines[i + 1]; i++) {
		g_autofree char *text = printable(found->lines[i + 1]);

		print_frame("  ", text + strspn(text, " "), frame_in(found->lines[i + 1]));
	}
	putchar('\n');
}

static void print_json(const char *depot, const GArray *all, bool has_failed)
{
	yajl_gen json = json_begin_answer();

	json_text_field(json, "name", interned(depot));
	json_begin_array(json, "stacks");
	for (unsigned int n = 0; n < all->len; n++) {
		const struct found *found = &g_array_index(all, struct found, n);

		yajl_gen_map_open(json);
		json_int_field(json, "id", found->id);
		json_begin_array(json, "frames");
		for (int i = 0; found->lines[i] && found->lines[i + 1]; i++)
			put_frame_maps(json, frame_in(found->lines[i + 1]));
		yajl_gen_array_close(json);
		yajl_gen_map_close(json);
	}
	yajl_gen_array_close(json);
	if (has_failed)
		put_error(json);
	json_end_answer(json);
}

int cmd_show(void)
{
	g_autofree char *depot = depot_find(options.args[0], "by_id");
	GArray *all = g_array_new(false, false, sizeof(struct found));
	FILE *by_id = depot_open(depot, "by_id");
	bool has_failed = false;

	for (char **arg = options.args + 1; *arg; arg++)
		has_failed |= !look_up(all, depot, fileno(by_id), *arg);
	fclose(by_id);
	use_ko_option();
	if (options.json)
		print_json(depot, all, has_failed);
	for (unsigned int i = 0; !options.json && i < all->len; i++)
		print_stack(&g_array_index(all, struct found, i));
	return has_failed ? EXIT_ERROR : 0;
}
