// SPDX-License-Identifier: GPL-2.0-only
/* The words of a program. Saved programs depend on each name and default. */
#include "program/syntax.h"

#include <linux/perf_event.h>

#include "capture/control.h"

#define CHOICE(...) TYPE_CHOICE, .words = ((const char *const[]){ __VA_ARGS__, NULL })
#define RANGES                                                                                     \
	CHOICE("none", "code", "low", "high", "unused", "address", "kernel", "everything", "stop", \
	       "start", "empty", "no-file", "directory", "garbled")
#define MOST_CPU 8191

/* clang-format off */
static const struct bits_word config_words[] = {
	{ "pt", PT_PASS_THROUGH }, { "branch", PT_BRANCH }, { "tsc", PT_TSC },
	{ "noretcomp", PT_NORETCOMP }, { "cyc", PT_CYC }, { "mtc", PT_MTC }, { "ptw", PT_PTW },
	{ "fup_on_ptw", PT_FUP_ON_PTW }, { "pwr_evt", PT_PWR_EVT }, { "event", PT_EVENT },
	{ "notnt", PT_NOTNT }, { NULL },
};

/* These are bits of the word after read_format. None changes which task an event follows. */
static const struct bits_word attr_words[] = {
	{ "exclude_idle", 1 << 7 }, { "mmap", 1 << 8 }, { "comm", 1 << 9 }, { "freq", ATTR_FREQ },
	{ "inherit_stat", 1 << 11 }, { "task", 1 << 13 }, { "watermark", 1 << 14 },
	{ "precise_ip", 1 << 15 }, { "mmap_data", 1 << 17 }, { "exclude_guest", 1 << 20 },
	{ "exclude_callchain_kernel", 1 << 21 }, { "exclude_callchain_user", 1 << 22 },
	{ "mmap2", 1 << 23 }, { "context_switch", 1 << 26 }, { "namespaces", 1 << 28 },
	{ "ksymbol", 1 << 29 }, { "bpf_event", 1 << 30 }, { "cgroup", 1ull << 32 },
	{ "text_poke", 1ull << 33 }, { "build_id", 1ull << 34 }, { "unknown", UNKNOWN_BIT }, { NULL },
};

