// SPDX-License-Identifier: GPL-2.0-only
/* The loop of a job: chooses a program, runs it, and keeps it if it reaches new edges. */
#include <string.h>

#include "base/clock.h"
#include "explore/job.h"
#include "run/interrupt.h"
#include "vm/target.h"

/* In each period, a job spends its last seconds in a guest that provokes races. */
#define PERIOD_SECONDS 40
#define PROVOKING_SECONDS 10

/* This share of the programs with overlapping steps is made of just one race there. */
#define RACE_PERCENT 70

/* The shares of the time that go to looking for leaks, with and without new programs to check. */
#define LEAK_SHARE_OF_NEW 0.2
#define LEAK_SHARE 0.15
#define LEAK_MOST_ROUNDS 300
#define SWEEP_PERCENT 30
#define TRIES_PER_SWEEP 50

/* Programs with more rounds than this get only a share of the time. */
#define LONG_ROUNDS 5000
#define ROUNDS_PER_TRIGGER 50 /* take as long as one pause, resume or sample */
#define LONG_SHARE 0.1

#define MOST_BROKEN_IN_A_ROW 5

struct searcher {
	struct job *job;
	struct programs kept;
	size_t kept_bytes; /* how much of search->kept_texts is in @kept */
	struct programs unchecked; /* those that this job kept, and has not checked for leaks */
	struct yields yields;
	bool checks_leaks;
	size_t sweeps;
	double leak_seconds, long_seconds, aside_seconds; /* the last went to investigations */
	double overlap_seconds, interrupt_seconds; /* in which each feature was favoured */
	unsigned int broken_in_a_row;
};

static bool goes_on(const struct searcher *searcher)
{
	const struct job *job = searcher->job;
	const struct explore_options *options = job->options;

	return !job->broken && !interrupted() && !job->search->stop &&
	       clock_seconds() < searcher->job->started + (double)options->seconds &&
	       (!options->most_programs || job->search->programs < options->most_programs);
}

/* The corpus has only steps, since what to check and to avoid depends on the kernel. */
static bool keep(struct searcher *searcher, const struct program *program, const uint8_t *edges,
		 bool is_stored)
{
	struct program steps = { program->steps };
	struct search *search = searcher->job->search;
	struct text text = { 0 };
	bool fits;

	program_format(&steps, &text);
	pthread_mutex_lock(&search->lock);
	fits = text.length < KEPT_MOST_BYTES - search->kept_bytes;
	if (fits) {
		memcpy(search->kept_texts + search->kept_bytes, text.data, text.length + 1);
		search->kept_bytes += text.length + 1;
		guidance_keep(&search->guidance, edges, search->kept++);
	}
	pthread_mutex_unlock(&search->lock);
	text_free(&text);
	if (!fits)
		return false;
	if (!is_stored)
		job_save(searcher->job, CORPUS_FOLDER, &steps);
	*vec_push(&searcher->unchecked.list) = program_copy(program);
	return true;
}

/* Takes over the programs that any job has kept since the last call. */
static void catch_up(struct searcher *searcher)
{
	struct search *search = searcher->job->search;

	pthread_mutex_lock(&search->lock);
	while (searcher->kept_bytes < search->kept_bytes) {
		const char *text = search->kept_texts + searcher->kept_bytes;
		struct error ignored;

		program_parse(text, strlen(text), vec_push(&searcher->kept.list), &ignored);
		searcher->kept_bytes += strlen(text) + 1;
	}
	pthread_mutex_unlock(&search->lock);
}

static void note_broken(struct searcher *searcher, const struct program *program,
			const struct case_result *result)
{
	struct job *job = searcher->job;
	const char *reason = result->reasons.list.count ? result->reasons.list.item[0] : "";

	job_note(job, "%s could not be run: %s", program_name(program).text, reason);
	job_save(job, UNCONFIRMED_FOLDER, program);
	job_reboot(job);
	if (++searcher->broken_in_a_row == MOST_BROKEN_IN_A_ROW)
		job->broken = error_set(&job->error, STATUS_BROKEN,
					"%d programs in a row could not be run: %s",
					MOST_BROKEN_IN_A_ROW, reason);
}

