// SPDX-License-Identifier: GPL-2.0-only
/* Races between mmap(), munmap() and SET_OUTPUT on one ring and its AUX area. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "race/race.h"

#define ROUNDS 1500

static void open_event(struct racer *racer)
{
	struct perf_event_attr attr = plain_pt_attr(racer->run);

	/* With this watermark each page of AUX is an allocation of its own, and raises a PMI. */
	attr.aux_watermark = PAGE_BYTES;
	racer->shared->fd = open_pt_on_second(racer, &attr);
	racer->shared->other_fd = -1;
	racer->event = (struct event){ racer->shared->fd };
}

static void map_ring(struct racer *racer)
{
	racer->event = (struct event){ racer->shared->fd };
	expect_mmap(racer->run, 0, MAPPED(event_map_ring(&racer->event, RACE_DATA_PAGES)),
		    "the ring in round %u", racer->round);
}

static void open_and_map(struct racer *racer)
{
	open_event(racer);
	map_ring(racer);
}

static void unmap(struct racer *racer)
{
	racer->event.fd = -1;
	event_close(&racer->event);
}

static void unmap_and_close(struct racer *racer)
{
	unmap(racer);
	close(racer->shared->fd);
	if (racer->shared->other_fd >= 0)
		close(racer->shared->other_fd);
}

/* The kernel refuses PAUSE_OUTPUT for an event that has no ring, and only for that. */
static bool has_ring(int fd)
{
	return !ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
}

static void expect_no_ring(struct racer *racer, int fd)
{
	if (has_ring(fd))
		case_fail(racer->run, FINDING_CALL_ACCEPTED,
			  "round %u: an event still has a ring that nothing maps", racer->round);
}

/* The process does not go on, because unmapping such a ring would oops. */
static void expect_ring_and_unmap(struct racer *racer)
{
	if (racer->event.control && !has_ring(racer->shared->fd))
		case_fail(racer->run, FINDING_VIEW_MISMATCH,
			  "round %u: an event has lost its ring, which is still mapped",
			  racer->round);
	unmap(racer);
}

static void expect_unmapped_and_close(struct racer *racer)
{
	expect_ring_and_unmap(racer);
	expect_no_ring(racer, racer->shared->fd);
	if (racer->shared->other_fd >= 0)
		expect_no_ring(racer, racer->shared->other_fd);
	unmap_and_close(racer);
}

RACE_CASE("unmap.unmap", 0, .summary = "a ring's last two munmaps refund it once",
	  RACE("two processes unmap a ring at once",
	       { open_and_map, unmap, expect_unmapped_and_close }, { map_ring, unmap },
	       .rounds = ROUNDS, .budget = true));

RACE_CASE(
	"unmap.map", 0, .summary = "a ring that is mapped during its last munmap stays whole",
	.guards =
		"58a8108bc73d perf: Fix use-after-free when perf mmap() revival races with the last munmap()",
	RACE("one process maps a ring while another unmaps it",
	     { open_and_map, unmap, expect_unmapped_and_close },
	     { NULL, map_ring, expect_ring_and_unmap }, .rounds = ROUNDS, .budget = true));

/* Events of different tasks can share a ring if they are bound to the same CPU. */
static void open_two_events(struct racer *racer)
{
	struct perf_event_attr attr = plain_pt_attr(racer->run);

	open_and_map(racer);
	attr.aux_watermark = PAGE_BYTES;
	racer->shared->other_fd =
		perf_event_open(&attr, 0, racer->cpu[1], -1, PERF_FLAG_FD_CLOEXEC);
	expect_open(racer->run, 0, racer->shared->other_fd, "a second PT event");
}

static int redirect(const struct racer *racer)
{
	return ioctl(racer->shared->other_fd, PERF_EVENT_IOC_SET_OUTPUT, racer->shared->fd);
}

static void try_to_redirect(struct racer *racer)
{
	if (redirect(racer))
		expect_call(racer->run, EINVAL, -1, "SET_OUTPUT to a ring that is being unmapped");
}

RACE_CASE(
	"redirect.unmap", 0, .summary = "no event is left on a ring after its last munmap",
	.guards =
		"68e3c69803da perf/core: Fix data race between perf_event_set_output() and perf_mmap_close()",
	RACE("an event is redirected to a ring while that is unmapped",
	     { open_two_events, unmap, expect_unmapped_and_close }, { NULL, try_to_redirect },
	     .rounds = ROUNDS, .budget = true));

static void open_and_redirect(struct racer *racer)
{
	open_two_events(racer);
	expect_call(racer->run, 0, redirect(racer), "SET_OUTPUT");
}

static void close_other(struct racer *racer)
{
	close(racer->shared->other_fd);
	racer->shared->other_fd = -1;
}

RACE_CASE("close.unmap", 0, .summary = "a ring's writer can be closed during the last munmap",
	  RACE("a redirected event is closed while its ring is unmapped",
	       { open_and_redirect, unmap, expect_unmapped_and_close }, { NULL, close_other },
	       .rounds = ROUNDS, .budget = true));

