// SPDX-License-Identifier: GPL-2.0-only
/* Tests the model against what kernel/events/core.c and the PT driver do. */
#include "program/model.h"

#include <errno.h>

#include "program/syntax.h"
#include "tests/program/text.h"

static const struct pmu pmu = {
	.format.all = PT_PASS_THROUGH | PT_BRANCH | PT_TSC | PT_NORETCOMP | PT_CYC,
	.caps.topa_multiple_entries = 1,
	.address_filters = 2,
};

static struct model model;

/* Lets all but the last @count steps succeed, and returns the first of the rest. */
static const struct program_step *follow(const struct program *program, size_t count)
{
	const struct program_step *rest = program->steps.item + program->steps.count - count;

	model = (struct model){ .machine = { &pmu, .cpus = 2 }, .avoided = program->avoided };
	vec_for_each(step, &program->steps) {
		struct outcomes outcomes;

		model_prepare(&model, step);
		if (step >= rest)
			continue;
		outcomes = model_outcomes(&model, step, false);
		ck_assert(model_can_take(&model, step) && outcomes_allow(&outcomes, 0));
		model_apply(&model, step, 0);
	}
	return rest;
}

static const struct {
	const char *steps;
	int errnum;
} results[] = {
	{ "open e0 pt t0", 0 },
	{ "open e0 pt t0 config=cyc", EINVAL },
	{ "open e0 pt t0 config=branch", EINVAL },
	{ "open e0 pt t0\nopen e1 pt t0 cpu=1", EBUSY },
	{ "open e0 pt t0 cpu=0\nopen e1 pt t0 cpu=1", 0 },
	{ "open e0 pt t0\nopen e1 pt all cpu=0", EBUSY },
	{ "open e0 pt t0\nclose e0\nopen e1 pt t0", 0 },
	{ "open e0 pt t0\nmap-ring m0 e0\nclose e0\nopen e1 pt t0", EBUSY },
	{ "open e0 dummy t0 aux-sample=4k", EINVAL },
	{ "open e0 pt t0 inherit\nmap-ring m0 e0", EINVAL },
	{ "open e0 pt t0\nmap-aux m0 e0", EINVAL },
	{ "open e0 dummy t0\nmap-ring m0 e0\nmap-aux m1 e0", EOPNOTSUPP },
	{ "open e0 pt t0\nmap-ring m0 e0 pages=0\nmap-aux m1 e0 size=4k gap=5", 0 },
	{ "open e0 pt t0\nmap-ring m0 e0\nmap-aux m1 e0 size=4g", ENOMEM },
	{ TRACING "map-aux m2 e0", 0 },
	{ TRACING "map-aux m2 e0 size=32k", EINVAL },
	{ TRACING "unmap m1\nmap-aux m2 e0 size=32k", 0 },
	{ TRACING "unmap m1 part", EINVAL },
	{ TRACING "touch m1 store", EFAULT },
	{ TRACING "open e1 pt t1\nredirect e1 to=e0", EINVAL },
	{ TRACING "open e1 dummy t0\nredirect e1 to=e0", 0 },
	{ TRACING "filter e0 low second=high third=code", EOPNOTSUPP },
};

TEST_LOOP(the_last_step_has_one_result, ARRAY_SIZE(results))
{
	struct program program = program_of(results[round].steps);
	struct outcomes outcomes = model_outcomes(&model, follow(&program, 1), false);

	ck_assert(!outcomes.any_error);
	ck_assert_uint_eq(outcomes.count, 1);
	ck_assert_int_eq(outcomes.errnum[0], results[round].errnum);
	program_free(&program);
}

/* An old kernel or a missing right can refuse any detail, but perf_copy_attr() must refuse these. */
static const struct {
	const char *steps;
	bool may_succeed;
} details[] = {
	{ "open e0 clock t0 attr=text_poke fields=weight format=lost", true },
	{ "open e0 clock t0 attr=unknown", false },
	{ "open e0 clock t0 fields=unknown", false },
	{ "open e0 clock t0 format=unknown", false },
	{ "open e0 clock t0 fields=weight+weight_struct", false },
};

