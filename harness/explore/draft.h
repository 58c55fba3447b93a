/* SPDX-License-Identifier: GPL-2.0-only */
/* A draft is a program that is being made up, with the state that its steps are likely to leave. */
#ifndef EXPLORE_DRAFT_H
#define EXPLORE_DRAFT_H

#include "explore/generate.h"

struct draft {
	struct generator *generator;
	struct program program;
	struct model model;
	unsigned int events, mappings; /* how many have been named */
	unsigned int telling_bursts; /* those that must be traced whole, and follow another step */
};

struct draft *draft_new(struct generator *generator);

/* Frees @draft, and returns its program. */
struct program draft_finish(struct draft *draft);

/* Adds @step, whose new event or mapping gets the next name. Returns false if it cannot be taken. */
bool draft_add(struct draft *draft, struct program_step *step);

/* Makes up a step and adds it. After some tries that do not fit, it adds none. */
void draft_add_new_step(struct draft *draft, unsigned int percent_towards_trace);

/* Adds @count steps or so, of which the last ones lead to a burst that shows what they did. */
void draft_add_new_steps(struct draft *draft, size_t count);

bool draft_ends_with_burst(const struct draft *draft);

/* Draws a kind of step by the generator's weights. */
enum operation some_operation(struct generator *generator);

/* Returns whether @step is likely to succeed. An allocation that is made to fail usually counts. */
bool step_will_succeed(const struct model *model, const struct program_step *step);

void step_overlap_with_next(struct program_step *step);

#endif
