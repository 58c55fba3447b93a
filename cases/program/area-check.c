// SPDX-License-Identifier: GPL-2.0-only
/* Checks the bytes and records of an AUX area, and compares its branches with the due rounds. */
#include <inttypes.h>

#include "evidence/evidence.h"
#include "flow/walk.h"
#include "lib/trace.h"
#include "program/area.h"
#include "program/attr.h"

/* Each branch of a round takes at least this much trace, on average over the round. */
#define BRANCH_LEAST_BYTES 2

/* A part of the stream that the decoder could follow, from a PSB on. */
struct decoded_span {
	uint64_t start, end;
};

struct decoding {
	struct execution *execution;
	struct area *area;
	VEC(struct traced_step) found;
	VEC(struct decoded_span) spans;
	VEC(uint64_t) holes; /* where the CPU or the decoder lost trace */
	bool in_span, failed;
};

static void PRINTF(4, 5) report(struct decoding *decoding, enum finding_kind kind, uint64_t offset,
				const char *format, ...)
{
	struct text text = { 0 };
	va_list args;

	va_start(args, format);
	text_vprintf(&text, format, args);
	va_end(args);
	if (!decoding->failed)
		findings_add_at(&decoding->execution->run->findings, kind, 0, offset,
				"m%u, AUX offset 0x%" PRIx64 ": %s", decoding->area->mapping,
				offset, text_string(&text));
	decoding->failed = true;
	text_free(&text);
}

static void take_event(struct decoding *decoding, const struct flow_event *event, uint64_t offset)
{
	const struct workload_symbols *symbols = &decoding->execution->symbols;

	if (event->type == FLOW_PSB && !decoding->in_span)
		*vec_push(&decoding->spans) = (struct decoded_span){ offset, offset };
	decoding->in_span |= event->type == FLOW_PSB;
	if (decoding->in_span)
		decoding->spans.item[decoding->spans.count - 1].end = offset;
	if (event->type == FLOW_ERROR || event->type == FLOW_END)
		decoding->in_span = false;
	if (event->type == FLOW_ERROR || event->type == FLOW_OVERFLOW)
		*vec_push(&decoding->holes) = offset;
	if (event->type == FLOW_ERROR && in_golden_text(symbols, event->ip))
		report(decoding, FINDING_FLOW_MISMATCH, offset,
		       "at %s the trace does not fit the code: %s",
		       symbols_place(symbols, event->ip).text, flow_error_text(event->error));
	if (event->type == FLOW_MISSING && is_kernel_address(event->ip) &&
	    !decoding->area->traces_kernel)
		report(decoding, FINDING_UNEXPECTED_TRACE, offset,
		       "every event has exclude_kernel, but the trace is at %#" PRIx64, event->ip);
}

static bool collect(void *context, const struct walk_batch *batch)
{
	struct decoding *decoding = context;

	if (batch->event)
		take_event(decoding, batch->event, batch->offset + batch->event->offset);
	for (size_t i = 0; !batch->event && i < batch->count; i++) {
		const struct flow_branch *branch = &batch->branches[i];

		if (branch->taken && in_golden_text(&decoding->execution->symbols, branch->from))
			*vec_push(&decoding->found) =
				(struct traced_step){ { branch->from, branch->to },
						      .offset = batch->offset + branch->offset };
	}
	return !decoding->failed;
}

static void decode(struct decoding *decoding, const struct buffer *buffer)
{
	struct walk_options options = { collect, decoding, .by_buffer = true, .no_tasks = true,
					.only = buffer };
	struct error error;

	decoding->found.count = decoding->spans.count = decoding->holes.count = 0;
	if (buffer->data.bytes && walk_recording(decoding->area->recording, &options, NULL, &error))
		case_broken(decoding->execution->run, "%s", error.message);
}

struct due_steps {
	VEC(struct step) list;
};

