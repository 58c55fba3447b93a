// SPDX-License-Identifier: GPL-2.0-only
/* Writes a program as one C file. program-step.c writes each of its steps. */
#include "capture/call-text.h"
#include "program/syntax.h"
#include "reproducer/program-writer.h"
#include "reproducer/reproducer.h"

/* A higher number is taken modulo the CPUs of the machine, which the file cannot know. */
#define MOST_CPUS 16

#define add(writer, ...) text_printf(&(writer)->steps, __VA_ARGS__)

static void add_last_step(struct program_writer *writer, enum operation operation,
			  enum argument argument, int index)
{
	struct program_step step = { operation };

	step_set(&step, argument, index);
	writer_take_step(writer, &step, false);
}

static void add_clean_up(struct program_writer *writer)
{
	const struct model *model = &writer->model;

	add(writer, "\t/* The end of the program. */\n");
	if (writer->unchecked != NONE && model->event[writer->unchecked].open)
		add_last_step(writer, OP_DISABLE, ARG_EVENT, writer->unchecked);
	writer_release_strays(writer);
	for (int i = MAPPINGS; i--;)
		if (model->mapping[i].exists)
			add_last_step(writer, OP_UNMAP, ARG_MAPPING, i);
	for (int i = EVENTS; i--;)
		if (model->event[i].open)
			add_last_step(writer, OP_CLOSE, ARG_EVENT, i);
	for (int i = 0; i < TASKS; i++)
		if (model->task[i].alive)
			add_last_step(writer, OP_EXIT, ARG_TASK, i);
}

static uint64_t last_cpu(const struct program *program)
{
	uint64_t last = 0;

	vec_for_each(step, &program->steps) {
		last = MAX(last, step_get(step, ARG_TO_CPU));
		last = MAX(last, step_has(step, ARG_CPU) ? step->value[ARG_CPU] : 0);
	}
	return last;
}

static bool can_join(const struct model *model, const struct program_step *first,
		     const struct program_step *step)
{
	for (const struct program_step *other = first; other < step; other++)
		if (!steps_can_overlap(step, other) || model_race_is_hazard(model, step, other))
			return false;
	return step - first < MOST_OVERLAPPING && model_can_take(model, step);
}

/* Appends the step @first and those that start with it. Returns the step after them. */
static const struct program_step *add_group(struct program_writer *writer,
					    const struct program_step *first)
{
	const struct program_step *end = first;
	bool together;

	while (can_join(&writer->model, first, end)) {
		add(writer, "\t/* ");
		step_format(end, &writer->steps);
		add(writer, " */\n");
		writer_prepare_step(writer, end);
		if (!end++->overlaps)
			break;
	}
	together = end - first > 1;
	if (together && !writer->raced)
		add(writer, "\tunsure = 1;\n");
	writer->raced |= together;
	for (const struct program_step *step = first; step < end; step++)
		writer_take_step(writer, step, together);
	if (together)
		add(writer, "\trun_lined_up();\n");
	return MAX(end, first + 1);
}

static void add_steps(struct program_writer *writer, const struct program *program)
{
	const struct program_step *next = program->steps.item;
	struct pmu pmu = *pmu_for_explaining();

	/* This machine may refuse all that some kernel or CPU does. */
	pmu.address_filters = pmu.address_filters ?: pmu_with_every_feature.address_filters;
	pmu.caps.topa_multiple_entries = false;
	writer->model.machine = (struct model_machine){ &pmu,
							MOST_CPUS,
							.has_lock_limit = true,
							.lacks_aux_sample = true,
							.lacks_aux_action = true,
							.two_regions = true };
	writer->model.avoided = program->avoided;
	writer->has_budget = program->checks & CHECK_BUDGET;
	vec_for_each(step, &program->steps)
		if (step == next)
			next = add_group(writer, step);
	add_clean_up(writer);
	writer->model.machine.pmu = NULL;
}

int reproducer_of_program(const struct program *program, const char *path, struct text *text,
			  struct error *error)
{
	struct lines paragraphs = { 0 };
	struct text body = { 0 };
	struct program_writer *writer;

	if (last_cpu(program) >= MOST_CPUS)
		return error_set(
			error, STATUS_SKIP,
			"this program has no reproducer in C, because it names a CPU above %d; send the program itself",
			MOST_CPUS - 1);
	writer = xcalloc(1, sizeof(*writer));
	writer->unchecked = NONE;
	add_steps(writer, program);
	writer_add_word(writer, program->repeats > 1, "repeats");
	writer_add_word(writer, writer->has_budget, "spare-user");
	writer_add_word(writer, writer->has_budget && !writer->model.budget_unknown, "budget");
	writer_add_word(writer, program->checks & (CHECK_LEAKS | CHECK_GROWTH), "leaks");
	writer_add_word(writer, writer->raced, "raced");
	template_define(&writer->scope, "attr", "\t.size = sizeof(attr), .exclude_kernel = 1,");
	template_define(&writer->scope, "steps", "%s", writer->steps.data);
	template_define(&writer->scope, "functions", "%s", text_string(&writer->functions));
	template_define(&writer->scope, "last_cpu", "%d", (int)last_cpu(program));
	template_define(&writer->scope, "repeats", "%u", program->repeats);
	reproducer_define_setup(&writer->scope, writer->needs | (program->checks ? NEED_ROOT : 0));
	template_add_case(templates_get(), "program", &writer->scope, &body);

	lines_add(&paragraphs, "From ptcheck's %s, in the file %s.", program_name(program).text,
		  path);
	lines_add(&paragraphs, "It can crash a kernel that has the bug: use a test machine.");
	if (writer->raced)
		lines_add(
			&paragraphs,
			"From the first steps that start together, no result and no trace is checked.");
	reproducer_add_file(text, &paragraphs, body.data, &writer->scope);
	lines_free(&paragraphs);
	text_free(&body);
	text_free(&writer->steps);
	text_free(&writer->functions);
	vec_free(&writer->strays);
	template_scope_free(&writer->scope);
	free(writer);
	return 0;
}
