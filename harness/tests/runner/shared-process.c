// SPDX-License-Identifier: GPL-2.0-only
/* Tests the process that runs several programs, with a case that stands in for theirs. */
#include <unistd.h>

#include "base/clock.h"
#include "program/case.h"
#include "run/attempt.h"
#include "tests/program/text.h"

#define PASSES HEADER "burst t0\n"
#define FAILS HEADER "fork t0\n"
#define HANGS HEADER "exit t0\n"

static void stand_in(struct case_run *run)
{
	const struct program *program = &((const struct program_case *)run->data)->program;

	case_note(run, "%d %u", getpid(), case_spare_user());
	if (program->steps.item[0].operation == OP_FORK)
		case_finding(run, FINDING_EMPTY, "as asked");
	if (program->steps.item[0].operation == OP_EXIT)
		pause();
}

struct turn {
	long pid, user;
	enum outcome outcome;
	enum finding_kind finding; /* FINDING_KINDS if there is none */
};

static struct turn take(const char *text, bool shares_process, double seconds)
{
	struct case_request request = { "test", .seconds = seconds, .timeout_factor = 1,
					.program = text };
	struct case_instance instance;
	struct attempt attempt = { &instance, &request, .shares_process = shares_process,
				   .deadline = clock_seconds() + seconds };
	struct disturbances disturbances = { 0 };
	struct case_result result = { 0 };
	struct turn turn = { 0 };
	struct error error;
	char *rest;

	program_case_register(&(struct case_spec){ .flags = CASE_INTERNAL, .run = stand_in });
	ck_assert_int_eq(program_case_parse(text, &instance, &error), 0);
	ck_assert_int_eq(attempt_run(&attempt, &result, &disturbances), ATTEMPT_DONE);
	if (result.notes.list.count) {
		turn.pid = strtol(result.notes.list.item[0], &rest, 10);
		turn.user = strtol(rest, NULL, 10);
	}
	turn.outcome = result.outcome;
	turn.finding =
		result.findings.list.count ? result.findings.list.item[0].kind : FINDING_KINDS;
	result_free(&result);
	program_case_free(&instance);
	return turn;
}

static struct turn passes(bool shares_process)
{
	struct turn turn = take(PASSES, shares_process, 100);

	ck_assert_int_eq(turn.outcome, OUTCOME_PASS);
	ck_assert_int_gt(turn.pid, 0);
	return turn;
}

TEST(a_process_takes_so_many_programs_each_with_a_user_of_its_own)
{
	struct turn last = passes(true);

	for (int i = 1; i < CASE_MOST_TURNS; i++) {
		struct turn turn = passes(true);

		ck_assert_int_eq(turn.pid, last.pid);
		ck_assert_int_gt(turn.user, last.user);
		last = turn;
	}
	ck_assert_int_ne(passes(true).pid, last.pid);
}

TEST(another_attempt_gets_its_own_process_and_leaves_the_shared_one_waiting)
{
	long shared = passes(true).pid;

	ck_assert_int_ne(passes(false).pid, shared);
	ck_assert_int_eq(passes(true).pid, shared);
}

TEST(a_failure_belongs_to_its_program_and_ends_the_process)
{
	long shared = passes(true).pid;
	struct turn failed = take(FAILS, true, 100);

	ck_assert_int_eq(failed.pid, shared);
	ck_assert_int_eq(failed.finding, FINDING_EMPTY);
	ck_assert_int_ne(passes(true).pid, shared);
}

TEST(each_program_has_its_own_deadline)
{
	long shared = passes(true).pid;

	ck_assert_int_eq(take(HANGS, true, 0.1).finding, FINDING_TIMEOUT);
	ck_assert_int_ne(passes(true).pid, shared);
}