static void remember(struct job *job, const struct program *program)
{
	program_free(&job->earlier[EARLIER_PROGRAMS - 1]);
	memmove(job->earlier + 1, job->earlier, (EARLIER_PROGRAMS - 1) * sizeof(*program));
	job->earlier[0] = program_copy(program);
}

struct ran {
	enum outcome outcome;
	bool is_kept;
};

static struct ran run(struct searcher *searcher, const struct program *program, bool is_stored)
{
	struct job *job = searcher->job;
	struct case_result result = { 0 };
	const uint8_t *edges;
	enum outcome outcome;
	double before;
	bool is_new, is_kept = false;

	if (!job_try_quickly(job, program, &result)) {
		result_free(&result);
		return (struct ran){ OUTCOME_BROKEN };
	}
	outcome = result.outcome;
	edges = vm_target_edges(job->machines->target[job->role]);
	is_new = guidance_count(&job->search->guidance, edges);
	job->search->programs++;
	job->search->skipped += outcome == OUTCOME_SKIP;
	if (outcome == OUTCOME_BROKEN)
		note_broken(searcher, program, &result);
	else
		searcher->broken_in_a_row = 0;
	if (is_new && outcome == OUTCOME_PASS && !job->options->session->programs.count &&
	    !(program->checks & CHECK_GROWTH))
		is_kept = keep(searcher, program, edges, is_stored);
	before = clock_seconds();
	if (result.findings.list.count)
		investigate(job, program, &result);
	searcher->aside_seconds += clock_seconds() - before;
	remember(job, program);
	result_free(&result);
	return (struct ran){ outcome, is_kept };
}

/* Returns whether the guest can run @text, which needs what a feature needs. */
static bool can_run(struct searcher *searcher, const char *text, const char *lacking)
{
	struct case_result result = { 0 };
	struct program program;
	struct error ignored;
	bool can;

	program_parse(text, strlen(text), &program, &ignored);
	can = job_try(searcher->job, &program, NULL, NULL, &result) &&
	      result.outcome != OUTCOME_SKIP;
	if (result.outcome == OUTCOME_SKIP && result.reasons.list.count && !searcher->job->number)
		job_note(searcher->job, "%s: %s", lacking, result.reasons.list.item[0]);
	if (result.findings.list.count && !searcher->job->broken && !interrupted())
		investigate(searcher->job, &program, &result);
	result_free(&result);
	program_free(&program);
	return can;
}

#define HEADER PROGRAM_HEADER " 1\n"

static void find_features(struct searcher *searcher)
{
	struct job *job = searcher->job;

	/* Which allocation is the Nth, and who wins a race, differs between any two kernels. */
	job->generator.allowed = ALL_FEATURES & ~(FEATURE_OVERLAP | FEATURE_FAULTS);
	if (job->options->against)
		return;
	job->generator.allowed |= FEATURE_OVERLAP;
	if (can_run(searcher, HEADER "open e0 dummy t0 fail=1000",
		    "no allocation will be made to fail") &&
	    goes_on(searcher))
		job->generator.allowed |= FEATURE_FAULTS;
	searcher->checks_leaks = true;
}

/* Runs this job's share of @programs, from an earlier search or from the command line. */
static void replay(struct searcher *searcher, const struct programs *programs, const char *folder)
{
	struct job *job = searcher->job;

	for (size_t i = job->number; i < programs->list.count && goes_on(searcher);
	     i += job->options->jobs) {
		const struct program *stored = &programs->list.item[i];
		struct program program =
			folder ? program_adapt(&job->generator, stored) : program_copy(stored);

		if (folder && !strcmp(folder, SUSPECTS_FOLDER))
			program.checks = stored->checks;
		run(searcher, &program, true);
		if (folder && !strcmp(folder, SUSPECTS_FOLDER) && !job->broken && !interrupted())
			job_forget(job, folder, stored);
		program_free(&program);
	}
}

/* This needs at least one kept program. */
static const struct program *some_kept(struct searcher *searcher)
{
	struct job *job = searcher->job;
	size_t number = guidance_choose(&job->search->guidance, &job->generator.random);

	catch_up(searcher);
	return &searcher->kept.list.item[number];
}

