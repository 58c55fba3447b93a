/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of a running program, which the files of this folder share. */
#ifndef PROGRAM_EXECUTION_H
#define PROGRAM_EXECUTION_H

#include "capture/workload.h"
#include "program/calls.h"
#include "record/recording.h"
#include "verify/sequence.h"

struct area;

/* What has happened to a data ring, whichever AUX area it had at the time. */
struct ring {
	bool loses_records;
	bool had_area;
	uint64_t head, tail; /* of AUX, from before the last step of map-aux */
	bool announced; /* those two are known */
};

struct execution {
	struct case_run *run;
	const struct program *program;
	struct workload_symbols symbols;
	struct sequence sequence;
	struct actors *actors;
	struct worker worker[TASKS];
	pid_t parent[TASKS]; /* the task that took the last step of fork */
	int own_cpu; /* the CPU of the case's own thread, counted as in a step */
	uint32_t next_round;
	bool checks_trace; /* false in the repetitions that only look for leaks */
	bool renews_files; /* those start new tasks, so that each has new files for filters to leak */
	uint64_t verified_bytes, verified_branches;

	/* The rest starts anew with each repetition. */
	struct model model;
	size_t step_number; /* of the step that is being taken, from 1 */
	int fd[EVENTS];
	struct {
		uint64_t id; /* 0 unless the event's samples have more than the usual fields */
		struct perf_event_attr attr;
	} detailed[EVENTS];
	uint8_t *address[MAPPINGS];
	bool has_written[EVENTS]; /* the event may have started, and so sends no first PSB */
	struct ring ring[MAPPINGS]; /* by the model's index of the buffer */
	struct area *area[MAPPINGS]; /* likewise, or NULL */
	VEC(struct area *) areas; /* all that there have been */
	struct text results; /* a word for each step so far */
};

/* Taking the steps: steps.c. */

/* Takes the steps up to the first finding, and then unmaps and closes all that is left. */
void execution_take_steps(struct execution *execution);

/* Adds a finding whose message starts with the step that is being taken. */
void step_finding(struct execution *execution, enum finding_kind kind, const char *format, ...)
	PRINTF(3, 4);

bool step_makes_a_call(const struct program_step *step);
struct step_call step_call_for(const struct execution *execution, const struct program_step *step);

/* Keeps the descriptor or address that a call has returned. */
void step_keep_result(struct execution *execution, const struct step_call *call);

/* Tells each area which rounds of a burst, from @first on, it is due. */
void step_expect_burst(struct execution *execution, const struct program_step *step,
		       uint32_t first);

/* Steps that start together: group.c. */

struct group {
	const struct program_step *step[MOST_OVERLAPPING];
	size_t count;
};

void group_take(struct execution *execution, const struct group *group);

/* The tasks that run the workload: tasks.c. */

/* Returns the number of the CPU that a step calls @index. */
int cpu_number(int index);

/* Moves the case's own thread to the CPU @index. */
void move_self(struct execution *execution, int index);

/* Moves the case's own thread to a CPU that no CPU-wide event traces, if there is one. */
void leave_traced_cpus(struct execution *execution);

/* Starts the process of @task if it has none. */
void task_start(struct execution *execution, int task);

/* Lets a step of burst, fork, exec, exit or migrate begin. A burst starts at next_round. */
void task_begin_step(struct execution *execution, const struct program_step *step);

/* Waits until that step is done and its task sleeps, so that its events have stopped. */
void task_finish_step(struct execution *execution, const struct program_step *step);

/* Ends the tasks. With @keep, one that is still as it was at its start stays for a repetition. */
void tasks_end(struct execution *execution, bool keep);

#endif
