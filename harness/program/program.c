// SPDX-License-Identifier: GPL-2.0-only
/* Edits, prints and names programs. */
#include "program/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/size.h"
#include "program/syntax.h"

uint64_t step_get(const struct program_step *step, enum argument argument)
{
	return step_has(step, argument) ? step->value[argument] :
					  argument_syntax[argument].fallback;
}

void step_set(struct program_step *step, enum argument argument, uint64_t value)
{
	const struct argument_syntax *syntax = &argument_syntax[argument];

	step->given |= 1ull << argument;
	step->value[argument] = value;
	/* A default is never written, so that equal steps have one text. */
	if (value == syntax->fallback && syntax->type != TYPE_EVENT &&
	    operation_takes(step->operation, argument))
		step_unset(step, argument);
}

void step_unset(struct program_step *step, enum argument argument)
{
	step->given &= ~(1ull << argument);
	step->value[argument] = 0;
}

unsigned int step_events(const struct program_step *step)
{
	static const enum argument arguments[] = { ARG_EVENT, ARG_LEADER, ARG_OUTPUT, ARG_TO };
	unsigned int events = 0;

	array_for_each(argument, arguments)
		if (step_has(step, *argument))
			events |= 1u << step->value[*argument];
	return events;
}

struct program_step step_make(enum operation operation, const struct step_argument *arguments)
{
	struct program_step step = { operation };

	for (; arguments->argument; arguments++)
		step_set(&step, arguments->argument, arguments->value);
	return step;
}

/* A guest formats each program that it runs, and printf() is slow there. */
static void add_words(struct text *text, const char *before, const char *word)
{
	text_add(text, before, strlen(before));
	text_add(text, word, strlen(word));
}

static void format_bits(uint64_t bits, const struct bits_word *words, struct text *text)
{
	const char *separator = "";

	for (; words->word; words++) {
		if (!(bits & words->bits))
			continue;
		add_words(text, separator, words->word);
		bits &= ~words->bits;
		separator = "+";
	}
	if (bits || !*separator)
		text_printf(text, "%s%#" PRIx64, separator, bits);
}

static void format_value(enum argument argument, uint64_t value, struct text *text)
{
	const struct argument_syntax *syntax = &argument_syntax[argument];

	switch (syntax->type) {
	case TYPE_FLAG:
		break;
	case TYPE_NUMBER:
		text_printf(text, "%" PRIu64, value);
		break;
	case TYPE_SIZE:
		text_printf(text, "%s", size_format(value).string);
		break;
	case TYPE_BITS:
		format_bits(value, syntax->bits, text);
		break;
	case TYPE_CHOICE:
		add_words(text, "", syntax->words[value]);
		break;
	case TYPE_EVENT:
	case TYPE_MAPPING:
		text_printf(text, "%c%" PRIu64, syntax->type == TYPE_EVENT ? 'e' : 'm', value);
		break;
	}
}

void step_format(const struct program_step *step, struct text *text)
{
	const struct operation_syntax *syntax = &operation_syntax[step->operation];

	if (step->process)
		text_printf(text, "p%u: ", step->process);
	add_words(text, "", syntax->name);
	for_each_argument(each, syntax->operands) {
		text_add(text, " ", 1);
		format_value(*each, step->value[*each], text);
	}
	for_each_argument(each, syntax->options) {
		if (!step_has(step, *each))
			continue;
		add_words(text, " ", argument_syntax[*each].name);
		if (argument_syntax[*each].type != TYPE_FLAG)
			text_add(text, "=", 1);
		format_value(*each, step->value[*each], text);
	}
	if (step->overlaps)
		text_printf(text, " &");
}

static void format_setting(const char *setting, unsigned int bits, const struct bits_word *words,
			   struct text *text)
{
	for (; words->word; words++) {
		if (!(bits & words->bits))
			continue;
		add_words(text, setting, words->word);
		text_add(text, "\n", 1);
	}
}

void program_format(const struct program *program, struct text *text)
{
	text_printf(text, PROGRAM_HEADER " %d\n", PROGRAM_FORMAT);
	if (program->repeats > 1)
		text_printf(text, "repeat %u\n", program->repeats);
	format_setting("check ", program->checks, check_words, text);
	format_setting("avoid ", program->avoided, hazard_words, text);
	vec_for_each(step, &program->steps) {
		step_format(step, text);
		text_add(text, "\n", 1);
	}
}

