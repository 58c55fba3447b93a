/* SPDX-License-Identifier: GPL-2.0-only */
/* A program is a list of steps on perf events. docs/programs.md describes its text. */
#ifndef PROGRAM_PROGRAM_H
#define PROGRAM_PROGRAM_H

#include "base/alloc.h"
#include "base/error.h"
#include "base/text.h"

#define PROGRAM_HEADER "ptcheck-program"
#define PROGRAM_FORMAT 1

#define PROGRAM_MOST_BYTES MiB
#define PROGRAM_MOST_STEPS 1000
#define PROGRAM_MOST_REPEATS 10000

/* How many of each a program can name: p0, t0, e0, m0 and so on. */
#define PROCESSES 3
#define TASKS 3
#define EVENTS 16
#define MAPPINGS 32

enum operation {
	OP_OPEN,
	OP_PAUSE,
	OP_RESUME,
	OP_SAMPLE,
	OP_CLOSE,
	OP_MAP_RING,
	OP_MAP_AUX,
	OP_UNMAP,
	OP_MREMAP,
	OP_MADVISE,
	OP_MPROTECT,
	OP_TOUCH,
	OP_REDIRECT,
	OP_FILTER,
	OP_ENABLE,
	OP_DISABLE,
	OP_IOCTL,
	OP_DRAIN,
	OP_POLL,
	OP_BURST,
	OP_FORK,
	OP_EXEC,
	OP_EXIT,
	OP_MIGRATE,
	OPERATIONS
};

/* The arguments of steps. syntax.c has the name, the range and the default of each. */
enum argument {
	ARG_NONE,
	ARG_NEW_EVENT,
	ARG_NEW_MAPPING,
	ARG_EVENT,
	ARG_MAPPING,
	ARG_TASK,
	ARG_PMU,
	ARG_TARGET, /* a task, or ALL_TASKS_TARGET */
	ARG_TO_CPU,
	ARG_RANGE,
	ARG_ADVICE,
	ARG_PROTECTION,
	ARG_ACCESS,
	ARG_REQUEST,

	ARG_CPU,
	ARG_LEADER,
	ARG_OUTPUT,
	ARG_TO,
	ARG_ENABLED,
	ARG_INHERIT,
	ARG_ON_EXEC,
	ARG_KERNEL,
	ARG_NO_USER,
	ARG_PINNED,
	ARG_EXCLUSIVE,
	ARG_SIDEBAND,
	ARG_BACKWARD,
	ARG_CLOCKID,
	ARG_SIGIO,
	ARG_PAUSED,
	ARG_WATERMARK,
	ARG_CONFIG,
	ARG_AUX_SAMPLE,
	ARG_AUX_OUTPUT,
	ARG_ATTR,
	ARG_FIELDS,
	ARG_FORMAT,
	ARG_WAKEUP,
	ARG_PERIOD,
	ARG_COUNTER,
	ARG_BYTES,

	ARG_PAGES,
	ARG_SIZE,
	ARG_SNAPSHOT,
	ARG_GAP,
	ARG_MISTAKE,
	ARG_READ_ONLY,
	ARG_PRIVATE,
	ARG_POPULATE,
	ARG_LAZY,
	ARG_LIMITED,
	ARG_PART,
	ARG_RESIZE,

	ARG_SECOND,
	ARG_THIRD,
	ARG_GROUP,
	ARG_TAIL,
	ARG_RDNORM,
	ARG_ROUNDS,
	ARG_DELAY,
	ARG_TIMES,
	ARG_MAP,
	ARG_THREAD,
	ARG_FAIL,
	ARGUMENTS
};

#define ALL_TASKS_TARGET TASKS

/* The values of the arguments that are a choice of words. */

enum event_kind {
	KIND_PT,
	KIND_DUMMY,
	KIND_CLOCK,
	KIND_COUNTER,
	KIND_BREAKPOINT, /* only the steps pause, resume and sample open one */
};

enum code_range {
	RANGE_NONE,
	RANGE_CODE, /* all of a round's code, by its place in the workload's file */
	RANGE_LOW, /* the half of that code in which a round starts */
	RANGE_HIGH, /* the half in which it ends */
	RANGE_UNUSED, /* a part of the file that never runs */
	/* From here on, only a stop filter is placed by the file. */
	RANGE_ADDRESS, /* all of a round's code, by its address */
	RANGE_KERNEL,
	RANGE_EVERYTHING,
	RANGE_STOP,
	/* The kernel must refuse the others. */
	RANGE_START,
	RANGE_EMPTY,
	RANGE_NO_FILE,
	RANGE_DIRECTORY,
	RANGE_GARBLED,
};

enum advice {
	ADVICE_DONTNEED,
	ADVICE_WILLNEED,
	ADVICE_DOFORK,
	ADVICE_DODUMP,
	ADVICE_POPULATE,
	ADVICE_REMOVE,
	ADVICE_PAGEOUT,
};

enum protection {
	PROTECTION_READ,
	PROTECTION_WRITE,
	PROTECTION_NONE,
};

enum access {
	ACCESS_LOAD,
	ACCESS_STORE, /* by uname(2), into the last page */
	ACCESS_WRITE, /* write(2) from the first page */
	ACCESS_REMOTE, /* process_vm_readv(2) */
	ACCESS_FORK, /* msync(2) in a child */
};

enum request {
	REQUEST_RESET,
	REQUEST_REFRESH,
	REQUEST_PERIOD,
	REQUEST_READ,
	REQUEST_PAUSE_OUTPUT,
	REQUEST_RESUME_OUTPUT,
};

/* REQUEST_READ has room for a group of all the events, in any format. */
#define READ_BYTES 512

