/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes up programs, and varies them. The same seed gives the same programs. */
#ifndef EXPLORE_GENERATE_H
#define EXPLORE_GENERATE_H

#include "base/random.h"
#include "program/model.h"

#define GENERATED_MOST_STEPS 40

/* Things that a program may do beyond the plain calls. */
enum feature {
	FEATURE_OVERLAP = 1 << 0,
	FEATURE_FAULTS = 1 << 1, /* allocations that fail */
	FEATURE_BUDGET = 1 << 2,
	FEATURE_PROCESSES = 1 << 3,
	FEATURE_MISTAKES = 1 << 4, /* many calls that the kernel must refuse */
	FEATURE_ODD_ATTRS = 1 << 5,
	FEATURE_CPU_WIDE = 1 << 6,
	FEATURE_LARGE = 1 << 7, /* areas of megabytes */
	FEATURE_FILL = 1 << 8, /* bursts that fill much of an area, or overrun it */
	FEATURE_INTERRUPTS = 1 << 9, /* many starts and stops, close to watermarks and NMIs */
	FEATURE_OTHER_PMUS = 1 << 10, /* most calls go to events that are not PT */
	FEATURE_REMAP = 1 << 11, /* a used area is replaced by another on the same ring */
	FEATURE_TRIGGERS = 1 << 12, /* one event is paused, resumed and sampled */
	FEATURE_DETAILS = 1 << 13, /* more flags, fields of samples and formats of counts */
	ALL_FEATURES = (1 << 14) - 1,
};

struct generator {
	struct random random;
	unsigned int allowed, favoured; /* enum feature */
	unsigned int avoided; /* enum hazard */

	/* These are chosen anew for each program. */
	unsigned int features;
	unsigned int weights[OPERATIONS]; /* 0 for a kind of step that is left out */
};

struct program program_generate(struct generator *generator);

/* Returns a variation of @program, which may take some steps from @other. */
struct program program_mutate(struct generator *generator, const struct program *program,
			      const struct program *other);

/*
 * Returns a program that repeats one step of @operation from @program, with another failed
 * allocation each time. It has no steps if no step was found that would otherwise succeed.
 */
struct program program_sweep(struct generator *generator, const struct program *program,
			     enum operation operation);

/* Returns a short program that repeats a race between two steps. It needs FEATURE_OVERLAP. */
struct program program_race(struct generator *generator);

/* Returns @program, which may be from another kernel, with only what @generator allows. */
struct program program_adapt(const struct generator *generator, const struct program *program);

/* What follows is shared by the files behind this header. */

static inline uint64_t below(struct generator *generator, uint64_t bound)
{
	return random_below(&generator->random, bound);
}

static inline bool chance(struct generator *generator, unsigned int percent)
{
	return below(generator, 100) < percent;
}

/* Chooses the features and the weights of the next program. */
void generator_choose_features(struct generator *generator);

/* Returns a step of @operation on the events and mappings that @model has, or false if none fit. */
bool step_generate(struct generator *generator, const struct model *model, enum operation operation,
		   struct program_step *step);

/* Chooses the options of @step anew. */
void step_vary(struct generator *generator, const struct model *model, struct program_step *step);

/* Returns the step that brings some event closer to tracing a burst. */
bool step_towards_trace(struct generator *generator, const struct model *model,
			struct program_step *step);

/* The driver's allocations for an AUX area come after one for each block, so this may skip those. */
uint64_t allocations_to_skip(struct generator *generator, const struct program_step *step,
			     uint64_t watermark_bytes);

/* Returns a value for the option "fail" of @step. */
uint64_t some_allocation(struct generator *generator, const struct model *model,
			 const struct program_step *step);

#endif