struct program_name program_name_of_text(const char *text)
{
	const Bytef *bytes = (const Bytef *)text;
	size_t length = strlen(text);
	struct program_name name;

	snprintf(name.text, sizeof(name.text), "program.%08x%04x",
		 (uint32_t)crc32(0, bytes, length), (uint16_t)adler32(1, bytes, length));
	return name;
}

struct program_name program_name(const struct program *program)
{
	struct program_name name;
	struct text text = { 0 };

	program_format(program, &text);
	name = program_name_of_text(text.data);
	text_free(&text);
	return name;
}

bool program_has_step(const struct program *program, bool (*fits)(const struct program_step *step))
{
	vec_for_each(step, &program->steps)
		if (fits(step))
			return true;
	return false;
}

struct program program_copy(const struct program *program)
{
	struct program copy = *program;

	memset(&copy.steps, 0, sizeof(copy.steps));
	vec_for_each(step, &program->steps)
		*vec_push(&copy.steps) = *step;
	return copy;
}

void program_remove(struct program *program, size_t index, size_t count)
{
	struct program_step *place = program->steps.item + index;

	program->steps.count -= count;
	memmove(place, place + count, (program->steps.count - index) * sizeof(*place));
}

/* Appends the steps that unmap and close all that the steps of @program may have left. */
static void add_clean_up(struct program *program)
{
	for (size_t i = program->steps.count; i--;) {
		struct program_step step = program->steps.item[i];

		if (step_has(&step, ARG_NEW_MAPPING))
			*vec_push(&program->steps) =
				STEP(OP_UNMAP, { ARG_MAPPING, step.value[ARG_NEW_MAPPING] });
		if (step_has(&step, ARG_NEW_EVENT))
			*vec_push(&program->steps) =
				STEP(OP_CLOSE, { ARG_EVENT, step.value[ARG_NEW_EVENT] });
	}
}

struct program program_join(const struct program *first, const struct program *second)
{
	struct program joined = *second;

	joined.steps = program_copy(first).steps;
	add_clean_up(&joined);
	for (int task = 0; task < TASKS; task++)
		*vec_push(&joined.steps) = STEP(OP_EXIT, { ARG_TASK, task });
	vec_for_each(step, &second->steps)
		*vec_push(&joined.steps) = *step;
	program_tidy(&joined);
	return joined;
}

/* The new numbers of a program's events or mappings, from 1. */
struct numbering {
	unsigned int number[MAPPINGS], used, most;
};

static bool renumber(struct program_step *step, struct numbering *events,
		     struct numbering *mappings)
{
	enum argument made = operation_syntax[step->operation].operands[0];
	struct numbering *own = made == ARG_NEW_EVENT ? events : mappings;

	for (enum argument argument = ARG_EVENT; argument < ARGUMENTS; argument++) {
		enum argument_type type = argument_syntax[argument].type;
		unsigned int number;

		if (!step_has(step, argument) || (type != TYPE_EVENT && type != TYPE_MAPPING))
			continue;
		number = (type == TYPE_EVENT ? events : mappings)->number[step->value[argument]];
		if (number)
			step->value[argument] = number - 1;
		else if (operation_takes(step->operation, argument))
			step_unset(step, argument);
		else
			return false;
	}
	if (made != ARG_NEW_EVENT && made != ARG_NEW_MAPPING)
		return true;
	if (own->used == own->most)
		return false;
	own->number[step->value[made]] = ++own->used;
	step->value[made] = own->used - 1;
	return true;
}

void program_tidy(struct program *program)
{
	struct numbering events = { .most = EVENTS }, mappings = { .most = MAPPINGS };
	size_t kept = 0;

	vec_for_each(step, &program->steps)
		if (renumber(step, &events, &mappings))
			program->steps.item[kept++] = *step;
	program->steps.count = kept;
	if (kept)
		program->steps.item[kept - 1].overlaps = false;
}

void program_free(struct program *program)
{
	vec_free(&program->steps);
	*program = (struct program){ 0 };
}
