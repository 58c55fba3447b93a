// SPDX-License-Identifier: GPL-2.0-only
/* The case that runs a program, with the checks for leaks that the program asks for. */
#include <fnmatch.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "base/size.h"
#include "capture/privilege.h"
#include "lib/budget.h"
#include "lib/expect.h"
#include "lib/fault.h"
#include "lib/leak.h"
#include "lib/rdpmc.h"
#include "lib/symbols.h"
#include "lib/waiter.h"
#include "program/case.h"
#include "program/execution.h"

/* "check growth" repeats the steps this often, and doubles that while something grows. */
#define GROWTH_REPETITIONS 2
#define GROWTH_BATCHES 4

/* A larger object is allocated as whole pages. */
#define KMALLOC_MOST_BYTES (8 * KiB)

static const struct program *program_of(const struct case_run *run)
{
	return &((const struct program_case *)run->data)->program;
}

static bool fails_an_allocation(const struct program_step *step)
{
	return step_has(step, ARG_FAIL);
}

static bool opens_a_counter(const struct program_step *step)
{
	return step_get(step, ARG_PMU) == KIND_COUNTER || step_has(step, ARG_COUNTER);
}

static void probe(struct case_run *run)
{
	const struct program *program = program_of(run);

	if (program_has_step(program, fails_an_allocation))
		fault_probe(run);
	if (program->checks & CHECK_BUDGET)
		budget_probe(run);
	if (program->checks & (CHECK_LEAKS | CHECK_GROWTH))
		usage_probe(run);
}

static struct model_machine this_machine(const struct case_run *run,
					 const struct privilege *privilege)
{
	return (struct model_machine){
		.pmu = run->pmu,
		.cpus = cpus_get()->usable.list.count,
		.has_lock_limit = privilege_lock_bytes(privilege) != LOCK_UNLIMITED,
		.lacks_aux_sample = run->probe.lacks_aux_sample,
		.lacks_aux_action = run->probe.lacks_aux_action,
		.two_regions = run->probe.two_regions,
	};
}

static void run_once(struct execution *execution)
{
	const struct program *program = execution->program;
	struct model_machine machine = execution->model.machine;

	text_free(&execution->results);
	memset(&execution->model, 0, sizeof(*execution) - offsetof(struct execution, model));
	execution->model.machine = machine;
	execution->model.avoided = program->avoided;
	execution_take_steps(execution);
	if (!case_has_findings(execution->run))
		tasks_end(execution, !execution->renews_files);
}

static void run_for_leaks(void *context)
{
	struct execution *execution = context;

	run_once(execution);
	if (case_has_findings(execution->run))
		case_end(execution->run);
}

/*
 * Returns whether @text names the cache of the list of pages of an area that is made to fail. A
 * known bug leaks that list, and which allocation of the call it takes cannot be foreseen.
 */
static bool is_known_leak(const struct program *program, const char *text)
{
	bool known = false;

	vec_for_each(step, &program->steps) {
		uint64_t bytes = ROUND_UP(step_get(step, ARG_SIZE), PAGE_BYTES) / PAGE_BYTES *
				 sizeof(void *);
		char *pattern;

		if (step->operation != OP_MAP_AUX || !step_has(step, ARG_FAIL))
			continue;
		pattern = bytes > KMALLOC_MOST_BYTES ?
				  xstrdup("?(* )pages?( are *)") :
				  xasprintf("* kmalloc*-%s?( are *)", size_format(bytes).string);
		known |= !fnmatch(pattern, text, FNM_EXTMATCH);
		free(pattern);
	}
	return known && program->avoided & HAZARD_FAILED_AUX;
}

static void look_for_leaks(struct execution *execution)
{
	struct findings *findings = &execution->run->findings;
	size_t kept = 0;

	expect_no_growth(execution->run,
			 &(struct repeatable){ "the program runs", run_for_leaks, execution });
	vec_for_each(finding, &findings->list) {
		if (is_known_leak(execution->program, finding->message))
			free(finding->message);
		else
			findings->list.item[kept++] = *finding;
	}
	findings->list.count = kept;
}

/* Leaves in @growing only the counts that grow by at least 3 in 4 of @repetitions. */
static bool batch_grows(struct execution *execution, struct usage *usage, bool *growing,
			long repetitions)
{
	struct usage before = *usage;
	bool any = false;

	for (long i = 0; i < repetitions; i++)
		run_for_leaks(execution);
	*usage = (struct usage){ 0 };
	usage_read(execution->run, usage);
	for (size_t i = 0; i < before.counts.count; i++) {
		growing[i] &= usage->counts.count == before.counts.count &&
			      usage->counts.item[i].count - before.counts.item[i].count >=
				      repetitions - repetitions / 4;
		any |= growing[i];
	}
	usage_free(&before);
	return any;
}

