/* SPDX-License-Identifier: GPL-2.0-only */
/* Declares targets. A target is a machine that runs cases: this one, or a guest. */
#ifndef RUN_TARGET_H
#define RUN_TARGET_H

#include "report/result.h"

/* A target answers at most this long after a case's deadline, times the timeout factor. */
#define TARGET_GRACE_SECONDS 15

struct case_request {
	const char *name;
	uint64_t seed;
	double seconds; /* the deadline for all attempts, already scaled */
	double timeout_factor;
	bool require_pt;
	bool is_risky; /* after any finding, the kernel may be damaged */
	bool keep; /* save evidence of a pass too */
	/*
	 * A bisection seeks a finding other than the kernel's report, which must not hide it. A
	 * warning then leaves the case running, and a case that cannot go on is a crash or a timeout.
	 */
	bool looks_past_reports;
	const char *perf; /* --perf, or NULL to search $PATH */
	/*
	 * The directory for the case's files, or NULL to save none. The target creates it if there
	 * are any files. The session then moves them into place or removes them.
	 */
	const char *evidence;
	const char *machine, *rerun; /* for the evidence's report; may be NULL */
	const char *program; /* the text of a program to run in place of a named case, or NULL */
	/* The machine is a guest. Its host replaces it if need be, and completes the evidence. */
	bool in_guest;
	/* A process that has passed the previous such program may run this one too. */
	bool shares_process;
	bool probe_only; /* do what precedes the first case, and do not run the case itself */
	/* The files of the kernel that a case may start by kexec, or NULL if it may start none. */
	const char *next_kernel, *next_initramfs;
	bool after_kexec; /* the case began in the previous kernel */
};

/* A case saves in this folder inside .evidence, which it can write after dropping privileges. */
#define EVIDENCE_FOLDER "case"

json_t *request_to_json(const struct case_request *request);
/* The strings in @request live as long as @json. */
int request_from_json(json_t *json, struct case_request *request, struct error *error);

/* Returns whether a case with this @result leaves an evidence folder. */
bool request_keeps_evidence(const struct case_request *request, const struct case_result *result);

/* If the case has findings, adds a note with the kernel commit or rule that it guards. */
void request_name_guard(const struct case_request *request, struct case_result *result);

/*
 * Adds the file @name to the evidence of the case that is running or has just run for @request.
 * report.txt lists it, with @what it holds. It does nothing if the request saves no evidence, and
 * adds a note to @result if the file cannot be saved.
 */
void request_attach(const struct case_request *request, const char *name, const char *what,
		    const struct text *data, struct case_result *result);

/*
 * An implementation embeds this in a structure of its own. Its functions should stop waiting and
 * fail once interrupted() is set.
 */
struct target {
	/*
	 * Optional: does what all copies of this target share, such as building the kernel. The
	 * session calls it before it forks a process for each copy. start() calls it if nobody has.
	 */
	int (*prepare)(struct target *target, struct error *error);

	/*
	 * Makes the machine ready, and returns a new reference to what machine_describe() gives
	 * there. For a guest, the host adds the members that docs/running.md lists.
	 *
	 * On failure it returns NULL. If the kernel is at fault, @boot has findings and the
	 * console's last lines: the first case fails with them, and the others are not run.
	 * Otherwise the error's status is the exit code.
	 */
	json_t *(*start)(struct target *target, struct case_result *boot, struct error *error);

	/*
	 * Fills in @result, which starts empty. Returns -1 if the target can run no
	 * more cases. Findings in @result then still count, and if there are none the
	 * case is broken.
	 */
	int (*run)(struct target *target, const struct case_request *request,
		   struct case_result *result, struct error *error);

	/* Called once after prepare() or start(), whatever that returned. */
	void (*stop)(struct target *target);

	const char *command; /* the start of a "rerun" line, quoted for a shell */
	bool remote; /* the cases run on another machine, whose crash does not end this process */
};

/*
 * Returns the target for the running kernel. Each case gets a process and a deadline. Afterwards
 * its descendants are killed and the kernel's log and taint are checked. It
 * waits for no child but its own, so process 1 may use it.
 */
struct target *local_target(void);

#endif
