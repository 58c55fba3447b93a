// SPDX-License-Identifier: GPL-2.0-only
/* Makes a program that takes one call down each of its error paths. */
#include "explore/draft.h"

#define SWEPT_ALLOCATIONS 12

/* Returns a step of @operation, or NULL. */
static const struct program_step *some_step(struct generator *generator,
					    const struct program *program, enum operation operation)
{
	const struct program_step *chosen = NULL;
	unsigned int count = 0;

	vec_for_each(step, &program->steps)
		if (step->operation == operation && !below(generator, ++count))
			chosen = step;
	return chosen;
}

static void add_alone(struct program *program, struct program_step step, uint64_t allocation)
{
	step.overlaps = false;
	step_set(&step, ARG_FAIL, allocation);
	*vec_push(&program->steps) = step;
}

/* Adds the steps before @end that open and map. Returns the watermark of the event of @end. */
static uint64_t add_set_up(struct program *sweep, const struct program *program,
			   const struct program_step *end)
{
	uint64_t watermark = 0;

	for (const struct program_step *step = program->steps.item; step < end; step++) {
		if (!step_has(step, ARG_NEW_EVENT) && step->operation != OP_MAP_RING)
			continue;
		if (step_has(step, ARG_NEW_EVENT) &&
		    step->value[ARG_NEW_EVENT] == end->value[ARG_EVENT])
			watermark = step_get(step, ARG_WATERMARK);
		add_alone(sweep, *step, 0);
	}
	return watermark;
}

/* A call that is refused anyway allocates little. */
static bool is_worth_sweeping(struct generator *generator, const struct program *set_up,
			      struct program_step step)
{
	struct draft *draft = draft_new(generator);
	bool is_worth;

	vec_for_each(each, &set_up->steps) {
		struct program_step copy = *each;

		draft_add(draft, &copy);
	}
	step_set(&step, ARG_FAIL, 1);
	is_worth = model_can_take(&draft->model, &step) && step_will_succeed(&draft->model, &step);
	program_free(&draft->program);
	free(draft);
	return is_worth;
}

struct program program_sweep(struct generator *generator, const struct program *program,
			     enum operation operation)
{
	const struct program_step *step = some_step(generator, program, operation);
	struct program sweep = { .checks = program->checks, .avoided = program->avoided };
	uint64_t skipped;

	if (!step)
		return sweep;
	skipped = allocations_to_skip(generator, step, add_set_up(&sweep, program, step));
	if (!is_worth_sweeping(generator, &sweep, *step)) {
		program_free(&sweep);
		return (struct program){ 0 };
	}
	for (uint64_t allocation = 1; allocation <= SWEPT_ALLOCATIONS; allocation++) {
		add_alone(&sweep, *step, skipped + allocation);
		if (step_has(step, ARG_NEW_EVENT))
			*vec_push(&sweep.steps) =
				STEP(OP_CLOSE, { ARG_EVENT, step->value[ARG_NEW_EVENT] });
		if (step_has(step, ARG_NEW_MAPPING))
			*vec_push(&sweep.steps) =
				STEP(OP_UNMAP, { ARG_MAPPING, step->value[ARG_NEW_MAPPING] });
	}
	program_tidy(&sweep);
	return sweep;
}
