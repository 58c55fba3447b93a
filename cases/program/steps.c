// SPDX-License-Identifier: GPL-2.0-only
/* Takes the steps of a program, and judges their results. */
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/call-text.h"
#include "program/area.h"
#include "program/attr.h"
#include "program/syntax.h"

void step_finding(struct execution *execution, enum finding_kind kind, const char *format, ...)
{
	struct program_step step = execution->program->steps.item[execution->step_number - 1];
	struct text text = { 0 };
	va_list args;

	step.overlaps = false;
	text_printf(&text, "step %zu (", execution->step_number);
	step_format(&step, &text);
	text_printf(&text, "): ");
	va_start(args, format);
	text_vprintf(&text, format, args);
	va_end(args);
	case_finding(execution->run, kind, "%s", text_string(&text));
	text_free(&text);
}

bool step_makes_a_call(const struct program_step *step)
{
	return !step_has(step, ARG_TASK) && step->operation != OP_DRAIN &&
	       step->operation != OP_POLL;
}

static void prepare(struct execution *execution, const struct program_step *step)
{
	int task = model_task_of(&execution->model, step);

	if (task != NONE)
		task_start(execution, task);
	model_prepare(&execution->model, step);
	if (step->operation == OP_MAP_AUX)
		area_announce(execution, step);
}

static void describe_new_event(const struct execution *execution, struct step_call *call)
{
	const struct model *model = &execution->model;
	struct model_event event = model_new_event(model, &call->step);
	int output = model_output_of(model, &call->step);
	int other = event.leader != NONE ? event.leader : output;

	call->fd = other == NONE ? -1 : execution->fd[other];
	call->open.attr = step_attr(model, &call->step, &execution->symbols);
	call->open.pid =
		event_is_cpu_wide(&event) ? NO_TASK : worker_tid(&execution->worker[event.task]);
	call->open.cpu = event.cpu == NONE ? NO_CPU : cpu_number(event.cpu);
	call->open.owner = getpid();
	call->open.flags = PERF_FLAG_FD_CLOEXEC;
	if (output != NONE)
		call->open.flags |=
			PERF_FLAG_FD_OUTPUT | (event.leader == NONE ? PERF_FLAG_FD_NO_GROUP : 0);
}

static void describe_filter(const struct execution *execution, struct step_call *call)
{
	int task = model_task_of(&execution->model, &call->step);
	struct text text = { 0 };
	struct filter_name file = filter_name_of_fd(execution->worker[task].image_fd);

	step_filter(&call->step, &execution->symbols, file.text, &text);
	snprintf(call->filter, sizeof(call->filter), "%s", text_string(&text));
	text_free(&text);
}

struct step_call step_call_for(const struct execution *execution, const struct program_step *step)
{
	struct step_call call = { *step, step->process, execution->fd[step->value[ARG_EVENT]] };
	const struct model *model = &execution->model;

	if (step_has(step, ARG_NEW_EVENT)) {
		describe_new_event(execution, &call);
	} else if (step_has(step, ARG_MAPPING)) {
		/* Only the process that has a mapping can do anything to it. */
		call.process = model->mapping[step->value[ARG_MAPPING]].process;
		call.map.bytes = model->mapping[step->value[ARG_MAPPING]].bytes;
		call.map.address = execution->address[step->value[ARG_MAPPING]];
	} else if (step->operation == OP_MAP_RING) {
		call.map.bytes = (1 + step_get(step, ARG_PAGES)) * PAGE_BYTES;
	} else if (step->operation == OP_MAP_AUX) {
		call.map.bytes = step_get(step, ARG_SIZE);
		call.map.offset = model_aux_offset(model, step);
	} else if (step->operation == OP_REDIRECT) {
		call.output_fd = step_has(step, ARG_TO) ? execution->fd[step->value[ARG_TO]] : -1;
	} else if (step->operation == OP_FILTER) {
		describe_filter(execution, &call);
	}
	return call;
}

/* The event's id is the first word of its samples, and so tells how to read the rest. */
static void note_sample_layout(struct execution *execution, const struct step_call *call)
{
	int index = (int)call->step.value[ARG_NEW_EVENT];

	execution->detailed[index].attr = call->open.attr;
	if (ioctl(call->new_fd, PERF_EVENT_IOC_ID, &execution->detailed[index].id))
		step_finding(execution, FINDING_CALL_REJECTED, "PERF_EVENT_IOC_ID: %m");
}

