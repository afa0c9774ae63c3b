// SPDX-License-Identifier: GPL-2.0
#include "common/options.h"
#include "common/status.h"
#include "common/text.h"
#include "formats/answer.h"
#include "formats/report_json.h"

static void put_amount(yajl_gen json, struct amount amount)
{
	json_int_field(json, "bytes", amount.bytes);
	json_int_field(json, "allocations", amount.allocs);
}

static void put_total(yajl_gen json, const char *key, struct amount amount)
{
	json_begin_map(json, key);
	put_amount(json, amount);
	yajl_gen_map_close(json);
}

static void put_growth(yajl_gen json, struct growth growth)
{
	json_begin_map(json, "growth");
	json_int_field(json, "bytes", growth.bytes);
	json_int_field(json, "allocations", growth.allocs);
	yajl_gen_map_close(json);
}

static void put_frames(yajl_gen json, const struct site *site)
{
	json_begin_array(json, "frames");
	for (unsigned int i = 0; i < site->nr_frames; i++)
		put_frame_maps(json, site->frames[i]);
	yajl_gen_array_close(json);
}

static void put_holder(yajl_gen json, const char *key, const struct holder *holder)
{
	if (!holder->kind && !holder->name)
		return;
	json_begin_map(json, key);
	if (holder->kind)
		json_text_field(json, "kind", holder_kind_names[holder->kind]);
	if (holder->name)
		json_text_field(json, "name", holder->name);
	if (holder->kind == HOLDER_SYMBOL)
		json_text_field(json, "module", holder->module ?: VMLINUX);
	if (holder->kind == HOLDER_STACK || holder->kind == HOLDER_PROCESS)
		json_int_field(json, "pid", holder->pid);
	yajl_gen_map_close(json);
}

static void put_finding(yajl_gen json, const struct finding *finding)
{
	json_text_field(json, "evidence", evidence_names[finding->evidence]);
	json_text_field(json, "by", party_names[finding->by]);
	if (finding->handed) {
		json_begin_map(json, "handed_to");
		put_frame(json, finding->handed);
		yajl_gen_map_close(json);
	}
	put_holder(json, "holder", &finding->holder);
	put_holder(json, "object", &finding->object);
	put_holder(json, "callback", &finding->callback);
	if (finding->under) {
		json_begin_map(json, "under");
		json_int_field(json, "id", finding->under->id);
		put_frames(json, finding->under);
		yajl_gen_map_close(json);
	}
}

static void put_kind(yajl_gen json, const struct finding *finding)
{
	static const char * const sorts[NR_SORTS] = { "allocation", "reference", "registered" };

	if (!finding->kind)
		return;
	json_text_field(json, "sort", sorts[finding->sort]);
	json_text_field(json, "kind", finding->kind);
}

static void put_stack(yajl_gen json, const struct site *site)
{
	yajl_gen_map_open(json);
	put_amount(json, site->live);
	json_int_field(json, "id", site->id);
	json_int_field(json, "oldest_ms", site->age_ms);
	put_kind(json, &site->finding);
	if (site->finding.evidence)
		put_finding(json, &site->finding);
	put_frames(json, site);
	yajl_gen_map_close(json);
}

static void put_rounds(yajl_gen json, const struct row *row, const GArray *rounds)
{
	json_begin_array(json, "rounds");
	for (unsigned int i = 0; i < rounds->len; i++) {
		yajl_gen_map_open(json);
		put_amount(json, cached_after(&g_array_index(rounds, struct round, i), row));
		yajl_gen_map_close(json);
	}
	yajl_gen_array_close(json);
}

/* @rounds is for cached rows, and may be NULL. */
static void put_rows(yajl_gen json, const char *key, const GPtrArray *rows, const GArray *rounds,
		     bool by_growth)
{
	unsigned int parent = 0;

	json_begin_array(json, key);
	for (unsigned int i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i];

		yajl_gen_map_open(json);
		put_amount(json, row->live);
		json_text_field(json, "class", row->class);
		json_text_field(json, "allocator", row->allocator);
		put_kind(json, &((const struct site *)row->sites->pdata[0])->finding);
		put_frame(json, row->frame);
		if (row->parent)
			json_int_field(json, "kept_by", parent);
		else
			parent = i;
		if (rounds)
			put_rounds(json, row, rounds);
		if (by_growth) {
			put_growth(json, row->growth);
			json_int_field(json, "oldest_ms", row->age_ms);
		}
		json_begin_array(json, "stacks");
		for (unsigned int n = 0; n < row->sites->len; n++)
			put_stack(json, row->sites->pdata[n]);
		yajl_gen_array_close(json);
		yajl_gen_map_close(json);
	}
	yajl_gen_array_close(json);
}

static void put_judged(yajl_gen json, const struct report *report)
{
	bool scanned = dump_stat(&report->dump, "scanned");

	json_begin_map(json, "judged");
	json_bool_field(json, "lost", scanned);
	json_bool_field(json, "held", !report->only_lost);
	json_bool_field(json, "others", scanned && dump_stat(&report->dump, "others"));
	yajl_gen_map_close(json);
}

