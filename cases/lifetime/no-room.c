// SPDX-License-Identifier: GPL-2.0-only
/* The lifetime family: a start that finds no room leaves nothing behind for later starts. */
#include <sched.h>

#include "lib/room.h"
#include "run/known-bug.h"

#define ROUNDS 40

/* On PREEMPT_RT the task makes no progress without room, which width.tail.far reports. */
#define PREEMPTIONS 20

static void burst_and_sleep(struct trace *trace)
{
	trace_burst(trace, ROUNDS);
	while (!worker_is_asleep(&trace->worker))
		sched_yield();
}

/*
 * Without room, perf_aux_output_begin() sets pending_disable. The event's add() then fails, so
 * nothing acts on that flag until the event has run again and is scheduled out.
 */
static void goes_on_tracing(struct case_run *run)
{
	struct trace *trace = trace_open(run, run->config);
	struct event *event = trace->event;
	uint64_t head;

	/* This tail is below zero, and the kernel's arithmetic wraps as ours does. */
	event_set_tail(event, -event->aux_bytes);
	trace_burst_without_room(trace, event, ROUNDS, PREEMPTIONS);
	event_set_tail(event, 0);
	trace_switch(trace, event, true);
	burst_and_sleep(trace);
	burst_and_sleep(trace);
	head = event_head(event);
	burst_and_sleep(trace);
	trace_switch(trace, event, false);
	if (head && event_head(event) == head)
		case_fail(
			run, FINDING_NOT_RESUMED,
			"after a start without room, draining and ENABLE give trace only until the task sleeps");
	trace_read(trace);
	trace_verify(trace);
}

CASE(lifetime, "start.no-room",
     .summary = "an event that once found its area full goes on tracing when it has room",
     .flags = CASE_SLOW, CONFIG(.cpus = 1), .run = goes_on_tracing);

KNOWN_BUG(
	stale_pending_disable, .cases = "lifetime.start.no-room",
	.signs = { { FINDING_NOT_RESUMED, "after a start without room, *" } },
	.what = "a start without room leaves pending_disable set, which disables the event when it has room");
