// SPDX-License-Identifier: GPL-2.0-only
/* Runs one case as often as --repeat asks, and saves the evidence of the worst run. */
#include "session/repeat.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/shell.h"
#include "base/tree.h"
#include "program/case.h"
#include "run/interrupt.h"
#include "run/pause.h"
#include "run/timing.h"
#include "run/verdict.h"

char *rerun_command(const struct run_context *context, const struct case_instance *instance)
{
	const struct session_options *options = context->options;
	struct text command = { 0 };

	text_printf(&command, "%s", context->target->command);
	if (options->require_pt && !strcmp(json_get_string(context->machine, "pt"), "none"))
		text_printf(&command, " --require-pt");
	if (options->seed)
		text_printf(&command, " --seed %" PRIu64, options->seed);
	if (options->repeat > 1)
		text_printf(&command, " --repeat %u", options->repeat);
	if (options->timeout_factor != 1)
		text_printf(&command, " --timeout-factor %.15g", options->timeout_factor);
	/* Without this option, a known bug would come back as an XFAIL. */
	if (options->bisect)
		text_printf(&command, " --bisect");
	if (options->perf) {
		text_printf(&command, " --perf ");
		shell_quote_ascii(&command, options->perf);
	}
	if (program_case_path(instance)) {
		text_printf(&command, " --program ");
		shell_quote_ascii(&command, program_case_path(instance));
	} else {
		text_printf(&command, " %s", instance->name);
	}
	return text_take(&command);
}

/* Ranks a result by how bad it is. Of several runs of a case, the worst one is reported. */
static int rank(const struct case_result *result)
{
	static const int ranks[OUTCOMES] = {
		[OUTCOME_SKIP] = 0,   [OUTCOME_PASS] = 1, [OUTCOME_XFAIL] = 2,
		[OUTCOME_BROKEN] = 3, [OUTCOME_FAIL] = 4,
	};

	return ranks[result->outcome] * 2 + !result->not_started;
}

/*
 * Stopping this process does not stop the kernel, so a pause explains no stall warning here. A
 * guest's target deals with pauses itself.
 */
static bool pause_explains(const struct target *target, const struct case_request *request,
			   const struct case_result *result)
{
	struct expired_timer timer = timing_explain(request, result);

	return pause_watch_end() && !target->remote && timer.seconds > 0 && !timer.in_kernel;
}

/* Runs a case, and runs it again if it timed out while ptcheck was stopped or suspended. */
static int run_without_pause(struct target *target, const struct case_request *request,
			     struct case_result *result, struct error *error)
{
	struct lines history = { 0 };
	int status;

	for (int attempt = 1;; attempt++) {
		pause_watch_begin();
		status = target->run(target, request, result, error);
		if (status || !pause_explains(target, request, result))
			break;
		timing_discard(request, result, "ptcheck was stopped or suspended", &history);
		if (attempt == TIMING_ATTEMPTS) {
			result_add_reason(result, OUTCOME_BROKEN,
					  "ptcheck was stopped or suspended in all %d attempts",
					  attempt);
			break;
		}
	}
	lines_append(&result->notes, &history);
	lines_free(&history);
	return status;
}

static int run_once(const struct run_context *context, const struct case_request *request,
		    struct case_result *result, struct error *error)
{
	int status = run_without_pause(context->target, request, result, error);

	if (result->findings.list.count) {
		result->outcome = OUTCOME_FAIL;
	} else if (status && interrupted()) {
		result_free(result);
		result->not_started = true;
		result_add_reason(result, OUTCOME_SKIP, "not run to its end: interrupted");
	} else if (status) {
		result_add_reason(result, OUTCOME_BROKEN, "%s", error->message);
	}
	if (!context->options->bisect)
		known_bugs_apply(request->name, context->machine, result);
	return status;
}

/* Saves the evidence of this run. It replaces *@folder, the evidence of a previous repetition. */
static void save(const struct run_context *context, const struct case_request *request,
		 struct case_result *result, char **folder)
{
	char *staged;

	result->name = xstrdup(request->name);
	if (result_is_bad(result) || result->outcome == OUTCOME_XFAIL)
		result->rerun = xstrdup(request->rerun);
	if (!request->evidence || result->not_started || result->outcome == OUTCOME_SKIP ||
	    (result->outcome == OUTCOME_PASS && !request->keep))
		return;
	if (*folder)
		remove_tree(*folder);
	free(*folder);
	staged = xasprintf("%s/" EVIDENCE_FOLDER, request->evidence);
	*folder = output_save_case(context->output, staged, context->header, result);
	free(staged);
}

/* Adds the findings of a later run whose kinds the result does not have yet. */
static void add_new_kinds(struct case_result *result, const struct case_result *later,
			  unsigned int run)
{
	vec_for_each(finding, &later->findings.list)
		if (!findings_find(&result->findings, finding->kind))
			findings_add_at(&result->findings, finding->kind, finding->buffer,
					finding->offset, "in run %u: %s", run, finding->message);
}

static bool must_stop_repeating(const struct session_options *options,
				const struct case_result *result)
{
	return (options->fail_fast && result_is_bad(result)) || result->not_started;
}

int repeat_case(const struct run_context *context, const struct case_instance *instance,
		struct case_result *result, struct error *error)
{
	const struct session_options *options = context->options;
	char *rerun = rerun_command(context, instance), *folder = NULL;
	struct case_request request = {
		.name = instance->name,
		.seed = options->seed,
		.seconds = (instance->spec.seconds ?: CASE_SECONDS) * options->timeout_factor,
		.timeout_factor = options->timeout_factor,
		.require_pt = options->require_pt,
		.looks_past_reports = options->bad_kind != FINDING_KINDS &&
				      options->bad_kind != FINDING_KERNEL_LOG,
		.is_risky = instance->spec.flags & CASE_RISKY,
		.keep = options->keep,
		.perf = options->perf,
		.machine = context->header,
		.rerun = rerun,
		.program = program_case_text(instance),
	};
	unsigned int runs = 0, failures = 0;
	double seconds = 0;
	int status = 0;

	for (unsigned int i = 0;
	     i < options->repeat && !status && !must_stop_repeating(options, result); i++) {
		struct case_result now = { 0 };

		request.evidence = output_staging(context->output);
		status = run_once(context, &request, &now, error);
		runs += now.outcome != OUTCOME_SKIP;
		failures += now.outcome == OUTCOME_FAIL || now.outcome == OUTCOME_XFAIL;
		seconds += now.seconds;
		if (!i || rank(&now) > rank(result)) {
			save(context, &request, &now, &folder);
			timing_keep_notes(result, &now);
			result_free(result);
			*result = now;
		} else {
			if (now.outcome == OUTCOME_FAIL && !now.not_started)
				add_new_kinds(result, &now, i + 1);
			timing_keep_notes(&now, result);
			result_free(&now);
		}
	}
	program_case_save(instance, folder);
	result->runs = runs;
	result->failures = failures;
	result->seconds = seconds;
	free(folder);
	free(rerun);
	return status;
}
