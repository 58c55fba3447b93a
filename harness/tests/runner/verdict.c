// SPDX-License-Identifier: GPL-2.0-only
/* Tests the verdict policy as a table. */
#include "run/verdict.h"
#include "tests/test.h"

#define RETRIED OUTCOMES
#define NONE DISTURBANCE_KINDS

/* The messages are those that verify/ and the cases give. */
static const struct finding foreign = { FINDING_FOREIGN_PAGE, 0, 0,
					(char *)"found the perf control page" };
static const struct finding empty = { FINDING_EMPTY, 0, 0, (char *)"the buffer is empty" };
static const struct finding empty_elsewhere = { FINDING_EMPTY, 1, 0,
						(char *)"the buffer is empty" };
static const struct finding below_floor = { FINDING_EMPTY, -1, 0,
					    (char *)"expected at least 9 bytes of trace, found 1" };
static const struct finding truncated = { FINDING_TRUNCATED, 0, 0, (char *)"the buffer was full" };
static const struct finding ends_early = {
	FINDING_FLOW_MISMATCH, 0, 0,
	(char *)"expected a -> b in round 1 of 9, found no more branches"
};
static const struct finding skips_ahead = {
	FINDING_FLOW_MISMATCH, 0, 0,
	(char *)"expected a -> b in round 1 of 9, found c -> d; the trace goes on at round 5"
};
static const struct finding stale = {
	FINDING_FLOW_MISMATCH, 0, 0,
	(char *)"expected a -> b in round 5 of 9, found c -> d; the trace goes back to round 1"
};
static const struct finding task_order = {
	FINDING_FLOW_MISMATCH, 0, 0,
	(char *)"cpu 0: task 2, after 0 of 23 branches: expected a -> b, found c -> d"
};
static const struct finding gap = { FINDING_RECORD_GAP, 0, 0,
				    (char *)"expected the next AUX record to start here" };
static const struct finding no_visit = {
	FINDING_MISSING_RECORD, -1, 0,
	(char *)"cpu 1: the workload ran there, but no AUX record says so"
};
static const struct finding head_stuck = {
	FINDING_BAD_HEAD, -1, 0,
	(char *)"aux_head did not move when the traced task was switched out"
};
static const struct finding head_back = { FINDING_BAD_HEAD, -1, 0,
					  (char *)"cpu 0: aux_head is 0x1, after 0x2" };
static const struct finding no_first_psb = { FINDING_NO_PSB, 0, 0,
					     (char *)"expected the PSB that starts a trace" };
static const struct finding no_psb = { FINDING_NO_PSB, 0, 0,
				       (char *)"4096 bytes and no PSB, so all were skipped" };

static const struct row {
	enum disturbance_kind disturbance; /* in buffer 0 */
	const struct finding *findings[2];
	int verdict; /* of a first attempt: an enum outcome, or RETRIED */
	size_t standing; /* findings that are left */
} table[] = {
	{ NONE, { NULL }, OUTCOME_PASS },
	{ NONE, { &empty }, OUTCOME_FAIL, 1 },
	{ NONE, { &truncated }, OUTCOME_FAIL, 1 },
	{ NONE, { &no_visit }, OUTCOME_FAIL, 1 },

	{ DISTURBED_BY_VMX, { NULL }, OUTCOME_SKIP },
	{ DISTURBED_BY_VMX, { &empty, &head_stuck }, OUTCOME_SKIP },
	{ DISTURBED_BY_VMX, { &skips_ahead }, OUTCOME_SKIP },
	{ DISTURBED_BY_VMX, { &empty, &foreign }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_VMX, { &stale }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_VMX, { &head_back }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_VMX, { &empty_elsewhere }, OUTCOME_FAIL, 1 },

	{ DISTURBED_BY_LOST_RECORDS, { &gap }, RETRIED },
	{ DISTURBED_BY_LOST_RECORDS, { &gap, &foreign }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_LOST_RECORDS, { &empty }, OUTCOME_FAIL, 1 },

	{ DISTURBED_BY_CROWDING, { NULL }, RETRIED },
	{ DISTURBED_BY_CROWDING, { &truncated, &ends_early }, RETRIED },
	{ DISTURBED_BY_CROWDING, { &truncated, &skips_ahead }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_CROWDING, { &truncated, &no_visit }, RETRIED },
	{ DISTURBED_BY_CROWDING, { &no_first_psb }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_LATE_PMI, { &truncated, &ends_early }, RETRIED },
	{ DISTURBED_BY_LATE_PMI, { &gap }, OUTCOME_FAIL, 1 },
	{ DISTURBED_MAYBE_BY_MIGRATION, { &task_order }, RETRIED },
	{ DISTURBED_MAYBE_BY_MIGRATION, { &task_order, &empty }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_UNMARKED_LOSS, { NULL }, OUTCOME_PASS },
	{ DISTURBED_BY_UNMARKED_LOSS, { &skips_ahead }, RETRIED },

	{ DISTURBED_BY_OVERFLOW, { NULL }, OUTCOME_PASS },
	{ DISTURBED_BY_OVERFLOW, { &below_floor }, RETRIED },
	{ DISTURBED_BY_OVERFLOW, { &empty }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_OVERFLOW, { &ends_early }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_HEAVY_OVERFLOW, { NULL }, RETRIED },
	{ DISTURBED_BY_HEAVY_OVERFLOW, { &empty, &stale }, OUTCOME_FAIL, 1 },

	{ DISTURBED_BY_RARE_PSB, { &no_psb }, RETRIED },
	{ DISTURBED_BY_RARE_PSB, { &no_first_psb }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_MISSED_SITUATION, { NULL }, RETRIED },
	{ DISTURBED_BY_MISSED_SITUATION, { &empty }, OUTCOME_FAIL, 1 },
	{ DISTURBED_BY_IMPOSSIBLE_SITUATION, { NULL }, OUTCOME_SKIP },
	{ DISTURBED_MAYBE_BY_INTERRUPTS, { &truncated }, RETRIED },
	{ DISTURBED_MAYBE_BY_INTERRUPTS, { &truncated, &foreign }, OUTCOME_FAIL, 1 },
};

