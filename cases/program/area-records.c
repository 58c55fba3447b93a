// SPDX-License-Identifier: GPL-2.0-only
/* Reads the data ring of an AUX area, and checks what its AUX records say. */
#include <inttypes.h>

#include "base/clock.h"
#include "capture/config.h"
#include "lib/sampler.h"
#include "program/area.h"

#define PUBLISH_SECONDS 3

/* A ring with less room than this may have dropped a record, and says so only in its next one. */
#define RECORD_ROOM_BYTES 512

/* The driver works in regions of the watermark's size, rounded up to a power of two. */
static uint64_t region_bytes(const struct execution *execution, const struct area *area)
{
	uint64_t bytes = PAGE_BYTES;

	while (bytes < area->watermark_bytes && bytes < area->bytes)
		bytes *= 2;
	return execution->model.machine.two_regions ? MAX(bytes, area->bytes / 2) : bytes;
}

/* STOP is placed at a region's end, and pt_buffer_reset_markers() may round down one more. */
bool area_may_have_stopped(const struct execution *execution, const struct area *area,
			   uint64_t head)
{
	return !execution->run->pmu->caps.topa_multiple_entries || area->jammed ||
	       head - area->tail + 2 * region_bytes(execution, area) + PAGE_BYTES >= area->bytes;
}

void area_note_stop(struct execution *execution, struct area *area)
{
	area->open.may_lack = true;
	model_buffer_filled(&execution->model, area->index);
}

/*
 * In the first lap, a PMI ends a record at each multiple of the watermark. It can come late, and
 * much later if another NMI's handler is being traced.
 */
static void check_watermark(struct execution *execution, const struct area *area, uint64_t bytes)
{
	uint64_t region = region_bytes(execution, area);

	if (!area->is_first || area->tail || area->jammed || area->traces_kernel ||
	    !is_power_of_two(area->watermark_bytes) || area->watermark_bytes < PAGE_BYTES)
		return;
	if (bytes > region + MAX(region / 2, 2 * PAGE_BYTES))
		step_finding(execution, FINDING_BAD_HEAD,
			     "with a watermark of %" PRIu64
			     " bytes, aux_head did not move for %" PRIu64,
			     area->watermark_bytes, bytes);
}

static void take_aux_record(struct execution *execution, struct area *area,
			    const struct sideband *record)
{
	uint64_t end = record->aux.offset + record->aux.bytes;
	if (record->aux.flags & PERF_AUX_FLAG_PARTIAL)
		case_disturbed(execution->run, DISTURBED_BY_VMX, ANY_BUFFER,
			       "AUX records say PARTIAL: %s", blocker_reason(BLOCKER_VMX));
	if (area->snapshot)
		return;
	area->records_end = end;
	check_watermark(execution, area, record->aux.bytes);
	if (record->aux.flags & PERF_AUX_FLAG_TRUNCATED) {
		/* With that bug, a buffer that fills in one record is counted as empty. */
		area->miscounted |=
			!record->aux.bytes && execution->model.avoided & HAZARD_WHOLE_LAP;
		if (!area->miscounted && !area->open.stale_stop &&
		    !area_may_have_stopped(execution, area, end))
			step_finding(execution, FINDING_TRUNCATED,
				     "an AUX record says TRUNCATED with only %" PRIu64
				     " of %" PRIu64 " bytes unread",
				     end - area->tail, area->bytes);
		area->wakeup_due = true;
		/* A record without bytes can come from a start that the driver has refused. */
		if (!area->raced && record->aux.bytes)
			model_buffer_truncated(&execution->model, area->index);
		area_note_stop(execution, area);
	}
}

/* Returns false if the sample has no AUX data. */
static bool parse_sample(struct execution *execution, const void *record, struct sideband *sample)
{
	const struct perf_event_attr usual = { .sample_type =
						       RECORD_SAMPLE_TYPE | PERF_SAMPLE_AUX };
	bool has_aux = sideband_parse(&usual, record, sample);

	array_for_each(event, execution->detailed) {
		if (!event->id || event->id != sample->id)
			continue;
		has_aux = sideband_parse(&event->attr, record, sample);
		if (!has_aux)
			step_finding(
				execution, FINDING_BAD_RECORD,
				"a sample of e%td is too short for the fields that it must have",
				event - execution->detailed);
		break;
	}
	return has_aux && sample->sample.bytes;
}