static void list_due(const struct decoding *decoding, const struct interval *interval,
		     struct due_steps *steps)
{
	const struct execution *execution = decoding->execution;

	steps->list.count = 0;
	for (size_t i = 0; i < interval->dues; i++) {
		const struct due_rounds *due = &decoding->area->due.item[interval->first_due + i];

		for (uint32_t number = 0; number < due->rounds; number++) {
			struct round round;

			sequence_round(&execution->sequence, due->first + number, &round);
			for (struct step *step = round.step; step < round.step + round.steps;
			     step++)
				if (half_of(&execution->symbols, step->from) & due->halves)
					*vec_push(&steps->list) = *step;
		}
	}
}

/* A branch out of a filter's range may lack its target (SDM, "TIP.PGD"). */
static bool matches(const struct step *due, const struct step *found)
{
	return due->from == found->from && (due->to == found->to || !found->to);
}

static bool has_hole(const struct decoding *decoding, const struct interval *interval)
{
	vec_for_each(hole, &decoding->holes)
		if (*hole >= interval->start && *hole < interval->end)
			return true;
	return false;
}

/* Returns how many branches the interval can hold before the decoder has found a PSB. */
static uint64_t most_skipped(const struct decoding *decoding, const struct interval *interval)
{
	uint64_t bytes = interval->end - interval->start;

	vec_for_each(span, &decoding->spans)
		if (span->start < interval->end && span->end > interval->start)
			bytes -= MIN(span->end, interval->end) - MAX(span->start, interval->start);
	if (interval->lapped)
		return UINT64_MAX;
	return bytes ? bytes / BRANCH_LEAST_BYTES + ROUND_MOST_STEPS : 0;
}

static void expect_subsequence(struct decoding *decoding, const struct interval *interval,
			       const struct due_steps *due, const struct traced_step *found,
			       size_t count)
{
	size_t next = 0;

	for (size_t i = 0; i < count; i++, next++) {
		while (next < due->list.count && !matches(&due->list.item[next], &found[i].step))
			next++;
		if (next < due->list.count)
			continue;
		report(decoding, due->list.count ? FINDING_FLOW_MISMATCH : FINDING_UNEXPECTED_TRACE,
		       found[i].offset, "by step %zu, found %s, which was not run for this area",
		       interval->step_number,
		       step_name(&decoding->execution->symbols, &found[i].step).text);
		return;
	}
}

/* The found branches must be the due ones, of which only those before a PSB may be missing. */
static void expect_all(struct decoding *decoding, const struct interval *interval,
		       const struct due_steps *due, const struct traced_step *found, size_t count)
{
	const struct workload_symbols *symbols = &decoding->execution->symbols;
	size_t total = due->list.count, skipped = total - MIN(count, total), i = 0;

	if (skipped > most_skipped(decoding, interval))
		skipped = 0;
	if (!count && skipped < total) {
		report(decoding, FINDING_EMPTY, interval->start,
		       "step %zu ran %zu branches for this area, and its %" PRIu64
		       " bytes of trace have none",
		       interval->step_number, total, interval->end - interval->start);
		return;
	}
	while (i < count && skipped + i < total &&
	       matches(&due->list.item[skipped + i], &found[i].step))
		i++;
	if (i < count || skipped + i < total)
		report(decoding, FINDING_FLOW_MISMATCH, i < count ? found[i].offset : interval->end,
		       "after %zu of the %zu branches of step %zu, expected %s, found %s",
		       skipped + i, total, interval->step_number,
		       step_name(symbols, skipped + i < total ? &due->list.item[skipped + i] : NULL)
			       .text,
		       step_name(symbols, i < count ? &found[i].step : NULL).text);
}

