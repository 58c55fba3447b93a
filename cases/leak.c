// SPDX-License-Identifier: GPL-2.0-only
/*
 * The leak family: after an event's life, everything that it took is back.
 *
 * Each case repeats one life, from perf_event_open() to close(). It checks the kernel's pages and
 * objects, the lock budget, the file that filters name and the claim on the PMU, and ends with a
 * verified trace.
 */
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/call-text.h"
#include "lib/budget.h"
#include "lib/companion.h"
#include "lib/expect.h"
#include "lib/filter-file.h"
#include "lib/fresh.h"
#include "lib/leak.h"
#include "lib/room.h"
#include "record/aux-action.h"

#define ROUNDS 8
#define TRIGGER_ROUNDS 3
#define PREEMPTIONS 10

struct life {
	struct case_run *run;
	struct trace *trace; /* has the workload */
};

struct plan {
	const char *what;
	void (*live)(struct life *life);
	bool filters; /* it uses FILTER_FILE */
	void (*explain)(const struct case_run *run, struct text *text);
};

static void live_once(void *context)
{
	struct life *life = context;

	((const struct plan *)life->run->data)->live(life);
}

static void takes_all_back(struct case_run *run)
{
	const struct plan *plan = run->data;
	struct life life = { run, trace_without_events(run) };
	struct budget budget = budget_open(run);

	if (plan->filters)
		filter_file_create(run);
	live_once(&life);
	if (budget_check(&budget, "the event was closed"))
		expect_no_growth(run, &(struct repeatable){ plan->what, live_once, &life });
	if (plan->filters)
		filter_file_remove(run, "the events were closed");
	expect_pmu_free(run, "the events were closed");
	trace_close(life.trace);
	trace_finish(trace_open(run, run->config));
}

static void probe(struct case_run *run)
{
	usage_probe(run);
	budget_probe(run);
}

static void explain(struct case_run *run, struct text *text)
{
	const struct plan *plan = run->data;

	if (plan->explain)
		plan->explain(run, text);
	text_printf(text, "repeat: %s\n", plan->what);
	explain_pmu_free(run, text);
	budget_explain(run, text);
}

#define LEAK(words, more_needs, ...)                                                         \
	CASE(leak, words, .needs = NEED_ROOT | NEED_CPU_WIDE | (more_needs), .probe = probe, \
	     .explain = explain, .seconds = 180, .run = takes_all_back, __VA_ARGS__)
#define PLAN(...) .data = (&(const struct plan){ __VA_ARGS__ })
#define SMALL .aux_bytes = 16 * KiB, .ring_pages = 8, .cpus = 1
#define SMALL_SNAPSHOT SMALL, .mode = MODE_SNAPSHOT

static struct event mapped_event(struct life *life)
{
	struct event event = trace_new_event(life->trace);

	map_ring_of(life->trace, &event);
	map_aux_of(life->trace, &event);
	return event;
}

static void run_rounds(struct life *life, const struct event *event, uint32_t rounds)
{
	trace_switch(life->trace, event, true);
	trace_burst_untraced(life->trace, rounds);
}

/* The event is still enabled when it is closed. */
static void trace_and_close(struct life *life)
{
	struct event event = mapped_event(life);

	run_rounds(life, &event, ROUNDS);
	event_close(&event);
}

#define PLAIN PLAN("an event is opened, mapped, traced and closed", trace_and_close)

LEAK("full", 0, PLAIN, .summary = "a writable AUX area leaves nothing behind", CONFIG(SMALL));

LEAK("snapshot", 0, PLAIN, .summary = "a snapshot area leaves nothing behind",
     CONFIG(SMALL_SNAPSHOT), .flags = CASE_SLOW);

LEAK("single-range", NEED_SINGLE_RANGE, PLAIN,
     .summary = "a snapshot of one page, which has no ToPA table, leaves nothing behind",
     CONFIG(.mode = MODE_SNAPSHOT, .aux_bytes = 4 * KiB, .cpus = 1), .flags = CASE_SLOW);

LEAK("system", 0, PLAIN, .summary = "a CPU-wide event leaves nothing behind",
     CONFIG(SMALL_SNAPSHOT, .scope = SCOPE_SYSTEM), .flags = CASE_SLOW);

