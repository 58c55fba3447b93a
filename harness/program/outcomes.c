// SPDX-License-Identifier: GPL-2.0-only
/*
 * Says which results a step may have. A call that breaks several rules may give the errno of any
 * of them, since kernels check in different orders.
 */
#include <errno.h>
#include <linux/perf_event.h>

#include "program/model.h"
#include "program/syntax.h"

/* A machine with the least memory that a guest can have may lack this much. */
#define LARGE_BYTES (32 * MiB)

bool outcomes_allow(const struct outcomes *outcomes, int errnum)
{
	for (size_t i = 0; i < outcomes->count; i++)
		if (outcomes->errnum[i] == errnum)
			return true;
	return errnum && outcomes->any_error;
}

static void allow_if(struct outcomes *outcomes, bool condition, int errnum)
{
	if (condition && !outcomes_allow(outcomes, errnum) && outcomes->count < MOST_OUTCOMES)
		outcomes->errnum[outcomes->count++] = errnum;
}

static void refuse_if(struct outcomes *outcomes, bool condition, int errnum, const char *reason)
{
	allow_if(outcomes, condition, errnum);
	if (condition && !outcomes->reason)
		outcomes->reason = reason;
}

static void allow_all_if(struct outcomes *outcomes, bool condition)
{
	allow_if(outcomes, condition, 0);
	outcomes->any_error |= condition;
}

static unsigned int field_of(uint64_t config, uint64_t mask)
{
	return (config & mask) / (mask & -mask);
}

/* This follows pt_event_valid(). */
bool pt_config_is_valid(const struct pmu *pmu, uint64_t config)
{
	const struct pmu_caps *caps = &pmu->caps;
	unsigned int psb_period = field_of(config, PT_PSB_PERIOD);
	unsigned int cyc_thresh = field_of(config, PT_CYC_THRESH);
	uint64_t lacking = ~pmu->format.all;

	lacking |= caps->psb_cyc ? 0 : PT_CYC | PT_CYC_THRESH | PT_PSB_PERIOD;
	lacking |= caps->mtc ? 0 : PT_MTC | PT_MTC_PERIOD;
	lacking |= caps->ptwrite ? 0 : PT_PTW | PT_FUP_ON_PTW;
	lacking |= caps->power_event_trace ? 0 : PT_PWR_EVT;
	lacking |= caps->event_trace ? 0 : PT_EVENT;
	lacking |= caps->tnt_disable ? 0 : PT_NOTNT;
	lacking |= config & PT_PTW ? 0 : PT_FUP_ON_PTW;
	lacking |= config & PT_PASS_THROUGH ? 0 : PT_BRANCH;
	return !(config & lacking) && (!psb_period || caps->psb_periods >> psb_period & 1) &&
	       (!cyc_thresh || caps->cycle_thresholds >> cyc_thresh & 1) &&
	       (!(config & (PT_MTC | PT_MTC_PERIOD)) ||
		caps->mtc_periods >> field_of(config, PT_MTC_PERIOD) & 1);
}

static void check_exclusive(const struct model *model, const struct model_event *event,
			    struct outcomes *outcomes)
{
	array_for_each(other, model->event) {
		bool same_cpu =
			other->cpu == event->cpu || other->cpu == NONE || event->cpu == NONE;

		if (!other->exists || other->kind != KIND_PT)
			continue;
		/* The events of a task that has gone may have been freed or not. */
		allow_if(outcomes, other->orphaned, EBUSY);
		if (other->orphaned)
			continue;
		refuse_if(outcomes, event_is_cpu_wide(other) != event_is_cpu_wide(event), EBUSY,
			  "a task's PT event and a CPU-wide one exclude each other");
		refuse_if(outcomes, other->task == event->task && other->follows && same_cpu, EBUSY,
			  "another PT event has the same task and CPU");
	}
}

static void check_pt(const struct model *model, const struct model_event *event,
		     struct outcomes *outcomes)
{
	uint64_t config = step_get(&event->step, ARG_CONFIG);

	refuse_if(outcomes, !pt_config_is_valid(model->machine.pmu, config), EINVAL,
		  "this CPU does not take the config");
	/* Broadwell cannot trace without branches (erratum BDM106). */
	allow_if(outcomes, (config & (PT_PASS_THROUGH | PT_BRANCH)) == PT_PASS_THROUGH, EINVAL);
	check_exclusive(model, event, outcomes);
}

static void check_leader(const struct model *model, const struct model_event *event,
			 struct outcomes *outcomes)
{
	const struct model_event *leader = &model->event[event->leader];
	bool same_task = leader->task == event->task;