static int decide(const struct row *row, struct verdict_history *history, bool last,
		  enum outcome own, size_t *standing)
{
	struct disturbances disturbances = { 0 };
	struct case_result result = { .outcome = own };
	int verdict;

	if (row->disturbance != NONE)
		disturbances_add(&disturbances, row->disturbance, 0, "the machine did it");
	for (size_t i = 0; i < ARRAY_SIZE(row->findings) && row->findings[i]; i++) {
		findings_add_at(&result.findings, row->findings[i]->kind, row->findings[i]->buffer,
				0, "%s", row->findings[i]->message);
		result.outcome = OUTCOME_FAIL;
	}
	verdict = verdict_decide(history, &disturbances, last, &result) ? RETRIED : result.outcome;
	if (verdict == RETRIED || (verdict == OUTCOME_SKIP && own != OUTCOME_SKIP))
		ck_assert(lines_contain(&result.reasons, "the machine did it"));
	if (standing)
		*standing = result.findings.list.count;
	disturbances_free(&disturbances);
	result_free(&result);
	return verdict;
}

TEST_LOOP(a_first_attempt_gets_its_verdict, ARRAY_SIZE(table))
{
	struct verdict_history history = { 0 };
	size_t standing;

	ck_assert_int_eq(decide(&table[round], &history, false, OUTCOME_PASS, &standing),
			 table[round].verdict);
	ck_assert_uint_eq(standing, table[round].standing);
}

TEST_LOOP(no_disturbance_explains_what_only_a_kernel_can_do, DISTURBANCE_KINDS)
{
	static const enum finding_kind kinds[] = {
		FINDING_FOREIGN_PAGE,  FINDING_ZERO_FILLED, FINDING_NOT_FRESH,
		FINDING_VIEW_MISMATCH, FINDING_OVERWRITTEN, FINDING_UNEXPECTED_TRACE,
		FINDING_BAD_RECORD,    FINDING_WRONG_ERRNO, FINDING_OPEN_REJECTED,
		FINDING_MMAP_REJECTED, FINDING_ACCOUNTING,  FINDING_KERNEL_LOG,
		FINDING_CRASH,	       FINDING_TIMEOUT,
	};

	array_for_each(kind, kinds) {
		struct finding finding = { *kind, 0, 0, (char *)"found no more branches" };
		struct row row = { round, { &finding } };

		ck_assert_int_eq(
			decide(&row, &(struct verdict_history){ 0 }, false, OUTCOME_PASS, NULL),
			OUTCOME_FAIL);
	}
}

static const struct row suspect = { DISTURBED_MAYBE_BY_INTERRUPTS, { &truncated } };
static const struct row crowded = { DISTURBED_BY_CROWDING, { &truncated } };

/* The deadline can make any attempt the last one. */
TEST_LOOP(a_guess_that_every_attempt_needs_fails_at_the_last, 5)
{
	struct verdict_history history = { 0 };

	for (int attempt = 0; attempt < round; attempt++)
		ck_assert_int_eq(decide(&suspect, &history, false, OUTCOME_PASS, NULL), RETRIED);
	ck_assert_int_eq(decide(&suspect, &history, true, OUTCOME_PASS, NULL), OUTCOME_FAIL);
}

TEST(a_guess_that_few_attempts_need_skips)
{
	struct verdict_history history = { 0 };

	for (int attempt = 0; attempt < 4; attempt++)
		ck_assert_int_eq(decide(&crowded, &history, false, OUTCOME_PASS, NULL), RETRIED);
	ck_assert_int_eq(decide(&suspect, &history, true, OUTCOME_PASS, NULL), OUTCOME_SKIP);
}

TEST(a_known_cause_skips_at_the_last_attempt)
{
	ck_assert_int_eq(decide(&crowded, &(struct verdict_history){ 0 }, true, OUTCOME_PASS, NULL),
			 OUTCOME_SKIP);
}

TEST(a_case_that_skipped_or_broke_is_not_retried)
{
	const struct row disturbed = { DISTURBED_BY_CROWDING };
	struct verdict_history history = { 0 };

	ck_assert_int_eq(decide(&disturbed, &history, false, OUTCOME_SKIP, NULL), OUTCOME_SKIP);
	ck_assert_int_eq(decide(&disturbed, &history, false, OUTCOME_BROKEN, NULL), OUTCOME_BROKEN);
}
