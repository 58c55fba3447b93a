// SPDX-License-Identifier: GPL-2.0-only
/* Makes a case of a program, with the needs that follow from its steps. */
#include "program/case.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "program/model.h"

/* The kernel refuses a larger area before it locks anything, so that needs no budget. */
#define LOCKED_MOST_BYTES (2 * GiB)

#define BASE_SECONDS 10
#define ROUNDS_PER_SECOND 2000
#define STEPS_PER_SECOND 10
#define DELAY_PER_ROUND 256 /* about as much of it takes as long as a round */
#define TRIGGERS_PER_SECOND 25 /* a quarter of what QEMU manages with KASAN and lockdep */
#define LEAK_REPEATS 200
#define LEAK_SECONDS 60

static struct case_spec runner;

void program_case_register(const struct case_spec *spec)
{
	runner = *spec;
}

static bool sets_a_filter(const struct program_step *step)
{
	return step->operation == OP_FILTER;
}

bool program_counts_files(const struct program *program)
{
	return program->checks & (CHECK_LEAKS | CHECK_GROWTH) &&
	       program_has_step(program, sets_a_filter);
}

static void add_needs(struct case_spec *spec, const struct program_step *step)
{
	if (step_has(step, ARG_KERNEL))
		spec->needs |= NEED_KERNEL_TRACE;
	if (step_has(step, ARG_TARGET) && step_get(step, ARG_TARGET) == ALL_TASKS_TARGET)
		spec->needs |= NEED_CPU_WIDE;
	if (step_has(step, ARG_FAIL) || step_has(step, ARG_LIMITED))
		spec->needs |= NEED_ROOT | NEED_CPU_WIDE;
	if (step->operation == OP_MAP_RING)
		spec->lock_bytes += (1 + step_get(step, ARG_PAGES)) * PAGE_BYTES;
	if (step->operation == OP_MAP_AUX && step_get(step, ARG_SIZE) <= LOCKED_MOST_BYTES)
		spec->lock_bytes += step_get(step, ARG_SIZE);
}

static unsigned int deadline_seconds(const struct program *program)
{
	uint64_t rounds = 0, steps = 0, repeats = MAX(program->repeats, 1), seconds = BASE_SECONDS;
	double triggers_per_round = 0, triggers = 0;

	vec_for_each(step, &program->steps) {
		steps += step_get(step, ARG_TIMES);
		if (step_is_trigger(step))
			triggers_per_round += 1.0 / (double)step_get(step, ARG_PERIOD);
		if (step->operation != OP_BURST)
			continue;
		rounds +=
			step_total_rounds(step) * (1 + step_get(step, ARG_DELAY) / DELAY_PER_ROUND);
		triggers += step_total_rounds(step) * triggers_per_round;
	}
	if (program->checks & (CHECK_LEAKS | CHECK_GROWTH)) {
		repeats += LEAK_REPEATS;
		seconds += LEAK_SECONDS;
	}
	seconds += repeats * rounds / ROUNDS_PER_SECOND + repeats * steps / STEPS_PER_SECOND;
	seconds += (uint64_t)((double)repeats * triggers / TRIGGERS_PER_SECOND);
	return MIN(seconds, 24 * 60 * 60);
}

void program_case_make(const struct program *program, struct case_instance *instance)
{
	struct program_case *own = xcalloc(1, sizeof(*own));
	struct text text = { 0 };

	program_format(program, &text);
	*own = (struct program_case){ program_copy(program), text_take(&text) };
	*instance = (struct case_instance){ .spec = runner };
	snprintf(instance->name, sizeof(instance->name), "%s",
		 program_name_of_text(own->text).text);
	instance->spec.family = PROGRAM_FAMILY;
	instance->spec.flags |= CASE_RISKY;
	instance->spec.data = own;
	instance->spec.seconds = deadline_seconds(program);
	if (program->checks)
		instance->spec.needs |= NEED_ROOT | NEED_CPU_WIDE;
	vec_for_each(step, &program->steps)
		add_needs(&instance->spec, step);
}

static struct program_case *own_data(const struct case_instance *instance)
{
	const char *family = instance->spec.family;

	return family && !strcmp(family, PROGRAM_FAMILY) ? (void *)instance->spec.data : NULL;
}

int program_case_parse(const char *text, struct case_instance *instance, struct error *error)
{
	struct program program;

	if (program_parse(text, strlen(text), &program, error))
		return -1;
	program_case_make(&program, instance);
	program_free(&program);
	return 0;
}

int program_case_load(const char *path, struct case_instance *instance, struct error *error)
{
	struct program program;

	if (program_load(path, &program, error))
		return -1;
	program_case_make(&program, instance);
	((struct program_case *)instance->spec.data)->path = xstrdup(path);
	program_free(&program);
	return 0;
}

const struct program *program_case_program(const struct case_instance *instance)
{
	const struct program_case *own = own_data(instance);

	return own ? &own->program : NULL;
}

bool program_case_can_share_process(const struct case_instance *instance)
{
	const struct program *program = program_case_program(instance);

	return program && !program_counts_files(program);
}

const char *program_case_text(const struct case_instance *instance)
{
	const struct program_case *own = own_data(instance);

	return own ? own->text : NULL;
}

const char *program_case_path(const struct case_instance *instance)
{
	const struct program_case *own = own_data(instance);

	return own ? own->path : NULL;
}

void program_case_save(const struct case_instance *instance, const char *folder)
{
	const char *text = program_case_text(instance);
	struct error error;
	char *path;

	if (!text || !folder)
		return;
	path = xasprintf("%s/" PROGRAM_FILE, folder);
	if (file_replace(path, text, strlen(text), &error))
		print_note("the program was not saved: %s", error.message);
	free(path);
}

void program_case_free(struct case_instance *instance)
{
	struct program_case *own = own_data(instance);

	if (!own)
		return;
	program_free(&own->program);
	free(own->text);
	free(own->path);
	free(own);
	instance->spec.data = NULL;
}
