// SPDX-License-Identifier: GPL-2.0-only
/* Takes steps that start together, and lets the model follow whichever order they had. */
#include <sched.h>

#include "lib/trace.h"
#include "program/area.h"

/* Returns whether @step leaves a burst that runs meanwhile exactly as it would be alone. */
static bool is_harmless(const struct program_step *step)
{
	return step->operation == OP_TOUCH || step->operation == OP_MADVISE ||
	       step->operation == OP_MREMAP || step->operation == OP_DRAIN ||
	       step->operation == OP_POLL;
}

static bool may_fill(const struct execution *execution, int index, uint32_t rounds)
{
	const struct model_buffer *buffer = &execution->model.buffer[index];
	const struct area *area = execution->area[index];

	/* Timing packets and the kernel's code can add to what the rounds themselves give. */
	return buffer->aux_bytes && !buffer->snapshot &&
	       (!area || area->traces_kernel ||
		area_may_have_stopped(execution, area,
				      area->head + 4ull * rounds * ROUND_MOST_BYTES));
}

/* Notes where the rounds of a burst may go, if the other steps of its group can change that. */
static void expect_racing_burst(struct execution *execution, const struct program_step *step,
				size_t bursts)
{
	for (int i = 0; i < MAPPINGS; i++) {
		struct traced_rounds traced = { step_get(step, ARG_ROUNDS), NONE, i, DEMAND_ANY,
						WHOLE_ROUND };
		struct area *area = execution->area[i];

		/* Another step may take the area, or the event, away before a full area is seen. */
		if (may_fill(execution, i, traced.rounds))
			model_buffer_filled(&execution->model, i);
		if (!area)
			continue;
		area_expect(execution, &traced, execution->next_round);
		area->open.mixed |= bursts > 1;
		area->raced = true;
	}
	model_forget_hits(&execution->model);
}

/* Returns whether there is a burst whose trace the other steps can change. */
static bool begin_bursts(struct execution *execution, const struct group *group)
{
	size_t bursts = 0, harmless = 0;
	bool is_raced;

	for (size_t i = 0; i < group->count; i++) {
		bursts += group->step[i]->operation == OP_BURST;
		harmless += is_harmless(group->step[i]);
	}
	is_raced = bursts && harmless + 1 != group->count;
	for (size_t i = 0; i < group->count; i++) {
		const struct program_step *step = group->step[i];
		const struct worker *worker = &execution->worker[step->value[ARG_TASK]];

		if (step->operation != OP_BURST)
			continue;
		if (is_raced)
			expect_racing_burst(execution, step, bursts);
		else
			step_expect_burst(execution, step, execution->next_round);
		task_begin_step(execution, step);
		while (worker_is_busy(worker) && !worker_rounds_left(worker))
			sched_yield();
	}
	return is_raced;
}

static bool any_task_is_busy(const struct execution *execution, const struct group *group)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->step[i]->operation == OP_BURST &&
		    worker_is_busy(&execution->worker[group->step[i]->value[ARG_TASK]]))
			return true;
	return false;
}

static bool has_step(const struct group *group, enum operation operation)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->step[i]->operation == operation)
			return true;
	return false;
}

/* Once its task has gone, an event answers every poll with POLLHUP alone. */
static void forget_wakeups(struct execution *execution, const struct group *group)
{
	if (!has_step(group, OP_POLL) || (!has_step(group, OP_EXIT) && !has_step(group, OP_EXEC)))
		return;
	array_for_each(area, execution->area)
		if (*area)
			(*area)->wakeup_due = false;
}

/* inherit_event() copies the state before the copy is on the list that an ioctl goes through. */
static void forget_inherited_states(struct model *model, const struct group *group)
{
	if (!has_step(group, OP_FORK) ||
	    (!has_step(group, OP_ENABLE) && !has_step(group, OP_DISABLE)))
		return;
	array_for_each(event, model->event)
		if (event->exists && event_has(event, ARG_INHERIT))
			event->enabled = UNSURE;
}

