/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The verdict policy: decides whether an attempt passes, fails, is retried, is skipped or shows
 * a known bug.
 *
 * A case only reports what it saw. It reports what is wrong as findings, and what the machine
 * did to it as disturbances. Each kind of disturbance explains some findings and no others. A
 * finding that no disturbance explains fails the case, in whichever attempt it came.
 */
#ifndef RUN_VERDICT_H
#define RUN_VERDICT_H

#include "report/result.h"

enum disturbance_kind {
	/* An AUX record says PARTIAL: the CPU cannot trace while VMX is on. */
	DISTURBED_BY_VMX,
	/* Other tasks filled the data ring, which lost records. */
	DISTURBED_BY_LOST_RECORDS,
	/* The trace of other tasks or of the kernel, or timing packets, filled the AUX area. */
	DISTURBED_BY_CROWDING,
	/* On single-entry ToPA, the CPU filled a region before its early interrupt arrived. */
	DISTURBED_BY_LATE_PMI,
	/* One of those two may have cut the trace, and the ring is too small to say where. */
	DISTURBED_BY_UNMARKED_LOSS,
	/* The CPU overflowed (OVF), and enough of the trace is left to pass. */
	DISTURBED_BY_OVERFLOW,
	/* The CPU overflowed, and too little is left. */
	DISTURBED_BY_HEAVY_OVERFLOW,
	/* The CPU sends PSBs so rarely that little of a short trace follows one. */
	DISTURBED_BY_RARE_PSB,
	/* The situation that the case tests, such as an overlap, did not come about. */
	DISTURBED_BY_MISSED_SITUATION,
	/* The machine can never give the situation that the case tests. */
	DISTURBED_BY_IMPOSSIBLE_SITUATION,

	/*
	 * These three are guesses, since a kernel bug would look the same. They explain their
	 * findings only until those have come back in most attempts.
	 */
	DISTURBED_MAYBE_BY_INTERRUPTS, /* interrupts filled a buffer that only the workload uses */
	DISTURBED_MAYBE_BY_PREEMPTION, /* a preemption restarted a trace that should stay stopped */
	DISTURBED_MAYBE_BY_SKID, /* an interrupt arrived somewhere else than the case needs */
	DISTURBED_MAYBE_BY_MIGRATION, /* no timestamp orders the parts of a task on two CPUs */
	DISTURBANCE_KINDS
};

#define ANY_BUFFER (-1)

struct disturbance {
	enum disturbance_kind kind;
	int buffer; /* its index in the recording, or ANY_BUFFER */
	char *message;
};

/* All zeros is an empty list. */
struct disturbances {
	VEC(struct disturbance) list;
};

void disturbances_add(struct disturbances *disturbances, enum disturbance_kind kind, int buffer,
		      const char *message);
void disturbances_free(struct disturbances *disturbances);

/* Returns whether an attempt with this disturbance cannot pass, even without findings. */
bool disturbance_prevents_pass(enum disturbance_kind kind);

/* Returns whether there are findings, and a disturbance of @kind would explain all of them. */
bool disturbance_would_explain(enum disturbance_kind kind, const struct findings *findings);

/* What the earlier attempts at a case showed. All zeros is the state before the first. */
struct verdict_history {
	unsigned int attempts;
	unsigned int guessed; /* attempts in which only a guess explained some finding */
};

/*
 * Decides the outcome of an attempt, and returns whether to try again. @result has the
 * attempt's findings, and its outcome if the case skipped or broke. Findings that a disturbance
 * explains become notes. With @last set there is no time or attempt left, and false is returned.
 */
bool verdict_decide(struct verdict_history *history, const struct disturbances *disturbances,
		    bool last, struct case_result *result);

/* Turns a failure into an XFAIL if every finding is a known bug of @machine's kernel. */
void known_bugs_apply(const char *name, const json_t *machine, struct case_result *result);

#endif
