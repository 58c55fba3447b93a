/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows an AUX area from its mmap() on. After each step it copies the new records and trace.
 * Those are decoded only when the program has ended, since a CPU-wide event would trace that too.
 */
#ifndef PROGRAM_AREA_H
#define PROGRAM_AREA_H

#include "program/execution.h"

struct due_rounds {
	uint32_t first, rounds;
	unsigned int halves;
};

/* The part of a stream between two moments at which no event was writing to it. */
struct interval {
	uint64_t start, end;
	size_t step_number; /* of its last burst, or else of its last step */
	size_t first_due, dues; /* in area.due */
	bool may_lack; /* it may lack any of those rounds */
	bool lapped; /* its beginning has been overwritten */
	bool stale_stop; /* the tail has moved while an event was running */
	bool mixed; /* several tasks wrote to it at once, so its rounds have no order */
};

struct area {
	int index; /* of its buffer in the model */
	unsigned int mapping; /* the one that created it */
	uint64_t bytes, watermark_bytes;
	bool snapshot;
	bool is_first; /* its ring has had no other */

	struct recording *recording;
	struct buffer *buffer, *samples;
	uint64_t head, tail; /* as in the control page */
	uint64_t taken; /* the end of the stream; in a snapshot this counts on past a wrap */
	uint64_t records_end;
	uint8_t newest[256]; /* of a snapshot: the bytes before @taken, as they were read */
	bool jammed; /* the tail is beyond the head */
	bool miscounted; /* a known bug has spoilt the head */
	bool wakeup_due;

	/* What the events that wrote to it allow. */
	unsigned int writers; /* bit N: event N */
	bool may_lack_psb, traces_kernel, undecodable, loses_records, inexact_samples;
	bool raced; /* a burst has run while other steps changed the events */
	/* A CPU-wide event was enabled, and may have written ITRACE_START before it found the area. */
	bool may_lack_start;
	bool must_have_started;
	bool resumed_by_breakpoint, sampled_by_nmi;

	VEC(struct due_rounds) due;
	VEC(struct interval) intervals;
	struct interval open; /* the one that has not ended yet */
};

/* Reading: area.c. */

/* Writes the place and size of a step of map-aux into the control page, as the model has. */
void area_announce(struct execution *execution, const struct program_step *step);

/* Begins to follow the area that @step has created. */
void area_begin(struct execution *execution, const struct program_step *step);

/* Makes the last checks of the area of @buffer, if it has one, and stops reading it. */
void area_end(struct execution *execution, int buffer);

/* Notes that the area of @traced, if there is one, is due the rounds from @first on. */
void area_expect(struct execution *execution, const struct traced_rounds *traced, uint32_t first);

/* Reads what is new in each area. With @busy, a task is running a burst. */
void areas_read(struct execution *execution, bool busy);

/* These take a step of drain or poll. */
void area_drain(struct execution *execution, const struct program_step *step, bool busy);
void area_poll(struct execution *execution, const struct program_step *step, bool busy);

/* The trace: area-bytes.c. */

void area_check_fresh(struct execution *execution, const struct area *area);

/* Compares the unread trace in each mapping of the area with what was copied earlier. */
void area_check_views(struct execution *execution, const struct area *area);

/* These copy the trace up to @head, from a writable area and from a snapshot. */
void area_read_stream(struct execution *execution, struct area *area, uint64_t head);
void area_read_snapshot(struct execution *execution, struct area *area, uint64_t head);

/* The data ring: area-records.c. */

/* Reads the new records through the mapping @view, and returns the head that goes with them. */
uint64_t area_read_records(struct execution *execution, struct area *area, int view, bool at_rest);

/* Returns whether the driver may have stopped the trace for lack of room at @head. */
bool area_may_have_stopped(const struct execution *execution, const struct area *area,
			   uint64_t head);
void area_note_stop(struct execution *execution, struct area *area);

/* The mappings: memory.c. */

#define CONTROL(member) offsetof(struct perf_event_mmap_page, member)

/* These return a writable mapping of the ring and a readable one of the area, or NONE. */
int ring_view(const struct execution *execution, int buffer);
int aux_view(const struct execution *execution, const struct area *area);

uint64_t mapping_load_word(struct execution *execution, int mapping, uint64_t offset);
void mapping_store(struct execution *execution, int mapping, uint64_t offset, uint64_t value);

/* Returns a copy of @bytes from @position on, in the ring of @size bytes at @start of a mapping. */
uint8_t *mapping_load_wrapping(struct execution *execution, int mapping, uint64_t start,
			       uint64_t size, uint64_t position, uint64_t bytes);

/* Checks all that was read, and frees the areas: area-check.c. */
void areas_check(struct execution *execution);

#endif
