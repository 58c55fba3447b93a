/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The race family: calls that overlap leave the kernel in a state that some order of them would.
 *
 * Two processes on two CPUs make one call each, round after round, with a seeded offset between
 * them. They are processes because threads would take turns on mmap_lock, and they share their
 * descriptors. On hardware the offsets find a window by chance. Under "--cpu PROFILE,provoke" the
 * CPU that is inside one is made to wait there.
 */
#ifndef RACE_RACE_H
#define RACE_RACE_H

#include "base/random.h"
#include "lib/budget.h"
#include "lib/expect.h"
#include "lib/fault.h"

/* The small sizes keep a round short. */
#define RACE_DATA_PAGES 1
#define RACE_AUX_BYTES (4 * PAGE_BYTES)

/* What both processes see. */
struct race_shared {
	uint32_t arrivals; /* a futex, which counts the times that either has reached a barrier */
	uint32_t sleepers, calls_done;
	uint64_t shortest_call[2]; /* of each process, in TSC ticks */
	int fd, other_fd; /* the round's events */
	uint32_t task_round; /* the rounds in which a task of the second process has begun to run */
};

/* Each process has one of these. */
struct racer {
	struct case_run *run;
	struct race_shared *shared;
	int side; /* 0 in the case's own process, and 1 in the second */
	pid_t second_pid;
	int cpu[2];
	uint32_t round;
	struct event event; /* its mappings of shared->fd or shared->other_fd */
	struct event other_view;
	struct fault fault;
	int nth; /* the allocation that is to fail */
	pid_t tasks[8]; /* that it has started for this round */
};

/* Each step may be NULL. */
struct race_side {
	void (*prepare)(struct racer *racer); /* the first side's comes first */
	void (*call)(struct racer *racer); /* these overlap */
	void (*check)(struct racer *racer); /* the second side's comes first */
};

struct race {
	const char *calls; /* completes "after ..." */
	struct race_side first, second;
	void (*begin)(struct racer *racer); /* once, before the second process is started */
	uint32_t rounds;
	bool budget; /* the first process's lock budget must be whole after each round */
	bool injects; /* it uses racer->fault */
};

/* Returns whether the other process has finished this round's call. */
bool other_call_is_done(const struct racer *racer);

/* Returns zeroed memory that later children share. */
void *map_shared(struct case_run *run, size_t bytes);

/* Starts a process that shares this one's descriptors, and returns as fork() does. */
pid_t fork_sharing_descriptors(struct case_run *run);

/* Opens a PT event on the second process, for its CPU. */
int open_pt_on_second(const struct racer *racer, const struct perf_event_attr *attr);

/* Checks that the PMU is free, and verifies a new trace. */
void race_finish(struct case_run *run, const char *after);

void race_run(struct case_run *run);
void race_probe(struct case_run *run);
void race_explain(struct case_run *run, struct text *text);

#define RACE_CASE_WITH_FLAGS(words, more_needs, more_flags, ...)                             \
	CASE(race, words, .needs = NEED_ROOT | NEED_CPU_WIDE | NEED_TWO_CPUS | (more_needs), \
	     .flags = CASE_RISKY | (more_flags), CONFIG(.aux_bytes = 16 * KiB, .cpus = 2),   \
	     .probe = race_probe, .explain = race_explain, .run = race_run, __VA_ARGS__)
#define RACE_CASE(words, more_needs, ...) RACE_CASE_WITH_FLAGS(words, more_needs, 0, __VA_ARGS__)
#define RACE(...) .data = (&(const struct race){ __VA_ARGS__ })

#endif
