// SPDX-License-Identifier: GPL-2.0-only
/* Follows the state of events, buffers, mappings and tasks from step to step. */
#include "program/model.h"

#include <errno.h>

#include "program/syntax.h"

static int optional(const struct program_step *step, enum argument argument)
{
	return step_has(step, argument) ? (int)step->value[argument] : NONE;
}

bool event_writes_to(const struct model_event *event, int buffer)
{
	return event->exists && event->kind == KIND_PT && buffer != NONE && event->buffer == buffer;
}

static bool has_aux(const struct model *model, const struct model_event *event)
{
	return event->buffer != NONE && model->buffer[event->buffer].aux_bytes;
}

bool model_is_mapped(const struct model *model, int event)
{
	array_for_each(mapping, model->mapping)
		if (mapping->exists && mapping->event == event)
			return true;
	return false;
}

static bool has_mapping(const struct model *model, int buffer, bool only_aux)
{
	array_for_each(mapping, model->mapping)
		if (mapping->exists && mapping->buffer == buffer && (mapping->is_aux || !only_aux))
			return true;
	return false;
}

int model_view(const struct model *model, int buffer, bool aux, enum protection access)
{
	for (int i = MAPPINGS; i--;) {
		const struct model_mapping *mapping = &model->mapping[i];

		if (mapping->exists && mapping->buffer == buffer && mapping->is_aux == aux &&
		    (mapping->protection == PROTECTION_WRITE || mapping->protection == access))
			return i;
	}
	return NONE;
}

int model_task_of(const struct model *model, const struct program_step *step)
{
	int task = step_has(step, ARG_TASK) ? optional(step, ARG_TASK) : optional(step, ARG_TARGET);

	if (step_is_trigger(step) || step->operation == OP_FILTER)
		task = model->event[step->value[ARG_EVENT]].task;
	/* A filter on a CPU-wide event names the first task's file. */
	if (task == ALL_TASKS_TARGET)
		return step->operation == OP_FILTER ? 0 : NONE;
	return task;
}

int model_output_of(const struct model *model, const struct program_step *step)
{
	int leader = optional(step, ARG_EVENT);

	if (step->operation == OP_SAMPLE && leader != NONE && model->event[leader].buffer != NONE)
		return leader;
	return optional(step, ARG_OUTPUT);
}

struct model_event model_new_event(const struct model *model, const struct program_step *step)
{
	struct model_event event = {
		.open = true,
		.exists = true,
		.kind = step_get(step, ARG_PMU),
		.step = *step,
		.task = optional(step, ARG_TARGET),
		.cpu = step_has(step, ARG_CPU) ? (int)(step->value[ARG_CPU] % model->machine.cpus) :
						 NONE,
		.leader = optional(step, ARG_LEADER),
		.buffer = NONE,
		.follows = true,
		.waits_for_exec = step_has(step, ARG_ON_EXEC),
		.enabled = step_has(step, ARG_ENABLED) ? YES : NO,
		.paused = step_has(step, ARG_PAUSED) ? YES : NO,
	};

	if (step_is_trigger(step)) {
		const struct model_event *leader = &model->event[step->value[ARG_EVENT]];

		event.kind = step_has(step, ARG_COUNTER) ? KIND_COUNTER : KIND_BREAKPOINT;
		event.leader = optional(step, ARG_EVENT);
		event.task = leader->task;
		event.cpu = leader->cpu;
		event.enabled = YES;
		if (event_has(leader, ARG_INHERIT))
			step_set(&event.step, ARG_INHERIT, true);
		if (event_has(leader, ARG_CLOCKID))
			step_set(&event.step, ARG_CLOCKID, true);
	}
	if (!event_is_cpu_wide(&event))
		event.task_id = model->task[event.task].id;
	/* Counters are multiplexed, and whatever samples by time can be throttled. */
	event.erratic = event.kind == KIND_COUNTER || event.kind == KIND_CLOCK ||
			step_has(step, ARG_EXCLUSIVE) || step_get(step, ARG_ATTR) & ATTR_FREQ;
	return event;
}

uint64_t model_aux_offset(const struct model *model, const struct program_step *step)
{
	int buffer = model->event[step->value[ARG_EVENT]].buffer;
	uint64_t pages = buffer == NONE ? 1 : model->buffer[buffer].pages;

	if (step_get(step, ARG_MISTAKE) == MISTAKE_IN_RING && pages)
		return pages * PAGE_BYTES;
	return (1 + pages + step_get(step, ARG_GAP)) * PAGE_BYTES;
}

