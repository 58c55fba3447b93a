// SPDX-License-Identifier: GPL-2.0-only
/* Tests the programs that are made up. */
#include "explore/generate.h"

#include "program/syntax.h"
#include "tests/program/text.h"

#define PROGRAMS 400

static struct generator generator_with(uint64_t seed, unsigned int allowed)
{
	return (struct generator){ random_seeded(seed), allowed };
}

static void assert_reads_back(const struct program *program)
{
	struct text text = { 0 };
	struct program again;

	program_format(program, &text);
	again = program_of(text.data + strlen(HEADER));
	assert_program(&again, text.data + strlen(HEADER));
	text_free(&text);
}

/* Sets a bit for each argument of each kind of step that new programs and their variations have. */
static void generate_many(struct generator *generator, uint64_t *used, bool *overlaps)
{
	for (int i = 0; i < PROGRAMS; i++) {
		struct program pair[2] = { program_generate(generator) };

		pair[1] = program_mutate(generator, &pair[0], &pair[0]);
		array_for_each(program, pair) {
			assert_reads_back(program);
			vec_for_each(step, &program->steps) {
				used[step->operation] |= step->given;
				*overlaps |= step->overlaps;
			}
			program_free(program);
		}
	}
}

TEST(every_step_and_option_is_used)
{
	struct generator generator = generator_with(1, ALL_FEATURES);
	uint64_t used[OPERATIONS] = { 0 }, all = 0;
	bool overlaps = false;

	generator.favoured = FEATURE_MISTAKES | FEATURE_ODD_ATTRS | FEATURE_DETAILS;
	generate_many(&generator, used, &overlaps);
	ck_assert(overlaps);
	for (int i = 0; i < OPERATIONS; i++) {
		ck_assert_msg(used[i], "no program has %s", operation_syntax[i].name);
		all |= used[i];
	}
	for (int i = ARG_NONE + 1; i < ARGUMENTS; i++)
		ck_assert_msg(all >> i & 1, "no step has %s", argument_syntax[i].name);
}

TEST(what_is_not_allowed_or_is_avoided_is_never_made)
{
	struct generator generator =
		generator_with(2, ALL_FEATURES & ~(FEATURE_OVERLAP | FEATURE_FAULTS));
	uint64_t used[OPERATIONS] = { 0 };
	bool overlaps = false;

	generator.avoided = HAZARD_SPLIT;
	generate_many(&generator, used, &overlaps);
	ck_assert(!overlaps);
	array_for_each(arguments, used)
		ck_assert(!(*arguments & (1ull << ARG_FAIL | 1ull << ARG_PART)));
}

TEST(the_seed_decides_the_program)
{
	struct program_name name[3];

	for (int i = 0; i < 3; i++) {
		struct generator generator = generator_with(i / 2, ALL_FEATURES);
		struct program program = program_generate(&generator);

		name[i] = program_name(&program);
		program_free(&program);
	}
	ck_assert_str_eq(name[0].text, name[1].text);
	ck_assert_str_ne(name[0].text, name[2].text);
}

TEST(a_race_is_short_and_repeats_one_pair_of_steps)
{
	struct generator generator = generator_with(4, ALL_FEATURES);
	bool redirects_during_unmap = false, filters_during_exit = false;

	for (int i = 0; i < PROGRAMS; i++) {
		struct program program = program_race(&generator);
		unsigned int pairs = 0;

		assert_reads_back(&program);
		ck_assert_uint_gt(program.repeats, 1);
		vec_for_each(step, &program.steps) {
			if (!step->overlaps)
				continue;
			pairs++;
			ck_assert_int_le(step - program.steps.item, 7);
			redirects_during_unmap |=
				step_has(step, ARG_TO) && step[1].operation == OP_UNMAP;
			filters_during_exit |=
				step->operation == OP_FILTER && step[1].operation == OP_EXIT;
		}
		ck_assert_uint_eq(pairs, 1);
		program_free(&program);
	}
	ck_assert(redirects_during_unmap);
	ck_assert(filters_during_exit);
}

TEST(a_sweep_fails_each_allocation_and_undoes_a_success)
{
	struct generator generator = generator_with(3, ALL_FEATURES);
	struct program program = program_of("burst t0\nopen e0 pt t0 fail=9\nenable e0");
	struct program sweep = program_sweep(&generator, &program, OP_OPEN);

	ck_assert_uint_eq(sweep.steps.count, 24);
	sweep.steps.count = 4;
	assert_program(&sweep, "open e0 pt t0 fail=1\nclose e0\nopen e1 pt t0 fail=2\nclose e1\n");
	program_free(&program);
}

TEST(a_call_that_is_missing_or_refused_anyway_is_not_swept)
{
	struct generator generator = generator_with(3, ALL_FEATURES);
	struct program program =
		program_of("open e0 pt t0\nmap-ring m0 e0\nmap-aux m1 e0 size=12k");
	struct program ring = program_sweep(&generator, &program, OP_MAP_RING);

	ck_assert_uint_eq(ring.steps.count, 25);
	ck_assert_uint_eq(program_sweep(&generator, &program, OP_MAP_AUX).steps.count, 0);
	ck_assert_uint_eq(program_sweep(&generator, &program, OP_FILTER).steps.count, 0);
	program_free(&ring);
	program_free(&program);
}
