/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The calls that a case makes to report what it sees. catalog/spec.h says how to declare a case.
 *
 * A case runs in a process of its own. The runner checks its needs first. Afterwards it kills
 * whatever the case started and reads the kernel log, so a case need not clean up. A case passes
 * if it returns without a finding; run/verdict.h has the whole policy.
 */
#ifndef RUN_CASE_H
#define RUN_CASE_H

#include <sys/types.h>

#include "catalog/spec.h"
#include "run/probe.h"
#include "run/verdict.h"

#define CASE_ATTEMPTS 5

struct evidence;

struct case_run {
	const char *name; /* canonical */
	const struct config *config; /* the case's own, complete; NULL if it has none */
	const void *data; /* the case's .data */
	const uint64_t *value; /* in a matrix family, the value of each axis */
	const struct pmu *pmu; /* under "explain" on a machine without PT, a made-up one */
	struct probe probe; /* what was found out about the machine before the first case */
	uint64_t seed; /* --seed; 0 by default */
	int attempt; /* from 0 */
	double timeout_factor; /* every wait is multiplied by this */
	const char *perf; /* the perf tool's path, or NULL */
	bool in_guest; /* the machine is one that "ptcheck vm" has started, and will throw away */
	bool shares_process; /* other programs run in this process, before and after */
	bool after_kexec; /* see case_load_next_kernel() */
	struct findings findings; /* the checks in verify/ add to this */
	bool cannot_pass; /* a disturbance has been reported that prevents a pass */
};

/* Adds a finding and goes on. A process that the case forked may call it too. */
void case_finding(struct case_run *run, enum finding_kind kind, const char *format, ...)
	PRINTF(3, 4);

/* Adds a finding and ends the case. */
void case_fail(struct case_run *run, enum finding_kind kind, const char *format, ...)
	PRINTF(3, 4) NORETURN;

/* Returns whether the case has a finding so far. */
static inline bool case_has_findings(const struct case_run *run)
{
	return run->findings.list.count;
}

/* Ends the case as returning from it would. */
void case_end(struct case_run *run) NORETURN;

/*
 * Reports something that the machine did to the case, in @buffer or ANY_BUFFER, and goes on.
 * The verdict policy decides which findings it explains, and whether to retry or skip.
 */
void case_disturbed(struct case_run *run, enum disturbance_kind kind, int buffer,
		    const char *format, ...) PRINTF(4, 5);

/* Reports that the situation which the case tests did not come about, and ends the attempt. */
void case_missed(struct case_run *run, const char *format, ...) PRINTF(2, 3) NORETURN;

/* Names a precondition that is missing and goes on, so that all are listed at once. */
void case_lacks(struct case_run *run, const char *format, ...) PRINTF(2, 3);

/*
 * Names a precondition that is missing and ends the case. Findings made before still fail it.
 * Skip only on a probed precondition, never on a bare errno or a version.
 */
void case_skip(struct case_run *run, const char *format, ...) PRINTF(2, 3) NORETURN;

/* Ends the case because the harness failed, which says nothing about the kernel. "%m" works. */
void case_broken(struct case_run *run, const char *format, ...) PRINTF(2, 3) NORETURN;

/* Adds a "# note:" line, such as the bytes and branches that were verified. */
void case_note(struct case_run *run, const char *format, ...) PRINTF(2, 3);

/* Adds a "# pages:" line, which is shown if the case fails. */
void case_pages(struct case_run *run, const char *format, ...) PRINTF(2, 3);

/*
 * Offers a checked recording as evidence. The caller sets .recording or .perf_data, and
 * .expectation. It is saved at once if the case is failing or --keep was given. The first
 * recording that is saved for a failure stays.
 */
void case_evidence(struct case_run *run, const struct evidence *evidence);

/*
 * Has @offer called if the case ends with findings and has saved no recording for them, so that it
 * can call case_evidence(). Each call replaces the last. With a NULL @offer, it withdraws the last
 * one if that was for @context.
 */
void case_evidence_at_end(void (*offer)(void *context), void *context);

/* Drops all capabilities. A case started as root also becomes a user that has no other process. */
void case_drop_privileges(struct case_run *run);

/* Returns the user that root becomes in case_drop_privileges(). */
uid_t case_spare_user(void);

/* Sets a sysctl, for a CASE_RISKY case. The runner restores it, however the case ends. */
void case_set_sysctl(struct case_run *run, const char *path, long value);

/*
 * Does the same for any setting in /sys or /proc that is one line of text. If the file lists its
 * choices, as in "s2idle [deep]", the one in brackets is restored. The case is skipped if it may
 * not write the file. Returns 0, or -1 with errno set if the kernel refuses @value.
 */
int case_set_text(struct case_run *run, const char *path, const char *value);

/* The boot parameter that lets cases suspend the machine or replace its kernel. */
#define POWER_CONSENT "ptcheck.power"

/* For a .probe: calls case_lacks() unless the kernel was booted with @parameter. */
void case_needs_boot_parameter(struct case_run *run, const char *parameter);

/* For a .probe: calls case_lacks() unless a case may start a kernel by kexec, and outlive that. */
void case_needs_kexec(struct case_run *run);

/*
 * Loads the kernel that reboot(RB_KEXEC) will start or, with @on_crash, that a panic will start.
 * In that kernel the case runs again from its start, with run->after_kexec set, and that run gives
 * the result. Its needs are not checked again, so it runs even if run->pmu is not present. A case
 * that has findings must end instead of starting the kernel.
 */
void case_load_next_kernel(struct case_run *run, bool on_crash);

/* Returns a directory for temporary files, which the runner removes. */
const char *case_scratch(struct case_run *run);

#endif
