// SPDX-License-Identifier: GPL-2.0-only
/* The golden family: each workload, from exec to exit, does what single-stepping saw it do. */
#include "catalog/matrix.h"
#include "lib/trace.h"

enum {
	WORKLOAD,
	SCOPE
};

enum trait {
	MANY_TASKS = 1 << 0,
	MIGRATES = 1 << 1,
	MAPS_CODE = 1 << 2, /* or calls code that only its own address space has */
};

/* clang-format off */
#define EACH_WORKLOAD(X)								\
	X(calls, 0, "calls deeper than the CPU's return stack")				\
	X(exec, 0, "executes itself again")						\
	X(faults, 0, "page faults on data and on code")					\
	X(fork, MANY_TASKS, "a child and a grandchild")					\
	X(indirect, 0, "indirect jumps and calls")					\
	X(loops, 0, "counted loops")							\
	X(mapped, MAPS_CODE, "two pages of code, mapped at one address in turn")	\
	X(migrate, MIGRATES, "moves from CPU to CPU")					\
	X(sequence, 0, "24 rounds of the sequence that never repeats")			\
	X(signal, 0, "signal handlers")							\
	X(syscalls, 0, "system calls")							\
	X(threads, MANY_TASKS, "three threads")						\
	X(vdso, MAPS_CODE, "calls into the vDSO")

#define WORD(name, traits, help) #name,
#define TRAITS(name, traits, help) traits,
#define HELP(name, traits, help) help,
/* clang-format on */

static const char *const names[] = { EACH_WORKLOAD(WORD) };
static const unsigned int traits[] = { EACH_WORKLOAD(TRAITS) };

static struct config config_of(const uint64_t *value)
{
	unsigned int has = traits[value[WORKLOAD]];
	bool system = value[SCOPE] == SCOPE_SYSTEM;
	struct config config = {
		.workload = names[value[WORKLOAD]],
		.once = true,
		.scope = value[SCOPE],
		.inherit = value[SCOPE] == SCOPE_PERCPU,
		.aux_bytes = system ? 2 * MiB : 256 * KiB,
		.cpus = has & MIGRATES || (has & MANY_TASKS && !system) ? DEFAULT_CPUS : 1,
		/* A CPU-wide event never restarts, so only MTC tells the time between PSBs. */
		.mtc = system && has & (MIGRATES | MAPS_CODE),
	};

	return config_complete(&config);
}

static void follows_its_golden(struct case_run *run)
{
	struct trace *trace = trace_open(run, run->config);
	size_t cpus = trace->cpus.list.count;

	if (cpus_confine(trace->worker.pid, &trace->cpus))
		case_broken(run, "cannot spread the workload over the CPUs: %m");
	/* Trace is due from every CPU only if the workload itself moves to each. */
	if (cpus == 1 || traits[run->value[WORKLOAD]] & MIGRATES)
		for (size_t i = 0; i < cpus; i++)
			trace_expect_visit(trace, i);
	trace_run_once(trace);
	trace_verify(trace);
	/*
	 * Between related tasks the kernel swaps the events and does not restart the trace. A task that
	 * arrives from another CPU in that way has no TSC, so its branches may be put too early.
	 */
	if (cpus > 1 && run->config->inherit && traits[run->value[WORKLOAD]] & MANY_TASKS &&
	    disturbance_would_explain(DISTURBED_MAYBE_BY_MIGRATION, &run->findings))
		case_disturbed(run, DISTURBED_MAYBE_BY_MIGRATION, ANY_BUFFER,
			       "a task may have changed its CPU without a timestamp");
}

static void adjust(const uint64_t *value, struct case_spec *spec)
{
	if (traits[value[WORKLOAD]] & MIGRATES)
		spec->needs |= NEED_TWO_CPUS;
}

/* clang-format off */
MATRIX(golden,
	.spec = {
		.family = "golden",
		.summary = "each task's branches are those in the workload's golden",
		.run = follows_its_golden,
	},
	.axes = {
		[WORKLOAD] = { AXIS_CHOICE, "workload", "what is traced", .always = true,
			.words = { EACH_WORKLOAD(WORD) },
			.word_help = { EACH_WORKLOAD(HELP) } },
		[SCOPE] = { AXIS_CHOICE, "scope", "whose code is traced", .always = true,
			.words = { "thread", "percpu", "system" },
			.word_help = { "the first task alone: no other may show",
				       "every task of the workload, by inheritance",
				       "every task of the machine" } },
	},
	.config = config_of,
	.adjust = adjust,
	.cover_pairs = true);
/* clang-format on */