static void put_coverage(yajl_gen json, const struct coverage *coverage)
{
	json_begin_map(json, "coverage");
	json_int_field(json, "calls", coverage->calls->len);
	json_int_field(json, "reached", coverage->nr_ran);
	json_bool_field(json, "exact", !coverage->may_be_more);
	if (options.unreached) {
		json_begin_array(json, "unreached");
		for (unsigned int i = 0; i < coverage->calls->len; i++) {
			const struct allocating_call *call = coverage->calls->pdata[i];

			if (call->ran)
				continue;
			yajl_gen_map_open(json);
			json_text_field(json, "callee", call->callee);
			put_frame(json, call->frame);
			yajl_gen_map_close(json);
		}
		yajl_gen_array_close(json);
	}
	yajl_gen_map_close(json);
}

static void put_lists(yajl_gen json, const struct report *report)
{
	json_begin_array(json, "rounds");
	for (unsigned int i = 0; report->rounds && i < report->rounds->len; i++) {
		const struct round *round = &g_array_index(report->rounds, struct round, i);

		yajl_gen_map_open(json);
		put_amount(json, round->held);
		put_total(json, "cached", round->cached);
		yajl_gen_map_close(json);
	}
	yajl_gen_array_close(json);

	json_begin_array(json, "doubts");
	for (unsigned int i = 0; i < report->doubts->len; i++)
		json_text(json, report->doubts->pdata[i]);
	yajl_gen_array_close(json);

	json_begin_array(json, "unused_suppressions");
	for (unsigned int i = 0; i < report->suppressions->len; i++) {
		const struct suppression *suppression = report->suppressions->pdata[i];

		if (!suppression->used)
			json_text(json, suppression->text);
	}
	yajl_gen_array_close(json);

	put_rows(json, "sites", report->rows, NULL, report->by_growth);
	if (dump_has_evidence(&report->dump)) {
		put_rows(json, "unrelated_sites", report->unrelated_rows, NULL, false);
		put_rows(json, "cached_sites", report->cached_rows, report->rounds, false);
	}
}

static void put_incident(yajl_gen json, const struct incident *incident)
{
	yajl_gen_map_open(json);
	json_text_field(json, "kind", incident->is_oops ? "oops" : "warning");
	json_text_field(json, "headline", incident->headline);
	if (incident->message)
		json_text_field(json, "message", incident->message);
	json_begin_array(json, "frames");
	for (unsigned int i = 0; i < incident->frames->len; i++)
		put_frame_maps(json, frame_from(incident->frames->pdata[i]));
	yajl_gen_array_close(json);
	yajl_gen_map_close(json);
}

static void put_incidents(yajl_gen json, const struct incidents *incidents)
{
	json_int_field(json, "kernel_warnings", incidents ? incidents->nr_warnings : 0);
	json_int_field(json, "kernel_oopses", incidents ? incidents->nr_oopses : 0);
	json_begin_array(json, "incidents");
	for (unsigned int i = 0; incidents && i < incidents->first->len; i++)
		put_incident(json, incidents->first->pdata[i]);
	yajl_gen_array_close(json);
}

/* @more may be NULL, or adds fields to the report's map. */
void report_print_json_with(const struct report *report, void (*more)(yajl_gen json, const void *data),
			    const void *data)
{
	g_autofree char *name = printable(report->dump.module ?: report->dump.depot);
	yajl_gen json = json_begin_answer();

	json_text_field(json, "name", name);
	json_text_field(json, "verdict", verdict_names[report->verdict]);
	if (report->judged)
		put_judged(json, report);
	json_bool_field(json, "from_init", dump_stat(&report->dump, "from_init"));
	json_bool_field(json, "load_failed", report->outcome == LOAD_FAILED);
	json_bool_field(json, "command_failed", report->outcome == COMMAND_FAILED);
	if (report->rounds) {
		json_bool_field(json, "stays_loaded", report->stays_loaded);
		put_incidents(json, report->incidents);
	}
	put_amount(json, report->held);
	if (dump_has_evidence(&report->dump)) {
		struct tally tally = tally_sites(report->sites);

		json_int_field(json, "references", tally.of[SORT_REFERENCE].allocs);
		json_int_field(json, "registered", tally.of[SORT_REGISTERED].allocs);
	}
	if (report->by_growth) {
		put_growth(json, report->growth);
		json_int_field(json, "mark_ms", dump_stat(&report->dump, "mark_ms"));
	}
	put_total(json, "direct", report->direct);
	put_total(json, "cached", report->cached);
	if (dump_has_evidence(&report->dump))
		put_total(json, "unrelated", report->unrelated);
	put_total(json, "suppressed", report->suppressed);
	put_total(json, "covered", (struct amount){ dump_stat(&report->dump, "total_allocs"),
						    dump_stat(&report->dump, "total_bytes") });
	if (report->coverage)
		put_coverage(json, report->coverage);
	put_lists(json, report);
	if (report_status(report) == EXIT_ERROR)
		put_error(json);
	if (more)
		more(json, data);
	json_end_answer(json);
}

void report_print_json(const struct report *report)
{
	report_print_json_with(report, NULL, NULL);
}