static void announce(struct model *model, const struct program_step *step)
{
	int index = model->event[step->value[ARG_EVENT]].buffer;
	enum mistake mistake = step_get(step, ARG_MISTAKE);

	if (model_view(model, index, false, PROTECTION_WRITE) == NONE)
		return;
	model->buffer[index].announced_offset =
		model_aux_offset(model, step) + (mistake == MISTAKE_OFFSET ? PAGE_BYTES : 0);
	model->buffer[index].announced_bytes =
		step_get(step, ARG_SIZE) * (mistake == MISTAKE_SIZE ? 2 : 1);
}

/*
 * A file's filter goes to the newest executable mapping, if some event wants MMAP records. Related
 * tasks swap their inherited events, so it is not known which copy that happens to.
 */
static void map_code_again(struct model *model, int task)
{
	array_for_each(event, model->event) {
		if (!event->exists || event->task != task || !event->follows)
			continue;
		if (event_has(event, ARG_SIDEBAND) && !event_has(event, ARG_INHERIT))
			event->filter_moved = true;
		else
			event->filter_unsure = true;
	}
}

void model_prepare(struct model *model, const struct program_step *step)
{
	int task = model_task_of(model, step);

	if (task != NONE && !model->task[task].alive)
		model->task[task] = (struct model_task){ true, .id = ++model->task_ids };
	if (step->operation == OP_MAP_AUX)
		announce(model, step);
	if (step_get(step, ARG_MAP) == OWN_MAPPING_CODE)
		map_code_again(model, task);
}

/*
 * An event that has been stopped, or that found no AUX area, starts again at its task's next
 * context switch. A CPU-wide one has none, and a pinned one is left in the error state.
 */
static void interrupt(struct model_event *event)
{
	if (event->enabled == YES && (event_is_cpu_wide(event) || event_has(event, ARG_PINNED)))
		event->enabled = UNSURE;
}

static void attach(struct model_event *event, int buffer)
{
	event->buffer = buffer;
	if (event->kind == KIND_PT)
		interrupt(event);
}

void model_buffer_filled(struct model *model, int buffer)
{
	array_for_each(event, model->event) {
		if (!event_writes_to(event, buffer) || event->enabled == NO)
			continue;
		event->enabled = UNSURE;
		/* With that bug, the kernel can disable the event at any later context switch. */
		event->erratic |= !!(model->avoided & HAZARD_RESUME);
		/* With this one, it can do so once the event has been started without room. */
		event->erratic |= model->avoided & HAZARD_FULL_START && !event->overran;
	}
}

/* Which of several events or copies has overrun, or when a CPU-wide one did, is not known. */
void model_buffer_truncated(struct model *model, int buffer)
{
	struct model_event *writer = NULL;
	unsigned int writers = 0;

	array_for_each(event, model->event) {
		if (event_writes_to(event, buffer) && event->enabled != NO) {
			writer = event;
			writers++;
		}
	}
	if (writers == 1 && !event_has(writer, ARG_INHERIT) && !event_is_cpu_wide(writer))
		writer->overran = true;
}

/* A group's first counter moves it to that PMU, and each event returns to its attr's "disabled". */
static void move_group(struct model *model, int leader)
{
	for (int i = 0; i < EVENTS; i++) {
		if (!model->event[i].exists || (i != leader && model->event[i].leader != leader))
			continue;
		model->event[i].enabled = UNSURE;
		model->event[i].overran = false;
	}
}

/* PT is exclusive, so a new event shows that a thread's exec has ended any that it would meet. */
static void settle_orphans(struct model *model, const struct model_event *opened)
{
	array_for_each(event, model->event)
		if (event->orphaned && event->kind == KIND_PT && event->task == opened->task &&
		    (event->cpu == opened->cpu || event->cpu == NONE || opened->cpu == NONE))
			event->follows = false;
}

static void open_event(struct model *model, const struct program_step *step)
{
	struct model_event event = model_new_event(model, step);
	int output = model_output_of(model, step);

	if (output != NONE)
		event.buffer = model->event[output].buffer;
	/* A group is scheduled as a whole, so a member can keep its leader from running. */
	if (event.leader != NONE)
		model->event[event.leader].erratic |= event.erratic;
	if (event.leader != NONE && event.kind == KIND_COUNTER)
		move_group(model, event.leader);
	if (event.leader != NONE && event.kind == KIND_PT && event_is_cpu_wide(&event))
		event.erratic = true;
	if (event.kind == KIND_PT)
		settle_orphans(model, &event);
	model->event[step->value[ARG_NEW_EVENT]] = event;
}

