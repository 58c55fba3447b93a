// SPDX-License-Identifier: GPL-2.0-only
/* The target that is the running kernel: makes the attempts at a case, and checks the log. */
#include <signal.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/tree.h"
#include "program/case.h"
#include "run/attempt.h"
#include "run/call-log.h"
#include "run/interrupt.h"
#include "run/kernel-log.h"
#include "run/machine.h"
#include "run/needs.h"
#include "run/sample-rate.h"

static struct kernel_log kernel_log = { .fd = -1 };

/* What the probe before the first case found. */
static struct {
	bool done;
	struct probe result;
} probed;

static json_t *local_start(struct target *target, struct case_result *boot, struct error *error)
{
	/* If SIGCHLD were ignored, a reaper's process id could be reused before we kill it. */
	signal(SIGCHLD, SIG_DFL);
	kernel_log_open(&kernel_log);
	return machine_describe();
}

static void answer_without_pmu(const struct case_request *request, struct case_result *result)
{
	const struct absence *absence = pmu_absence();

	result->not_started = !absence->kernel_at_fault;
	if (request->require_pt || absence->kernel_at_fault)
		result_fail(result, FINDING_NO_PMU, "%s", absence->reason);
	else
		result_add_reason(result, OUTCOME_SKIP, "%s", absence->reason);
}

static void run_probe(struct case_run *run)
{
	probe_machine((struct probe *)run->data);
}

/*
 * Probes the machine as if the probe were an attempt at the case that is being run. A kernel that
 * warns, hangs or crashes at its first PT event therefore fails that case, and not the boot.
 */
static enum attempt_end probe_within(const struct attempt *attempt, struct probe *probe,
				     struct case_result *result)
{
	struct probe *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct case_instance instance = {
		.spec = { .flags = CASE_INTERNAL, .data = shared, .run = run_probe }
	};
	struct attempt own = *attempt;
	struct disturbances none = { 0 };
	enum attempt_end end;

	if (shared == MAP_FAILED) {
		result_add_reason(result, OUTCOME_BROKEN, "cannot probe the machine: %m");
		return ATTEMPT_DONE;
	}
	own.instance = &instance;
	own.shares_process = false;
	own.records_calls = probe == &probed.result;
	/* The cases rely on what the probe finds, so a mere WARN does not end it early. */
	own.ends_at_warning = false;
	end = attempt_run(&own, result, &none);
	*probe = *shared;
	munmap(shared, sizeof(*shared));
	return end;
}

/*
 * A guest can be started, and VMX turned on, at any time. A case that then fails before it has
 * read a PARTIAL record would blame the kernel, so the machine is asked again.
 */
static enum attempt_end look_for_vmx(const struct attempt *attempt, struct case_result *result,
				     struct disturbances *disturbances)
{
	enum attempt_end end = ATTEMPT_DONE;
	struct probe probe = { 0 };

	if (!(attempt->instance->spec.flags & (CASE_INTERNAL | CASE_NO_TRACE)) &&
	    disturbance_would_explain(DISTURBED_BY_VMX, &result->findings) && !interrupted() &&
	    !kernel_log.has_report)
		end = probe_within(attempt, &probe, result);
	if (probe.tracing == BLOCKER_VMX)
		disturbances_add(disturbances, DISTURBED_BY_VMX, ANY_BUFFER,
				 blocker_reason(BLOCKER_VMX));
	vec_for_each(each, &disturbances->list)
		if (each->kind == DISTURBED_BY_VMX)
			blocker_advise(BLOCKER_VMX, &result->notes);
	return end;
}