	/* A parent and its child can swap contexts, so a leader may be on either. */
	allow_all_if(outcomes, leader->orphaned || leader->erratic ||
				       (same_task && leader->task_id != event->task_id));
	refuse_if(outcomes, leader->leader != NONE, EINVAL, "the leader is a member of a group");
	refuse_if(outcomes, !same_task || leader->cpu != event->cpu, EINVAL,
		  "the leader has another task or CPU");
	refuse_if(outcomes, event_has(leader, ARG_CLOCKID) != event_has(event, ARG_CLOCKID), EINVAL,
		  "the leader has another clock");
	refuse_if(outcomes,
		  !event_is_cpu_wide(event) &&
			  event_has(leader, ARG_INHERIT) != event_has(event, ARG_INHERIT),
		  EINVAL, "only one of the event and its leader is inherited");
	refuse_if(outcomes, event_has(event, ARG_PINNED) || event_has(event, ARG_EXCLUSIVE), EINVAL,
		  "only a leader can be pinned or exclusive");
}

static void check_output(const struct model_event *event, const struct model_event *output,
			 struct outcomes *outcomes)
{
	allow_all_if(outcomes, output->orphaned);
	refuse_if(outcomes, event == output, EINVAL, "an event cannot be its own output");
	refuse_if(outcomes,
		  event->cpu != output->cpu ||
			  (event->cpu == NONE && event->task_id != output->task_id),
		  EINVAL, "a buffer is shared only on one CPU, or within one task");
	refuse_if(outcomes,
		  event_has(event, ARG_CLOCKID) != event_has(output, ARG_CLOCKID) ||
			  event_has(event, ARG_BACKWARD) != event_has(output, ARG_BACKWARD),
		  EINVAL, "the two events differ in their clock or their direction");
	refuse_if(outcomes, output->buffer == NONE, EINVAL, "the output has no ring");
}

/* Which details a kernel takes depends on its age and its configuration, and on the user. */
static void check_details(const struct program_step *step, struct outcomes *outcomes)
{
	uint64_t fields = step_get(step, ARG_FIELDS);
	uint64_t bits = step_get(step, ARG_ATTR) | fields | step_get(step, ARG_FORMAT);

	refuse_if(outcomes, bits & UNKNOWN_BIT, EINVAL, "the attr has a bit that no kernel knows");
	refuse_if(outcomes, fields & PERF_SAMPLE_WEIGHT && fields & PERF_SAMPLE_WEIGHT_STRUCT,
		  EINVAL, "a sample has room for only one sort of weight");
	outcomes->any_error |= !!bits;
}

static void check_open(const struct model *model, const struct program_step *step,
		       struct outcomes *outcomes)
{
	struct model_event event = model_new_event(model, step);
	bool acts = step->operation == OP_PAUSE || step->operation == OP_RESUME;
	bool samples = step->operation == OP_SAMPLE || step_has(step, ARG_AUX_SAMPLE);
	int output = model_output_of(model, step);

	allow_all_if(outcomes, event.kind == KIND_COUNTER || step_has(step, ARG_AUX_OUTPUT));
	allow_all_if(outcomes, samples && model->machine.lacks_aux_sample);
	allow_all_if(outcomes,
		     (acts || step_has(step, ARG_PAUSED)) && model->machine.lacks_aux_action);
	allow_all_if(outcomes, step_has(step, ARG_PAUSED) && event.kind != KIND_PT);
	allow_if(outcomes, event.kind == KIND_BREAKPOINT, ENOSPC);
	refuse_if(outcomes, event_is_cpu_wide(&event) && event.cpu == NONE, EINVAL,
		  "an event needs a task or a CPU");
	refuse_if(outcomes, !event_is_cpu_wide(&event) && !model->task[event.task].alive, ESRCH,
		  "the task has exited");
	refuse_if(outcomes,
		  (acts || samples) &&
			  (event.leader == NONE || model->event[event.leader].kind != KIND_PT),
		  EINVAL, "the event needs a PT event as its leader");
	check_details(step, outcomes);
	if (event.kind == KIND_PT)
		check_pt(model, &event, outcomes);
	if (event.leader != NONE)
		check_leader(model, &event, outcomes);
	if (output != NONE)
		check_output(&event, &model->event[output], outcomes);
}

static void check_ring(const struct model *model, const struct program_step *step,
		       struct outcomes *outcomes)
{
	int index = (int)step->value[ARG_EVENT], buffer = model->event[index].buffer;
	uint64_t pages = step_get(step, ARG_PAGES);