static void check_rounds(struct decoding *decoding)
{
	struct due_steps due = { 0 };
	size_t next = 0;

	decode(decoding, decoding->area->buffer);
	vec_for_each(interval, &decoding->area->intervals) {
		size_t first = next;

		while (next < decoding->found.count &&
		       decoding->found.item[next].offset < interval->end)
			next++;
		if (interval->mixed)
			continue;
		list_due(decoding, interval, &due);
		if (interval->may_lack || !interval->dues || has_hole(decoding, interval))
			expect_subsequence(decoding, interval, &due, decoding->found.item + first,
					   next - first);
		else
			expect_all(decoding, interval, &due, decoding->found.item + first,
				   next - first);
		decoding->execution->verified_branches += next - first;
	}
	vec_free(&due.list);
}

/* A breakpoint stops a round at its start, so the last branch of its sample ends a round. */
static void check_samples(struct decoding *decoding)
{
	const struct execution *execution = decoding->execution;
	size_t next = 0;

	decode(decoding, decoding->area->samples);
	vec_for_each(segment, &decoding->area->samples->segments) {
		const struct traced_step *last = NULL;

		while (next < decoding->found.count &&
		       decoding->found.item[next].offset < segment->offset + segment->bytes)
			last = &decoding->found.item[next++];
		if (last && last->step.to && last->step.to != execution->sequence.back &&
		    !decoding->holes.count)
			report(decoding, FINDING_FLOW_MISMATCH, last->offset,
			       "a sample that was taken between two rounds ends with %s",
			       step_name(&execution->symbols, &last->step).text);
	}
}

static void check_flow(struct execution *execution, struct area *area)
{
	struct decoding decoding = { execution, area };

	check_rounds(&decoding);
	if (area->samples && !area->inexact_samples && !decoding.failed)
		check_samples(&decoding);
	vec_free(&decoding.found);
	vec_free(&decoding.spans);
	vec_free(&decoding.holes);
}

/* A short trace has no PSB unless it is the first of its event. */
static void drop_missing_psbs(const struct area *area, struct findings *findings)
{
	size_t kept = 0;

	vec_for_each(finding, &findings->list) {
		if (finding->kind == FINDING_NO_PSB && (area->may_lack_psb || finding->buffer))
			free(finding->message);
		else
			findings->list.item[kept++] = *finding;
	}
	findings->list.count = kept;
}

static void check_area(struct execution *execution, struct area *area)
{
	struct case_run *run = execution->run;
	struct expectation expectation = { .starts_with_psb = !area->may_lack_psb,
					   .may_truncate = true,
					   .may_be_empty = true,
					   .may_lose_records = true,
					   .no_records = area->loses_records };
	struct verification result = { 0 };
	struct error error;

	*expect_buffer(&expectation, 0) = (struct buffer_expectation){
		.traced = area->must_have_started, .has_head = !area->snapshot, .head = area->head
	};
	if (verify_recording(area->recording, &expectation, &result, &error))
		case_broken(run, "%s", error.message);
	drop_missing_psbs(area, &result.findings);
	execution->verified_bytes += result.totals.bytes;
	if (result.findings.list.count) {
		case_note(run, "the trace is that of m%u", area->mapping);
		show_verification(run, area->recording, &result);
	} else if (!area->undecodable && !result.totals.partial_records) {
		check_flow(execution, area);
	}
	if (area->buffer->data.bytes)
		case_evidence(run, &(struct evidence){ .recording = area->recording,
						       .expectation = &expectation });
	verification_free(&result);
	expectation_free(&expectation);
}

void areas_check(struct execution *execution)
{
	bool failed_in_a_step = case_has_findings(execution->run);

	vec_for_each(each, &execution->areas) {
		struct area *area = *each;

		/* A step that fails can leave an area half read, which is no fault of the kernel's. */
		if (failed_in_a_step && area->buffer->data.bytes)
			case_evidence(execution->run,
				      &(struct evidence){ .recording = area->recording });
		else if (execution->checks_trace && !case_has_findings(execution->run))
			check_area(execution, area);
		recording_free(area->recording);
		vec_free(&area->due);
		vec_free(&area->intervals);
		free(area);
	}
	vec_free(&execution->areas);
}