static enum attempt_end run_attempt(struct attempt *attempt, struct case_result *result,
				    struct disturbances *disturbances)
{
	char *scratch = xasprintf("%s/ptcheck.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	enum attempt_end end;

	attempt->shares_process = attempt->request->shares_process && !attempt->number &&
				  program_case_can_share_process(attempt->instance);
	attempt->scratch = attempt->shares_process ? NULL : mkdtemp(scratch);
	if (!attempt->request->after_kexec)
		call_log_clear();
	end = attempt_run(attempt, result, disturbances);
	if (attempt->scratch)
		remove_tree(scratch);
	free(scratch);
	attempt->scratch = NULL;
	return end == ATTEMPT_DONE ? look_for_vmx(attempt, result, disturbances) : end;
}

/* Empties @result for the next attempt. The reasons of all earlier attempts stay as notes. */
static void start_over(const struct attempt *attempt, struct case_result *result,
		       struct lines *earlier)
{
	if (attempt->request->evidence)
		remove_tree(attempt->request->evidence);
	vec_for_each(reason, &result->reasons.list)
		lines_add(earlier, "attempt %d of %d: %s", attempt->number + 1, CASE_ATTEMPTS,
			  *reason);
	result_free(result);
	lines_append(&result->notes, earlier);
}

static enum attempt_end run_attempts(struct attempt *attempt, struct case_result *result)
{
	struct verdict_history history = { 0 };
	struct lines earlier = { 0 };
	enum attempt_end end;

	for (;; attempt->number++) {
		struct disturbances disturbances = { 0 };
		double started = clock_seconds(), now;
		bool last, retry;

		end = run_attempt(attempt, result, &disturbances);
		now = clock_seconds();
		/* A retry that ran into the deadline would blame the kernel for the machine. */
		last = attempt->number + 1 == CASE_ATTEMPTS ||
		       now + 2 * (now - started) > attempt->deadline;
		retry = verdict_decide(&history, &disturbances, last, result);
		disturbances_free(&disturbances);
		if (!retry || interrupted() || kernel_log.has_report)
			break;
		start_over(attempt, result, &earlier);
	}
	lines_free(&earlier);
	return end;
}

static enum attempt_end probe_and_run(struct attempt *attempt, struct case_result *result)
{
	const struct case_spec *spec = &attempt->instance->spec;
	enum attempt_end end;

	if (!probed.done && !(spec->flags & CASE_INTERNAL) && pmu_get()->present) {
		probed.done = true;
		if (!attempt->request->after_kexec)
			call_log_clear();
		end = probe_within(attempt, &probed.result, result);
		if (result_is_bad(result) || attempt_has_report(attempt)) {
			lines_add(&result->notes,
				  "this happened in the short trace that precedes the first case");
			return end;
		}
	}
	if (attempt->request->probe_only)
		return ATTEMPT_DONE;
	if (!(spec->flags & CASE_INTERNAL)) {
		attempt->probe = probed.result;
		blocker_advise(needs_blocker(spec, &probed.result), &result->notes);
	}
	return run_attempts(attempt, result);
}

static int local_run(struct target *target, const struct case_request *request,
		     struct case_result *result, struct error *error)
{
	struct case_instance instance;
	struct attempt attempt = { .instance = &instance,
				   .request = request,
				   .log = &kernel_log,
				   .records_calls = true,
				   .ends_at_warning = !request->looks_past_reports };
	double started = clock_seconds();
	enum attempt_end end;
	long sample_rate;
	char *perf;

	if (request->program ? program_case_parse(request->program, &instance, error) :
			       case_find(request->name, &instance, error))
		return -1;
	if (!pmu_get()->present && !(instance.spec.flags & CASE_INTERNAL) &&
	    !request->after_kexec) {
		answer_without_pmu(request, result);
		program_case_free(&instance);
		return 0;
	}
	attempt.perf = perf = request->program ? NULL : find_perf_tool(request->perf);
	attempt.deadline = started + request->seconds;
	sample_rate = sample_rate_read();
	end = probe_and_run(&attempt, result);
	sample_rate_restore(sample_rate, &result->notes);
	free(perf);
	program_case_free(&instance);
	kernel_log_check(&kernel_log, result);
	result->seconds = clock_seconds() - started;
	if (!request->in_guest) {
		call_log_attach(call_log_get(), request, result);
		request_name_guard(request, result);
	}
	if (end == ATTEMPT_STUCK)
		return error_set(error, STATUS_FAIL,
				 "a process of %s is stuck in the kernel, and may hold PT",
				 request->name);
	return interrupted() ? error_set(error, STATUS_BROKEN, "interrupted") : 0;
}

static void local_stop(struct target *target)
{
	kernel_log_close(&kernel_log);
}

struct target *local_target(void)
{
	static struct target target = {
		.start = local_start,
		.run = local_run,
		.stop = local_stop,
		.command = "ptcheck run",
	};

	return &target;
}