	refuse_if(outcomes, pages && !is_power_of_two(pages), EINVAL,
		  "the number of data pages is not a power of two");
	if (buffer == NONE)
		return;
	refuse_if(outcomes, model->buffer[buffer].pages != pages, EINVAL,
		  "the event has a ring of another size");
	/* A redirected descriptor maps the ring in 6.12, and is refused from 6.19. */
	allow_if(outcomes, !model_is_mapped(model, index), EBUSY);
}

static void check_new_area(const struct model *model, const struct program_step *step,
			   struct outcomes *outcomes)
{
	const struct model_machine *machine = &model->machine;
	uint64_t bytes = step_get(step, ARG_SIZE);
	bool snapshot = step_has(step, ARG_SNAPSHOT);

	refuse_if(outcomes, model->event[step->value[ARG_EVENT]].kind != KIND_PT, EOPNOTSUPP,
		  "the event's PMU has no AUX area");
	refuse_if(outcomes, bytes >= HUGE_AUX_BYTES, ENOMEM, "the area is 4 GiB or more");
	allow_if(outcomes, bytes >= LARGE_BYTES, ENOMEM);
	allow_if(outcomes, snapshot && !machine->pmu->caps.topa_multiple_entries, ENOMEM);
	allow_if(outcomes, !snapshot && bytes == PAGE_BYTES && machine->two_regions, EINVAL);
}

static void check_aux(const struct model *model, const struct program_step *step,
		      struct outcomes *outcomes)
{
	int index = (int)step->value[ARG_EVENT];
	uint64_t offset = model_aux_offset(model, step);
	uint64_t bytes = ROUND_UP(step_get(step, ARG_SIZE), PAGE_BYTES);
	const struct model_buffer *buffer;

	refuse_if(outcomes, model->event[index].buffer == NONE, EINVAL, "the event has no ring");
	if (model->event[index].buffer == NONE)
		return;
	buffer = &model->buffer[model->event[index].buffer];
	refuse_if(outcomes, offset <= buffer->pages * PAGE_BYTES, EINVAL,
		  "the area starts inside the ring");
	refuse_if(outcomes, offset != buffer->announced_offset || bytes != buffer->announced_bytes,
		  EINVAL, "aux_offset or aux_size is unlike the request");
	refuse_if(outcomes, !is_power_of_two(bytes), EINVAL,
		  "the number of pages is not a power of two");
	refuse_if(outcomes,
		  buffer->aux_bytes && (offset != buffer->aux_offset || bytes != buffer->aux_bytes),
		  EINVAL, "the ring has an AUX area of another place or size");
	allow_if(outcomes, !model_is_mapped(model, index), EBUSY);
	if (!buffer->aux_bytes)
		check_new_area(model, step, outcomes);
}

static void check_map(const struct model *model, const struct program_step *step,
		      struct outcomes *outcomes)
{
	const struct model_event *event = &model->event[step->value[ARG_EVENT]];

	refuse_if(outcomes, event_has(event, ARG_INHERIT) && event->cpu == NONE, EINVAL,
		  "the event is inherited and has no CPU");
	refuse_if(outcomes, step_has(step, ARG_PRIVATE), EINVAL, "the mapping is private");
	/* mmap() charges a private mapping against the commit limit before perf sees it. */
	allow_if(outcomes, step_has(step, ARG_PRIVATE) && step_get(step, ARG_SIZE) >= LARGE_BYTES,
		 ENOMEM);
	allow_if(outcomes, model->machine.has_lock_limit || step_has(step, ARG_LIMITED), EPERM);
	(step->operation == OP_MAP_RING ? check_ring : check_aux)(model, step, outcomes);
}

static void check_filter(const struct model *model, const struct program_step *step,
			 struct outcomes *outcomes)
{
	static const enum argument arguments[] = { ARG_RANGE, ARG_SECOND, ARG_THIRD };
	const struct model_event *event = &model->event[step->value[ARG_EVENT]];
	unsigned int count = 0, most = model->machine.pmu->address_filters;

