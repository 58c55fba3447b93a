/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Checks that calls leave the lock budget as they found it: the user's allowance from
 * perf_event_mlock_kb, and the process's VmPin. The accounting family checks the rules themselves.
 */
#ifndef LIB_BUDGET_H
#define LIB_BUDGET_H

#include "capture/event.h"
#include "run/case.h"

/* Buffers of up to this size in all are charged to the user alone, and more also to VmPin. */
#define BUDGET_LEFT_PAGES 24

struct budget {
	struct case_run *run;
	long left_pages, pinned_pages; /* at the last check */
	VEC(struct event) fillers; /* their rings use up the allowance */
};

/* Returns this process's VmPin. */
long pinned_pages(struct case_run *run);

/* Makes the caller's real user a new one, so that no other process shares its allowance. */
void become_spare_user(struct case_run *run);

/* Calls case_lacks() unless the process may lock any amount. */
void budget_probe(struct case_run *run);

/*
 * Calls become_spare_user(), and maps rings until only BUDGET_LEFT_PAGES of the allowance are
 * left, which makes it quick to measure. The process keeps root's capabilities.
 */
struct budget budget_open(struct case_run *run);

/* Unmaps those rings, and makes the real user the effective one again. */
void budget_close(struct budget *budget);

/* Forbids, or allows again, any buffer that does not fit into what is left of the allowance. */
void budget_enforce(struct case_run *run, bool on);

/* Measures anew, for a case that has mapped or unmapped something that is to stay so. */
void budget_reset(struct budget *budget);

/* Adds a finding if the budget is not as at the last check, and returns whether it is. */
bool budget_check(struct budget *budget, const char *after);

void budget_explain(const struct case_run *run, struct text *text);

#endif
