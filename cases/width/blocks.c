// SPDX-License-Identifier: GPL-2.0-only
/*
 * The width family: a buffer whose regions differ in size.
 *
 * Fault injection leaves the page allocator only so many pages for blocks of more than one. The
 * area then has blocks of 32, 32, 16, 8, 4 and 2 pages, and single pages after those. Each block
 * is aligned to its size, so this does not meet the known bug of error.alloc.aux.fallback.
 */
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "lib/fault.h"
#include "lib/room.h"

#define FAIL_PAGE_ALLOC "/sys/kernel/debug/fail_page_alloc/"
#define MAKE_IT_FAIL "/proc/thread-self/make-it-fail"

#define AUX_PAGES 128
#define LARGE_PAGES 32

/* An allocation succeeds while "space" is larger than it. Each failure counts "times" down. */
#define SPACE_PAGES 95
#define MOST_FAILURES 100000

static void set(struct case_run *run, const char *path, long value)
{
	char *text = xasprintf("%ld", value);

	if (case_set_text(run, path, text))
		case_broken(run, "%s: %m", path);
	free(text);
}

static long get(struct case_run *run, const char *path)
{
	struct error error;
	long value;

	if (file_read_long(path, &value, &error))
		case_broken(run, "%s", error.message);
	return value;
}

/*
 * With "task-filter", only a marked thread's allocations fail. The file is opened before the mark
 * is set, because open() itself needs more than a page at once on a kernel with KASAN.
 */
static void map_aux_as_marked_thread(struct trace *trace)
{
	int fd = open(MAKE_IT_FAIL, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, "1", 1) != 1)
		case_broken(trace->run, MAKE_IT_FAIL ": %m");
	trace_map_aux(trace, trace->event);
	if (write(fd, "0", 1) != 1)
		case_broken(trace->run, MAKE_IT_FAIL ": %m");
	close(fd);
}

static struct trace *open_in_mixed_blocks(struct case_run *run)
{
	struct trace *trace = trace_open(run, run->config);

	event_unmap_aux(trace->event);
	fault_allow(run);
	set(run, FAIL_PAGE_ALLOC "min-order", 1);
	set(run, FAIL_PAGE_ALLOC "task-filter", 1);
	set(run, FAIL_PAGE_ALLOC "times", MOST_FAILURES);
	set(run, FAIL_PAGE_ALLOC "space", SPACE_PAGES);
	set(run, FAIL_PAGE_ALLOC "probability", 100);
	map_aux_as_marked_thread(trace);
	if (get(run, FAIL_PAGE_ALLOC "times") == MOST_FAILURES ||
	    get(run, FAIL_PAGE_ALLOC "space") > SPACE_PAGES - LARGE_PAGES)
		case_missed(run, "the AUX area did not get both large and small blocks");
	return trace;
}

static void crosses_each_block(struct case_run *run)
{
	struct trace *trace = open_in_mixed_blocks(run);

	trace_fill(trace);
	trace_verify(trace);
}

/* Whatever the blocks are, a region ends at each multiple of the largest. */
static void stops_at_each_limit(struct case_run *run)
{
	struct trace *trace = open_in_mixed_blocks(run);

	for (uint64_t pages = LARGE_PAGES; pages <= AUX_PAGES + LARGE_PAGES; pages += LARGE_PAGES)
		trace_fill_to(trace, pages * PAGE_BYTES);
}

/* The driver looks up the region of aux_head at each start. */
static void restarts_in_each_block(struct case_run *run)
{
	struct trace *trace = open_in_mixed_blocks(run);
	const uint32_t rounds = PAGE_BYTES / ROUND_LEAST_BYTES;

	for (int burst = 0; burst < AUX_PAGES + LARGE_PAGES; burst++) {
		trace_enable(trace);
		trace_burst(trace, rounds);
		trace_disable(trace);
		trace_read_records(trace);
	}
	trace_snapshot(trace, true);
	trace_verify(trace);
}

#define MIXED_BLOCKS(...)                                                                \
	.needs = NEED_ROOT | NEED_MULTI_TOPA, .flags = CASE_RISKY, .probe = fault_probe, \
	CONFIG(.cpus = 1, .aux_bytes = AUX_PAGES * PAGE_BYTES, __VA_ARGS__)

CASE(width, "blocks.drain",
     .summary = "regions of many sizes hold the exact sequence, lap after lap",
     MIXED_BLOCKS(.mode = MODE_DRAIN), .run = crosses_each_block);

CASE(width, "blocks.stop", .summary = "a trace stops at the tail among regions of many sizes",
     MIXED_BLOCKS(.watermark_bytes = LARGE_PAGES * PAGE_BYTES), .run = stops_at_each_limit);

CASE(width, "blocks.snapshot",
     .summary = "a snapshot goes on from aux_head in a region of any size",
     MIXED_BLOCKS(.mode = MODE_SNAPSHOT), .run = restarts_in_each_block);