/* A table has room for 507 regions. */
LEAK("tables", 0, PLAIN, .summary = "an area with several ToPA tables leaves nothing behind",
     CONFIG(.aux_bytes = 2 * MiB, .watermark_bytes = 4 * KiB, .cpus = 1), .flags = CASE_RISKY);

static void enable_without_aux(struct life *life)
{
	struct event event = trace_new_event(life->trace);

	run_rounds(life, &event, 1);
	trace_switch(life->trace, &event, false);
	map_ring_of(life->trace, &event);
	run_rounds(life, &event, 1);
	event_close(&event);
}

LEAK("no-aux", 0, PLAN("an event runs without an AUX area", enable_without_aux),
     .summary = "an event that could not start leaves nothing behind", CONFIG(SMALL),
     .flags = CASE_SLOW);

/* The second start finds no room, which is a path of its own in perf_aux_output_begin(). */
static void overrun_and_close(struct life *life)
{
	struct event event = mapped_event(life);

	run_rounds(life, &event, event.aux_bytes / ROUND_LEAST_BYTES + 1);
	trace_switch(life->trace, &event, false);
	trace_burst_without_room(life->trace, &event, 1, PREEMPTIONS);
	event_set_tail(&event, event_head(&event) - event.aux_bytes + PAGE_BYTES / 2);
	trace_burst_without_room(life->trace, &event, 1, PREEMPTIONS);
	event_close(&event);
}

LEAK("overrun", 0, PLAN("a buffer fills, and its event is enabled again", overrun_and_close),
     .summary = "a buffer that was full leaves nothing behind", CONFIG(SMALL), .flags = CASE_SLOW);

static void map_again(struct life *life)
{
	struct event event = mapped_event(life);

	run_rounds(life, &event, ROUNDS);
	event_unmap_aux(&event);
	trace_burst_untraced(life->trace, 1);
	map_aux_of(life->trace, &event);
	run_rounds(life, &event, ROUNDS);
	event.aux = move_mapping(life->run, event.aux, event.aux_bytes, "AUX area");
	/* The descriptor and the ring go first, so that the last munmap() frees it all. */
	close(event.fd);
	munmap(event.control, event.ring_bytes);
	event_unmap_aux(&event);
}

LEAK("remap", 0, PLAN("AUX is unmapped while tracing, mapped again and moved", map_again),
     .summary = "an area that is replaced, moved and unmapped last leaves nothing behind",
     CONFIG(SMALL), .flags = CASE_SLOW);

static void set_filter(struct life *life, const struct event *event, const char *filter)
{
	expect_call(life->run, 0, ioctl(event->fd, PERF_EVENT_IOC_SET_FILTER, filter),
		    "SET_FILTER \"%s\"", filter);
}

static void replace_filters(struct life *life)
{
	struct event event = mapped_event(life);

	set_filter(life, &event, FILTER_ON_FILE);
	run_rounds(life, &event, 1);
	set_filter(life, &event, FILTER_ON_FILE);
	set_filter(life, &event, "");
	set_filter(life, &event, FILTER_ON_FILE);
	event_close(&event);
}

LEAK("filter", NEED_IP_FILTER,
     PLAN("filters on a file are set, replaced and cleared", replace_filters, .filters = true),
     .summary = "filters leave no memory and no reference to their file behind", CONFIG(SMALL));

/* One child ends before the event is closed, and one after. */
static void fork_and_close(struct life *life)
{
	struct event event;
	pid_t survivor;

	event_open(&event, &life->trace->attr, 0, life->trace->event->cpu);
	expect_open(life->run, 0, event.fd, "an inherited PT event");
	map_ring_of(life->trace, &event);
	map_aux_of(life->trace, &event);
	set_filter(life, &event, FILTER_ON_FILE);
	trace_switch(life->trace, &event, true);
	kill_child(fork_sleeper(life->run));
	survivor = fork_sleeper(life->run);
	event_close(&event);
	kill_child(survivor);
}

static void explain_own(const struct case_run *run, struct text *text)
{
	struct perf_event_attr attr = config_attr(run->config, run->pmu);

	describe_open(text, run->pmu, &attr, 0, SOME_CPU, -1, PERF_FLAG_FD_CLOEXEC,
		      "the event that the case's children inherit");
}

LEAK("inherit", NEED_IP_FILTER,
     PLAN("children inherit a filtered event", fork_and_close, true, explain_own),
     .summary = "inherited events leave nothing behind",
     CONFIG(SMALL, .scope = SCOPE_PERCPU, .inherit = true), .flags = CASE_SLOW);