/* A mapping holds its event as a descriptor does. */
static void release_if_unused(struct model *model, int index)
{
	if (model->event[index].open || model_is_mapped(model, index))
		return;
	model->event[index].exists = false;
	model->event[index].buffer = NONE;
	array_for_each(member, model->event) {
		if (member->exists && member->leader == index) {
			member->leader = NONE;
			member->erratic = true;
		}
	}
}

static int new_buffer(struct model *model, const struct program_step *step)
{
	int index = 0;

	while (model->buffer[index].exists)
		index++;
	model->buffer[index] = (struct model_buffer){ true, !step_has(step, ARG_READ_ONLY),
						      .pages = step_get(step, ARG_PAGES) };
	return index;
}

static bool maps_again(const struct model *model, const struct program_step *step)
{
	const struct model_event *event = &model->event[step->value[ARG_EVENT]];

	return step->operation == OP_MAP_AUX ? has_aux(model, event) : event->buffer != NONE;
}

static void map(struct model *model, const struct program_step *step)
{
	struct model_event *event = &model->event[step->value[ARG_EVENT]];
	bool is_aux = step->operation == OP_MAP_AUX, is_second = maps_again(model, step);
	bool read_only = step_has(step, ARG_READ_ONLY) || step_has(step, ARG_SNAPSHOT);
	uint64_t bytes = is_aux ? ROUND_UP(step_get(step, ARG_SIZE), PAGE_BYTES) :
				  (1 + step_get(step, ARG_PAGES)) * PAGE_BYTES;
	struct model_buffer *buffer;

	if (event->buffer == NONE)
		attach(event, new_buffer(model, step));
	buffer = &model->buffer[event->buffer];
	if (is_aux && !buffer->aux_bytes) {
		buffer->aux_offset = model_aux_offset(model, step);
		buffer->aux_bytes = bytes;
		buffer->snapshot = read_only;
		buffer->watermark_bytes = step_get(&event->step, ARG_WATERMARK) ?: bytes / 2;
	}
	/* The process that unmaps last is refunded, whichever was charged. */
	array_for_each(other, model->mapping)
		model->budget_unknown |= other->exists && other->buffer == event->buffer &&
					 other->process != step->process;
	model->budget_unknown |= is_second && model->avoided & HAZARD_SECOND_MAPPING;
	model->mapping[step->value[ARG_NEW_MAPPING]] = (struct model_mapping){
		true,
		is_aux,
		.event = (int)step->value[ARG_EVENT],
		.buffer = event->buffer,
		.process = step->process,
		.protection = read_only ? PROTECTION_READ : PROTECTION_WRITE,
		.bytes = bytes,
	};
}

static void unmap(struct model *model, struct model_mapping *mapping)
{
	struct model_buffer *buffer = &model->buffer[mapping->buffer];

	mapping->exists = false;
	if (!has_mapping(model, mapping->buffer, true))
		buffer->aux_offset = buffer->aux_bytes = 0;
	if (!model_is_mapped(model, mapping->event))
		attach(&model->event[mapping->event], NONE);
	if (!has_mapping(model, mapping->buffer, false)) {
		array_for_each(event, model->event)
			if (event->exists && event->buffer == mapping->buffer)
				attach(event, NONE);
		*buffer = (struct model_buffer){ 0 };
	}
	release_if_unused(model, mapping->event);
}

static void switch_event(struct model_event *event, bool on)
{
	event->overran &= !on;
	if (!on || event->enabled == NO)
		event->enabled = on ? YES : NO;
}

static void switch_events(struct model *model, const struct program_step *step)
{
	int index = (int)step->value[ARG_EVENT], leader = model->event[index].leader;
	bool on = step->operation == OP_ENABLE;

	switch_event(&model->event[index], on);
	if (!step_has(step, ARG_GROUP))
		return;
	if (leader == NONE)
		leader = index;
	switch_event(&model->event[leader], on);
	array_for_each(member, model->event)
		if (member->exists && member->leader == leader)
			switch_event(member, on);
}

static void execute_under(struct model_event *event, const struct model_task *task)
{
	/* A file's filter is placed anew only if some event wants MMAP records. */
	event->filter_unsure = true;
	event->filter_moved = false;
	/* The other threads end, and some events with them. */
	if (task->is_thread)
		event->orphaned = event->erratic = true;
	if ((event->orphaned || event->task_id != task->id) && event_has(event, ARG_ON_EXEC)) {
		event->enabled = event->enabled == YES ? YES : UNSURE;
		event->overran = false;
	} else if (event->waits_for_exec) {
		switch_event(event, true);
		event->waits_for_exec = false;
	}
}

