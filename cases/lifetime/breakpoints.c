// SPDX-License-Identifier: GPL-2.0-only
/* The lifetime family: the breakpoints of a PT group stay counted against the task that has them. */
#include <errno.h>
#include <unistd.h>

#include "lib/companion.h"
#include "lib/expect.h"
#include "run/known-bug.h"

/* Which task ends up with whose events depends on the order in which they run. */
#define TRIES 5

static struct companion inherited_breakpoint(const struct config *config)
{
	struct companion companion = breakpoint(config, "round", 1);

	companion.attr.inherit = 1;
	return companion;
}

/* It is disabled, so a kernel that accepts it comes to no harm. */
static struct companion extra_breakpoint(const struct config *config)
{
	struct companion companion = breakpoint(config, "round", 1);

	companion.attr.disabled = 1;
	companion.grouped = false;
	companion.what = "one breakpoint more than the CPU has registers";
	return companion;
}

/* On the same CPU, the switch that lets that thread die would swap the events back. */
static void move_first_thread_away(struct trace *trace)
{
	const int *usable = cpus_get()->usable.list.item;

	if (cpus_pin(trace->worker.pid, usable[usable[0] == trace->cpu]))
		case_broken(trace->run, "cannot move the workload's first thread: %m");
}

static void try_once(struct case_run *run)
{
	struct trace *trace = trace_open(run, run->config);
	int members[DEBUG_REGISTERS];

	array_for_each(member, members) {
		*member = companion_try_open(trace, inherited_breakpoint(run->config),
					     trace->worker.pid);
		if (*member < 0 && errno == ENOSPC)
			case_skip(run, "a hardware breakpoint is in use");
		expect_open(run, 0, *member, "an inherited breakpoint in the PT event's group");
	}
	trace_command(trace, COMMAND_THREAD);
	move_first_thread_away(trace);
	trace_command(trace, COMMAND_EXEC);
	expect_open(run, ENOSPC,
		    companion_try_open(trace, extra_breakpoint(run->config),
				       worker_tid(&trace->worker)),
		    "a fifth breakpoint, after a thread with four has executed a file");
	array_for_each(member, members)
		close(*member);
	trace_close(trace);
}

static void stay_counted(struct case_run *run)
{
	for (int tries = 0; tries < TRIES; tries++)
		try_once(run);
}

static void explain_breakpoints(struct case_run *run, struct text *text)
{
	companion_explain(run, text, inherited_breakpoint(run->config));
	companion_explain(run, text, extra_breakpoint(run->config));
}

CASE(lifetime, "breakpoints.inherited",
     .summary = "a task that has inherited four breakpoints is refused a fifth",
     .flags = CASE_SLOW | CASE_NO_TRACE, .needs = NEED_TWO_CPUS, .explain = explain_breakpoints,
     CONFIG(.scope = SCOPE_PERCPU, .inherit = true, .cpus = 1), .run = stay_counted);

KNOWN_BUG(
	swapped_breakpoints, .cases = "lifetime.breakpoints.inherited",
	.signs = { { FINDING_OPEN_ACCEPTED, "*a fifth breakpoint*" } },
	.what = "a breakpoint stays counted against its first task when two tasks swap their events");
