// SPDX-License-Identifier: GPL-2.0-only
/* Makes up one step that suits the state of the model. */
#include "explore/generate.h"
#include "program/syntax.h"

/* About this much trace comes from a round. */
#define ROUND_BYTES 42
#define MOST_ROUNDS 170000

#define PICK(generator, ...)                                      \
	({                                                        \
		static const uint64_t values[] = { __VA_ARGS__ }; \
                                                                  \
		values[below(generator, ARRAY_SIZE(values))];     \
	})

static bool with(struct generator *generator, enum feature feature, unsigned int percent)
{
	return generator->features & feature && chance(generator, percent);
}

static void set_if(struct program_step *step, enum argument flag, bool condition)
{
	if (condition)
		step_set(step, flag, true);
}

static void set_any(struct generator *generator, struct program_step *step, enum argument choice)
{
	step_set(step, choice, below(generator, choice_count(choice)));
}

/* Returns an open event, most often a PT event, or NONE. */
static int some_event(struct generator *generator, const struct model *model)
{
	bool any_kind = generator->features & FEATURE_OTHER_PMUS || chance(generator, 30);
	int chosen = NONE, other = NONE, count = 0;

	for (int i = 0; i < EVENTS; i++) {
		if (!model->event[i].open)
			continue;
		other = i;
		if ((any_kind || model->event[i].kind == KIND_PT) && !below(generator, ++count))
			chosen = i;
	}
	return chosen == NONE ? other : chosen;
}

static int some_mapping(struct generator *generator, const struct model *model)
{
	int chosen = NONE, count = 0;

	for (int i = 0; i < MAPPINGS; i++)
		if (model->mapping[i].exists && !below(generator, ++count))
			chosen = i;
	return chosen;
}

static const struct model_buffer *buffer_of(const struct model *model, int event)
{
	static const struct model_buffer none;

	return event == NONE || model->event[event].buffer == NONE ?
		       &none :
		       &model->buffer[model->event[event].buffer];
}

uint64_t allocations_to_skip(struct generator *generator, const struct program_step *step,
			     uint64_t watermark_bytes)
{
	uint64_t bytes = step_get(step, ARG_SIZE);

	if (step->operation != OP_MAP_AUX || !watermark_bytes || bytes >= HUGE_AUX_BYTES ||
	    chance(generator, 30))
		return 0;
	return bytes / MAX(watermark_bytes, PAGE_BYTES);
}

uint64_t some_allocation(struct generator *generator, const struct model *model,
			 const struct program_step *step)
{
	const struct model_event *event = &model->event[step->value[ARG_EVENT]];
	uint64_t skipped =
		allocations_to_skip(generator, step, step_get(&event->step, ARG_WATERMARK));

	return 1 + skipped + below(generator, PICK(generator, 4, 8, 8, 12, 12, 24));
}

static uint64_t some_config(struct generator *generator)
{
	uint64_t config = argument_syntax[ARG_CONFIG].fallback;

	do
		config ^= PICK(generator, PT_NORETCOMP, PT_NORETCOMP, PT_TSC, PT_CYC, PT_PTW,
			       PT_MTC | 9 << 14, PT_PASS_THROUGH | PT_BRANCH, PT_BRANCH, PT_PWR_EVT,
			       PT_PTW | PT_FUP_ON_PTW, PT_EVENT, PT_NOTNT, 1 << 24, 3 << 24,
			       PT_CYC | 1 << 19);
	while (chance(generator, 30));
	if (with(generator, FEATURE_MISTAKES, 30))
		config ^= 1ull << below(generator, 64);
	if (with(generator, FEATURE_MISTAKES, 20))
		config ^= below(generator, 16) << PICK(generator, 14, 19, 24);
	return config;
}

/* Returns one bit of @option or a few, and seldom one that the kernel must refuse. */
static uint64_t some_bits(struct generator *generator, enum argument option)
{
	const struct bits_word *words = argument_syntax[option].bits;
	uint64_t bits = 0;
	size_t count = 1;

	while (words[count].word)
		count++;
	do
		bits |= words[below(generator, count)].bits;
	while (chance(generator, 40));
	return with(generator, FEATURE_MISTAKES, 50) ? bits : bits & ~UNKNOWN_BIT;
}