void step_keep_result(struct execution *execution, const struct step_call *call)
{
	const struct program_step *step = &call->step;
	int buffer = execution->model.event[step->value[ARG_EVENT]].buffer;

	if (call->errnum)
		return;
	if (step_has(step, ARG_FIELDS))
		note_sample_layout(execution, call);
	if (step_has(step, ARG_NEW_EVENT))
		execution->fd[step->value[ARG_NEW_EVENT]] = call->new_fd;
	else if (step_has(step, ARG_NEW_MAPPING))
		execution->address[step->value[ARG_NEW_MAPPING]] = call->map.address;
	else if (step->operation == OP_MREMAP)
		execution->address[step->value[ARG_MAPPING]] = call->map.address;
	else if (step_get(step, ARG_REQUEST) == REQUEST_PAUSE_OUTPUT && buffer != NONE)
		execution->ring[buffer].loses_records = true;
}

static const char *result_name(int errnum)
{
	return errnum ? strerrorname_np(errnum) ?: "an unknown errno" : "success";
}

static enum finding_kind kind_of_surprise(const struct program_step *step,
					  const struct outcomes *outcomes, int errnum)
{
	if (errnum && outcomes->reason)
		return FINDING_WRONG_ERRNO;
	if (step_has(step, ARG_NEW_EVENT))
		return errnum ? FINDING_OPEN_REJECTED : FINDING_OPEN_ACCEPTED;
	if (step_has(step, ARG_NEW_MAPPING))
		return errnum ? FINDING_MMAP_REJECTED : FINDING_MMAP_ACCEPTED;
	return errnum ? FINDING_CALL_REJECTED : FINDING_CALL_ACCEPTED;
}

static void judge(struct execution *execution, const struct step_call *call)
{
	struct outcomes outcomes = model_outcomes(&execution->model, &call->step, call->injected);
	struct text allowed = { 0 };

	/* Standard input is open, so no call can return the descriptor 0. */
	if (step_has(&call->step, ARG_NEW_EVENT) && !call->new_fd) {
		step_finding(execution, FINDING_OPEN_ACCEPTED, "it returned 0, which is in use");
		case_end(execution->run);
	}
	if (outcomes_allow(&outcomes, call->errnum))
		return;
	for (size_t i = 0; i < outcomes.count; i++)
		text_printf(&allowed, "%s%s", i ? " or " : "", result_name(outcomes.errnum[i]));
	if (outcomes.reason)
		text_printf(&allowed, ", because %s", outcomes.reason);
	step_finding(execution, kind_of_surprise(&call->step, &outcomes, call->errnum),
		     "expected %s; found %s", text_string(&allowed), result_name(call->errnum));
	text_free(&allowed);
}

/* Ends an area while it can still be read, if @step is to take away its last mapping. */
static void end_area_before(struct execution *execution, const struct program_step *step)
{
	struct model *after;
	int buffer;

	if (step->operation != OP_UNMAP && step->operation != OP_MPROTECT)
		return;
	buffer = execution->model.mapping[step->value[ARG_MAPPING]].buffer;
	after = xmemdup(&execution->model, sizeof(*after));
	model_apply(after, step, 0);
	if (model_view(after, buffer, true, PROTECTION_READ) == NONE)
		area_end(execution, buffer);
	free(after);
}

static void take_call(struct execution *execution, const struct program_step *step)
{
	struct model *model = &execution->model;
	int buffer = model->event[step->value[ARG_EVENT]].buffer;
	bool makes_area =
		step->operation == OP_MAP_AUX && buffer != NONE && !model->buffer[buffer].aux_bytes;
	struct step_call call = step_call_for(execution, step);

	end_area_before(execution, step);
	actors_call(execution->actors, &call);
	text_printf(&execution->results, " %s", result_name(call.errnum));
	judge(execution, &call);
	step_keep_result(execution, &call);
	model_apply(model, step, call.errnum);
	/* An allocation that fails can be made up for by smaller blocks. */
	if (makes_area && !call.errnum && !model->lost && !case_has_findings(execution->run) &&
	    !(call.injected && model->avoided & HAZARD_MIXED_BLOCKS))
		area_begin(execution, step);
}

void step_expect_burst(struct execution *execution, const struct program_step *step, uint32_t first)
{
	for (uint32_t left = step_get(step, ARG_ROUNDS); left;) {
		struct traced_rounds traced =
			model_run_rounds(&execution->model, (int)step->value[ARG_TASK], left);

		area_expect(execution, &traced, first);
		first += traced.rounds;
		left -= traced.rounds;
	}
}

/* What the areas hold in all, for a word on what a step has added. */
struct contents {
	uint64_t bytes, starts, records;
	bool live;
};

static struct contents contents_now(const struct execution *execution)
{
	struct contents contents = { 0 };

