/* SPDX-License-Identifier: GPL-2.0-only */
/* A job is a process with a guest of its own. The jobs of a search share what they have found. */
#ifndef EXPLORE_JOB_H
#define EXPLORE_JOB_H

#include <pthread.h>
#include <stdatomic.h>

#include "explore/corpus.h"
#include "explore/explore.h"
#include "explore/generate.h"
#include "explore/guidance.h"
#include "explore/machines.h"
#include "explore/symptom.h"
#include "report/output.h"

#define MOST_CLAIMS 512
#define EARLIER_PROGRAMS 3
#define KEPT_MOST_BYTES (16 * MiB)

/* A symptom that some job has taken on, so that no other reports it too. */
struct claim {
	struct symptom symptom;
	enum {
		CLAIM_OPEN, /* it is being confirmed or shrunk */
		CLAIM_UNCONFIRMED,
		CLAIM_SETTLED, /* it has been reported, by itself or as another */
	} state;
	struct ingredients ingredients; /* of its shrunk program */
	bool ends_guest;
};

/* This lives in memory that the jobs and their parent share. */
struct search {
	_Atomic uint64_t programs, leak_checks, skipped, repeats;
	_Atomic bool stop;
	struct guidance guidance;

	pthread_mutex_t lock; /* for all that follows */
	size_t claims, kept;
	struct claim claim[MOST_CLAIMS];
	size_t kept_bytes;
	char kept_texts
		[KEPT_MOST_BYTES]; /* of the programs that reached new edges, each with its NUL */
};

struct job {
	const struct explore_options *options;
	struct search *search;
	struct machines *machines;
	struct output *output;
	unsigned int number; /* from 0 */
	int messages; /* a file for the parent, with a JSON object on each line */
	const struct programs *given, *suspects, *stored; /* to be run first, in this order */

	double started; /* when its first guest was up */
	enum machine_role role; /* of the guest in use */
	json_t *machine[MACHINE_ROLES]; /* NULL until that guest has first booted */
	struct generator generator;
	struct program earlier[EARLIER_PROGRAMS]; /* the last that the search ran, newest first */
	bool failed_to_save;
	bool broken; /* @error says why */
	struct error error;
};

/* Running a program: trial.c. */

/* Makes the guest @role the one in use. Returns -1 if it does not come up. */
int job_use_machine(struct job *job, enum machine_role role);

/* Gives the next program fresh guests. */
void job_reboot(struct job *job);

/*
 * Runs @program and fills in @result. With --against, a difference is a finding. @evidence and
 * @rerun are as in a request. Returns false if the job has to end.
 */
bool job_try(struct job *job, const struct program *program, const char *evidence,
	     const char *rerun, struct case_result *result);

/* Does the same with no evidence, in a process of the guest that may have run other programs. */
bool job_try_quickly(struct job *job, const struct program *program, struct case_result *result);

/* Sends the parent an object whose member @key is @value, and takes that reference. */
void job_send(const struct job *job, const char *key, json_t *value);
void job_note(const struct job *job, const char *format, ...) PRINTF(2, 3);

/* These add @program to @folder of the output directory, if there is one, and remove it again. */
void job_save(struct job *job, const char *folder, const struct program *program);
void job_forget(const struct job *job, const char *folder, const struct program *program);

/* Following up a failure: investigate.c. */

/* Confirms, shrinks and reports the failure @result of @program, unless it is a known symptom. */
void investigate(struct job *job, const struct program *program, struct case_result *result);

/* Returns whether @program has all that a reported bug needs to end the guest. */
bool likely_ends_guest(struct job *job, const struct program *program);

/* The search itself: search.c. */
void job_search(struct job *job);

#endif