static void map_ring_through_other(struct racer *racer)
{
	racer->event = (struct event){ racer->shared->other_fd };
	if (event_map_ring(&racer->event, RACE_DATA_PAGES))
		expect_mmap(racer->run, 0, MAP_FAILED, "the ring through a redirected event");
}

/* This runs before the second process is there, so both events are on this one. */
static void skip_unless_both_can_map(struct racer *racer)
{
	struct event owner = own_event(racer->run, dummy_attr(), RACE_DATA_PAGES);
	struct event other = own_event(racer->run, dummy_attr(), NO_RING);

	expect_call(racer->run, 0, ioctl(other.fd, PERF_EVENT_IOC_SET_OUTPUT, owner.fd),
		    "SET_OUTPUT");
	if (event_map_ring(&other, RACE_DATA_PAGES) && errno == EBUSY)
		case_skip(racer->run, "this kernel maps no ring through a redirected event");
	event_close(&other);
	event_close(&owner);
}

RACE_CASE("unmap.unmap.redirected", 0,
	  .summary = "a ring's last munmaps through two events refund it once",
	  .guards = "f91072ed1b72 perf/core: Fix race in the perf_mmap_close() function",
	  RACE("a ring is unmapped through two events at once",
	       { open_and_redirect, unmap, expect_unmapped_and_close },
	       { map_ring_through_other, unmap }, skip_unless_both_can_map, ROUNDS,
	       .budget = true));

static void toggle_aux(struct racer *racer)
{
	struct event *event = &racer->event;

	if (event->aux) {
		event_unmap_aux(event);
		return;
	}
	expect_mmap(racer->run, 0, MAPPED(event_map_aux(event, RACE_AUX_BYTES, 0, false, 0)),
		    "AUX in round %u", racer->round);
}

/* Over four rounds, each process begins with and without the area. The second one is traced. */
static void maybe_map_aux(struct racer *racer)
{
	if (racer->round >> racer->side & 1)
		toggle_aux(racer);
	if (racer->side)
		ioctl(racer->shared->fd, PERF_EVENT_IOC_ENABLE, 0);
}

static void prepare_aux(struct racer *racer)
{
	if (racer->side)
		map_ring(racer);
	else
		open_and_map(racer);
	maybe_map_aux(racer);
}

/* A mapping that has lost its pages gives SIGBUS. */
static void read_aux(struct racer *racer)
{
	for (uint64_t at = 0; racer->event.aux && at < RACE_AUX_BYTES; at += PAGE_BYTES)
		(void)*(volatile uint8_t *)(racer->event.aux + at);
	if (racer->side)
		expect_ring_and_unmap(racer);
	else
		expect_unmapped_and_close(racer);
}

RACE_CASE("aux", 0, .summary = "two processes can map and unmap an AUX area at once",
	  RACE("two processes map and unmap AUX at once", { prepare_aux, toggle_aux, read_aux },
	       { prepare_aux, toggle_aux, read_aux }, .rounds = ROUNDS));

static void prepare_redirected_aux(struct racer *racer)
{
	if (racer->side)
		map_ring_through_other(racer);
	else
		open_and_redirect(racer);
	maybe_map_aux(racer);
}

RACE_CASE("aux.redirected", 0,
	  .summary = "AUX can be mapped and unmapped through two events at once",
	  .guards = "2ab9d830262c perf/aux: Fix AUX buffer serialization",
	  RACE("AUX is mapped and unmapped through two events at once",
	       { prepare_redirected_aux, toggle_aux, read_aux },
	       { prepare_redirected_aux, toggle_aux, read_aux }, skip_unless_both_can_map, ROUNDS));

static void open_with_aux(struct racer *racer)
{
	open_and_map(racer);
	toggle_aux(racer);
}

/* The branches of the loop are trace, which a PT that has not been stopped writes to freed pages. */
static void enable_and_run(struct racer *racer)
{
	expect_call(racer->run, 0, ioctl(racer->shared->fd, PERF_EVENT_IOC_ENABLE, 0), "ENABLE");
	for (int i = 0; i < 100; i++)
		other_call_is_done(racer);
}

RACE_CASE("enable.unmap", 0,
	  .summary = "an event that starts during the last munmap of AUX is stopped",
	  RACE("an event is enabled while its AUX area is unmapped",
	       { open_with_aux, toggle_aux, expect_unmapped_and_close }, { NULL, enable_and_run },
	       .rounds = ROUNDS, .budget = true));

/* The buffer belongs to an event that never runs, and the second process writes to it. */
static void trace_into_other(struct racer *racer)
{
	struct race_shared *shared = racer->shared;

	open_two_events(racer);
	unmap(racer);
	map_ring_through_other(racer);
	toggle_aux(racer);
	expect_call(racer->run, 0, ioctl(shared->fd, PERF_EVENT_IOC_SET_OUTPUT, shared->other_fd),
		    "SET_OUTPUT");
	expect_call(racer->run, 0, ioctl(shared->fd, PERF_EVENT_IOC_ENABLE, 0), "ENABLE");
}