static void change_task(struct model *model, const struct program_step *step)
{
	int index = (int)step->value[ARG_TASK];
	struct model_task *task = &model->task[index];

	array_for_each(event, model->event) {
		if (!event->exists || event->task != index)
			continue;
		if (step->operation != OP_EXEC)
			event->follows &=
				step->operation == OP_FORK && event_has(event, ARG_INHERIT);
		if (step->operation == OP_EXIT)
			event->orphaned = true;
		if (step->operation == OP_EXEC && (!event->orphaned || event->follows))
			execute_under(event, task);
	}
	if (step->operation == OP_FORK)
		task->id = ++model->task_ids;
	task->is_thread = step_has(step, ARG_THREAD);
	task->alive = step->operation != OP_EXIT;
}

static void apply_to_event(struct model *model, const struct program_step *step)
{
	struct model_event *event = &model->event[step->value[ARG_EVENT]];
	enum request request = step_get(step, ARG_REQUEST);

	if (step->operation == OP_REDIRECT) {
		attach(event,
		       step_has(step, ARG_TO) ? model->event[step->value[ARG_TO]].buffer : NONE);
	} else if (step->operation == OP_FILTER) {
		event->filter_unsure = event->filter_moved = false;
		event->filter[0] = step_get(step, ARG_RANGE);
		event->filter[1] = step_get(step, ARG_SECOND);
		event->filter[2] = step_get(step, ARG_THIRD);
	} else if (step->operation == OP_CLOSE) {
		event->open = false;
		release_if_unused(model, (int)step->value[ARG_EVENT]);
	} else if (request == REQUEST_REFRESH || request == REQUEST_PERIOD) {
		event->erratic |= event->kind != KIND_PT;
		if (request == REQUEST_REFRESH)
			switch_event(event, true);
	}
}

static void apply_to_mapping(struct model *model, const struct program_step *step)
{
	struct model_mapping *mapping = &model->mapping[step->value[ARG_MAPPING]];

	if (step_has(step, ARG_PART) || !mapping->exists)
		return;
	if (step->operation == OP_UNMAP)
		unmap(model, mapping);
	else if (step->operation == OP_MPROTECT)
		mapping->protection = step_get(step, ARG_PROTECTION);
	else if (step->operation == OP_MADVISE)
		mapping->is_forked |= step_get(step, ARG_ADVICE) == ADVICE_DOFORK;
}

void model_apply(struct model *model, const struct program_step *step, int errnum)
{
	enum operation operation = step->operation;

	/* That bug charges a second mapping before the allocation of its page tables. */
	if (errnum == ENOMEM && step_has(step, ARG_NEW_MAPPING) &&
	    model->avoided & HAZARD_SECOND_MAPPING)
		model->budget_unknown |= maps_again(model, step);
	if (errnum || operation == OP_BURST)
		return;
	if (step_has(step, ARG_NEW_EVENT))
		open_event(model, step);
	else if (step_has(step, ARG_NEW_MAPPING))
		map(model, step);
	else if (operation == OP_ENABLE || operation == OP_DISABLE)
		switch_events(model, step);
	else if (operation == OP_MIGRATE)
		model->task[step->value[ARG_TASK]].cpu =
			(int)(step->value[ARG_TO_CPU] % model->machine.cpus);
	else if (step_has(step, ARG_TASK))
		change_task(model, step);
	else if (step_has(step, ARG_MAPPING))
		apply_to_mapping(model, step);
	else
		apply_to_event(model, step);

	array_for_each(event, model->event) {
		if (!event->exists || event->kind != KIND_PT || event->enabled == NO)
			continue;
		event->has_had_aux |= has_aux(model, event);
		if (has_aux(model, event))
			continue;
		interrupt(event);
		if (event->leader != NONE && event_has(&model->event[event->leader], ARG_PINNED))
			event->erratic = true;
	}
}

static bool mapping_suits(const struct model_mapping *mapping, const struct program_step *step)
{
	enum access access = step_get(step, ARG_ACCESS);

	if (!mapping->exists || (step_splits(step) && mapping->bytes == PAGE_BYTES))
		return false;
	if (step->operation != OP_TOUCH || access == ACCESS_FORK)
		return true;
	/* The control page takes stores, which would spoil it. */
	if (access == ACCESS_STORE)
		return mapping->is_aux || mapping->bytes > PAGE_BYTES;
	return mapping->protection != PROTECTION_NONE;
}

bool model_can_take(const struct model *model, const struct program_step *step)
{
	unsigned int events = step_events(step);

	for (int i = 0; i < EVENTS; i++)
		if (events >> i & 1 && !model->event[i].open)
			return false;
	if (step_has(step, ARG_MAPPING) &&
	    !mapping_suits(&model->mapping[step->value[ARG_MAPPING]], step))
		return false;
	return !model_meets_hazard(model, step);
}
