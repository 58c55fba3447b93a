// SPDX-License-Identifier: GPL-2.0-only
/* Follows each AUX area from step to step: who writes to it, its tail, and its wake-ups. */
#include "program/area.h"

#include "lib/waiter.h"
#include "program/attr.h"
#include "program/syntax.h"

#define FOLLOWED_MOST_BYTES (32 * MiB)
#define FAR_BEYOND (1ull << 40)

/* Returns whether a CPU-wide event may be writing, whose head moves only when it is stopped. */
static bool is_live(const struct execution *execution, int buffer)
{
	array_for_each(event, execution->model.event)
		if (event_writes_to(event, buffer) && event_is_cpu_wide(event) &&
		    event->enabled != NO)
			return true;
	return false;
}

void area_announce(struct execution *execution, const struct program_step *step)
{
	int index = execution->model.event[step->value[ARG_EVENT]].buffer;
	int view = ring_view(execution, index);
	const struct model_buffer *buffer;
	struct ring *ring;

	if (view == NONE)
		return;
	buffer = &execution->model.buffer[index];
	ring = &execution->ring[index];
	mapping_store(execution, view, CONTROL(aux_offset), buffer->announced_offset);
	mapping_store(execution, view, CONTROL(aux_size), buffer->announced_bytes);
	if (buffer->aux_bytes)
		return;
	/* The records so far are those of an earlier area. */
	mapping_store(execution, view, CONTROL(data_tail),
		      mapping_load_word(execution, view, CONTROL(data_head)));
	ring->head = mapping_load_word(execution, view, CONTROL(aux_head));
	ring->tail = mapping_load_word(execution, view, CONTROL(aux_tail));
	ring->announced = true;
}

static void begin_recording(struct execution *execution, struct area *area,
			    const struct model_event *event)
{
	struct perf_event_attr attr =
		step_attr(&execution->model, &event->step, &execution->symbols);
	const struct workload *workload = workload_find("sequence");
	const struct cpu_model *cpu = cpu_model_get();
	struct machine machine = { .event_trace = execution->run->pmu->caps.event_trace,
				   .family = cpu->family,
				   .model = cpu->model,
				   .stepping = cpu->stepping };
	bool has_task = !event_is_cpu_wide(event) && execution->worker[event->task].pid;

	area->recording = recording_new(&attr, &machine);
	recording_add_reserved_image(area->recording, workload->name, workload->elf,
				     workload->elf_bytes);
	area->buffer = recording_add_buffer(area->recording,
					    event->cpu == NONE ? NO_CPU : cpu_number(event->cpu),
					    has_task ? execution->worker[event->task].pid : NO_TASK,
					    area->bytes, area->snapshot);
}

void area_begin(struct execution *execution, const struct program_step *step)
{
	const struct model_event *event = &execution->model.event[step->value[ARG_EVENT]];
	const struct model_buffer *buffer = &execution->model.buffer[event->buffer];
	struct ring *ring = &execution->ring[event->buffer];
	struct area *area;

	if (!ring->announced || buffer->aux_bytes > FOLLOWED_MOST_BYTES)
		return;
	area = xcalloc(1, sizeof(*area));
	*area = (struct area){
		.index = event->buffer,
		.mapping = step->value[ARG_NEW_MAPPING],
		.bytes = buffer->aux_bytes,
		.watermark_bytes = buffer->watermark_bytes,
		.snapshot = buffer->snapshot,
		.is_first = !ring->had_area,
		.may_lack_start = is_live(execution, event->buffer),
		.head = ring->head,
		.tail = MIN(ring->tail, ring->head),
		.jammed = ring->tail > ring->head,
		.taken = buffer->snapshot ? ring->head % buffer->aux_bytes : ring->head,
		.loses_records =
			!buffer->pages || !buffer->writable || event_has(event, ARG_BACKWARD),
	};
	area->open.start = area->taken;
	begin_recording(execution, area, event);
	*vec_push(&execution->areas) = execution->area[area->index] = area;
	if (execution->checks_trace && !step_has(step, ARG_LAZY) &&
	    !is_live(execution, area->index))
		area_check_fresh(execution, area);
}

static void end_interval(struct execution *execution, struct area *area)
{
	struct interval *open = &area->open;

	open->end = area->taken;
	open->step_number = open->step_number ?: execution->step_number;
	if (open->dues || open->end > open->start)
		*vec_push(&area->intervals) = *open;
	*open = (struct interval){ area->taken, .first_due = area->due.count };
}