static void vary_details(struct generator *generator, struct program_step *step)
{
	static const enum argument options[] = { ARG_ATTR, ARG_FIELDS, ARG_FORMAT };

	array_for_each(option, options)
		if (operation_takes(step->operation, *option) &&
		    with(generator, FEATURE_DETAILS, 40))
			step_set(step, *option, some_bits(generator, *option));
	if (step->operation == OP_OPEN && with(generator, FEATURE_DETAILS, 20))
		step_set(step, ARG_WAKEUP, PICK(generator, 1, 3, 100, 5000));
}

/* Gives a new event the task, CPU and inheritance of @other, as a group or a shared ring needs. */
static void place_beside(struct program_step *step, const struct model_event *other)
{
	step_set(step, ARG_TARGET, other->task);
	step_unset(step, ARG_CPU);
	if (other->cpu != NONE)
		step_set(step, ARG_CPU, other->cpu);
	step_set(step, ARG_INHERIT, event_has(other, ARG_INHERIT));
}

static void vary_open(struct generator *generator, const struct model *model,
		      struct program_step *step)
{
	static const enum argument odd[] = { ARG_ON_EXEC,  ARG_NO_USER, ARG_PINNED, ARG_EXCLUSIVE,
					     ARG_BACKWARD, ARG_CLOCKID, ARG_PAUSED, ARG_KERNEL };
	bool is_pt = step->value[ARG_PMU] == KIND_PT;
	/* Only an event with a CPU can share its buffer with another task. */
	bool needs_a_cpu = generator->weights[OP_FORK] || generator->weights[OP_REDIRECT];
	unsigned int percent_inherited = generator->weights[OP_FORK] ? 80 : 20;
	int other = some_event(generator, model);

	if (step->value[ARG_TARGET] == ALL_TASKS_TARGET || chance(generator, needs_a_cpu ? 80 : 30))
		step_set(step, ARG_CPU, chance(generator, 20));
	/* The model counts a trigger's hits exactly only if no other task has a copy of it. */
	if (generator->features & FEATURE_TRIGGERS)
		percent_inherited = 3;
	set_if(step, ARG_INHERIT,
	       chance(generator, step_has(step, ARG_CPU) ? percent_inherited : 3));
	if (other != NONE && chance(generator, 55)) {
		uint64_t target = step->value[ARG_TARGET];

		place_beside(step, &model->event[other]);
		if (is_pt && step_has(step, ARG_CPU) && !event_is_cpu_wide(&model->event[other]))
			step_set(step, ARG_TARGET, target);
		if (chance(generator, 60))
			step_set(step, chance(generator, 50) ? ARG_LEADER : ARG_OUTPUT, other);
	}
	set_if(step, ARG_ENABLED, chance(generator, 50));
	/* Without MMAP records, a filter does not follow its file. */
	set_if(step, ARG_SIDEBAND, chance(generator, generator->weights[OP_FILTER] ? 50 : 20));
	set_if(step, ARG_PAUSED, is_pt && generator->weights[OP_RESUME] && chance(generator, 15));
	set_if(step, ARG_SIGIO, is_pt && chance(generator, 15));
	array_for_each(flag, odd)
		set_if(step, *flag, with(generator, FEATURE_ODD_ATTRS, 12));
	if (with(generator, FEATURE_MISTAKES, 12))
		step_set(step, ARG_AUX_SAMPLE, 4 * KiB);
	set_if(step, ARG_AUX_OUTPUT, with(generator, FEATURE_MISTAKES, 6));
	if (is_pt && with(generator, FEATURE_ODD_ATTRS | FEATURE_MISTAKES, 45))
		step_set(step, ARG_CONFIG, some_config(generator));
	if (is_pt && chance(generator, 35))
		step_set(step, ARG_WATERMARK,
			 PICK(generator, 4 * KiB, 4 * KiB, 4 * KiB, 4 * KiB, 8 * KiB, 16 * KiB,
			      1000, 12 * KiB, MiB));
	/* With this watermark, a large area needs several ToPA tables. */
	if (is_pt &&
	    (with(generator, FEATURE_INTERRUPTS, 80) || with(generator, FEATURE_LARGE, 50)))
		step_set(step, ARG_WATERMARK, 4 * KiB);
	/* Only a trace of kernel code shows where the driver stopped it for a sample. */
	set_if(step, ARG_KERNEL,
	       is_pt && generator->weights[OP_SAMPLE] && with(generator, FEATURE_INTERRUPTS, 50));
}

