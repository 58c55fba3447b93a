/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks where a trace stops, by giving it a chosen amount of room. */
#ifndef LIB_ROOM_H
#define LIB_ROOM_H

#include "lib/trace.h"

/*
 * Moves aux_tail so that the buffer is full at @limit, runs more rounds than fit, and checks that
 * the trace is right and ends there. @limit must be the end of a ToPA region. A new recording is
 * begun afterwards, with the whole buffer free. A finding ends the case.
 */
void trace_fill_to(struct trace *trace, uint64_t limit);

/*
 * Enables @event, which has no room, for one burst. On PREEMPT_RT a known bug then starves the
 * workload, so the event is disabled early after @preemptions. Returns false if it had to be.
 */
bool trace_burst_without_room(struct trace *trace, const struct event *event, uint32_t rounds,
			      long preemptions);

#endif