void area_end(struct execution *execution, int buffer)
{
	struct area *area = buffer == NONE ? NULL : execution->area[buffer];

	if (!area)
		return;
	if (!execution->model.lost)
		area_check_views(execution, area);
	area->open.may_lack = true;
	end_interval(execution, area);
	execution->area[buffer] = NULL;
}

static bool is_full(const struct area *area)
{
	return !area->snapshot && (area->jammed || area->head - area->tail >= area->bytes - 1);
}

/* The decoder and the CPU agree on compressed returns only if both see every call. */
static bool sees_every_call(const struct model *model, int index)
{
	const struct model_event *event = &model->event[index];

	array_for_each(other, model->event)
		if (other->exists && other->leader == index)
			return false;
	return !event_is_cpu_wide(event) && !event_has(event, ARG_KERNEL) && !event->filter[0] &&
	       !event->filter[1] && !event->filter[2];
}

static bool can_be_paused(const struct model_event *event)
{
	return event->paused != NO || event_has(event, ARG_PAUSED);
}

/* Takes note of all that the events on the area's ring may do to it. */
static void note_events(struct execution *execution, struct area *area)
{
	const struct model *model = &execution->model;

	area->loses_records |= execution->ring[area->index].loses_records;
	for (int i = 0; i < EVENTS; i++) {
		const struct model_event *event = &model->event[i];
		uint64_t config = step_get(&event->step, ARG_CONFIG);

		area->resumed_by_breakpoint |= event->exists && event->kind == KIND_BREAKPOINT &&
					       event->step.operation == OP_RESUME &&
					       event->leader != NONE &&
					       model->event[event->leader].buffer == area->index;
		if (!event->exists || event->buffer != area->index)
			continue;
		if (step_samples_aux(&event->step)) {
			area->sampled_by_nmi |= event->kind == KIND_COUNTER;
			area->loses_records = true;
			area->inexact_samples |= event->kind != KIND_BREAKPOINT ||
						 event->leader == NONE ||
						 model->event[event->leader].buffer != area->index;
		}
		if (event->kind != KIND_PT || event->enabled == NO)
			continue;
		if (!(area->writers >> i & 1) && !area->buffer->data.bytes)
			area->may_lack_psb |= execution->has_written[i] || can_be_paused(event);
		area->writers |= 1u << i;
		area->traces_kernel |= event_has(event, ARG_KERNEL);
		area->undecodable |=
			config & PT_NOTNT ||
			(!(config & PT_NORETCOMP) && (area->raced || !sees_every_call(model, i)));
		area->recording->attr.config |= config & PT_EVENT;
	}
}

void area_expect(struct execution *execution, const struct traced_rounds *traced, uint32_t first)
{
	struct area *area = traced->buffer == NONE ? NULL : execution->area[traced->buffer];

	if (!area)
		return;
	*vec_push(&area->due) = (struct due_rounds){ first, traced->rounds, traced->halves };
	area->open.dues++;
	area->open.step_number = execution->step_number;
	area->open.may_lack |= traced->demand == DEMAND_ANY || is_full(area);
	area->inexact_samples |= area->open.may_lack || traced->halves != WHOLE_ROUND;
}

/* Returns whether every writer has asked for SIGIO. */
static bool sends_sigio(const struct execution *execution, const struct area *area)
{
	for (int i = 0; i < EVENTS; i++)
		if (area->writers >> i & 1 && (!execution->model.event[i].open ||
					       !event_has(&execution->model.event[i], ARG_SIGIO)))
			return false;
	return area->writers && !(execution->model.avoided & HAZARD_SIGIO);
}

static void expect_sigio(struct execution *execution)
{
	struct waiter waiter = { execution->run, WAIT_SIGIO };

	if (!waiter_wait(&waiter))
		step_finding(execution, FINDING_WAKEUP,
			     "the trace passed the watermark, and no SIGIO came");
}