static void vary_ring(struct generator *generator, const struct model *model,
		      struct program_step *step)
{
	const struct model_buffer *buffer = buffer_of(model, (int)step->value[ARG_EVENT]);

	if (buffer->exists && !with(generator, FEATURE_MISTAKES, 30))
		step_set(step, ARG_PAGES, buffer->pages);
	else if (chance(generator, 35))
		step_set(step, ARG_PAGES, PICK(generator, 0, 1, 2, 8, 16, 32));
	if (with(generator, FEATURE_MISTAKES, 10))
		step_set(step, ARG_PAGES, 3);
	set_if(step, ARG_READ_ONLY, with(generator, FEATURE_ODD_ATTRS, 8));
}

static void vary_aux(struct generator *generator, const struct model *model,
		     struct program_step *step)
{
	const struct model_buffer *buffer = buffer_of(model, (int)step->value[ARG_EVENT]);

	step_set(step, ARG_SIZE,
		 PICK(generator, 4 * KiB, 4 * KiB, 8 * KiB, 16 * KiB, 16 * KiB, 16 * KiB, 32 * KiB,
		      64 * KiB, 64 * KiB, 128 * KiB));
	/* A trace that does not fill its area is checked most strictly. */
	if (!(generator->features & FEATURE_FILL) && chance(generator, 50))
		step_set(step, ARG_SIZE, 32 * KiB);
	if (with(generator, FEATURE_INTERRUPTS, 70))
		step_set(step, ARG_SIZE, 128 * KiB);
	if (with(generator, FEATURE_LARGE, 70))
		step_set(step, ARG_SIZE,
			 PICK(generator, MiB, MiB, 2 * MiB, 2 * MiB, 4 * MiB, 8 * MiB));
	if (chance(generator, 10))
		step_set(step, ARG_GAP, PICK(generator, 1, 5, 1000, 1ull << 32));
	if (buffer->aux_bytes) {
		step_set(step, ARG_SIZE, buffer->aux_bytes);
		step_set(step, ARG_GAP, buffer->aux_offset / PAGE_BYTES - 1 - buffer->pages);
	}
	if (with(generator, FEATURE_MISTAKES, 20))
		step_set(step, ARG_SIZE,
			 PICK(generator, 12 * KiB, 1, 5000, 32 * KiB, 4 * GiB, 8 * GiB, 64 * GiB));
	if (with(generator, FEATURE_MISTAKES, 15))
		set_any(generator, step, ARG_MISTAKE);
	set_if(step, ARG_SNAPSHOT,
	       chance(generator, generator->weights[OP_SAMPLE] ? 75 : 25) ||
		       with(generator, FEATURE_REMAP, 30));
	set_if(step, ARG_LAZY, chance(generator, 40));
}

static uint64_t some_range(struct generator *generator)
{
	if (with(generator, FEATURE_MISTAKES, 50) || chance(generator, 12))
		return RANGE_START + below(generator, choice_count(ARG_RANGE) - RANGE_START);
	return chance(generator, 30) ? PICK(generator, RANGE_LOW, RANGE_HIGH, RANGE_KERNEL) :
				       below(generator, RANGE_START);
}

/* Returns the size of an area that a burst of @task may write to, or 0. */
static uint64_t area_bytes_for(const struct model *model, int task)
{
	for (int i = 0; i < EVENTS; i++)
		if (model->event[i].exists && buffer_of(model, i)->aux_bytes &&
		    (model->event[i].task == task || event_is_cpu_wide(&model->event[i])))
			return buffer_of(model, i)->aux_bytes;
	return 0;
}

static bool has_trigger(const struct model *model)
{
	array_for_each(event, model->event)
		if (event->exists && step_is_trigger(&event->step))
			return true;
	return false;
}

static bool has_filter(const struct model *model)
{
	array_for_each(event, model->event)
		if (event->exists && event->filter[0])
			return true;
	return false;
}

