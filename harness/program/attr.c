// SPDX-License-Identifier: GPL-2.0-only
/* Turns the words of a step into what its system call takes. */
#include "program/attr.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <time.h>

#include "capture/config.h"
#include "record/aux-action.h"

#define CLOCK_PERIOD_NS 2000000

/* A counter counts instructions, and overflows after this many for each unit of a step's period. */
#define COUNTER_PERIOD_UNIT 1009

#define SAMPLES_PER_SECOND 500
#define SAMPLED_REGISTERS 0x1ff /* AX to IP, by <asm/perf_regs.h> */
#define SAMPLED_STACK_BYTES 256

/* Adds what "attr", "fields", "format" and "wakeup" ask for, with the members that go with it. */
static void set_details(struct perf_event_attr *attr, const struct program_step *step)
{
	uint64_t flags;

	memcpy(&flags, &attr->read_format + 1, sizeof(flags));
	flags |= step_get(step, ARG_ATTR);
	memcpy(&attr->read_format + 1, &flags, sizeof(flags));
	attr->sample_type |= step_get(step, ARG_FIELDS);
	attr->read_format = step_get(step, ARG_FORMAT);
	attr->wakeup_events = step_get(step, ARG_WAKEUP);
	if (attr->freq)
		attr->sample_freq = SAMPLES_PER_SECOND;
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		attr->sample_regs_user = SAMPLED_REGISTERS;
	if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
		attr->sample_regs_intr = SAMPLED_REGISTERS;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		attr->sample_stack_user = SAMPLED_STACK_BYTES;
}

static void set_kind(struct perf_event_attr *attr, const struct model *model,
		     const struct model_event *event, const struct workload_symbols *symbols)
{
	uint64_t period = step_get(&event->step, ARG_PERIOD);

	switch (event->kind) {
	case KIND_PT:
		attr->type = model->machine.pmu->type;
		attr->config = step_get(&event->step, ARG_CONFIG);
		break;
	case KIND_DUMMY:
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_DUMMY;
		break;
	case KIND_CLOCK:
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		attr->sample_period = CLOCK_PERIOD_NS;
		break;
	case KIND_COUNTER:
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = PERF_COUNT_HW_INSTRUCTIONS;
		attr->sample_period = period * COUNTER_PERIOD_UNIT;
		break;
	case KIND_BREAKPOINT:
		attr->type = PERF_TYPE_BREAKPOINT;
		attr->bp_type = HW_BREAKPOINT_X;
		attr->bp_addr = symbols_address(symbols, "round");
		attr->bp_len = sizeof(long);
		attr->sample_period = period;
		break;
	}
}

struct perf_event_attr step_attr(const struct model *model, const struct program_step *step,
				 const struct workload_symbols *symbols)
{
	struct model_event event = model_new_event(model, step);
	bool sideband = step_has(step, ARG_SIDEBAND);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = RECORD_SAMPLE_TYPE,
		.sample_id_all = 1,
		.disabled = event.enabled == NO,
		.inherit = event_has(&event, ARG_INHERIT),
		.enable_on_exec = step_has(step, ARG_ON_EXEC),
		.pinned = step_has(step, ARG_PINNED),
		.exclusive = step_has(step, ARG_EXCLUSIVE),
		.exclude_user = step_has(step, ARG_NO_USER),
		.exclude_kernel = !step_has(step, ARG_KERNEL),
		.exclude_hv = 1,
		.write_backward = step_has(step, ARG_BACKWARD),
		.use_clockid = event_has(&event, ARG_CLOCKID),
		.clockid = event_has(&event, ARG_CLOCKID) ? CLOCK_MONOTONIC : 0,
		.aux_output = step_has(step, ARG_AUX_OUTPUT),
		.aux_watermark = step_get(step, ARG_WATERMARK),
		.aux_sample_size =
			step_get(step, step->operation == OP_SAMPLE ? ARG_BYTES : ARG_AUX_SAMPLE),
		.mmap = sideband,
		.mmap2 = sideband,
		.comm = sideband,
		.comm_exec = sideband,
		.task = sideband,
		.context_switch = sideband,
	};

	set_kind(&attr, model, &event, symbols);
	set_details(&attr, step);
	if (attr.aux_sample_size)
		attr.sample_type |= PERF_SAMPLE_AUX;
	aux_action_set(&attr, (step_has(step, ARG_PAUSED) ? AUX_START_PAUSED : 0) |
				      (step->operation == OP_PAUSE ? AUX_PAUSE : 0) |
				      (step->operation == OP_RESUME ? AUX_RESUME : 0));
	return attr;
}

/* The code of a round takes two pages, and the end of the first one is padding. */
static uint64_t low_page(const struct workload_symbols *symbols)
{
	return ROUND_DOWN(symbols->golden_end - 1, PAGE_BYTES) - PAGE_BYTES;
}

unsigned int half_of(const struct workload_symbols *symbols, uint64_t address)
{
	return address < low_page(symbols) + PAGE_BYTES ? HALF_LOW : HALF_HIGH;
}

static void add_range(enum code_range range, const struct workload_symbols *symbols,
		      const char *path, struct text *text)
{
	uint64_t low = low_page(symbols), file = ROUND_DOWN(symbols->start, PAGE_BYTES);
	uint64_t offset = low - file, both = symbols->golden_end - low;
	const struct {
		const char *action;
		uint64_t start, bytes;
		const char *path;
	} ranges[] = {
		[RANGE_CODE] = { "filter", offset, both, path },
		[RANGE_LOW] = { "filter", offset, PAGE_BYTES, path },
		[RANGE_HIGH] = { "filter", offset + PAGE_BYTES, both - PAGE_BYTES, path },
		[RANGE_UNUSED] = { "filter", offset + PAGE_BYTES - 256, 128, path },
		[RANGE_ADDRESS] = { "filter", low, both },
		[RANGE_KERNEL] = { "filter", UINT64_C(0xffffffff80000000), 1 * GiB },
		[RANGE_EVERYTHING] = { "filter", 0, UINT64_MAX },
		[RANGE_STOP] = { "stop", symbols_address(symbols, "bits") - file, 1, path },
		[RANGE_START] = { "start", offset, both, path },
		[RANGE_EMPTY] = { "filter", offset, 0, path },
		[RANGE_NO_FILE] = { "filter", offset, both, "/proc/self/no-such-file" },
		[RANGE_DIRECTORY] = { "filter", offset, both, "/proc" },
		[RANGE_GARBLED] = { "sieve", offset, both, path },
	};

	text_printf(text, "%s %#" PRIx64 "/%#" PRIx64, ranges[range].action, ranges[range].start,
		    ranges[range].bytes);
	if (ranges[range].path)
		text_printf(text, "@%s", ranges[range].path);
}

void step_filter(const struct program_step *step, const struct workload_symbols *symbols,
		 const char *path, struct text *text)
{
	static const enum argument arguments[] = { ARG_RANGE, ARG_SECOND, ARG_THIRD };
	const char *separator = "";

	array_for_each(argument, arguments) {
		if (step_get(step, *argument) == RANGE_NONE)
			continue;
		text_printf(text, "%s", separator);
		add_range(step_get(step, *argument), symbols, path, text);
		separator = ",";
	}
}
