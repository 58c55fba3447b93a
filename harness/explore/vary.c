// SPDX-License-Identifier: GPL-2.0-only
/*
 * Varies a kept program. Most changes only add to it, or alter one option, so that the variation
 * still reaches the rare code for which the program was kept.
 */
#include "explore/draft.h"
#include "program/syntax.h"

#define TRIES_PER_CHANGE 8

/* What the events and mappings of a program are called in the draft that copies its steps. */
struct renaming {
	unsigned int event[EVENTS], mapping[MAPPINGS]; /* one more than the new number, or 0 */
};

static bool rename_arguments(const struct draft *draft, const struct renaming *names,
			     struct program_step *step, bool adopts)
{
	for (enum argument argument = ARG_EVENT; argument < ARGUMENTS; argument++) {
		enum argument_type type = argument_syntax[argument].type;
		unsigned int number, known = type == TYPE_EVENT ? draft->events : draft->mappings;

		if (!step_has(step, argument) || (type != TYPE_EVENT && type != TYPE_MAPPING))
			continue;
		number =
			(type == TYPE_EVENT ? names->event : names->mapping)[step->value[argument]];
		if (!number && adopts && known)
			number = 1 + step->value[argument] % known;
		if (!number)
			return false;
		step->value[argument] = number - 1;
	}
	return true;
}

/* Returns an argument in which @other differs from @step, mostly one that it has, or ARG_NONE. */
static enum argument some_difference(struct generator *generator, const struct program_step *step,
				     const struct program_step *other)
{
	enum argument chosen = ARG_NONE;
	bool may_remove = chance(generator, 15);
	unsigned int count = 0;

	for (enum argument each = ARG_EVENT; each < ARGUMENTS; each++)
		if ((step_has(step, each) != step_has(other, each) ||
		     step->value[each] != other->value[each]) &&
		    (may_remove || step_has(other, each)) && !below(generator, ++count))
			chosen = each;
	return chosen;
}

/* Gives @step one argument of another step of its kind. */
static void change_an_argument(struct draft *draft, struct program_step *step)
{
	struct generator *generator = draft->generator;

	for (int tries = 0; tries < TRIES_PER_CHANGE; tries++) {
		struct program_step changed = *step, other = *step;
		enum argument argument;

		if (chance(generator, 80))
			step_vary(generator, &draft->model, &other);
		else if (!step_generate(generator, &draft->model, step->operation, &other))
			continue;
		argument = some_difference(generator, step, &other);
		if (argument == ARG_NONE)
			continue;
		if (!step_has(&other, argument))
			step_unset(&changed, argument);
		else if (argument_syntax[argument].type == TYPE_BITS && argument != ARG_CONFIG)
			step_set(&changed, argument, step->value[argument] ^ other.value[argument]);
		else
			step_set(&changed, argument, other.value[argument]);
		if (step_names_two_leaders(&changed) || !model_can_take(&draft->model, &changed) ||
		    !(step_will_succeed(&draft->model, &changed) || chance(generator, 15)))
			continue;
		*step = changed;
		return;
	}
}

static void change_step(struct draft *draft, struct program_step *step)
{
	struct generator *generator = draft->generator;
	uint64_t how = below(generator, 20);

	if (how < 3 && generator->allowed & FEATURE_FAULTS &&
	    operation_takes(step->operation, ARG_FAIL))
		step_set(step, ARG_FAIL, some_allocation(generator, &draft->model, step));
	else if (how < 10 && generator->features & FEATURE_OVERLAP && !step->overlaps)
		step_overlap_with_next(step);
	else if (how == 10)
		step_vary(generator, &draft->model, step);
	else
		change_an_argument(draft, step);
}

/* A step from the corpus may use what this kernel or this search does not allow. */
static void restrict_step(const struct generator *generator, struct program_step *step)
{
	if (!(generator->allowed & FEATURE_FAULTS))
		step_unset(step, ARG_FAIL);
	step->overlaps &= !!(generator->allowed & FEATURE_OVERLAP);
}

enum change {
	CHANGE_NONE,
	CHANGE_STEP,
	CHANGE_INSERT, /* a new step comes before it */
	CHANGE_REPEAT, /* it is taken several times */
	CHANGE_DROP,
};

/* A step is the likelier to be changed, the more options it takes. */
static enum change some_change(struct generator *generator, const struct program_step *step,
			       size_t steps)
{
	uint64_t weight = 2;

	for_each_argument(each, operation_syntax[step->operation].options)
		weight++;
	if (below(generator, 4 * steps) < weight)
		return CHANGE_STEP;
	if (below(generator, steps) < 2)
		return CHANGE_INSERT;
	if (!below(generator, 2 * steps))
		return CHANGE_REPEAT;
	return below(generator, 2 * steps) ? CHANGE_NONE : CHANGE_DROP;
}

/* Copies the steps of @from, starting at @first, and changes a few of them. */
static void copy_steps(struct draft *draft, const struct program *from, size_t first)
{
	struct generator *generator = draft->generator;
	struct renaming names = { 0 };

	for (size_t i = first; i < from->steps.count; i++) {
		const struct program_step *original = &from->steps.item[i];
		enum change change = some_change(generator, original, from->steps.count);
		struct program_step step = *original;

		if (change == CHANGE_INSERT)
			draft_add_new_step(draft, 10);
		if (change == CHANGE_DROP || !rename_arguments(draft, &names, &step, first > 0))
			continue;
		if (change == CHANGE_STEP)
			change_step(draft, &step);
		restrict_step(generator, &step);
		if (!draft_add(draft, &step))
			continue;
		if (step_has(&step, ARG_NEW_EVENT))
			names.event[original->value[ARG_NEW_EVENT]] = draft->events;
		if (step_has(&step, ARG_NEW_MAPPING))
			names.mapping[original->value[ARG_NEW_MAPPING]] = draft->mappings;
		for (uint64_t left = change == CHANGE_REPEAT ? 1 + below(generator, 4) : 0; left;
		     left--)
			draft_add(draft, &step);
	}
}

/* A variation has few new steps and options, so those are drawn from all that there are. */
static void widen_choices(struct generator *generator)
{
	unsigned int features = FEATURE_ODD_ATTRS | FEATURE_DETAILS;

	features |= chance(generator, 50) ? FEATURE_OTHER_PMUS : 0;
	generator->features |= features & generator->allowed;
	array_for_each(weight, generator->weights)
		*weight = 1;
	generator->weights[OP_OPEN] = generator->weights[OP_IOCTL] = 4;
}

struct program program_mutate(struct generator *generator, const struct program *program,
			      const struct program *other)
{
	struct program start = *program;
	struct draft *draft;

	generator_choose_features(generator);
	if (chance(generator, 70))
		widen_choices(generator);
	draft = draft_new(generator);
	/* Without this, programs would only grow. */
	if (start.steps.count > GENERATED_MOST_STEPS / 2)
		start.steps.count -= below(generator, start.steps.count / 2);
	copy_steps(draft, &start, 0);
	if (other->steps.count > 1 && chance(generator, 25))
		copy_steps(draft, other,
			   other->steps.count / 2 + below(generator, other->steps.count / 2));
	if (chance(generator, 60))
		draft_add_new_steps(draft, 1 + below(generator, 4));
	while (!draft->program.steps.count)
		draft_add_new_steps(draft, 5);
	return draft_finish(draft);
}

struct program program_adapt(const struct generator *generator, const struct program *program)
{
	struct program copy = program_copy(program);

	copy.checks = 0;
	copy.avoided = generator->avoided;
	vec_for_each(step, &copy.steps)
		restrict_step(generator, step);
	return copy;
}