static void vary_burst(struct generator *generator, const struct model *model,
		       struct program_step *step)
{
	uint64_t fill = area_bytes_for(model, (int)step->value[ARG_TASK]) / ROUND_BYTES;
	uint64_t rounds = PICK(generator, 1, 5, 30, 30, 30, 70, 100);

	if (has_trigger(model) && chance(generator, 60))
		rounds = PICK(generator, 80, 120, 220);
	if (fill && with(generator, FEATURE_FILL, 70))
		rounds = fill * PICK(generator, 20, 40, 60, 80, 90, 90, 120, 120, 230) / 100;
	if (fill && with(generator, FEATURE_INTERRUPTS, 70)) {
		rounds = 5 + below(generator, 30);
		step_set(step, ARG_TIMES, PICK(generator, 10, 30, 60));
	}
	step_set(step, ARG_ROUNDS, MIN(MAX(rounds, 1), MOST_ROUNDS));
	if (chance(generator, has_filter(model) ? 25 : 2))
		step_set(step, ARG_MAP, PICK(generator, OWN_MAPPING_DATA, OWN_MAPPING_CODE));
}

static void vary_options(struct generator *generator, const struct model *model,
			 struct program_step *step)
{
	int other = some_event(generator, model);

	switch (step->operation) {
	case OP_OPEN:
		vary_open(generator, model, step);
		break;
	case OP_MAP_RING:
		vary_ring(generator, model, step);
		break;
	case OP_MAP_AUX:
		vary_aux(generator, model, step);
		break;
	case OP_BURST:
		vary_burst(generator, model, step);
		break;
	case OP_REDIRECT:
		if (other == (int)step->value[ARG_EVENT])
			other = some_event(generator, model);
		if (other != NONE && chance(generator, 90))
			step_set(step, ARG_TO, other);
		break;
	case OP_FILTER:
		step_set(step, ARG_RANGE, some_range(generator));
		if (chance(generator, 40))
			step_set(step, ARG_SECOND, some_range(generator));
		if (chance(generator, 8))
			step_set(step, ARG_THIRD, some_range(generator));
		break;
	case OP_MIGRATE:
		step_set(step, ARG_TO_CPU, !model->task[step->value[ARG_TASK]].cpu);
		break;
	default:
		break;
	}
}

static bool takes(const struct program_step *step, enum argument option)
{
	return operation_takes(step->operation, option);
}

void step_vary(struct generator *generator, const struct model *model, struct program_step *step)
{
	static const struct {
		enum argument flag;
		enum feature feature; /* or 0 */
		unsigned int percent;
	} flags[] = {
		{ ARG_PRIVATE, FEATURE_MISTAKES, 6 },
		{ ARG_POPULATE, 0, 10 },
		{ ARG_LIMITED, FEATURE_BUDGET, 30 },
		{ ARG_PART, FEATURE_MISTAKES, 45 },
		{ ARG_GROUP, 0, 20 },
		{ ARG_RDNORM, 0, 35 },
		{ ARG_THREAD, 0, 35 },
		{ ARG_COUNTER, FEATURE_ODD_ATTRS, 35 },
	};
	const struct operation_syntax *syntax = &operation_syntax[step->operation];

	for_each_argument(each, syntax->options)
		step_unset(step, *each);
	for_each_argument(each, syntax->operands)
		if (*each >= ARG_ADVICE)
			set_any(generator, step, *each);
	array_for_each(each, flags)
		if (takes(step, each->flag) &&
		    (!each->feature || generator->features & each->feature))
			set_if(step, each->flag, chance(generator, each->percent));
	if (takes(step, ARG_PERIOD))
		step_set(step, ARG_PERIOD, PICK(generator, 3, 10, 25, 25, 70, 101));
	if (step_is_trigger(step) && with(generator, FEATURE_INTERRUPTS, 80)) {
		step_set(step, ARG_COUNTER, true);
		step_set(step, ARG_KERNEL, true);
		step_set(step, ARG_PERIOD, PICK(generator, 5, 7, 9, 11));
	}
	if (takes(step, ARG_BYTES))
		step_set(step, ARG_BYTES,
			 PICK(generator, 4 * KiB, 4 * KiB, 3001, 8, 7 * KiB, 60 * KiB));
	if (takes(step, ARG_TAIL) && chance(generator, 40))
		set_any(generator, step, ARG_TAIL);
	if (takes(step, ARG_RESIZE) && with(generator, FEATURE_MISTAKES, 30))
		set_any(generator, step, ARG_RESIZE);
	vary_options(generator, model, step);
	vary_details(generator, step);
	if (takes(step, ARG_FAIL) && with(generator, FEATURE_FAULTS, 30))
		step_set(step, ARG_FAIL, some_allocation(generator, model, step));
}