static void leave_and_unmap_aux(struct racer *racer)
{
	expect_call(racer->run, 0, ioctl(racer->shared->fd, PERF_EVENT_IOC_SET_OUTPUT, -1L),
		    "SET_OUTPUT to no event");
	toggle_aux(racer);
}

/* Waiting for a child switches this process out and in, and never leaves its CPU idle. */
static void switch_and_run(struct racer *racer)
{
	if (!fork_sharing_descriptors(racer->run))
		_exit(0);
	join_child(racer->run, -1);
	while (!other_call_is_done(racer))
		;
}

RACE_CASE("redirect.switch", 0,
	  .summary = "an event that is scheduled in during SET_OUTPUT lets go of its old AUX area",
	  RACE("a task is switched in while its event leaves a buffer, which is then unmapped",
	       { trace_into_other, leave_and_unmap_aux, unmap_and_close }, { NULL, switch_and_run },
	       .rounds = ROUNDS));

RACE_CASE("aux.unmap-ring", 0,
	  .summary = "a ring can be unmapped while its first AUX area is allocated",
	  RACE("one process unmaps a ring while another maps its AUX area",
	       { open_and_map, toggle_aux, read_aux }, { map_ring, unmap }, .rounds = ROUNDS));

static void map_ring_with_fault(struct racer *racer, int nth)
{
	size_t bytes = (1 + RACE_DATA_PAGES) * PAGE_BYTES;
	void *address = address_without_page_tables(racer->run);

	fault_arm(&racer->fault, nth);
	address = mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		       racer->event.fd, 0);
	fault_disarm(&racer->fault);
	if (address != MAP_FAILED)
		racer->event = (struct event){ racer->event.fd, .control = address, bytes };
}

/* Finds the last allocation that makes the mmap() fail. On newer kernels it is a page table. */
static void find_last_allocation(struct racer *racer)
{
	for (int nth = 1, mapped_in_a_row = 0; mapped_in_a_row < 3; nth++) {
		racer->event = own_event(racer->run, dummy_attr(), NO_RING);
		map_ring_with_fault(racer, nth);
		mapped_in_a_row = racer->event.control ? mapped_in_a_row + 1 : 0;
		if (!racer->event.control)
			racer->nth = nth;
		event_close(&racer->event);
	}
}

static void fail_to_map_ring(struct racer *racer)
{
	map_ring_with_fault(racer, MAX(racer->nth - (int)(racer->round % 3), 1));
}

RACE_CASE("failed-map.map", 0,
	  .summary = "an mmap that fails does not harm another of the same ring",
	  .guards = "77de62ad3de3 perf/core: Fix refcount bug and potential UAF in perf_mmap",
	  RACE("one process maps a ring while another fails to",
	       { open_event, fail_to_map_ring, expect_unmapped_and_close },
	       { NULL, map_ring, expect_ring_and_unmap }, find_last_allocation, ROUNDS,
	       .injects = true));

/* The fault comes among the pages of the area, well before the mmap() could succeed. */
#define FAILING_AUX_BYTES (64 * PAGE_BYTES)
#define FAILING_ALLOCATION 32

static void announce_aux(struct racer *racer)
{
	open_and_redirect(racer);
	event_announce_aux(&racer->event, FAILING_AUX_BYTES, 0, false);
}

static void fail_to_map_aux(struct racer *racer)
{
	void *address;

	fault_arm(&racer->fault, FAILING_ALLOCATION);
	address = mmap(NULL, FAILING_AUX_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
		       racer->shared->other_fd, (1 + RACE_DATA_PAGES) * PAGE_BYTES);
	fault_disarm(&racer->fault);
	if (address != MAP_FAILED)
		munmap(address, FAILING_AUX_BYTES);
}

/* The first mapping is left as racer->other_view, since munmap() now would be another race. */
static void map_ring_again(struct racer *racer)
{
	racer->other_view = racer->event;
	map_ring(racer);
	if (racer->event.control->aux_size != FAILING_AUX_BYTES)
		case_fail(
			racer->run, FINDING_VIEW_MISMATCH,
			"a second mapping of the ring shows another page in place of the control page");
}

static void unmap_both_and_close(struct racer *racer)
{
	munmap(racer->other_view.control, racer->other_view.ring_bytes);
	expect_unmapped_and_close(racer);
}

/* A kernel with that bug is left with corrupt lists of free pages, which a later case would meet. */
RACE_CASE_WITH_FLAGS(
	"failed-aux.map", 0, CASE_LAST,
	.summary = "a ring that is mapped while AUX is allocated shows its own pages",
	.guards = "5948aaf64f81 perf/aux: Fix page UAF in map_range()",
	RACE("a ring is mapped while its AUX area is being allocated through another event",
	     { announce_aux, map_ring_again, unmap_both_and_close }, { NULL, fail_to_map_aux },
	     .rounds = ROUNDS / 5, .injects = true));
