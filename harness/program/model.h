/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A model of what the kernel promises about events and their buffers. It says which results a
 * step may have, and what a burst must leave in which buffer. Where nothing is promised, it
 * accepts every outcome. It makes no system calls, and a copy of it is independent.
 */
#ifndef PROGRAM_MODEL_H
#define PROGRAM_MODEL_H

#include "capture/pmu.h"
#include "program/program.h"

#define NONE (-1)
#define MOST_RANGES 3

/* rb_alloc_aux() refuses this much and more. */
#define HUGE_AUX_BYTES (4 * GiB)

enum tristate {
	NO,
	YES,
	UNSURE,
};

struct model_event {
	bool open; /* it has a descriptor */
	bool exists; /* it has that, or a mapping */
	enum event_kind kind;
	struct program_step step; /* the one that opened it */
	int task; /* or ALL_TASKS_TARGET */
	unsigned int task_id; /* the task's id when the event was opened */
	int cpu, leader, buffer; /* each may be NONE */

	bool follows; /* it, or a copy that was inherited, is on the task that runs bursts now */
	bool orphaned; /* its task has exited */
	bool erratic; /* the kernel may stop and start it for reasons of its own */
	bool waits_for_exec;
	bool overran; /* an overrun has disabled it, and nothing has tried to enable it since */
	bool filter_unsure; /* its filters may let nothing through */
	bool filter_moved; /* its ranges in the file have gone to a mapping that never runs */
	bool has_had_aux; /* it has been enabled with an AUX area, and so may have traced */
	enum tristate enabled, paused;
	enum code_range filter[MOST_RANGES];
	uint64_t hits; /* of a breakpoint */
};

/* A ring, with its AUX area if it has one. */
struct model_buffer {
	bool exists, writable, snapshot;
	uint64_t pages;
	uint64_t aux_offset, aux_bytes; /* 0 without an AUX area */
	uint64_t watermark_bytes;
	uint64_t announced_offset, announced_bytes; /* in the control page */
};

struct model_mapping {
	bool exists, is_aux;
	bool is_forked; /* MADV_DOFORK was accepted */
	int event, buffer;
	unsigned int process;
	enum protection protection;
	uint64_t bytes;
};

struct model_task {
	bool alive, is_thread;
	unsigned int id; /* changes with each fork and each new start */
	int cpu;
};

/* What the model must know about the machine. */
struct model_machine {
	const struct pmu *pmu;
	unsigned int cpus; /* a step's CPU is taken modulo this */
	bool has_lock_limit, lacks_aux_sample, lacks_aux_action, two_regions;
};

/* Set the first two members, and zero the rest. */
struct model {
	struct model_machine machine;
	unsigned int avoided; /* enum hazard */

	bool lost; /* overlapping steps have left a state that their results do not tell */
	bool budget_unknown;
	unsigned int task_ids;
	struct model_event event[EVENTS];
	struct model_buffer buffer[MAPPINGS];
	struct model_mapping mapping[MAPPINGS];
	struct model_task task[TASKS];
};

static inline bool event_has(const struct model_event *event, enum argument option)
{
	return step_has(&event->step, option);
}

static inline bool event_is_cpu_wide(const struct model_event *event)
{
	return event->task == ALL_TASKS_TARGET;
}

static inline bool step_pauses_or_resumes(const struct program_step *step)
{
	return step->operation == OP_PAUSE || step->operation == OP_RESUME;
}

/* Returns whether @step opens an event that acts on its PT leader when it overflows. */
static inline bool step_is_trigger(const struct program_step *step)
{
	return step_pauses_or_resumes(step) || step->operation == OP_SAMPLE;
}

static inline bool step_samples_aux(const struct program_step *step)
{
	return step->operation == OP_SAMPLE || step_has(step, ARG_AUX_SAMPLE);
}

static inline bool step_splits(const struct program_step *step)
{
	return step_has(step, ARG_PART) || step_get(step, ARG_RESIZE) == RESIZE_SHRINK;
}

/* Known bugs: hazards.c. */