/* None of these changes the end of the other records, so any two events can share a ring. */
static const struct bits_word field_words[] = {
	{ "addr", PERF_SAMPLE_ADDR }, { "read", PERF_SAMPLE_READ },
	{ "callchain", PERF_SAMPLE_CALLCHAIN }, { "period", PERF_SAMPLE_PERIOD },
	{ "raw", PERF_SAMPLE_RAW }, { "regs_user", PERF_SAMPLE_REGS_USER },
	{ "stack_user", PERF_SAMPLE_STACK_USER }, { "weight", PERF_SAMPLE_WEIGHT },
	{ "data_src", PERF_SAMPLE_DATA_SRC }, { "transaction", PERF_SAMPLE_TRANSACTION },
	{ "regs_intr", PERF_SAMPLE_REGS_INTR }, { "phys_addr", PERF_SAMPLE_PHYS_ADDR },
	{ "cgroup", PERF_SAMPLE_CGROUP }, { "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE },
	{ "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE },
	{ "weight_struct", PERF_SAMPLE_WEIGHT_STRUCT }, { "unknown", UNKNOWN_BIT }, { NULL },
};

static const struct bits_word format_words[] = {
	{ "total_time_enabled", PERF_FORMAT_TOTAL_TIME_ENABLED },
	{ "total_time_running", PERF_FORMAT_TOTAL_TIME_RUNNING }, { "id", PERF_FORMAT_ID },
	{ "group", PERF_FORMAT_GROUP }, { "lost", PERF_FORMAT_LOST }, { "unknown", UNKNOWN_BIT },
	{ NULL },
};

const struct argument_syntax argument_syntax[ARGUMENTS] = {
	[ARG_NEW_EVENT] = { "event", TYPE_EVENT },
	[ARG_NEW_MAPPING] = { "mapping", TYPE_MAPPING },
	[ARG_EVENT] = { "event", TYPE_EVENT },
	[ARG_MAPPING] = { "mapping", TYPE_MAPPING },
	[ARG_TASK] = { "task", CHOICE("t0", "t1", "t2") },
	[ARG_PMU] = { "kind of event", CHOICE("pt", "dummy", "clock", "counter") },
	[ARG_TARGET] = { "task", CHOICE("t0", "t1", "t2", "all") },
	[ARG_TO_CPU] = { "cpu", TYPE_NUMBER, .most = MOST_CPU },
	[ARG_RANGE] = { "range", RANGES },
	[ARG_ADVICE] = { "advice", CHOICE("dontneed", "willneed", "dofork", "dodump", "populate", "remove", "pageout") },
	[ARG_PROTECTION] = { "protection", CHOICE("read", "write", "none") },
	[ARG_ACCESS] = { "access", CHOICE("load", "store", "write", "process_vm_readv", "fork") },
	[ARG_REQUEST] = { "request", CHOICE("reset", "refresh", "period", "read", "pause-output", "resume-output") },

	[ARG_CPU] = { "cpu", TYPE_NUMBER, UINT64_MAX, .most = MOST_CPU },
	[ARG_LEADER] = { "leader", TYPE_EVENT },
	[ARG_OUTPUT] = { "output", TYPE_EVENT },
	[ARG_TO] = { "to", TYPE_EVENT },
	[ARG_ENABLED] = { "enabled" },
	[ARG_INHERIT] = { "inherit" },
	[ARG_ON_EXEC] = { "on-exec" },
	[ARG_KERNEL] = { "kernel" },
	[ARG_NO_USER] = { "no-user" },
	[ARG_PINNED] = { "pinned" },
	[ARG_EXCLUSIVE] = { "exclusive" },
	[ARG_SIDEBAND] = { "sideband" },
	[ARG_BACKWARD] = { "backward" },
	[ARG_CLOCKID] = { "clockid" },
	[ARG_SIGIO] = { "sigio" },
	[ARG_PAUSED] = { "paused" },
	[ARG_WATERMARK] = { "watermark", TYPE_SIZE, .most = UINT32_MAX },
	[ARG_CONFIG] = { "config", TYPE_BITS, PT_PASS_THROUGH | PT_BRANCH | PT_TSC | PT_NORETCOMP,
		.most = UINT64_MAX, .bits = config_words },
	[ARG_AUX_SAMPLE] = { "aux-sample", TYPE_SIZE, .most = UINT32_MAX },
	[ARG_AUX_OUTPUT] = { "aux-output" },
	[ARG_ATTR] = { "attr", TYPE_BITS, .bits = attr_words },
	[ARG_FIELDS] = { "fields", TYPE_BITS, .bits = field_words },
	[ARG_FORMAT] = { "format", TYPE_BITS, .bits = format_words },
	[ARG_WAKEUP] = { "wakeup", TYPE_NUMBER, .most = UINT32_MAX },
	[ARG_PERIOD] = { "period", TYPE_NUMBER, 25, 1, UINT32_MAX },
	[ARG_COUNTER] = { "counter" },
	[ARG_BYTES] = { "bytes", TYPE_SIZE, 4 * KiB, 1, UINT32_MAX },

	[ARG_PAGES] = { "pages", TYPE_NUMBER, 4, .most = 4096 },
	[ARG_SIZE] = { "size", TYPE_SIZE, 16 * KiB, 1, 64 * GiB },
	[ARG_SNAPSHOT] = { "snapshot" },
	[ARG_GAP] = { "gap", TYPE_NUMBER, .most = 1ull << 40 },
	[ARG_MISTAKE] = { "mistake", CHOICE("none", "in-ring", "offset", "size") },
	[ARG_READ_ONLY] = { "read-only" },
	[ARG_PRIVATE] = { "private" },
	[ARG_POPULATE] = { "populate" },
	[ARG_LAZY] = { "lazy" },
	[ARG_LIMITED] = { "limited" },
	[ARG_PART] = { "part" },
	[ARG_RESIZE] = { "resize", CHOICE("none", "grow", "shrink") },

	[ARG_SECOND] = { "second", RANGES },
	[ARG_THIRD] = { "third", RANGES },
	[ARG_GROUP] = { "group" },
	[ARG_TAIL] = { "tail", CHOICE("head", "page", "half", "stay", "beyond") },
	[ARG_RDNORM] = { "rdnorm" },
	[ARG_ROUNDS] = { "rounds", TYPE_NUMBER, 30, 1, 1000000 },
	[ARG_DELAY] = { "delay", TYPE_NUMBER, .most = CONTROL_BYTES },
	[ARG_TIMES] = { "times", TYPE_NUMBER, 1, 1, 1000 },
	[ARG_MAP] = { "map", CHOICE("none", "data", "code") },
	[ARG_THREAD] = { "thread" },
	[ARG_FAIL] = { "fail", TYPE_NUMBER, .most = 100000 },
};

const struct operation_syntax operation_syntax[OPERATIONS] = {
	[OP_OPEN] = { "open", { ARG_NEW_EVENT, ARG_PMU, ARG_TARGET },
		{ ARG_CPU, ARG_LEADER, ARG_OUTPUT, ARG_ENABLED, ARG_INHERIT, ARG_ON_EXEC, ARG_KERNEL,
		  ARG_NO_USER, ARG_PINNED, ARG_EXCLUSIVE, ARG_SIDEBAND, ARG_BACKWARD, ARG_CLOCKID,
		  ARG_SIGIO, ARG_PAUSED, ARG_WATERMARK, ARG_CONFIG, ARG_AUX_SAMPLE, ARG_AUX_OUTPUT,
		  ARG_ATTR, ARG_FIELDS, ARG_FORMAT, ARG_WAKEUP, ARG_FAIL } },
	[OP_PAUSE] = { "pause", { ARG_NEW_EVENT, ARG_EVENT }, { ARG_PERIOD, ARG_COUNTER, ARG_KERNEL, ARG_FAIL } },
	[OP_RESUME] = { "resume", { ARG_NEW_EVENT, ARG_EVENT }, { ARG_PERIOD, ARG_COUNTER, ARG_KERNEL, ARG_FAIL } },
	[OP_SAMPLE] = { "sample", { ARG_NEW_EVENT, ARG_EVENT },
		{ ARG_PERIOD, ARG_COUNTER, ARG_KERNEL, ARG_BYTES, ARG_FIELDS, ARG_FORMAT, ARG_FAIL } },
	[OP_CLOSE] = { "close", { ARG_EVENT } },
	[OP_MAP_RING] = { "map-ring", { ARG_NEW_MAPPING, ARG_EVENT },
		{ ARG_PAGES, ARG_READ_ONLY, ARG_PRIVATE, ARG_POPULATE, ARG_LIMITED, ARG_FAIL } },
	[OP_MAP_AUX] = { "map-aux", { ARG_NEW_MAPPING, ARG_EVENT },
		{ ARG_SIZE, ARG_SNAPSHOT, ARG_GAP, ARG_MISTAKE, ARG_PRIVATE, ARG_POPULATE, ARG_LAZY,
		  ARG_LIMITED, ARG_FAIL } },
	[OP_UNMAP] = { "unmap", { ARG_MAPPING }, { ARG_PART } },
	[OP_MREMAP] = { "mremap", { ARG_MAPPING }, { ARG_PART, ARG_RESIZE } },
	[OP_MADVISE] = { "madvise", { ARG_MAPPING, ARG_ADVICE }, { ARG_PART } },
	[OP_MPROTECT] = { "mprotect", { ARG_MAPPING, ARG_PROTECTION }, { ARG_PART } },
	[OP_TOUCH] = { "touch", { ARG_MAPPING, ARG_ACCESS } },
	[OP_REDIRECT] = { "redirect", { ARG_EVENT }, { ARG_TO } },
	[OP_FILTER] = { "filter", { ARG_EVENT, ARG_RANGE }, { ARG_SECOND, ARG_THIRD, ARG_FAIL } },
	[OP_ENABLE] = { "enable", { ARG_EVENT }, { ARG_GROUP } },
	[OP_DISABLE] = { "disable", { ARG_EVENT }, { ARG_GROUP } },
	[OP_IOCTL] = { "ioctl", { ARG_EVENT, ARG_REQUEST } },
	[OP_DRAIN] = { "drain", { ARG_EVENT }, { ARG_TAIL } },
	[OP_POLL] = { "poll", { ARG_EVENT }, { ARG_RDNORM } },
	[OP_BURST] = { "burst", { ARG_TASK }, { ARG_ROUNDS, ARG_DELAY, ARG_TIMES, ARG_MAP } },
	[OP_FORK] = { "fork", { ARG_TASK }, { ARG_THREAD } },
	[OP_EXEC] = { "exec", { ARG_TASK } },
	[OP_EXIT] = { "exit", { ARG_TASK } },
	[OP_MIGRATE] = { "migrate", { ARG_TASK, ARG_TO_CPU } },
};

const struct bits_word check_words[] = {
	{ "budget", CHECK_BUDGET }, { "leaks", CHECK_LEAKS }, { "growth", CHECK_GROWTH }, { NULL },
};

const struct bits_word hazard_words[] = {
	{ "redirected-aux", HAZARD_REDIRECTED_AUX }, { "second-mapping", HAZARD_SECOND_MAPPING },
	{ "split", HAZARD_SPLIT }, { "huge-aux", HAZARD_HUGE_AUX },
	{ "writable-sample", HAZARD_WRITABLE_SAMPLE }, { "stopped-sample", HAZARD_STOPPED_SAMPLE },
	{ "failed-sampler", HAZARD_FAILED_SAMPLER }, { "failed-aux", HAZARD_FAILED_AUX },
	{ "mixed-blocks", HAZARD_MIXED_BLOCKS }, { "tail-in-page", HAZARD_TAIL_IN_PAGE },
	{ "resume", HAZARD_RESUME }, { "mapping-race", HAZARD_MAPPING_RACE },
	{ "sigio", HAZARD_SIGIO }, { "rdnorm", HAZARD_RDNORM },
	{ "output-flag", HAZARD_OUTPUT_FLAG }, { "kernel-filter", HAZARD_KERNEL_FILTER },
	{ "whole-lap", HAZARD_WHOLE_LAP }, { "redirect-race", HAZARD_REDIRECT_RACE },
	{ "lone-action", HAZARD_LONE_ACTION }, { "group-race", HAZARD_GROUP_RACE },
	{ "fifth-breakpoint", HAZARD_FIFTH_BREAKPOINT }, { "full-start", HAZARD_FULL_START },
	{ "resumed-sample", HAZARD_RESUMED_SAMPLE }, { NULL },
};
/* clang-format on */

size_t choice_count(enum argument argument)
{
	size_t count = 0;

	while (argument_syntax[argument].words[count])
		count++;
	return count;
}

bool operation_takes(enum operation operation, enum argument argument)
{
	for_each_argument(each, operation_syntax[operation].options)
		if (*each == argument)
			return true;
	return false;
}