TEST_LOOP(only_some_details_of_an_attr_must_be_refused, ARRAY_SIZE(details))
{
	struct program program = program_of(details[round].steps);
	struct outcomes outcomes = model_outcomes(&model, follow(&program, 1), false);

	ck_assert(outcomes_allow(&outcomes, EINVAL));
	ck_assert_int_eq(outcomes_allow(&outcomes, 0), details[round].may_succeed);
	program_free(&program);
}

#define ON_CPU_0(options) "open e0 pt t0 cpu=0 enabled " options "\nmap-ring m0 e0\nmap-aux m1 e0\n"

static const struct {
	const char *steps;
	unsigned int halves; /* 0 if no buffer may have the rounds */
	uint32_t rounds;
} bursts[] = {
	{ TRACING "burst t0", WHOLE_ROUND, 30 },
	{ TRACING "burst t1", 0, 30 },
	{ TRACING "disable e0\nburst t0", 0, 30 },
	{ TRACING "unmap m1\nburst t0", 0, 30 },
	{ TRACING "close e0\nburst t0", WHOLE_ROUND, 30 },
	{ TRACING "fork t0\nburst t0", 0, 30 },
	{ TRACING "filter e0 high\nburst t0", HALF_HIGH, 30 },
	{ TRACING "filter e0 unused\nburst t0", 0, 30 },
	{ TRACING "filter e0 code\nburst t0 map=data", WHOLE_ROUND, 30 },
	{ ON_CPU_0("sideband") "filter e0 code\nburst t0 map=code", 0, 30 },
	{ ON_CPU_0("sideband") "filter e0 address\nburst t0 map=code", WHOLE_ROUND, 30 },
	{ ON_CPU_0("sideband") "burst t0 map=code\nfilter e0 low\nburst t0", HALF_LOW, 30 },
	{ TRACING "pause e1 e0 period=10\nburst t0", WHOLE_ROUND, 9 },
	{ ON_CPU_0("inherit") "fork t0\nburst t0", WHOLE_ROUND, 30 },
	{ ON_CPU_0("") "migrate t0 1\nburst t0", 0, 30 },
	{ ON_CPU_0("no-user") "burst t0", 0, 30 },
	{ ON_CPU_0("") "open e1 pt t1 cpu=0 enabled output=e0\nburst t1", WHOLE_ROUND, 30 },
};

TEST_LOOP(a_burst_goes_where_its_event_leads, ARRAY_SIZE(bursts))
{
	struct program program = program_of(bursts[round].steps);
	const struct program_step *burst = follow(&program, 1);
	struct traced_rounds traced = model_run_rounds(&model, (int)burst->value[ARG_TASK], 30);

	ck_assert_int_eq(traced.buffer, bursts[round].halves ? 0 : NONE);
	ck_assert_uint_eq(traced.halves, bursts[round].halves);
	ck_assert_uint_eq(traced.rounds, bursts[round].rounds);
	ck_assert_int_eq(traced.demand, DEMAND_ALL);
	program_free(&program);
}

static const char *const after_a_threads_exec[] = { "", "fork t0\n", "exit t0\n" };

TEST_LOOP(an_event_that_ended_with_its_thread_does_not_hide_a_new_one,
	  ARRAY_SIZE(after_a_threads_exec))
{
	char *steps = xasprintf("fork t0 thread\nopen e0 pt t0\nexec t0\n%sopen e1 pt t0 enabled\n"
				"map-ring m0 e1\nmap-aux m1 e1\nburst t0",
				after_a_threads_exec[round]);
	struct program program = program_of(steps);

	follow(&program, 1);
	ck_assert_int_eq(model_run_rounds(&model, 0, 30).event, 1);
	program_free(&program);
	free(steps);
}

TEST(a_threads_exec_may_enable_the_event_that_it_inherited)
{
	struct program program = program_of("open e0 pt t0 cpu=0 inherit on-exec\nmap-ring m0 e0\n"
					    "map-aux m1 e0\nfork t0 thread\nexec t0\nburst t0");

	follow(&program, 1);
	ck_assert_int_eq(model_run_rounds(&model, 0, 30).buffer, 0);
	program_free(&program);
}