/* This takes a fraction of the time of expect_no_growth(), and a busy machine can mislead it. */
static void look_for_growth(struct execution *execution)
{
	struct usage usage = { 0 };
	bool *growing, grows = true;

	usage_read(execution->run, &usage);
	growing = xcalloc(usage.counts.count, sizeof(*growing));
	for (size_t i = 0; i < usage.counts.count; i++)
		growing[i] = !is_known_leak(execution->program, usage.counts.item[i].what);
	for (int batch = 0; batch < GROWTH_BATCHES && grows; batch++)
		grows = batch_grows(execution, &usage, growing, GROWTH_REPETITIONS << batch);
	for (size_t i = 0; grows && i < usage.counts.count; i++)
		if (growing[i])
			case_finding(execution->run, FINDING_LEAK,
				     "the number of %s grows each time that the program runs",
				     usage.counts.item[i].what);
	usage_free(&usage);
	free(growing);
}

/* Returns the state of a program. A shared process keeps it, so that its tasks need no new start. */
static struct execution *execution_of_process(struct case_run *run)
{
	static struct execution *execution;
	struct error error;
	sigset_t sigio;

	sigemptyset(&sigio);
	sigaddset(&sigio, SIGIO);
	sigprocmask(SIG_BLOCK, &sigio, NULL);
	/* A signal from an earlier program would hide one that is missing. */
	waiter_is_ready(&(struct waiter){ run, WAIT_SIGIO });
	if (execution)
		return execution;
	execution = xcalloc(1, sizeof(*execution));
	workload_load_symbols(&(struct config){ .workload = "sequence" }, &execution->symbols);
	if (sequence_init(&execution->sequence, &execution->symbols, &error))
		case_broken(run, "%s", error.message);
	execution->own_cpu = NONE;
	return execution;
}

static struct execution *prepare(struct case_run *run, const struct privilege *privilege)
{
	struct execution *execution = execution_of_process(run);

	execution->model.machine = this_machine(run, privilege);
	execution->run = run;
	execution->program = program_of(run);
	execution->checks_trace = true;
	execution->verified_bytes = execution->verified_branches = 0;
	/* QEMU would have to translate the code of each new file again. */
	if (run->in_guest && !program_counts_files(execution->program))
		workers_share_a_file();
	else
		workers_use_named_files();
	if (program_has_step(execution->program, fails_an_allocation))
		fault_allow(run);
	/* No two programs, seeds or attempts share their rounds, so a stale page cannot pass. */
	execution->next_round = run->seed * CASE_ATTEMPTS + run->attempt;
	for (const char *c = run->name; *c; c++)
		execution->next_round = execution->next_round * 31 + *c;
	move_self(execution, 0);
	return execution;
}

static void check_for_leaks(struct execution *execution)
{
	/* The last software event frees a table with kfree_rcu(), which takes seconds, so one stays. */
	struct event staying = own_event(execution->run, dummy_attr(), 0);

	execution->checks_trace = false;
	execution->renews_files = program_counts_files(execution->program);
	if (execution->renews_files)
		usage_count_files_too(getenv("TMPDIR"));
	if (execution->program->checks & CHECK_LEAKS)
		look_for_leaks(execution);
	else
		look_for_growth(execution);
	event_close(&staying);
}

/* A search reads no note of a program that passes, and each would wake the runner. */
static void add_notes(struct execution *execution)
{
	struct case_run *run = execution->run;

	if (!run->shares_process || case_has_findings(run))
		case_note(run, PROGRAM_RESULTS "%s", text_string(&execution->results));
	if (!run->shares_process && !case_has_findings(run))
		case_note(run, "verified %" PRIu64 " bytes and %" PRIu64 " branches",
			  execution->verified_bytes, execution->verified_branches);
}

static void run_program(struct case_run *run)
{
	const struct program *program = program_of(run);
	bool checks_rdpmc = program_has_step(program, opens_a_counter) && !rdpmc_is_allowed();
	bool budget_unknown = false;
	struct budget budget = { 0 };
	struct execution *execution;
	struct privilege privilege;

	privilege_read(&privilege);
	execution = prepare(run, &privilege);
	if (program->checks & CHECK_BUDGET)
		budget = budget_open(run);
	execution->actors = actors_start(run, program);
	for (unsigned int i = 0; i < MAX(program->repeats, 1) && !case_has_findings(run); i++) {
		run_once(execution);
		budget_unknown |= execution->model.budget_unknown;
	}
	add_notes(execution);
	if (case_has_findings(run))
		case_end(run);
	if (program->checks & CHECK_BUDGET && !budget_unknown)
		budget_check(&budget, "the last step");
	if (checks_rdpmc && rdpmc_is_allowed())
		case_fail(run, FINDING_CALL_ACCEPTED,
			  "RDPMC is still allowed after the last mapping has gone");
	if (privilege_allows(&privilege, PARANOID_CPU_WIDE) && !run->probe.cpu_wide)
		expect_pmu_free(run, "the last step");
	if (program->checks & (CHECK_LEAKS | CHECK_GROWTH))
		check_for_leaks(execution);
	tasks_end(execution, run->shares_process);
	actors_stop(execution->actors);
	if (program->checks & CHECK_BUDGET)
		budget_close(&budget);
}

__attribute__((constructor)) static void register_program_case(void)
{
	program_case_register(&(struct case_spec){
		.summary = "each step has a result that the model allows, and the trace is exact",
		.probe = probe,
		.run = run_program });
}
