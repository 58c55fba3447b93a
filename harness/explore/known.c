// SPDX-License-Identifier: GPL-2.0-only
/* Says which known bugs a search has to step around, and recognises those that it still meets. */
#include "explore/known.h"

#include <string.h>

#include "base/json.h"
#include "program/model.h"
#include "run/known-bug.h"
#include "run/verdict.h"

/* A hazard is avoided on the kernels that are known to fail its case with this kind of finding. */
static const struct {
	enum hazard hazard;
	enum finding_kind kind;
	const char *name;
} hazards[] = {
	{ HAZARD_REDIRECTED_AUX, FINDING_KERNEL_LOG, "error.redirected.aux" },
	{ HAZARD_SECOND_MAPPING, FINDING_ACCOUNTING, "accounting.twice" },
	{ HAZARD_SPLIT, FINDING_CALL_ACCEPTED, "mapping.split.mremap" },
	{ HAZARD_HUGE_AUX, FINDING_KERNEL_LOG, "mapping.huge.aux-4g" },
	{ HAZARD_WRITABLE_SAMPLE, FINDING_KERNEL_LOG, "sample.writable" },
	{ HAZARD_STOPPED_SAMPLE, FINDING_KERNEL_LOG, "race.sample.filter" },
	{ HAZARD_LONE_ACTION, FINDING_KERNEL_LOG, "lifetime.pause.no-leader" },
	{ HAZARD_FAILED_SAMPLER, FINDING_LEAK, "error.alloc.open.sampler" },
	{ HAZARD_FAILED_AUX, FINDING_LEAK, "error.alloc.aux" },
	{ HAZARD_MIXED_BLOCKS, FINDING_ZERO_FILLED, "error.alloc.aux.fallback" },
	{ HAZARD_TAIL_IN_PAGE, FINDING_OVERWRITTEN, "overrun.thread.aux-16k.wm-4k.lapped.creep" },
	{ HAZARD_RESUME, FINDING_NOT_RESUMED, "overrun.thread.aux-16k.enable" },
	{ HAZARD_MAPPING_RACE, FINDING_KERNEL_LOG, "race.aux.unmap-ring" },
	{ HAZARD_REDIRECT_RACE, FINDING_KERNEL_LOG, "race.redirect.switch" },
	{ HAZARD_GROUP_RACE, FINDING_KERNEL_LOG, "race.group.switch" },
	{ HAZARD_FIFTH_BREAKPOINT, FINDING_OPEN_ACCEPTED, "lifetime.breakpoints.inherited" },
	{ HAZARD_FULL_START, FINDING_NOT_RESUMED, "lifetime.start.no-room" },
	{ HAZARD_RESUMED_SAMPLE, FINDING_MODEL_VIOLATION, "race.pmi.pause" },
	{ HAZARD_SIGIO, FINDING_WAKEUP, "wakeup.sigio.first-cpu" },
	{ HAZARD_RDNORM, FINDING_WAKEUP, "wakeup.rdnorm.first-cpu" },
	{ HAZARD_OUTPUT_FLAG, FINDING_OPEN_REJECTED, "share.redirect.same-task.flag" },
	{ HAZARD_KERNEL_FILTER, FINDING_EMPTY, "filter.kernel.file" },
	{ HAZARD_WHOLE_LAP, FINDING_BAD_HEAD, "overrun.thread.aux-16k.enable" },
};

static bool maps_aux(const struct program_step *step)
{
	return step->operation == OP_MAP_AUX;
}

static bool resumes(const struct program_step *step)
{
	return step->operation == OP_RESUME;
}

/*
 * The report of the kernel or of the plugin tells these bugs, whichever steps led to them. Each
 * needs one kind of step, though. In a program without it, the same report is a new bug.
 */
static const struct told_bug {
	const char *name;
	enum finding_kind report;
	bool (*is_needed)(const struct program_step *step);
	struct finding_pattern effect; /* it is known only beside the report */
} told_by_their_report[] = {
	{ "error.redirected.aux", FINDING_KERNEL_LOG, maps_aux },
	{ "mapping.huge.aux-4g", FINDING_KERNEL_LOG, maps_aux },
	{ "race.aux.unmap-ring", FINDING_KERNEL_LOG, maps_aux },
	{ "race.pmi.pause",
	  FINDING_MODEL_VIOLATION,
	  resumes,
	  { FINDING_BAD_HEAD, "*aux_head did not move for *" } },
	{ "race.sample.filter", FINDING_KERNEL_LOG, step_samples_aux },
	{ "sample.writable", FINDING_KERNEL_LOG, step_samples_aux },
	{ "lifetime.pause.no-leader", FINDING_KERNEL_LOG, step_pauses_or_resumes },
};

/* A bug that any case can meet is not the one that the case @name was written for. */
static bool is_due(const json_t *machine, const char *name, enum finding_kind kind)
{
	for (const struct known_bug *bug = NULL; (bug = known_bug_next(name, bug));)
		if (bug->signs[0].kind == kind && strcmp(bug->cases, "*") != 0 &&
		    known_bug_is_due(bug, json_get_string(machine, "release"),
				     json_get_string(machine, "version")))
			return true;
	return false;
}

unsigned int known_hazards(const json_t *machine)
{
	unsigned int due = 0;

	array_for_each(each, hazards)
		if (is_due(machine, each->name, each->kind))
			due |= each->hazard;
	return due;
}

static void apply_without_effects(const struct told_bug *bug, const json_t *machine,
				  struct case_result *result)
{
	struct findings all = result->findings;

	result->findings = (struct findings){ .dropped = all.dropped };
	vec_for_each(finding, &all.list)
		if (!finding_matches(finding, &bug->effect, 1))
			*vec_push(&result->findings.list) = *finding;
	known_bugs_apply(bug->name, machine, result);
	vec_free(&result->findings.list);
	result->findings = all;
}

void known_bugs_recognise(const json_t *machine, const struct program *program,
			  struct case_result *result)
{
	array_for_each(bug, told_by_their_report)
		if (findings_find(&result->findings, bug->report) &&
		    program_has_step(program, bug->is_needed))
			apply_without_effects(bug, machine, result);
}