/* A variation keeps most of its steps, and so takes on little of a feature that is favoured. */
static bool chooses_to_vary(struct searcher *searcher)
{
	catch_up(searcher);
	return !searcher->job->options->unguided &&
	       !(searcher->job->generator.favoured & ~FEATURE_OVERLAP) &&
	       searcher->kept.list.count &&
	       chance(&searcher->job->generator, yields_percent_varied(&searcher->yields));
}

static struct program next_program(struct searcher *searcher, bool varied)
{
	struct generator *generator = &searcher->job->generator;
	const struct program *first;

	if (!varied)
		return program_generate(generator);
	first = some_kept(searcher);
	return program_mutate(
		generator, first,
		&searcher->kept.list.item[below(generator, searcher->kept.list.count)]);
}

static double searching_seconds(const struct searcher *searcher)
{
	return clock_seconds() - searcher->job->started - searcher->aside_seconds;
}

static bool leak_check_is_due(const struct searcher *searcher)
{
	double share = searcher->unchecked.list.count ? LEAK_SHARE_OF_NEW : LEAK_SHARE;

	return searcher->checks_leaks && searcher->job->role == MACHINE_PLAIN &&
	       searcher->kept.list.count &&
	       searcher->leak_seconds < share * searching_seconds(searcher);
}

/* A ToPA table has room for about 500 blocks, and many more than twice that take too long. */
static bool fails_a_later_table(const struct program_step *step)
{
	return step_get(step, ARG_FAIL) > 512 && step_get(step, ARG_FAIL) < 2048;
}

/* The calls take turns. An AUX area has the most error paths, and a large one has more still. */
static struct program next_sweep(struct searcher *searcher)
{
	static const struct {
		enum operation operation;
		unsigned int favoured;
		bool (*needs)(const struct program_step *step); /* or NULL */
	} turns[] = {
		{ OP_MAP_AUX },
		{ OP_OPEN },
		{ OP_MAP_RING },
		{ OP_MAP_AUX, FEATURE_LARGE, fails_a_later_table },
		{ OP_FILTER },
		{ OP_MAP_AUX },
		{ OP_OPEN, FEATURE_OTHER_PMUS },
		{ OP_SAMPLE, FEATURE_TRIGGERS },
	};
	struct generator *generator = &searcher->job->generator;
	size_t turn = searcher->sweeps++ % ARRAY_SIZE(turns);
	struct program sweep = { 0 };

	generator->favoured |= turns[turn].favoured;
	for (int tries = 0; tries < TRIES_PER_SWEEP && !sweep.steps.count; tries++) {
		struct program program = next_program(searcher, chooses_to_vary(searcher));

		sweep = program_sweep(generator, &program, turns[turn].operation);
		if (turns[turn].needs && !program_has_step(&sweep, turns[turn].needs))
			program_free(&sweep);
		program_free(&program);
	}
	return sweep;
}

static struct program next_for_leaks(struct searcher *searcher)
{
	struct generator *generator = &searcher->job->generator;
	struct programs *unchecked = &searcher->unchecked;
	struct program sweep = { 0 };

	if (generator->allowed & FEATURE_FAULTS && chance(generator, SWEEP_PERCENT))
		sweep = next_sweep(searcher);
	if (sweep.steps.count)
		return sweep;
	if (!unchecked->list.count)
		return next_program(searcher, chooses_to_vary(searcher));
	/* The later a program was kept, the rarer is the code that it reaches. */
	return unchecked->list.item[--unchecked->list.count];
}

static void check_for_leaks(struct searcher *searcher)
{
	double before = searching_seconds(searcher);
	struct program program = next_for_leaks(searcher);

	program.checks |= CHECK_GROWTH;
	program.repeats = 0;
	vec_for_each(step, &program.steps) {
		if (step->operation != OP_BURST)
			continue;
		step_set(step, ARG_ROUNDS, MIN(step_get(step, ARG_ROUNDS), LEAK_MOST_ROUNDS));
		step_unset(step, ARG_DELAY);
		step_unset(step, ARG_TIMES);
	}
	if (run(searcher, &program, true).outcome == OUTCOME_SKIP &&
	    !searcher->job->search->leak_checks) {
		job_note(searcher->job, "leaks cannot be measured on this kernel");
		searcher->checks_leaks = false;
	}
	searcher->job->search->leak_checks += searcher->checks_leaks;
	searcher->leak_seconds += searching_seconds(searcher) - before;
	program_free(&program);
}