	vec_for_each(area, &execution->areas) {
		contents.bytes += (*area)->buffer->data.bytes;
		contents.starts += (*area)->buffer->itrace_starts;
		contents.records += store_count(&(*area)->buffer->aux_records, struct aux_record);
	}
	array_for_each(event, execution->model.event)
		contents.live |=
			event->exists && event->kind == KIND_PT && event_is_cpu_wide(event);
	return contents;
}

static void take_task_step(struct execution *execution, const struct program_step *step)
{
	struct contents before = contents_now(execution), after;

	for (uint64_t left = step_get(step, ARG_TIMES); left && !case_has_findings(execution->run);
	     left--) {
		if (step->operation == OP_BURST)
			step_expect_burst(execution, step, execution->next_round);
		task_begin_step(execution, step);
		task_finish_step(execution, step);
		model_apply(&execution->model, step, 0);
		leave_traced_cpus(execution);
		areas_read(execution, false);
	}
	after = contents_now(execution);
	text_printf(&execution->results, " done");
	/* What a CPU-wide event writes, and when, depends on all else that the machine does. */
	if (step->operation == OP_BURST && !after.live)
		text_printf(&execution->results, "%s%s%s",
			    after.bytes > before.bytes ? "+trace" : "",
			    after.starts > before.starts ? "+ITRACE_START" : "",
			    after.records > before.records ? "+AUX" : "");
}

static void take_alone(struct execution *execution, const struct program_step *step)
{
	if (step_has(step, ARG_TASK)) {
		take_task_step(execution, step);
		return;
	}
	if (step->operation == OP_DRAIN)
		area_drain(execution, step, false);
	else if (step->operation == OP_POLL)
		area_poll(execution, step, false);
	else
		take_call(execution, step);
	if (!step_makes_a_call(step))
		text_printf(&execution->results, " done");
	if (case_has_findings(execution->run))
		return;
	leave_traced_cpus(execution);
	areas_read(execution, false);
}

static bool can_join(const struct execution *execution, const struct group *group,
		     const struct program_step *step)
{
	for (size_t i = 0; i < group->count; i++)
		if (!steps_can_overlap(step, group->step[i]) ||
		    model_race_is_hazard(&execution->model, step, group->step[i]))
			return false;
	return group->count < MOST_OVERLAPPING && model_can_take(&execution->model, step);
}

/* Takes the step at @index and those that start with it. Returns how many steps that was. */
static size_t take_next(struct execution *execution, size_t index)
{
	const struct program *program = execution->program;
	const struct program_step *step = &program->steps.item[index];
	struct group group = { 0 };

	execution->step_number = index + 1;
	while (can_join(execution, &group, step)) {
		prepare(execution, step);
		group.step[group.count++] = step;
		if (!step++->overlaps)
			break;
	}
	if (group.count > 1)
		group_take(execution, &group);
	else if (group.count)
		take_alone(execution, group.step[0]);
	else
		text_printf(&execution->results, " skipped");
	return MAX(group.count, 1);
}

static void call_at_end(struct execution *execution, enum operation operation,
			enum argument argument, int index)
{
	struct program_step step = STEP(operation, { argument, index });
	struct step_call call = step_call_for(execution, &step);

	actors_call(execution->actors, &call);
	if (call.errnum && !execution->model.event[index % EVENTS].orphaned)
		case_finding(execution->run, FINDING_CALL_REJECTED, "%s after the last step: %s",
			     operation_syntax[operation].name, result_name(call.errnum));
	model_apply(&execution->model, &step, 0);
}

static void clean_up(struct execution *execution)
{
	const struct model *model = &execution->model;

	for (int i = 0; i < EVENTS; i++)
		if (model->event[i].open && event_is_cpu_wide(&model->event[i]))
			call_at_end(execution, OP_DISABLE, ARG_EVENT, i);
	if (!case_has_findings(execution->run))
		areas_read(execution, false);
	for (int i = 0; i < MAPPINGS && !case_has_findings(execution->run); i++)
		area_end(execution, i);
	for (int i = MAPPINGS; i--;)
		if (model->mapping[i].exists)
			call_at_end(execution, OP_UNMAP, ARG_MAPPING, i);
	for (int i = EVENTS; i--;)
		if (model->event[i].open)
			call_at_end(execution, OP_CLOSE, ARG_EVENT, i);
}

void execution_take_steps(struct execution *execution)
{
	for (size_t i = 0;
	     i < execution->program->steps.count && !case_has_findings(execution->run);)
		i += take_next(execution, i);
	/* After a finding the kernel's state is not the model's, so exiting has to clean up. */
	if (!case_has_findings(execution->run))
		clean_up(execution);
	areas_check(execution);
}
