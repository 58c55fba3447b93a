// SPDX-License-Identifier: GPL-2.0-only
/* Tests the variations of a kept program. */
#include "explore/generate.h"

#include <linux/perf_event.h>

#include "capture/cpus.h"
#include "tests/program/text.h"

#define VARIATIONS 1000

static unsigned int count_variations(const char *steps, bool (*fits)(const struct program *program))
{
	struct generator generator = { random_seeded(1), ALL_FEATURES };
	struct program kept = program_of(steps);
	unsigned int count = 0;

	for (int i = 0; i < VARIATIONS; i++) {
		struct program varied = program_mutate(&generator, &kept, &kept);

		count += fits(&varied);
		program_free(&varied);
	}
	program_free(&kept);
	return count;
}

#define RARE TRACING "open e1 clock t0 output=e0 enabled backward fields=raw\nburst t0\n"

static bool has_rare_options(const struct program_step *step)
{
	return step_has(step, ARG_BACKWARD) && step_get(step, ARG_FIELDS) & PERF_SAMPLE_RAW;
}

static bool has_one_more_field(const struct program_step *step)
{
	return has_rare_options(step) && step_get(step, ARG_FIELDS) != PERF_SAMPLE_RAW;
}

static bool keeps_rare_options(const struct program *program)
{
	return program_has_step(program, has_rare_options);
}

static bool adds_a_field(const struct program *program)
{
	return program_has_step(program, has_one_more_field);
}

TEST(most_keep_a_rare_pair_of_options_and_some_add_to_it)
{
	ck_assert_uint_gt(count_variations(RARE, keeps_rare_options), VARIATIONS * 3 / 4);
	ck_assert_uint_gt(count_variations(RARE, adds_a_field), VARIATIONS / 100);
}

static bool uses_every_debug_register(const struct program *program)
{
	unsigned int count = 0;

	vec_for_each(step, &program->steps)
		count += step->operation == OP_PAUSE && step_get(step, ARG_PERIOD) == 77;
	return count > DEBUG_REGISTERS;
}

TEST(a_step_can_be_taken_often_enough_to_reach_a_limit)
{
	ck_assert_uint_gt(count_variations(TRACING "pause e1 e0 period=77\nburst t0\n",
					   uses_every_debug_register),
			  VARIATIONS / 100);
}

static bool has_two_leaders(const struct program *program)
{
	return program_has_step(program, step_names_two_leaders);
}

TEST(no_variation_has_a_step_that_the_parser_refuses)
{
	ck_assert_uint_eq(count_variations(TRACING "open e1 dummy t0\nopen e2 dummy t0 leader=e1\n",
					   has_two_leaders),
			  0);
}