/* A search that is shorter than a period has one period. */
static void choose_machine(struct searcher *searcher)
{
	struct job *job = searcher->job;
	double period = MIN(PERIOD_SECONDS, (double)job->options->seconds);
	double periods = searching_seconds(searcher) / period;
	double phase = periods - (double)(uint64_t)periods;
	bool provokes = job->machines->target[MACHINE_PROVOKING] &&
			phase > 1 - (double)PROVOKING_SECONDS / PERIOD_SECONDS;

	job_use_machine(job, provokes ? MACHINE_PROVOKING : MACHINE_PLAIN);
	job->generator.favoured = 0;
	/* Stalls make a race slow, so the two share the time and not the programs. */
	if (job->machines->config[job->role].cpu.words.provoke)
		job->generator.favoured = searcher->overlap_seconds < searcher->interrupt_seconds ?
						  FEATURE_OVERLAP :
						  FEATURE_INTERRUPTS;
}

static bool is_long(const struct program *program)
{
	double rounds = 0, weight = 1;

	vec_for_each(step, &program->steps) {
		if (step_is_trigger(step))
			weight += ROUNDS_PER_TRIGGER / (double)step_get(step, ARG_PERIOD);
		if (step->operation == OP_BURST)
			rounds += weight * step_total_rounds(step);
	}
	return rounds > LONG_ROUNDS;
}

static bool is_worth_running(struct searcher *searcher, const struct program *program)
{
	if (is_long(program) && searcher->long_seconds > LONG_SHARE * searching_seconds(searcher))
		return false;
	return !likely_ends_guest(searcher->job, program) || chance(&searcher->job->generator, 2);
}

static void try_a_race(struct searcher *searcher)
{
	struct program program = program_race(&searcher->job->generator);

	if (is_worth_running(searcher, &program))
		run(searcher, &program, false);
	program_free(&program);
}

static void try_a_program(struct searcher *searcher)
{
	bool varied = chooses_to_vary(searcher);
	struct program program = next_program(searcher, varied);
	double before = searching_seconds(searcher);

	if (is_worth_running(searcher, &program))
		yields_add(&searcher->yields, varied, run(searcher, &program, false).is_kept);
	if (is_long(&program))
		searcher->long_seconds += searching_seconds(searcher) - before;
	program_free(&program);
}

static void take_turn(struct searcher *searcher)
{
	struct generator *generator = &searcher->job->generator;
	double before;

	choose_machine(searcher);
	if (searcher->job->broken)
		return;
	if (leak_check_is_due(searcher)) {
		check_for_leaks(searcher);
		return;
	}
	before = searching_seconds(searcher);
	if (generator->favoured & generator->allowed & FEATURE_OVERLAP &&
	    chance(generator, RACE_PERCENT))
		try_a_race(searcher);
	else
		try_a_program(searcher);
	if (generator->favoured == FEATURE_OVERLAP)
		searcher->overlap_seconds += searching_seconds(searcher) - before;
	if (generator->favoured == FEATURE_INTERRUPTS)
		searcher->interrupt_seconds += searching_seconds(searcher) - before;
}

void job_search(struct job *job)
{
	struct searcher searcher = { job };

	if (job_use_machine(job, MACHINE_PLAIN))
		return;
	job->started = clock_seconds();
	replay(&searcher, job->given, NULL);
	if (!job->options->session->programs.count) {
		find_features(&searcher);
		replay(&searcher, job->suspects, SUSPECTS_FOLDER);
		replay(&searcher, job->stored, CORPUS_FOLDER);
	}
	while (!job->options->session->programs.count && goes_on(&searcher))
		take_turn(&searcher);
	array_for_each(program, job->earlier)
		program_free(program);
	programs_free(&searcher.kept);
	programs_free(&searcher.unchecked);
}
