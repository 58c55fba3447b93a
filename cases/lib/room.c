// SPDX-License-Identifier: GPL-2.0-only
/* Checks where a trace stops, by giving it a chosen amount of room. */
#include "lib/room.h"

#include <inttypes.h>
#include <unistd.h>

/* Overflows can take most of a burst, so this many may be needed to reach the limit. */
#define MOST_BURSTS 8

void trace_fill_to(struct trace *trace, uint64_t limit)
{
	struct event *event = trace->event;
	struct case_run *run = trace->run;

	/* In the first lap this tail is below zero, and the kernel's arithmetic wraps as ours does. */
	event_set_tail(event, limit - event->aux_bytes);
	for (int i = 0; i < MOST_BURSTS && event_head(event) < limit &&
			!event_has_flags(event, PERF_AUX_FLAG_TRUNCATED);
	     i++) {
		trace_switch(trace, event, true);
		trace_burst(trace, (limit - event_head(event) + PAGE_BYTES) / ROUND_LEAST_BYTES);
		trace_switch(trace, event, false);
		trace_read_records(trace);
	}
	trace_read(trace);
	if (event->taken < limit) {
		trace_end_if_stopped(trace, event, 0);
		case_finding(run, FINDING_BAD_HEAD,
			     "a full buffer with its tail at %#llx has aux_head at %#" PRIx64
			     ", expected at least %#" PRIx64,
			     event->control->aux_tail, event->taken, limit);
	}
	trace->expect.may_truncate = true;
	golden_range(&trace->golden, event->buffer->index)->cut_end = true;
	trace_verify(trace);
	if (case_has_findings(run))
		case_end(run);
	trace_restart(trace);
	event_set_tail(event, event->taken);
}

bool trace_burst_without_room(struct trace *trace, const struct event *event, uint32_t rounds,
			      long preemptions)
{
	long most = trace_preemptions(trace) + preemptions;
	bool starved = false;

	trace_switch(trace, event, true);
	trace_burst_untraced_start(trace, rounds);
	while (!starved && worker_is_busy(&trace->worker) && !usleep(1000))
		starved = trace_preemptions(trace) > most;
	trace_switch(trace, event, false);
	trace_burst_wait(trace);
	return !starved;
}