static const struct {
	const char *steps;
	int errnum[2];
	bool lost;
} races[] = {
	{ TRACING "enable e0 &\ndisable e0", { 0, 0 }, false },
	{ TRACING "filter e0 low &\nfilter e0 high", { 0, 0 }, true },
	{ "open e0 pt t0 &\nopen e1 pt t0", { EBUSY, 0 }, false },
	{ "open e0 pt t0 &\nopen e1 pt t0", { 0, 0 }, true },
};

TEST_LOOP(overlapping_steps_are_followed_if_their_order_does_not_matter, ARRAY_SIZE(races))
{
	struct program program = program_of(races[round].steps);
	const struct program_step *step = follow(&program, 2);
	struct step_result both[] = { { step, races[round].errnum[0] },
				      { step + 1, races[round].errnum[1] } };

	model_apply_overlapping(&model, both, ARRAY_SIZE(both));
	ck_assert_int_eq(model.lost, races[round].lost);
	program_free(&program);
}

TEST(an_action_is_enabled_only_while_it_has_its_leader)
{
	struct program program =
		program_of("avoid lone-action\nopen e0 pt t0\nresume e1 e0\nenable e1\n"
			   "close e0\nenable e1");

	ck_assert(!model_can_take(&model, follow(&program, 1)));
	program_free(&program);
}

#define THREE_BREAKPOINTS(options) \
	"avoid fifth-breakpoint\n" ON_CPU_0(options) "pause e1 e0\nresume e2 e0\npause e3 e0\n"

static const struct {
	const char *steps;
	bool is_taken;
} breakpoints[] = {
	{ THREE_BREAKPOINTS("inherit") "pause e4 e0\nfork t0\npause e5 e0", false },
	{ THREE_BREAKPOINTS("inherit") "pause e4 e0\nfork t0\npause e5 e0 counter", true },
	{ THREE_BREAKPOINTS("inherit") "fork t0\npause e4 e0", true },
	{ THREE_BREAKPOINTS("inherit") "pause e4 e0\npause e5 e0", true },
	{ THREE_BREAKPOINTS("") "pause e4 e0\nfork t0\npause e5 e0", true },
};

TEST_LOOP(a_fifth_breakpoint_is_avoided_only_after_four_were_inherited, ARRAY_SIZE(breakpoints))
{
	struct program program = program_of(breakpoints[round].steps);

	ck_assert_int_eq(model_can_take(&model, follow(&program, 1)), breakpoints[round].is_taken);
	program_free(&program);
}

static const struct {
	const char *meanwhile;
	bool is_truncated;
	enum demand demand;
} refills[] = {
	{ "disable e0", true, DEMAND_ALL },
	{ "enable e0", true, DEMAND_ANY },
	{ "disable e0", false, DEMAND_ANY },
};

TEST_LOOP(a_restart_is_trusted_only_if_no_start_has_found_the_area_full, ARRAY_SIZE(refills))
{
	char *steps = xasprintf("avoid full-start\n" TRACING "%s\ndisable e0\nenable e0",
				refills[round].meanwhile);
	struct program program = program_of(steps);
	const struct program_step *step = follow(&program, 3);

	if (refills[round].is_truncated)
		model_buffer_truncated(&model, 0);
	model_buffer_filled(&model, 0);
	model_apply(&model, step, 0);
	model_buffer_filled(&model, 0);
	model_apply(&model, step + 1, 0);
	model_apply(&model, step + 2, 0);
	ck_assert_int_eq(model_run_rounds(&model, 0, 1).demand, refills[round].demand);
	program_free(&program);
	free(steps);
}

TEST(a_hazard_is_skipped_only_if_it_is_avoided)
{
	struct program program = program_of("avoid split\n" TRACING "unmap m1 part");
	const struct program_step *step = follow(&program, 1);

	ck_assert(!model_can_take(&model, step));
	model.avoided = HAZARD_HUGE_AUX;
	ck_assert(model_can_take(&model, step));
	program_free(&program);
}
