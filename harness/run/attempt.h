/* SPDX-License-Identifier: GPL-2.0-only */
/* One attempt at a case, in processes of its own. */
#ifndef RUN_ATTEMPT_H
#define RUN_ATTEMPT_H

#include "catalog/registry.h"
#include "run/case.h"
#include "run/kernel-log.h"
#include "run/probe.h"
#include "run/target.h"

struct attempt {
	const struct case_instance *instance;
	const struct case_request *request;
	const char *perf; /* or NULL */
	const char *scratch; /* or NULL */
	struct kernel_log *log; /* a report in it ends the attempt; may be NULL */
	bool ends_at_warning; /* if false, only an oops does */
	bool records_calls;
	bool shares_process; /* see shared_process_main() */
	struct probe probe;
	int number;
	double deadline; /* by clock_seconds() */
};

enum attempt_end {
	ATTEMPT_DONE,
	ATTEMPT_STUCK, /* a process is left that SIGKILL does not end */
};

/* Runs the attempt, and adds what it reports to @result and @disturbances. */
enum attempt_end attempt_run(const struct attempt *attempt, struct case_result *result,
			     struct disturbances *disturbances);

/* Returns whether the kernel has printed a report of the kind that ends @attempt. */
bool attempt_has_report(const struct attempt *attempt);

/* Returns what the functions of @instance are given, with no seed, perf or attempt yet. */
struct case_run case_run_for(const struct case_instance *instance, const struct pmu *pmu);

/*
 * The attempt's processes tell the runner what happens as it happens, so that a
 * crash loses nothing. A message is one of these letters and a line of text.
 */
enum message {
	MESSAGE_FINDING = 'F', /* kind, buffer, offset and text */
	MESSAGE_DROPPED = 'D', /* how many findings were not sent */
	MESSAGE_NOTE = 'N',
	MESSAGE_PAGES = 'P',
	MESSAGE_SKIP = 'S',
	MESSAGE_DISTURBANCE = 'M', /* kind, buffer and text */
	MESSAGE_BROKEN = 'B',
	MESSAGE_RESTORE = 'U', /* a setting's path, and its old value */
	MESSAGE_END = 'E', /* the case reached its end */
	MESSAGE_WAITING = 'W', /* it passed, and its process waits for the next program */
	MESSAGE_TIMEOUT = 'T', /* from the reaper: where the case was waiting */
	MESSAGE_EXIT = 'X', /* from the reaper: the case's wait status */
};

#define WAITING_TEXT "for the next program"

/* A shared process runs this many programs, so that what they leave in it cannot pile up. */
#define CASE_MOST_TURNS 64

void message_send(int fd, enum message message, const char *format, ...) PRINTF(3, 4);
void message_vsend(int fd, enum message message, const char *format, va_list args) PRINTF(3, 0);

/*
 * Runs the process between the runner and the case, which ends once no process of the case is left.
 */
void reaper_main(const struct attempt *attempt, pid_t runner, int messages, int programs) NORETURN;

/* In a process of a case, returns the request that it serves. */
const struct case_request *case_request(void);

/*
 * Runs the case in this process, which has run @turn cases before. It returns only if the attempt
 * shares its process and has passed.
 */
void case_main(const struct attempt *attempt, int messages, unsigned int turn);

/*
 * Runs a process that takes the attempt's program, and then each that it reads from @programs,
 * until one does not pass. The runner keeps their deadlines, and sends the reaper SIGALRM at one.
 */
void shared_process_main(const struct attempt *attempt, int messages, int programs) NORETURN;

#endif
