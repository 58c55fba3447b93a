// SPDX-License-Identifier: GPL-2.0-only
/* Recognises the steps that lead into known kernel bugs. docs/explore.md lists them. */
#include "program/model.h"

#include "capture/cpus.h"

static bool needs_aux_leader(const struct program_step *step)
{
	return step_is_trigger(step) || step_samples_aux(step) || step_has(step, ARG_AUX_OUTPUT);
}

/* Returns the hazards that a step is by its words alone. */
static unsigned int plain_hazards(const struct program_step *step)
{
	bool maps_aux = step->operation == OP_MAP_AUX;
	/* A second PT event is refused only after it has taken hold of its leader. */
	bool can_fail_late = step_has(step, ARG_FAIL) ||
			     (step_has(step, ARG_LEADER) && step_get(step, ARG_PMU) == KIND_PT);
	bool several_ranges = step->operation == OP_FILTER &&
			      (step_has(step, ARG_SECOND) || step_has(step, ARG_THIRD));

	return (step_splits(step) ? HAZARD_SPLIT : 0) |
	       (maps_aux && step_get(step, ARG_SIZE) >= HUGE_AUX_BYTES ? HAZARD_HUGE_AUX : 0) |
	       (needs_aux_leader(step) && can_fail_late ? HAZARD_FAILED_SAMPLER : 0) |
	       (step_has(step, ARG_RDNORM) ? HAZARD_RDNORM : 0) |
	       (step_has(step, ARG_OUTPUT) || step->operation == OP_SAMPLE ? HAZARD_OUTPUT_FLAG :
									     0) |
	       (several_ranges ? HAZARD_KERNEL_FILTER : 0);
}

static const struct model_event *sampled_by(const struct model *model,
					    const struct model_event *event)
{
	return event->exists && event->leader != NONE && step_samples_aux(&event->step) ?
		       &model->event[event->leader] :
		       NULL;
}

static unsigned int sampling_hazards(const struct model *model)
{
	unsigned int hazards = 0;

	array_for_each(event, model->event) {
		const struct model_event *leader = sampled_by(model, event);
		const struct model_buffer *buffer;

		if (!leader)
			continue;
		/* No context switch restarts a CPU-wide event that the kernel has stopped. */
		if (event_is_cpu_wide(leader))
			hazards |= HAZARD_STOPPED_SAMPLE;
		buffer = leader->buffer == NONE ? NULL : &model->buffer[leader->buffer];
		if (model->lost || (buffer && buffer->aux_bytes && !buffer->snapshot))
			hazards |= HAZARD_WRITABLE_SAMPLE;
	}
	return hazards;
}

static bool enables(const struct program_step *step)
{
	return step->operation == OP_ENABLE || step_get(step, ARG_REQUEST) == REQUEST_REFRESH;
}

/* Returns the event of @step if the step enables it and it pauses or resumes, or else NULL. */
static const struct model_event *enabled_action(const struct model *model,
						const struct program_step *step)
{
	const struct model_event *event = &model->event[step->value[ARG_EVENT]];

	return enables(step) && step_pauses_or_resumes(&event->step) ? event : NULL;
}

/* A task that maps code restarts its filtered events, while a counter in their group goes on. */
static bool restarts_under_a_sampler(const struct model *model, const struct program_step *step)
{
	if (step->operation != OP_EXEC && step_get(step, ARG_MAP) != OWN_MAPPING_CODE)
		return false;
	array_for_each(event, model->event)
		if (sampled_by(model, event) && event_has(event, ARG_KERNEL))
			return true;
	return false;
}

static bool opens_a_breakpoint(const struct program_step *step)
{
	return step_is_trigger(step) && !step_has(step, ARG_COUNTER);
}

/* Returns whether @step's task may have swapped its breakpoints, and has no room for @more. */
static bool exceeds_swapped_breakpoints(const struct model *model, const struct program_step *step,
					unsigned int more)
{
	int task = model_task_of(model, step);
	bool inherited = false;

	if (!opens_a_breakpoint(step) || task == NONE)
		return false;
	array_for_each(event, model->event) {
		if (!event->exists || event->kind != KIND_BREAKPOINT || event->task != task)
			continue;
		inherited |=
			event_has(event, ARG_INHERIT) && event->task_id != model->task[task].id;
		more++;
	}
	return inherited && more > DEBUG_REGISTERS;
}

bool model_meets_hazard(const struct model *model, const struct program_step *step)
{
	bool maps_aux = step->operation == OP_MAP_AUX;
	const struct model_event *action = enabled_action(model, step);
	unsigned int hazards = plain_hazards(step);

	if (action && (action->leader == NONE || model->lost))
		hazards |= HAZARD_LONE_ACTION;
	if (exceeds_swapped_breakpoints(model, step, 1))
		hazards |= HAZARD_FIFTH_BREAKPOINT;
	if (restarts_under_a_sampler(model, step))
		hazards |= HAZARD_STOPPED_SAMPLE;
	if (maps_aux && !model_is_mapped(model, (int)step->value[ARG_EVENT]) &&
	    (model->event[step->value[ARG_EVENT]].buffer != NONE || model->lost))
		hazards |= HAZARD_REDIRECTED_AUX;
	if (maps_aux || step->operation == OP_REDIRECT || step_samples_aux(step)) {
		struct model after = *model;

		model_apply(&after, step, 0);
		hazards |= sampling_hazards(&after);
	}
	return hazards & model->avoided;
}

