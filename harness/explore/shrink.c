// SPDX-License-Identifier: GPL-2.0-only
/* Shrinks a program: first by runs of steps, as delta debugging does, and then by options. */
#include "explore/shrink.h"

#include "base/lines.h"
#include "program/syntax.h"

struct shrinker {
	struct program *program;
	enum shrink_answer (*test)(const struct program *candidate, void *context);
	void *context;
	struct lines passed; /* the names of the candidates that did not fail */
	bool progressed, gave_up;
};

/* Takes @candidate, and makes it the program if it still fails. */
static bool try(struct shrinker *shrinker, struct program *candidate)
{
	enum shrink_answer answer = SHRINK_PASSES;
	struct program_name name;

	program_tidy(candidate);
	name = program_name(candidate);
	if (candidate->steps.count && !shrinker->gave_up &&
	    !lines_contain(&shrinker->passed, name.text))
		answer = shrinker->test(candidate, shrinker->context);
	shrinker->gave_up |= answer == SHRINK_GIVE_UP;
	if (answer != SHRINK_FAILS) {
		lines_add(&shrinker->passed, "%s", name.text);
		program_free(candidate);
		return false;
	}
	program_free(shrinker->program);
	*shrinker->program = *candidate;
	shrinker->progressed = true;
	return true;
}

/* Goes from the end, because later steps depend on earlier ones and not the other way round. */
static void remove_runs(struct shrinker *shrinker, size_t length)
{
	for (size_t end = shrinker->program->steps.count; end && !shrinker->gave_up;) {
		struct program candidate = program_copy(shrinker->program);
		size_t start = end - MIN(end, length);

		/* A step that started together with the last of the run keeps its other partners. */
		if (start && !candidate.steps.item[end - 1].overlaps)
			candidate.steps.item[start - 1].overlaps = false;
		program_remove(&candidate, start, end - start);
		try(shrinker, &candidate);
		end = MIN(start, shrinker->program->steps.count);
	}
}

static bool try_step(struct shrinker *shrinker, size_t index, const struct program_step *step)
{
	struct program candidate = program_copy(shrinker->program);

	candidate.steps.item[index] = *step;
	return try(shrinker, &candidate);
}

static void make_plain(struct program_step *step)
{
	step->overlaps = false;
	step->process = 0;
	for_each_argument(each, operation_syntax[step->operation].options)
		step_unset(step, *each);
}

/* A config is left whole, since some of its bits are the default and others make up numbers. */
static void remove_bits(struct shrinker *shrinker, size_t index, enum argument option)
{
	if (argument_syntax[option].type != TYPE_BITS || option == ARG_CONFIG)
		return;
	for (const struct bits_word *each = argument_syntax[option].bits; each->word; each++) {
		struct program_step step = shrinker->program->steps.item[index];

		if (!(step_get(&step, option) & each->bits))
			continue;
		step_set(&step, option, step_get(&step, option) & ~each->bits);
		try_step(shrinker, index, &step);
	}
}

static void simplify_step(struct shrinker *shrinker, size_t index)
{
	const struct program *program = shrinker->program;
	struct program_step step = program->steps.item[index], plain = step;
	bool has_company = step.overlaps || step.process;

	make_plain(&plain);
	if ((plain.given == step.given && !has_company) || try_step(shrinker, index, &plain))
		return;
	step.overlaps = false;
	if (program->steps.item[index].overlaps)
		try_step(shrinker, index, &step);
	step = program->steps.item[index];
	step.process = 0;
	if (program->steps.item[index].process)
		try_step(shrinker, index, &step);
	for_each_argument(each, operation_syntax[step.operation].options) {
		step = program->steps.item[index];
		if (!step_has(&step, *each))
			continue;
		step_unset(&step, *each);
		if (!try_step(shrinker, index, &step))
			remove_bits(shrinker, index, *each);
	}
}

static void simplify_settings(struct shrinker *shrinker)
{
	struct program candidate;

	for (unsigned int check = 1; check <= shrinker->program->checks; check <<= 1) {
		if (!(shrinker->program->checks & check))
			continue;
		candidate = program_copy(shrinker->program);
		candidate.checks &= ~check;
		try(shrinker, &candidate);
	}
}

void program_shrink(struct program *program,
		    enum shrink_answer (*test)(const struct program *candidate, void *context),
		    void *context)
{
	struct shrinker shrinker = { program, test, context };

	simplify_settings(&shrinker);
	for (size_t length = program->steps.count / 2; length > 1; length /= 2)
		remove_runs(&shrinker, length);
	do {
		shrinker.progressed = false;
		remove_runs(&shrinker, 1);
		for (size_t i = 0; i < program->steps.count; i++)
			simplify_step(&shrinker, i);
	} while (shrinker.progressed && !shrinker.gave_up);
	lines_free(&shrinker.passed);
}