enum mistake {
	MISTAKE_NONE,
	MISTAKE_IN_RING, /* the AUX area starts at the ring's last page */
	MISTAKE_OFFSET, /* aux_offset is not the offset of the mmap */
	MISTAKE_SIZE, /* aux_size is not its length */
};

enum resize {
	RESIZE_NONE,
	RESIZE_GROW,
	RESIZE_SHRINK,
};

/* How a task maps its own file once more, just before a burst. */
enum own_mapping {
	OWN_MAPPING_NONE,
	OWN_MAPPING_DATA,
	OWN_MAPPING_CODE,
};

enum tail {
	TAIL_HEAD,
	TAIL_PAGE, /* the start of the head's page */
	TAIL_HALF, /* half way to the head */
	TAIL_STAY,
	TAIL_BEYOND, /* past the head */
};

struct program_step {
	enum operation operation;
	unsigned int process;
	bool overlaps; /* the next step starts together with this one */
	uint64_t given; /* bit N: value[N] is set */
	uint64_t value[ARGUMENTS];
};

_Static_assert(ARGUMENTS <= 64, "each argument has a bit");

/* What is checked after the steps, beyond their results and the trace. */
enum program_check {
	CHECK_BUDGET = 1 << 0,
	CHECK_LEAKS = 1 << 1,
	CHECK_GROWTH = 1 << 2, /* a quick sign of a leak, which noise can give too */
};

/* Situations in which some released kernels have a known bug. A program can ask to avoid them. */
enum hazard {
	HAZARD_REDIRECTED_AUX = 1 << 0,
	HAZARD_SECOND_MAPPING = 1 << 1,
	HAZARD_SPLIT = 1 << 2,
	HAZARD_HUGE_AUX = 1 << 3,
	HAZARD_WRITABLE_SAMPLE = 1 << 4,
	HAZARD_STOPPED_SAMPLE = 1 << 5,
	HAZARD_FAILED_SAMPLER = 1 << 6,
	HAZARD_FAILED_AUX = 1 << 7,
	HAZARD_MIXED_BLOCKS = 1 << 8,
	HAZARD_TAIL_IN_PAGE = 1 << 9,
	HAZARD_RESUME = 1 << 10,
	HAZARD_MAPPING_RACE = 1 << 11,
	HAZARD_SIGIO = 1 << 12,
	HAZARD_RDNORM = 1 << 13,
	HAZARD_OUTPUT_FLAG = 1 << 14,
	HAZARD_KERNEL_FILTER = 1 << 15,
	HAZARD_WHOLE_LAP = 1 << 16,
	HAZARD_REDIRECT_RACE = 1 << 17,
	HAZARD_LONE_ACTION = 1 << 18,
	HAZARD_GROUP_RACE = 1 << 19,
	HAZARD_FIFTH_BREAKPOINT = 1 << 20,
	HAZARD_FULL_START = 1 << 21,
	HAZARD_RESUMED_SAMPLE = 1 << 22,
};

/* All zeros is a program with no steps. */
struct program {
	VEC(struct program_step) steps;
	unsigned int repeats; /* 0 is the same as 1 */
	unsigned int checks; /* enum program_check */
	unsigned int avoided; /* enum hazard */
};

static inline bool step_has(const struct program_step *step, enum argument argument)
{
	return step->given >> argument & 1;
}

/* Returns the argument's value, or its default. */
uint64_t step_get(const struct program_step *step, enum argument argument);
void step_set(struct program_step *step, enum argument argument, uint64_t value);
void step_unset(struct program_step *step, enum argument argument);

/* Returns a bit for each existing event that @step names. */
unsigned int step_events(const struct program_step *step);

/* Returns whether "leader" and "output" differ, although the call has one descriptor for both. */
static inline bool step_names_two_leaders(const struct program_step *step)
{
	return step_has(step, ARG_LEADER) && step_has(step, ARG_OUTPUT) &&
	       step->value[ARG_LEADER] != step->value[ARG_OUTPUT];
}

/* Returns the rounds of a burst, in all of its times. */
static inline uint32_t step_total_rounds(const struct program_step *step)
{
	return step_get(step, ARG_ROUNDS) * step_get(step, ARG_TIMES);
}

struct step_argument {
	enum argument argument;
	uint64_t value;
};

/* @arguments ends with ARG_NONE. */
struct program_step step_make(enum operation operation, const struct step_argument *arguments);

/* For example, STEP(OP_BURST, { ARG_TASK, 0 }, { ARG_ROUNDS, 100 }). */
#define STEP(operation, ...) \
	step_make(operation, (const struct step_argument[]){ __VA_ARGS__, { ARG_NONE } })

/* An error's message starts with "line N: ". @program is left empty after one. */
int program_parse(const char *data, size_t bytes, struct program *program, struct error *error);
int program_load(const char *path, struct program *program, struct error *error);

/* These append the canonical text. A step has no newline. */
void program_format(const struct program *program, struct text *text);
void step_format(const struct program_step *step, struct text *text);

/* The name of the case that runs a program, as in "program.5f0c2a91d3b7". */
struct program_name {
	char text[24];
};

struct program_name program_name(const struct program *program);

/* Returns the same for what program_format() has made of a program. */
struct program_name program_name_of_text(const char *text);

/* Returns whether @fits is true of any step. */
bool program_has_step(const struct program *program, bool (*fits)(const struct program_step *step));

struct program program_copy(const struct program *program);
void program_remove(struct program *program, size_t index, size_t count);

/* Returns the steps of @first, steps that undo them, and those of @second, with its settings. */
struct program program_join(const struct program *first, const struct program *second);

/*
 * Makes an edited program valid again. It drops each step that lacks its event or mapping, and
 * numbers those in the order in which they appear.
 */
void program_tidy(struct program *program);
void program_free(struct program *program);

#endif
