// SPDX-License-Identifier: GPL-2.0-only
/* Writes the system call of a program's step in C. cases/program/calls.c makes the same calls. */
#include "reproducer/step-call.h"

#include <inttypes.h>

#include "program/attr.h"
#include "program/syntax.h"
#include "record/aux-action.h"
#include "reproducer/reproducer.h"

#define CODE_FILE "@/proc/self/fd/100"

void step_add_attr(struct text *text, const struct model *model, const struct program_step *step)
{
	static const char *const types[] = {
		[KIND_PT] = ".type = attr.type,",
		[KIND_DUMMY] = ".type = PERF_TYPE_SOFTWARE,",
		[KIND_CLOCK] = ".type = PERF_TYPE_SOFTWARE,",
		[KIND_COUNTER] = ".type = PERF_TYPE_HARDWARE,",
		[KIND_BREAKPOINT] = ".type = PERF_TYPE_BREAKPOINT, .bp_addr = ROUND,",
	};
	struct perf_event_attr attr = step_attr(model, step, &(struct workload_symbols){ 0 });
	char *first =
		xasprintf("%s .size = sizeof(attr),", types[model_new_event(model, step).kind]);

	text_printf(text, "\tevent_attr = (struct perf_event_attr){\n");
	reproducer_add_attr(text, "\t\t", first, &attr);
	text_printf(text, "\t};\n");
	if (aux_action_get(&attr))
		text_printf(text, "\tset_aux_action(&event_attr, %u);\n", aux_action_get(&attr));
	if (step_get(step, ARG_ATTR) & UNKNOWN_BIT)
		text_printf(text, "\t((__u8 *)&event_attr)[%zu] |= 0x80; /* the last flag */\n",
			    offsetof(struct perf_event_attr, wakeup_events) - 1);
	free(first);
}

static void add_open(struct text *text, const struct model *model, const struct program_step *step)
{
	struct model_event event = model_new_event(model, step);
	int output = model_output_of(model, step);
	int other = event.leader != NONE ? event.leader : output;

	text_printf(text, "syscall(SYS_perf_event_open, &event_attr, ");
	if (event_is_cpu_wide(&event))
		text_printf(text, "-1, %d, ", event.cpu);
	else
		text_printf(text, "tasks[%d].tid, %d, ", event.task, event.cpu);
	if (other == NONE)
		text_printf(text, "-1,");
	else
		text_printf(text, "event_fd[%d],", other);
	text_printf(text, "\n\t\t\t\t   PERF_FLAG_FD_CLOEXEC%s%s)",
		    output != NONE ? " | PERF_FLAG_FD_OUTPUT" : "",
		    output != NONE && event.leader == NONE ? " | PERF_FLAG_FD_NO_GROUP" : "");
}

uint64_t step_mapped_bytes(const struct program_step *step)
{
	if (step->operation == OP_MAP_AUX)
		return step_get(step, ARG_SIZE);
	return (1 + step_get(step, ARG_PAGES)) * PAGE_BYTES;
}

static void add_mmap(struct text *text, const struct model *model, const struct program_step *step)
{
	bool read_only = step_has(step, ARG_READ_ONLY) || step_has(step, ARG_SNAPSHOT);
	bool is_aux = step->operation == OP_MAP_AUX;

	text_printf(text,
		    "mmap(%s, %#" PRIx64
		    ", PROT_READ%s, %s%s,\n\t\t\t       event_fd[%d], %#" PRIx64 ")",
		    step_has(step, ARG_FAIL) ? "FAR" : "NULL", step_mapped_bytes(step),
		    read_only ? "" : " | PROT_WRITE",
		    step_has(step, ARG_PRIVATE) ? "MAP_PRIVATE" : "MAP_SHARED",
		    step_has(step, ARG_POPULATE) ? " | MAP_POPULATE" : "",
		    (int)step->value[ARG_EVENT], is_aux ? model_aux_offset(model, step) : 0);
}

static void add_mremap(struct text *text, const struct program_step *step, uint64_t whole_bytes,
		       uint64_t bytes)
{
	enum resize resize = step_get(step, ARG_RESIZE);

	text_printf(text, "mremap(mapping[%d], %#" PRIx64 ", ", (int)step->value[ARG_MAPPING],
		    resize == RESIZE_SHRINK ? whole_bytes : bytes);
	if (resize == RESIZE_SHRINK)
		text_printf(text, "0x1000, 0)");
	else if (resize == RESIZE_GROW)
		text_printf(text, "%#llx, MREMAP_MAYMOVE)", bytes + PAGE_BYTES);
	else
		text_printf(text,
			    "%#" PRIx64
			    ", MREMAP_MAYMOVE | MREMAP_FIXED,\n\t\t\t\t reserve(%#" PRIx64 "))",
			    bytes, bytes);
}

static void add_touch(struct text *text, const struct program_step *step, uint64_t bytes)
{
	static const char *const functions[] = {
		[ACCESS_WRITE] = "write_from",
		[ACCESS_REMOTE] = "read_remotely",
		[ACCESS_FORK] = "msync_in_child",
	};
	enum access access = step_get(step, ARG_ACCESS);
	int index = (int)step->value[ARG_MAPPING];

	if (access == ACCESS_LOAD)
		text_printf(text, "(read_pages(mapping[%d], %#" PRIx64 "), 0)", index, bytes);
	else if (access == ACCESS_STORE)
		text_printf(text, "uname(mapping[%d] + %#llx)", index, bytes - PAGE_BYTES);
	else
		text_printf(text, "%s(mapping[%d])", functions[access], index);
}