static void outlive_the_task(struct life *life)
{
	pid_t child = fork_sleeper(life->run);
	struct event event;

	event_open(&event, &life->trace->attr, child, NO_CPU);
	expect_open(life->run, 0, event.fd, "a PT event on a child");
	map_ring_of(life->trace, &event);
	map_aux_of(life->trace, &event);
	set_filter(life, &event, FILTER_ON_FILE);
	trace_switch(life->trace, &event, true);
	kill_child(child);
	set_filter(life, &event, FILTER_ON_FILE);
	event_close(&event);
}

LEAK("exit", NEED_IP_FILTER,
     PLAN("a traced task is killed before its event is closed", outlive_the_task, .filters = true),
     .summary = "an event that outlives its task leaves nothing behind", CONFIG(SMALL),
     .flags = CASE_SLOW);

static struct companion software_event(void)
{
	return (struct companion){ dummy_attr(), "software events that write to other rings" };
}

static void set_output(struct life *life, int fd, long output_fd)
{
	expect_call(life->run, 0, ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, output_fd), "SET_OUTPUT");
}

/* Each way to leave a ring is taken once: for another ring, for none, by munmap() and by close(). */
static void redirect_and_close(struct life *life)
{
	struct event event = mapped_event(life);
	struct event other = { companion_open(life->trace, software_event()) };
	int writers[4];

	map_ring_of(life->trace, &other);
	array_for_each(fd, writers) {
		*fd = companion_open(life->trace, software_event());
		set_output(life, *fd, event.fd);
	}
	set_output(life, writers[0], other.fd);
	set_output(life, writers[1], -1);
	close(writers[2]);
	event_close(&event);
	close(writers[3]);
	close(writers[1]);
	close(writers[0]);
	event_close(&other);
}

static void explain_software(const struct case_run *run, struct text *text)
{
	companion_explain(run, text, software_event());
}

LEAK("redirect", 0,
     PLAN("events are redirected from ring to ring", redirect_and_close,
	  .explain = explain_software),
     .summary = "a ring is freed however its other writers leave it", CONFIG(SMALL),
     .flags = CASE_SLOW);

static struct companion sampler(const struct case_run *run)
{
	struct companion event = breakpoint(run->config, "round", TRIGGER_ROUNDS);

	event.attr.sample_type |= PERF_SAMPLE_AUX;
	event.attr.aux_sample_size = KiB;
	return event;
}

/* A member of the group refers to the PT event, so each of them is closed first once. */
static void trigger_and_close(struct life *life, struct companion trigger)
{
	for (int leader_first = 0; leader_first < 2; leader_first++) {
		struct event event = mapped_event(life);
		int fd = perf_event_open(&trigger.attr, life->trace->worker.pid, NO_CPU, event.fd,
					 PERF_FLAG_FD_CLOEXEC);

		expect_open(life->run, 0, fd, "%s", trigger.what);
		set_output(life, fd, event.fd);
		run_rounds(life, &event, ROUNDS);
		if (leader_first)
			event_close(&event);
		close(fd);
		if (!leader_first)
			event_close(&event);
	}
}

static void sample_and_close(struct life *life)
{
	trigger_and_close(life, sampler(life->run));
}

static void explain_sampler(const struct case_run *run, struct text *text)
{
	companion_explain(run, text, sampler(run));
}

LEAK("sample", NEED_AUX_SAMPLE,
     PLAN("a group takes AUX samples", sample_and_close, .explain = explain_sampler),
     .summary = "AUX samples leave nothing behind", CONFIG(SMALL_SNAPSHOT), .flags = CASE_SLOW);

static struct companion pauser(const struct case_run *run)
{
	struct companion event = breakpoint(run->config, "round", TRIGGER_ROUNDS);

	aux_action_set(&event.attr, AUX_PAUSE);
	return event;
}

static void pause_and_close(struct life *life)
{
	trigger_and_close(life, pauser(life->run));
}

static void explain_pauser(const struct case_run *run, struct text *text)
{
	companion_explain(run, text, pauser(run));
}

LEAK("pause", NEED_AUX_ACTION,
     PLAN("a group pauses its trace", pause_and_close, .explain = explain_pauser),
     .summary = "a paused event leaves nothing behind", CONFIG(SMALL), .flags = CASE_SLOW);