	refuse_if(outcomes, event->kind != KIND_PT || !most, EINVAL,
		  "the event's PMU has no address filters");
	array_for_each(argument, arguments) {
		enum code_range range = step_get(step, *argument);
		bool by_address = range == RANGE_ADDRESS || range == RANGE_EVERYTHING;

		if (range == RANGE_NONE)
			continue;
		refuse_if(outcomes, ++count > most, EOPNOTSUPP, "the CPU has fewer ranges");
		refuse_if(outcomes,
			  event_is_cpu_wide(event) && !by_address && range != RANGE_KERNEL,
			  EOPNOTSUPP, "a CPU-wide event takes no filter on a file");
		refuse_if(outcomes, range == RANGE_START, EOPNOTSUPP, "PT has no start filter");
		refuse_if(outcomes, range == RANGE_NO_FILE, ENOENT, "the file does not exist");
		refuse_if(outcomes,
			  range == RANGE_EMPTY || range == RANGE_DIRECTORY ||
				  range == RANGE_GARBLED,
			  EINVAL, "the filter is malformed");
		/* Without a file, 5.10 takes only the kernel's addresses, and only if it is traced. */
		allow_if(outcomes,
			 by_address || (range == RANGE_KERNEL && !event_has(event, ARG_KERNEL)),
			 EINVAL);
	}
}

static void check_touch(const struct model_mapping *mapping, const struct program_step *step,
			struct outcomes *outcomes)
{
	enum access access = step_get(step, ARG_ACCESS);

	refuse_if(outcomes, access == ACCESS_STORE, EFAULT, "only the control page takes stores");
	/* From 6.14 the pages are mapped as PFNs, which have no struct page to pin. */
	allow_if(outcomes, access == ACCESS_REMOTE, EFAULT);
	allow_if(outcomes, access == ACCESS_REMOTE, ENOSYS);
	refuse_if(outcomes, access == ACCESS_FORK && !mapping->is_forked, ENOMEM,
		  "fork() does not copy the mapping");
}

static void check_mapping(const struct model *model, const struct program_step *step,
			  struct outcomes *outcomes)
{
	const struct model_mapping *mapping = &model->mapping[step->value[ARG_MAPPING]];
	enum resize resize = step_get(step, ARG_RESIZE);
	bool splits = step_splits(step);

	if (step->operation == OP_TOUCH) {
		check_touch(mapping, step, outcomes);
	} else if (step->operation == OP_MADVISE) {
		splits &= step_get(step, ARG_ADVICE) == ADVICE_DOFORK && !mapping->is_forked;
		outcomes->any_error = step_get(step, ARG_ADVICE) != ADVICE_DONTNEED;
		allow_if(outcomes, true, EINVAL);
	} else if (step->operation == OP_MPROTECT) {
		splits &= step_get(step, ARG_PROTECTION) != mapping->protection;
		allow_if(outcomes, step_get(step, ARG_PROTECTION) == PROTECTION_WRITE, EACCES);
	}
	refuse_if(outcomes, resize == RESIZE_GROW, EFAULT, "a mapping cannot grow");
	refuse_if(outcomes, splits, EINVAL, "a mapping cannot be split");
	outcomes->any_error |= resize != RESIZE_NONE;
}

static void check_event(const struct model *model, const struct program_step *step,
			struct outcomes *outcomes)
{
	int index = (int)step->value[ARG_EVENT];
	const struct model_event *event = &model->event[index];

	allow_all_if(outcomes, step->operation == OP_IOCTL);
	/* Whether an event of a task that has exited takes a call is not promised. */
	outcomes->any_error |= event->orphaned;
	refuse_if(outcomes, !event->open, EBADF, "the event has been closed");
	if (step_has(step, ARG_NEW_MAPPING))
		check_map(model, step, outcomes);
	if (step->operation == OP_FILTER)
		check_filter(model, step, outcomes);
	if (step->operation != OP_REDIRECT)
		return;
	refuse_if(outcomes, model_is_mapped(model, index), EINVAL, "the event is mapped");
	if (step_has(step, ARG_TO))
		check_output(event, &model->event[step->value[ARG_TO]], outcomes);
}

struct outcomes model_outcomes(const struct model *model, const struct program_step *step,
			       bool injected)
{
	struct outcomes outcomes = { 0 };

	allow_all_if(&outcomes, model->lost);
	if (step_has(step, ARG_NEW_EVENT))
		check_open(model, step, &outcomes);
	else if (step_has(step, ARG_MAPPING))
		check_mapping(model, step, &outcomes);
	else if (step_has(step, ARG_EVENT))
		check_event(model, step, &outcomes);
	allow_if(&outcomes, !outcomes.reason, 0);
	allow_if(&outcomes, injected, ENOMEM);
	/* The allocation can be that of a page fault, or of the lookup of a filter's file. */
	allow_if(&outcomes, injected && !step_has(step, ARG_NEW_MAPPING), EFAULT);
	outcomes.any_error |= injected && step->operation == OP_FILTER;
	return outcomes;
}