static void add_use_of_mapping(struct text *text, const struct model *model,
			       const struct program_step *step)
{
	/* Older headers lack the names of the last two. */
	static const char *const advice[] = {
		[ADVICE_DONTNEED] = "MADV_DONTNEED",
		[ADVICE_WILLNEED] = "MADV_WILLNEED",
		[ADVICE_DOFORK] = "MADV_DOFORK",
		[ADVICE_DODUMP] = "MADV_DODUMP",
		[ADVICE_REMOVE] = "MADV_REMOVE",
		[ADVICE_PAGEOUT] = "21 /* MADV_PAGEOUT */",
		[ADVICE_POPULATE] = "22 /* MADV_POPULATE_READ */",
	};
	static const char *const protection[] = {
		[PROTECTION_READ] = "PROT_READ",
		[PROTECTION_WRITE] = "PROT_READ | PROT_WRITE",
		[PROTECTION_NONE] = "PROT_NONE",
	};
	int index = (int)step->value[ARG_MAPPING];
	uint64_t whole_bytes = model->mapping[index].bytes;
	uint64_t bytes = step_has(step, ARG_PART) ? PAGE_BYTES : whole_bytes;

	if (step->operation == OP_UNMAP)
		text_printf(text, "munmap(mapping[%d], %#" PRIx64 ")", index, bytes);
	else if (step->operation == OP_MADVISE)
		text_printf(text, "madvise(mapping[%d], %#" PRIx64 ", %s)", index, bytes,
			    advice[step_get(step, ARG_ADVICE)]);
	else if (step->operation == OP_MPROTECT)
		text_printf(text, "mprotect(mapping[%d], %#" PRIx64 ", %s)", index, bytes,
			    protection[step_get(step, ARG_PROTECTION)]);
	else if (step->operation == OP_MREMAP)
		add_mremap(text, step, whole_bytes, bytes);
	else
		add_touch(text, step, whole_bytes);
}

/* The ranges are those of the file that begin() makes, in templates/program.in. */
static void add_filter(struct text *text, const struct program_step *step)
{
	static const enum argument arguments[] = { ARG_RANGE, ARG_SECOND, ARG_THIRD };
	static const char *const ranges[] = {
		[RANGE_CODE] = "filter 0x40000/0x21000" CODE_FILE,
		[RANGE_LOW] = "filter 0x40000/0x1000" CODE_FILE,
		[RANGE_HIGH] = "filter 0x50000/0x11000" CODE_FILE,
		[RANGE_UNUSED] = "filter 0x48000/0x80" CODE_FILE,
		[RANGE_ADDRESS] = "filter 0x35240000/0x21000",
		[RANGE_KERNEL] = "filter 0xffffffff80000000/0x40000000",
		[RANGE_EVERYTHING] = "filter 0/0xffffffffffffffff",
		[RANGE_STOP] = "stop 0x60000/1" CODE_FILE,
		[RANGE_START] = "start 0x40000/0x21000" CODE_FILE,
		[RANGE_EMPTY] = "filter 0x40000/0" CODE_FILE,
		[RANGE_NO_FILE] = "filter 0x40000/0x21000@/proc/self/no-such-file",
		[RANGE_DIRECTORY] = "filter 0x40000/0x21000@/proc",
		[RANGE_GARBLED] = "sieve 0x40000/0x21000" CODE_FILE,
	};
	const char *separator = "";

	text_printf(text, "SET_FILTER, \"");
	array_for_each(argument, arguments) {
		if (step_get(step, *argument) == RANGE_NONE)
			continue;
		text_printf(text, "%s%s", separator, ranges[step_get(step, *argument)]);
		separator = ",";
	}
	text_printf(text, "\"");
}

static void add_ioctl(struct text *text, const struct program_step *step)
{
	static const char *const requests[] = {
		[REQUEST_RESET] = "RESET, 0L",
		[REQUEST_REFRESH] = "REFRESH, 3L",
		[REQUEST_PERIOD] = "PERIOD, &(__u64){ 50021 }",
		[REQUEST_PAUSE_OUTPUT] = "PAUSE_OUTPUT, 1L",
		[REQUEST_RESUME_OUTPUT] = "PAUSE_OUTPUT, 0L",
	};

	text_printf(text, "ioctl(event_fd[%d], PERF_EVENT_IOC_", (int)step->value[ARG_EVENT]);
	if (step->operation == OP_IOCTL)
		text_printf(text, "%s", requests[step_get(step, ARG_REQUEST)]);
	else if (step->operation == OP_FILTER)
		add_filter(text, step);
	else if (step->operation == OP_REDIRECT && step_has(step, ARG_TO))
		text_printf(text, "SET_OUTPUT, (long)event_fd[%d]", (int)step->value[ARG_TO]);
	else if (step->operation == OP_REDIRECT)
		text_printf(text, "SET_OUTPUT, -1L");
	else
		text_printf(text, "%s, %s", step->operation == OP_ENABLE ? "ENABLE" : "DISABLE",
			    step_has(step, ARG_GROUP) ? "PERF_IOC_FLAG_GROUP" : "0");
	text_printf(text, ")");
}

void step_add_call(struct text *text, const struct model *model, const struct program_step *step)
{
	int event = (int)step->value[ARG_EVENT];

	if (step_has(step, ARG_NEW_EVENT))
		add_open(text, model, step);
	else if (step_has(step, ARG_NEW_MAPPING))
		add_mmap(text, model, step);
	else if (step_has(step, ARG_MAPPING))
		add_use_of_mapping(text, model, step);
	else if (step->operation == OP_CLOSE)
		text_printf(text, "close(event_fd[%d])", event);
	else if (step->operation == OP_IOCTL && step_get(step, ARG_REQUEST) == REQUEST_READ)
		text_printf(text, "read(event_fd[%d], (char[%d]){ 0 }, %d)", event, READ_BYTES,
			    READ_BYTES);
	else
		add_ioctl(text, step);
}