/* A drain goes on for as long as a burst of its group does. */
static void read_meanwhile(struct execution *execution, const struct group *group)
{
	for (size_t i = 0; i < group->count; i++) {
		if (group->step[i]->operation == OP_POLL)
			area_poll(execution, group->step[i], true);
		while (group->step[i]->operation == OP_DRAIN &&
		       !case_has_findings(execution->run)) {
			area_drain(execution, group->step[i], true);
			if (!any_task_is_busy(execution, group))
				break;
			sched_yield();
		}
	}
}

/* Starts a thread for each call of @group, from the CPU after that of the group's task on. */
static size_t line_up_calls(struct execution *execution, const struct group *group,
			    struct step_call *calls)
{
	int cpus[MOST_OVERLAPPING], first = 1;
	size_t count = 0;

	for (size_t i = 0; i < group->count; i++)
		if (step_has(group->step[i], ARG_TASK))
			first = execution->model.task[group->step[i]->value[ARG_TASK]].cpu + 1;
	for (size_t i = 0; i < group->count; i++) {
		const struct program_step *step = group->step[i];

		if (!step_makes_a_call(step))
			continue;
		/* Whether an area outlives such a step, or a new one follows it, cannot be seen. */
		if (step->operation == OP_UNMAP || step->operation == OP_MPROTECT)
			area_end(execution,
				 execution->model.mapping[step->value[ARG_MAPPING]].buffer);
		cpus[count] = cpu_number(first + (int)count);
		calls[count++] = step_call_for(execution, step);
	}
	move_self(execution, first % (int)execution->model.machine.cpus);
	actors_line_up(execution->actors, calls, cpus, count);
	return count;
}

/* A task that was forking may have been moved after its successor had started. */
static void finish_migrations(struct execution *execution, const struct group *group)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->step[i]->operation == OP_MIGRATE &&
		    execution->worker[group->step[i]->value[ARG_TASK]].pid)
			task_begin_step(execution, group->step[i]);
}

void group_take(struct execution *execution, const struct group *group)
{
	struct step_result results[MOST_OVERLAPPING];
	struct step_call calls[MOST_OVERLAPPING];
	size_t count = line_up_calls(execution, group, calls);
	bool raced_a_burst = begin_bursts(execution, group);

	actors_release(execution->actors);
	for (size_t i = 0; i < group->count; i++)
		if (step_has(group->step[i], ARG_TASK) && group->step[i]->operation != OP_BURST)
			task_begin_step(execution, group->step[i]);
	forget_wakeups(execution, group);
	read_meanwhile(execution, group);
	actors_collect(execution->actors, calls);
	for (size_t i = 0; i < count; i++) {
		step_keep_result(execution, &calls[i]);
		results[i] =
			(struct step_result){ &calls[i].step, calls[i].errnum, calls[i].injected };
	}
	for (size_t i = 0; i < group->count; i++)
		if (step_has(group->step[i], ARG_TASK))
			results[count++] = (struct step_result){ group->step[i] };
	model_apply_overlapping(&execution->model, results, count);
	forget_inherited_states(&execution->model, group);
	/* A breakpoint that was opened or enabled meanwhile has seen some of the rounds. */
	if (raced_a_burst)
		model_forget_hits(&execution->model);
	for (size_t i = 0; i < group->count; i++) {
		if (step_has(group->step[i], ARG_TASK))
			task_finish_step(execution, group->step[i]);
		text_printf(&execution->results, " overlapped");
	}
	finish_migrations(execution, group);
	/* In some order of the steps, an event may have started that the model has not seen start. */
	for (int i = 0; i < EVENTS; i++)
		execution->has_written[i] |= execution->model.event[i].exists;
	array_for_each(area, execution->area)
		if (*area && !(*area)->buffer->data.bytes)
			(*area)->may_lack_psb = true;
	leave_traced_cpus(execution);
	areas_read(execution, false);
}