static bool changes_mappings(const struct program_step *step)
{
	return step_has(step, ARG_NEW_MAPPING) || step_has(step, ARG_MAPPING);
}

static bool has_sampler(const struct model *model)
{
	array_for_each(event, model->event)
		if (sampled_by(model, event))
			return true;
	return false;
}

static bool may_free_an_event(const struct program_step *step)
{
	return step->operation == OP_CLOSE || step->operation == OP_UNMAP;
}

static bool adds_a_counter_to_a_group(const struct program_step *step)
{
	return step_is_trigger(step) ?
		       step_has(step, ARG_COUNTER) :
		       step_has(step, ARG_LEADER) && step_get(step, ARG_PMU) == KIND_COUNTER;
}

bool model_race_is_hazard(const struct model *model, const struct program_step *step,
			  const struct program_step *other)
{
	bool maps_aux = step->operation == OP_MAP_AUX || other->operation == OP_MAP_AUX;
	bool maps_race = maps_aux && changes_mappings(step) && changes_mappings(other);
	bool redirects = step->operation == OP_REDIRECT || other->operation == OP_REDIRECT;
	unsigned int hazards = 0;

	if (has_sampler(model) || step_samples_aux(step) || step_samples_aux(other))
		hazards |= HAZARD_STOPPED_SAMPLE | HAZARD_WRITABLE_SAMPLE;
	if ((enabled_action(model, step) && may_free_an_event(other)) ||
	    (enabled_action(model, other) && may_free_an_event(step)))
		hazards |= HAZARD_LONE_ACTION;
	if ((adds_a_counter_to_a_group(step) && step_has(other, ARG_TASK)) ||
	    (adds_a_counter_to_a_group(other) && step_has(step, ARG_TASK)))
		hazards |= HAZARD_GROUP_RACE;
	if (opens_a_breakpoint(other) && exceeds_swapped_breakpoints(model, step, MOST_OVERLAPPING))
		hazards |= HAZARD_FIFTH_BREAKPOINT;
	if (maps_race)
		hazards |= HAZARD_MAPPING_RACE;
	/* Another process can see the pages of an area that is about to be given up. */
	if (maps_race && (step_has(step, ARG_FAIL) || step_has(other, ARG_FAIL)))
		hazards |= HAZARD_FAILED_AUX;
	if (maps_aux && redirects)
		hazards |= HAZARD_REDIRECTED_AUX;
	if (redirects && (step->operation == OP_BURST || other->operation == OP_BURST))
		hazards |= HAZARD_REDIRECT_RACE;
	return hazards & model->avoided;
}

unsigned int program_hazards(const struct program *program)
{
	unsigned int hazards = 0, count[OPERATIONS] = { 0 };
	bool overlaps = false, shares = false, moves_a_group = false;

	vec_for_each(step, &program->steps) {
		count[step->operation]++;
		hazards |= plain_hazards(step);
		overlaps |= step->overlaps;
		moves_a_group |= adds_a_counter_to_a_group(step);
		shares |= step_has(step, ARG_TO) || step_has(step, ARG_OUTPUT);
		if (step_samples_aux(step))
			hazards |= HAZARD_WRITABLE_SAMPLE | HAZARD_STOPPED_SAMPLE;
		if (step->operation == OP_MAP_AUX && step_has(step, ARG_FAIL))
			hazards |= HAZARD_FAILED_AUX | HAZARD_MIXED_BLOCKS;
		if (step_has(step, ARG_SIGIO))
			hazards |= HAZARD_SIGIO;
	}
	if (program->checks & CHECK_BUDGET && (count[OP_MAP_RING] > 1 || count[OP_MAP_AUX] > 1))
		hazards |= HAZARD_SECOND_MAPPING;
	if ((count[OP_PAUSE] || count[OP_RESUME]) && (count[OP_ENABLE] || count[OP_IOCTL]))
		hazards |= HAZARD_LONE_ACTION;
	if (count[OP_FORK] &&
	    count[OP_PAUSE] + count[OP_RESUME] + count[OP_SAMPLE] > DEBUG_REGISTERS)
		hazards |= HAZARD_FIFTH_BREAKPOINT;
	if (count[OP_RESUME] && hazards & HAZARD_STOPPED_SAMPLE)
		hazards |= HAZARD_RESUMED_SAMPLE;
	if (overlaps && moves_a_group)
		hazards |= HAZARD_GROUP_RACE;
	if (!count[OP_MAP_AUX])
		return hazards;
	if (overlaps && count[OP_REDIRECT] && count[OP_BURST])
		hazards |= HAZARD_REDIRECT_RACE;
	return hazards | (shares || count[OP_SAMPLE] ? HAZARD_REDIRECTED_AUX : 0) |
	       (overlaps ? HAZARD_MAPPING_RACE : 0) | (count[OP_DRAIN] ? HAZARD_TAIL_IN_PAGE : 0) |
	       (count[OP_DRAIN] || count[OP_MAP_AUX] > 1 || shares ? HAZARD_RESUME : 0) |
	       (count[OP_BURST] ? HAZARD_WHOLE_LAP | HAZARD_FULL_START : 0);
}
