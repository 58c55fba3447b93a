// SPDX-License-Identifier: GPL-2.0-only
/* Copies the new trace of an AUX area, and checks that the rest of it stays as it was. */
#include <inttypes.h>
#include <string.h>

#include "capture/pages.h"
#include "program/area.h"

/*
 * A task can be preempted on its way to sleep, and is then switched in once more. That may put a
 * few timing packets after the head of a snapshot while it is read, so these bytes are never used.
 */
#define LATE_BYTES 256

void area_check_fresh(struct execution *execution, const struct area *area)
{
	uint8_t *copy = mapping_load_wrapping(execution, (int)area->mapping, 0, area->bytes, 0,
					      area->bytes);
	size_t at = pages_first_nonzero(copy, area->bytes);

	if (at < area->bytes)
		step_finding(execution, FINDING_NOT_FRESH,
			     "expected zeros before tracing, found 0x%02x at AUX offset 0x%zx",
			     copy[at], at);
	free(copy);
}

void area_check_views(struct execution *execution, const struct area *area)
{
	const struct model *model = &execution->model;
	uint64_t kept = area->buffer->data.bytes;
	uint64_t bytes = MIN(MIN(kept, area->taken - area->tail), area->bytes);
	uint8_t *earlier;

	if (area->snapshot || !bytes || !execution->checks_trace || area->loses_records)
		return;
	earlier = xreallocarray(NULL, bytes, 1);
	store_read(&area->buffer->data, kept - bytes, earlier, bytes);
	for (int i = 0; i < MAPPINGS; i++) {
		const struct model_mapping *mapping = &model->mapping[i];
		uint8_t *now;

		if (!mapping->exists || !mapping->is_aux || mapping->buffer != area->index ||
		    mapping->protection == PROTECTION_NONE)
			continue;
		now = mapping_load_wrapping(execution, i, 0, area->bytes, area->taken - bytes,
					    bytes);
		if (memcmp(now, earlier, bytes) != 0)
			step_finding(execution,
				     i == (int)area->mapping ? FINDING_OVERWRITTEN :
							       FINDING_VIEW_MISMATCH,
				     "m%d no longer shows the unread trace that was read before",
				     i);
		free(now);
	}
	free(earlier);
}

void area_read_stream(struct execution *execution, struct area *area, uint64_t head)
{
	uint8_t *bytes;

	if (head == area->head)
		return;
	if (head < area->head || head - area->tail > area->bytes) {
		step_finding(execution, head < area->head ? FINDING_BAD_HEAD : FINDING_OVERWRITTEN,
			     "aux_head is %#" PRIx64 ", after %#" PRIx64
			     " and with aux_tail at %#" PRIx64 ", in an area of %#" PRIx64 " bytes",
			     head, area->head, area->tail, area->bytes);
		return;
	}
	bytes = mapping_load_wrapping(execution, aux_view(execution, area), 0, area->bytes,
				      area->head, head - area->head);
	buffer_add_aux(area->buffer, area->head, bytes, head - area->head);
	free(bytes);
	area->wakeup_due |=
		area->is_first && head / area->watermark_bytes > area->head / area->watermark_bytes;
	area->head = area->taken = head;
}

/* Nothing reports a wrap, but one changes the bytes that were read last. */
static bool has_lapped(struct execution *execution, const struct area *area)
{
	uint8_t *now = mapping_load_wrapping(execution, aux_view(execution, area), 0, area->bytes,
					     area->taken + area->bytes - sizeof(area->newest),
					     sizeof(area->newest));
	bool lapped = memcmp(now, area->newest, sizeof(area->newest)) != 0;

	free(now);
	return lapped;
}

static void remember_newest(struct area *area, const uint8_t *bytes, size_t count)
{
	size_t added = MIN(count, sizeof(area->newest)), kept = sizeof(area->newest) - added;

	memmove(area->newest, area->newest + added, kept);
	memcpy(area->newest + kept, bytes + count - added, added);
}

void area_read_snapshot(struct execution *execution, struct area *area, uint64_t head)
{
	uint64_t moved = (head - area->taken) % area->bytes, start = area->taken;
	uint64_t usable = area->bytes - LATE_BYTES;
	bool cannot_tell = moved + sizeof(area->newest) > usable;
	uint8_t *bytes;

	if (head != area->head && head >= area->bytes) {
		step_finding(execution, FINDING_BAD_HEAD,
			     "a snapshot's aux_head is %#" PRIx64 ", outside its %#" PRIx64
			     " bytes",
			     head, area->bytes);
		return;
	}
	area->head = head;
	if (!moved && !area->open.dues && !area->writers)
		return;
	if (cannot_tell || has_lapped(execution, area)) {
		uint64_t end = start + moved + area->bytes;

		moved = cannot_tell ? MIN(moved, usable) : usable;
		area->open.lapped = area->may_lack_psb = true;
		area->open.start = start = end - moved;
	}
	if (!moved)
		return;
	bytes = mapping_load_wrapping(execution, aux_view(execution, area), 0, area->bytes, start,
				      moved);
	if (start != area->taken || !area->buffer->segments.count)
		buffer_begin_segment(area->buffer, &(struct segment){ .kind = SEGMENT_SNAPSHOT,
								      .offset = start });
	buffer_extend(area->buffer, bytes, moved);
	remember_newest(area, bytes, moved);
	area->taken = start + moved;
	free(bytes);
}