static void take_sample(struct execution *execution, struct area *area, const void *record)
{
	struct sideband sample;
	struct sample_end end;

	if (!parse_sample(execution, record, &sample))
		return;
	if (!area->samples)
		area->samples = recording_add_buffer(area->recording, area->buffer->cpu,
						     area->buffer->tid, area->bytes, true);
	buffer_add_sample(area->samples, &sample);
	/* Without kernel code, the trace has ended before the driver runs. */
	if (!area->traces_kernel || !area->snapshot || case_has_findings(execution->run))
		return;
	/* With that bug, an NMI that interrupts a resume does not stop the trace for its sample. */
	if (execution->model.avoided & HAZARD_RESUMED_SAMPLE && area->resumed_by_breakpoint &&
	    area->sampled_by_nmi)
		return;
	end = sample_end_of(sample.sample.data, sample.sample.bytes);
	if (end.was_running)
		step_finding(execution, FINDING_FLOW_MISMATCH, "a sample " SAMPLE_WAS_RUNNING,
			     end.packet);
}

static void take_record(struct execution *execution, struct area *area, const void *record)
{
	struct sideband parsed;

	if (((const struct perf_event_header *)record)->type == PERF_RECORD_SAMPLE) {
		take_sample(execution, area, record);
		return;
	}
	recording_add_record(area->recording, area->buffer, record);
	if (!sideband_parse(&area->recording->attr, record, &parsed))
		return;
	area->loses_records |= parsed.type == PERF_RECORD_LOST;
	if (parsed.type == PERF_RECORD_AUX)
		take_aux_record(execution, area, &parsed);
}

static void read_records(struct execution *execution, struct area *area, int view)
{
	const struct model_buffer *buffer = &execution->model.buffer[area->index];
	const struct model_event *owner =
		&execution->model.event[execution->model.mapping[view].event];
	uint64_t size = buffer->pages * PAGE_BYTES, at = 0, tail, bytes;
	uint8_t *records;

	if (!size || !buffer->writable || event_has(owner, ARG_BACKWARD))
		return;
	tail = mapping_load_word(execution, view, CONTROL(data_tail));
	bytes = mapping_load_word(execution, view, CONTROL(data_head)) - tail;
	if (!bytes)
		return;
	records = mapping_load_wrapping(execution, view, PAGE_BYTES, size, tail, MIN(bytes, size));
	area->loses_records |= bytes + RECORD_ROOM_BYTES > size;
	while (bytes <= size && at + sizeof(struct perf_event_header) <= bytes) {
		const struct perf_event_header *header = (const void *)(records + at);

		if (header->size < sizeof(*header) || header->size % 8 || at + header->size > bytes)
			break;
		take_record(execution, area, header);
		at += header->size;
	}
	if (at != bytes)
		step_finding(execution, FINDING_BAD_RECORD,
			     "the data ring holds no whole record between %#" PRIx64
			     " and its head %#" PRIx64,
			     tail + at, tail + bytes);
	mapping_store(execution, view, CONTROL(data_tail), tail + bytes);
	free(records);
}

/* The kernel writes a record before it publishes the head that goes with it. */
uint64_t area_read_records(struct execution *execution, struct area *area, int view, bool at_rest)
{
	double patience = at_rest ? 0.05 : PUBLISH_SECONDS, give_up = 0;

	for (;;) {
		uint64_t head = mapping_load_word(execution, view, CONTROL(aux_head));

		read_records(execution, area, view);
		if (area->records_end <= head || case_has_findings(execution->run))
			return head;
		if (give_up <= 0)
			give_up = clock_seconds() + patience * execution->run->timeout_factor;
		else if (clock_seconds() > give_up)
			return head;
	}
}
