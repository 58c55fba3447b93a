// SPDX-License-Identifier: GPL-2.0-only
/* Adds steps to a program that is being made up, and follows them with the model. */
#include "explore/draft.h"

#include "program/syntax.h"

#define TRIES_PER_STEP 12

/* A burst that overlaps other steps is stretched to about this many steps of delay. */
#define OVERLAPPED_DELAY 200000

struct draft *draft_new(struct generator *generator)
{
	struct draft *draft = xcalloc(1, sizeof(*draft));

	draft->generator = generator;
	/* Programs are made for a CPU that has everything. The real one decides what is refused. */
	draft->model.machine = (struct model_machine){ &pmu_with_every_feature, .cpus = 2 };
	draft->model.avoided = generator->avoided;
	return draft;
}

struct program draft_finish(struct draft *draft)
{
	struct program program = draft->program;

	program_tidy(&program);
	program.avoided = draft->generator->avoided;
	if (draft->generator->features & FEATURE_BUDGET)
		program.checks = CHECK_BUDGET;
	free(draft);
	return program;
}

bool step_will_succeed(const struct model *model, const struct program_step *step)
{
	struct model after = *model;
	struct outcomes outcomes;

	model_prepare(&after, step);
	outcomes = model_outcomes(&after, step, false);
	return outcomes_allow(&outcomes, 0);
}

bool draft_ends_with_burst(const struct draft *draft)
{
	const struct program *program = &draft->program;

	return program->steps.count &&
	       program->steps.item[program->steps.count - 1].operation == OP_BURST;
}

static bool must_be_traced(struct model *model, const struct program_step *step)
{
	struct traced_rounds traced = model_run_rounds(model, (int)step->value[ARG_TASK], 1);

	return traced.buffer != NONE && traced.demand == DEMAND_ALL;
}

bool draft_add(struct draft *draft, struct program_step *step)
{
	struct model *model = &draft->model;
	bool succeeds;

	if (step_has(step, ARG_NEW_EVENT) && draft->events == EVENTS)
		return false;
	if (step_has(step, ARG_NEW_MAPPING) && draft->mappings == MAPPINGS)
		return false;
	if (step_has(step, ARG_NEW_EVENT))
		step_set(step, ARG_NEW_EVENT, draft->events);
	if (step_has(step, ARG_NEW_MAPPING))
		step_set(step, ARG_NEW_MAPPING, draft->mappings);
	if (draft->program.steps.count == GENERATED_MOST_STEPS || !model_can_take(model, step))
		return false;
	draft->events += step_has(step, ARG_NEW_EVENT);
	draft->mappings += step_has(step, ARG_NEW_MAPPING);
	succeeds = step_will_succeed(model, step) && !step_has(step, ARG_FAIL);
	model_prepare(model, step);
	model_apply(model, step, !succeeds);
	if (step->operation == OP_BURST && !draft_ends_with_burst(draft))
		draft->telling_bursts += must_be_traced(model, step);
	*vec_push(&draft->program.steps) = *step;
	return true;
}

enum operation some_operation(struct generator *generator)
{
	enum operation operation = 0;
	unsigned int total = 0, ticket;

	array_for_each(weight, generator->weights)
		total += *weight;
	for (ticket = below(generator, total); ticket >= generator->weights[operation]; operation++)
		ticket -= generator->weights[operation];
	return operation;
}

void step_overlap_with_next(struct program_step *step)
{
	step->overlaps = true;
	step_unset(step, ARG_TIMES);
	if (step->operation == OP_BURST)
		step_set(step, ARG_DELAY, MIN(OVERLAPPED_DELAY / step_get(step, ARG_ROUNDS), 4096));
}

void draft_add_new_step(struct draft *draft, unsigned int percent_towards_trace)
{
	struct generator *generator = draft->generator;
	unsigned int percent_refused = generator->features & FEATURE_MISTAKES ? 60 : 8;

	for (int tries = 0; tries < TRIES_PER_STEP; tries++) {
		struct program_step step;

		if (!(chance(generator, percent_towards_trace) ?
			      step_towards_trace(generator, &draft->model, &step) :
			      step_generate(generator, &draft->model, some_operation(generator),
					    &step)))
			continue;
		if (step.operation == OP_BURST && draft_ends_with_burst(draft) &&
		    chance(generator, 85))
			continue;
		if (!step_will_succeed(&draft->model, &step) && !chance(generator, percent_refused))
			continue;
		if (generator->features & FEATURE_OVERLAP && draft->program.steps.count >= 2 &&
		    chance(generator, 40))
			step_overlap_with_next(&step);
		if (draft_add(draft, &step))
			return;
	}
}

static void maybe_unmap_an_area(struct draft *draft)
{
	struct generator *generator = draft->generator;

	if (!(generator->features & FEATURE_REMAP) || !draft_ends_with_burst(draft))
		return;
	for (int i = 0; i < MAPPINGS; i++) {
		struct program_step unmap = STEP(OP_UNMAP, { ARG_MAPPING, i });

		if (draft->model.mapping[i].is_aux && chance(generator, 70) &&
		    draft_add(draft, &unmap))
			draft_add_new_step(draft, 100);
	}
}

void draft_add_new_steps(struct draft *draft, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		draft_add_new_step(draft, draft->program.steps.count < 4 ? 75 : 35);
		maybe_unmap_an_area(draft);
	}
	for (int i = 0; i < 3 && !draft_ends_with_burst(draft); i++)
		draft_add_new_step(draft, 100);
}