/* Returns whether @step would bring about a situation that the model is to avoid. */
bool model_meets_hazard(const struct model *model, const struct program_step *step);

/* Returns whether two steps would do so by running at once. */
bool model_race_is_hazard(const struct model *model, const struct program_step *step,
			  const struct program_step *other);

/* Returns the hazards that the steps of @program can meet at all. */
unsigned int program_hazards(const struct program *program);

/* Following the steps: model.c. */

/* Returns false if the step's event or mapping is gone, or if it meets an avoided hazard. */
bool model_can_take(const struct model *model, const struct program_step *step);

/* Returns the task that @step needs to be running, or NONE. */
int model_task_of(const struct model *model, const struct program_step *step);

/* Does what precedes the call or the rounds: starts the task, announces AUX, maps the code. */
void model_prepare(struct model *model, const struct program_step *step);

/* Applies a step whose call gave @errnum, or 0 for success. A burst is model_run_rounds(). */
void model_apply(struct model *model, const struct program_step *step, int errnum);

/* Returns the event that a step of open, pause, resume or sample asks for. */
struct model_event model_new_event(const struct model *model, const struct program_step *step);

/* Returns the event to whose buffer that step redirects the new one, or NONE. */
int model_output_of(const struct model *model, const struct program_step *step);

/* Returns the offset at which a step of map-aux maps. */
uint64_t model_aux_offset(const struct model *model, const struct program_step *step);

/* Returns the newest mapping of a buffer's ring or AUX area that allows @access, or NONE. */
int model_view(const struct model *model, int buffer, bool aux, enum protection access);

bool model_is_mapped(const struct model *model, int event);

/* Returns whether @event is a PT event that is attached to @buffer. */
bool event_writes_to(const struct model_event *event, int buffer);

/* Tells the model that a buffer has filled, which may have disabled its writers. */
void model_buffer_filled(struct model *model, int buffer);

/* Tells it, before that, that a running event has filled the buffer. */
void model_buffer_truncated(struct model *model, int buffer);

/* Results: outcomes.c. */

#define MOST_OUTCOMES 8

struct outcomes {
	bool any_error; /* every errno is allowed */
	size_t count;
	int errnum[MOST_OUTCOMES]; /* 0 is success */
	const char *reason; /* why the call must be refused, or NULL */
};

/* @injected says that an allocation of the call was made to fail. */
struct outcomes model_outcomes(const struct model *model, const struct program_step *step,
			       bool injected);
bool outcomes_allow(const struct outcomes *outcomes, int errnum);

/* Returns whether the driver accepts @config. */
bool pt_config_is_valid(const struct pmu *pmu, uint64_t config);

/* Steps that overlap: overlap.c. */

#define MOST_OVERLAPPING 4

struct step_result {
	const struct program_step *step;
	int errnum;
	bool injected;
};

/* Returns whether @step can start together with @other, or has to wait for it. */
bool steps_can_overlap(const struct program_step *step, const struct program_step *other);

/*
 * Applies steps that ran at once, in an order that explains their results. The model is lost if
 * there is no such order, or if two of them end differently.
 */
void model_apply_overlapping(struct model *model, const struct step_result *results, size_t count);

/* Bursts: rounds.c. */

/* How much of a run of rounds the buffer must hold. */
enum demand {
	DEMAND_ALL,
	DEMAND_ANY, /* any of them, in their order */
};

/* The halves of a round, which a filter can let through apart. */
#define HALF_LOW 1u
#define HALF_HIGH 2u
#define WHOLE_ROUND (HALF_LOW | HALF_HIGH)

struct traced_rounds {
	uint32_t rounds;
	int event, buffer; /* NONE if no buffer may have them */
	enum demand demand;
	unsigned int halves;
};

/*
 * Lets @task run up to @rounds rounds, and returns where they go. It takes fewer if the trace
 * is paused or resumed before their end.
 */
struct traced_rounds model_run_rounds(struct model *model, int task, uint32_t rounds);

/* Makes the model unsure of whatever depends on how many rounds were traced. */
void model_forget_hits(struct model *model);

#endif