/* Most steps are about the task that some event is on. */
static uint64_t some_task(struct generator *generator, const struct model *model)
{
	int event = some_event(generator, model);

	if (event != NONE && !event_is_cpu_wide(&model->event[event]) && chance(generator, 90))
		return model->event[event].task;
	return chance(generator, 85) ? 0 : below(generator, TASKS);
}

static uint64_t some_target(struct generator *generator, const struct model *model)
{
	if (with(generator, FEATURE_CPU_WIDE, 70))
		return ALL_TASKS_TARGET;
	return some_event(generator, model) == NONE || chance(generator, 40) ?
		       0 :
		       below(generator, 2 + chance(generator, 20));
}

static int choose_operand(struct generator *generator, const struct model *model,
			  enum argument operand)
{
	switch (operand) {
	case ARG_EVENT:
		return some_event(generator, model);
	case ARG_MAPPING:
		return some_mapping(generator, model);
	case ARG_TASK:
		return (int)some_task(generator, model);
	case ARG_TARGET:
		return (int)some_target(generator, model);
	case ARG_PMU:
		if (with(generator, FEATURE_OTHER_PMUS, 80))
			return (int)PICK(generator, KIND_DUMMY, KIND_CLOCK, KIND_COUNTER,
					 KIND_COUNTER);
		return (int)PICK(generator, KIND_PT, KIND_PT, KIND_PT, KIND_PT, KIND_DUMMY,
				 KIND_DUMMY, KIND_CLOCK, KIND_COUNTER);
	default:
		return 0;
	}
}

static bool choose_operands(struct generator *generator, const struct model *model,
			    enum operation operation, struct program_step *step)
{
	*step = (struct program_step){ operation };
	if (with(generator, FEATURE_PROCESSES, 40))
		step->process = below(generator, PROCESSES);
	for_each_argument(each, operation_syntax[operation].operands) {
		int value = choose_operand(generator, model, *each);

		if (value == NONE)
			return false;
		step_set(step, *each, value);
	}
	/* The others are taken by the case itself, or by the process that has the mapping. */
	if (step_has(step, ARG_TASK) || step_has(step, ARG_MAPPING) || operation == OP_DRAIN ||
	    operation == OP_POLL)
		step->process = 0;
	return true;
}

bool step_generate(struct generator *generator, const struct model *model, enum operation operation,
		   struct program_step *step)
{
	if (!choose_operands(generator, model, operation, step))
		return false;
	step_vary(generator, model, step);
	return true;
}

static enum operation next_towards_trace(struct generator *generator, const struct model *model,
					 int index)
{
	const struct model_event *event = &model->event[index];

	if (!event->follows)
		return OP_OPEN;
	if (event->buffer == NONE)
		return index && generator->weights[OP_REDIRECT] && chance(generator, 60) ?
			       OP_REDIRECT :
			       OP_MAP_RING;
	if (!buffer_of(model, index)->aux_bytes)
		return OP_MAP_AUX;
	if (event->enabled != YES)
		return event->enabled == NO ? OP_ENABLE : OP_DISABLE;
	if (event->cpu != NONE && event->cpu != model->task[event->task % TASKS].cpu)
		return OP_MIGRATE;
	return OP_BURST;
}

bool step_towards_trace(struct generator *generator, const struct model *model,
			struct program_step *step)
{
	int index = some_event(generator, model);
	bool has_pt = index != NONE && model->event[index].kind == KIND_PT;

	if (!choose_operands(generator, model,
			     has_pt ? next_towards_trace(generator, model, index) : OP_OPEN, step))
		return false;
	if (step->operation == OP_OPEN)
		step_set(step, ARG_PMU, KIND_PT);
	else if (step_has(step, ARG_TASK))
		step_set(step, ARG_TASK, model->event[index].task % TASKS);
	else
		step_set(step, ARG_EVENT, index);
	step_vary(generator, model, step);
	return true;
}