static void read_area(struct execution *execution, struct area *area, bool busy)
{
	bool at_rest = !busy && !is_live(execution, area->index), was_due = area->wakeup_due;
	int view = ring_view(execution, area->index);
	uint64_t head;

	note_events(execution, area);
	if (area->snapshot && !at_rest)
		return;
	head = area_read_records(execution, area, view, at_rest);
	if (area->miscounted) {
		area->loses_records = true;
		area_end(execution, area->index);
		return;
	}
	(area->snapshot ? area_read_snapshot : area_read_stream)(execution, area, head);
	/* The trace can stop without a record if there is not a byte of room, or no room in the ring. */
	if (!area->snapshot && (area->head - area->tail == area->bytes - 1 ||
				!execution->run->pmu->caps.topa_multiple_entries))
		area->open.may_lack |= area_may_have_stopped(execution, area, head);
	if (is_full(area))
		model_buffer_filled(&execution->model, area->index);
	if (!area->snapshot && area->loses_records &&
	    area_may_have_stopped(execution, area, head) && head > area->open.start) {
		area_note_stop(execution, area);
		area_end(execution, area->index);
		return;
	}
	if (at_rest && area->open.dues && area->wakeup_due && !was_due &&
	    sends_sigio(execution, area))
		expect_sigio(execution);
	area->must_have_started |= at_rest && area->open.dues && !area->open.may_lack &&
				   !area->may_lack_psb && !area->may_lack_start;
	if (at_rest)
		end_interval(execution, area);
}

void areas_read(struct execution *execution, bool busy)
{
	struct model *model = &execution->model;

	for (int i = 0; i < MAPPINGS; i++) {
		struct area *area = execution->area[i];

		if (area && (model->lost || ring_view(execution, i) == NONE ||
			     aux_view(execution, area) == NONE))
			area_end(execution, i);
		else if (area)
			read_area(execution, area, busy);
		/* An area that is not read may fill unseen. */
		if (!execution->area[i] && model->buffer[i].aux_bytes && !model->buffer[i].snapshot)
			model_buffer_filled(model, i);
		execution->ring[i].had_area |= !!model->buffer[i].aux_bytes;
		if (!model->buffer[i].exists)
			execution->ring[i] = (struct ring){ 0 };
	}
	for (int i = 0; i < EVENTS; i++)
		execution->has_written[i] |= model->event[i].has_had_aux;
}

void area_drain(struct execution *execution, const struct program_step *step, bool busy)
{
	int buffer = execution->model.event[step->value[ARG_EVENT]].buffer;
	enum tail where = step_get(step, ARG_TAIL);
	struct area *area;
	uint64_t tail;

	areas_read(execution, busy);
	area = buffer == NONE ? NULL : execution->area[buffer];
	if (!area || area->snapshot)
		return;
	area_check_views(execution, area);
	tail = where == TAIL_HALF ? (area->tail + area->head) / 2 : area->head;
	if (where == TAIL_PAGE || execution->model.avoided & HAZARD_TAIL_IN_PAGE)
		tail = ROUND_DOWN(tail, PAGE_BYTES);
	if (where != TAIL_STAY && where != TAIL_BEYOND)
		area->tail = MAX(area->tail, tail);
	area->jammed = where == TAIL_BEYOND;
	area->open.may_lack |= area->jammed;
	/* A running event keeps the STOP that it placed for the old tail. */
	area->open.stale_stop |= busy || is_live(execution, buffer);
	mapping_store(execution, ring_view(execution, buffer), CONTROL(aux_tail),
		      area->tail + (area->jammed ? FAR_BEYOND : 0));
}

void area_poll(struct execution *execution, const struct program_step *step, bool busy)
{
	int index = (int)step->value[ARG_EVENT];
	const struct model_event *event = &execution->model.event[index];
	struct area *area = event->buffer == NONE ? NULL : execution->area[event->buffer];
	bool rdnorm = step_has(step, ARG_RDNORM);
	bool due = area && area->wakeup_due && !event->orphaned && !event_has(event, ARG_PINNED);
	struct waiter waiter = { execution->run, rdnorm ? WAIT_RDNORM : WAIT_POLLIN,
				 execution->fd[index] };

	if (!waiter_is_ready(&waiter) && due && !waiter_wait(&waiter))
		step_finding(
			execution, FINDING_WAKEUP,
			"the trace has passed the watermark or filled the area, and poll for %s was not woken",
			rdnorm ? "POLLRDNORM" : "POLLIN");
	/* The poll may have taken the wake-up of trace that has not been read yet. */
	areas_read(execution, busy);
	if (area)
		area->wakeup_due = false;
}
