// SPDX-License-Identifier: GPL-2.0-only
/* Tests that shrinking keeps what a failure needs, and nothing else. */
#include "explore/shrink.h"

#include <linux/perf_event.h>

#include "tests/program/text.h"

#define LONG_PROGRAM                                                                   \
	"check budget\nopen e0 dummy t1\nopen e1 pt t0 enabled sideband\nburst t0 &\n" \
	"p1: map-ring m0 e1 pages=8\nmap-ring m1 e0\nfork t0\n"                        \
	"p2: map-aux m2 e1 size=64k snapshot lazy\nburst t0 rounds=900\nunmap m2\nclose e0\n"

/* The bug needs a snapshot that is unmapped. */
static enum shrink_answer unmaps_a_snapshot(const struct program *program, void *context)
{
	uint64_t snapshots = 0;
	int *tests_left = context;

	if (!(*tests_left)--)
		return SHRINK_GIVE_UP;
	vec_for_each(step, &program->steps) {
		if (step_has(step, ARG_SNAPSHOT))
			snapshots |= 1ull << step->value[ARG_NEW_MAPPING];
		if (step->operation == OP_UNMAP && snapshots >> step->value[ARG_MAPPING] & 1)
			return SHRINK_FAILS;
	}
	return SHRINK_PASSES;
}

TEST(only_the_needed_steps_and_options_stay)
{
	struct program program = program_of(LONG_PROGRAM);
	int tests_left = 60;

	program_shrink(&program, unmaps_a_snapshot, &tests_left);
	assert_program(&program, "open e0 pt t0\nmap-aux m0 e0 snapshot\nunmap m0\n");
}

static enum shrink_answer samples_raw_data(const struct program *program, void *context)
{
	return step_get(program->steps.item, ARG_FIELDS) & PERF_SAMPLE_RAW ? SHRINK_FAILS :
									     SHRINK_PASSES;
}

TEST(only_the_needed_bits_of_an_option_stay)
{
	struct program program = program_of("open e0 clock t0 attr=comm fields=addr+raw+weight");

	program_shrink(&program, samples_raw_data, NULL);
	assert_program(&program, "open e0 clock t0 fields=raw\n");
}

TEST_LOOP(a_program_that_is_shrunk_in_part_still_fails, 12)
{
	struct program program = program_of(LONG_PROGRAM);
	int tests_left = round;

	program_shrink(&program, unmaps_a_snapshot, &tests_left);
	ck_assert_int_eq(tests_left, -1);
	tests_left = 1;
	ck_assert_int_eq(unmaps_a_snapshot(&program, &tests_left), SHRINK_FAILS);
	program_free(&program);
}
