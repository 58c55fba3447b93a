// SPDX-License-Identifier: GPL-2.0-only
/* Reads the text of a program. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/size.h"
#include "base/spelling.h"
#include "program/plain-text.h"
#include "program/syntax.h"

#define LINE_MOST_BYTES 1000

struct parser {
	struct program *program;
	struct error *error;
	char *rest; /* of the line */
	bool has_header;
	bool has_event[EVENTS], has_mapping[MAPPINGS];
};

#define refuse(parser, ...) error_set((parser)->error, STATUS_BAD_FILE, __VA_ARGS__)

static char *next_word(struct parser *parser)
{
	char *word;

	do
		word = strsep(&parser->rest, " ");
	while (word && !*word);
	return word;
}

static int refuse_word(struct parser *parser, const char *what, struct spelling *spelling)
{
	struct text hint = { 0 };

	spelling_finish(spelling, &hint);
	refuse(parser, "unknown %s '%.40s'%s", what, spelling->wrong, text_string(&hint));
	text_free(&hint);
	return -1;
}

static bool read_number(const char *word, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(word, &end, strncmp(word, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*word) && !*end && !errno;
}

static int parse_bit(struct parser *parser, const char *word, const char *what,
		     const struct bits_word *words, uint64_t *bits)
{
	struct spelling spelling = { .wrong = word };

	for (const struct bits_word *each = words; each->word; each++) {
		if (!strcmp(each->word, word)) {
			*bits = each->bits;
			return 0;
		}
	}
	for (; words->word; words++)
		spelling_offer(&spelling, words->word);
	return refuse_word(parser, what, &spelling);
}

static int parse_bits(struct parser *parser, char *rest, const struct argument_syntax *syntax,
		      uint64_t *value)
{
	char what[32];

	snprintf(what, sizeof(what), "bit of %s", syntax->name);
	*value = 0;
	for (char *word; (word = strsep(&rest, "+"));) {
		uint64_t bits;

		if (!(syntax->most && read_number(word, &bits)) &&
		    parse_bit(parser, word, what, syntax->bits, &bits))
			return -1;
		*value |= bits;
	}
	return 0;
}

static int parse_choice(struct parser *parser, const char *word,
			const struct argument_syntax *syntax, uint64_t *value)
{
	struct spelling spelling = { .wrong = word };

	for (*value = 0; syntax->words[*value]; ++*value)
		if (!strcmp(syntax->words[*value], word))
			return 0;
	for (const char *const *each = syntax->words; *each; each++)
		spelling_offer(&spelling, *each);
	return refuse_word(parser, syntax->name, &spelling);
}

static int parse_name(struct parser *parser, const char *word, enum argument argument,
		      uint64_t *value)
{
	bool is_event = argument_syntax[argument].type == TYPE_EVENT;
	bool is_new = argument == ARG_NEW_EVENT || argument == ARG_NEW_MAPPING;
	const bool *exists = is_event ? parser->has_event : parser->has_mapping;
	unsigned int count = is_event ? EVENTS : MAPPINGS;
	char letter = is_event ? 'e' : 'm';

	if (*word != letter || !read_number(word + 1, value) || *value >= count)
		return refuse(parser, "expected %s from %c0 to %c%u, found '%.40s'",
			      is_event ? "an event" : "a mapping", letter, letter, count - 1, word);
	if (is_new && exists[*value])
		return refuse(parser, "an earlier step has used the name %s", word);
	if (!is_new && !exists[*value])
		return refuse(parser, "no earlier step %s %s", is_event ? "opens" : "maps", word);
	return 0;
}

static int parse_value(struct parser *parser, char *word, enum argument argument, uint64_t *value)
{
	const struct argument_syntax *syntax = &argument_syntax[argument];

	switch (syntax->type) {
	case TYPE_BITS:
		return parse_bits(parser, word, syntax, value);
	case TYPE_CHOICE:
		return parse_choice(parser, word, syntax, value);
	case TYPE_EVENT:
	case TYPE_MAPPING:
		return parse_name(parser, word, argument, value);
	default:
		break;
	}
	if ((read_number(word, value) || (syntax->type == TYPE_SIZE && size_parse(word, value))) &&
	    *value >= syntax->least && *value <= syntax->most)
		return 0;
	return refuse(parser, "%s must be a %s from %" PRIu64 " to %" PRIu64 ", not '%.40s'",
		      syntax->name, syntax->type == TYPE_SIZE ? "size" : "number", syntax->least,
		      syntax->most, word);
}

static int find_option(struct parser *parser, const char *word, enum operation operation,
		       enum argument *option)
{
	struct spelling spelling = { .wrong = word };

	for_each_argument(each, operation_syntax[operation].options) {
		*option = *each;
		if (!strcmp(argument_syntax[*each].name, word))
			return 0;
	}
	for_each_argument(each, operation_syntax[operation].options)
		spelling_offer(&spelling, argument_syntax[*each].name);
	return refuse_word(parser, "option", &spelling);
}

static int parse_option(struct parser *parser, char *rest, struct program_step *step,
			uint64_t *seen)
{
	const char *name = strsep(&rest, "=");
	enum argument option = ARG_NONE;
	uint64_t value = 1;
	bool is_flag;

	if (find_option(parser, name, step->operation, &option))
		return -1;
	is_flag = argument_syntax[option].type == TYPE_FLAG;
	if (*seen >> option & 1)
		return refuse(parser, "%s is given twice", name);
	if (is_flag && rest)
		return refuse(parser, "%s takes no value", name);
	if (!is_flag && !rest)
		return refuse(parser, "%s needs a value, as in %s=VALUE", name, name);
	if (rest && parse_value(parser, rest, option, &value))
		return -1;
	*seen |= 1ull << option;
	step_set(step, option, value);
	return 0;
}

static int parse_arguments(struct parser *parser, struct program_step *step)
{
	const struct operation_syntax *syntax = &operation_syntax[step->operation];
	uint64_t value = 0, seen = 0;
	char *word;

	for_each_argument(each, syntax->operands) {
		word = next_word(parser);
		if (!word)
			return refuse(parser, "%s lacks its %s", syntax->name,
				      argument_syntax[*each].name);
		if (parse_value(parser, word, *each, &value))
			return -1;
		step_set(step, *each, value);
	}
	while ((word = next_word(parser)))
		if (parse_option(parser, word, step, &seen))
			return -1;
	if (step_names_two_leaders(step))
		return refuse(parser, "leader and output must be the same event");
	return 0;
}

static int find_operation(struct parser *parser, const char *word, enum operation *operation)
{
	struct spelling spelling = { .wrong = word };

	for (*operation = 0; *operation < OPERATIONS; ++*operation)
		if (!strcmp(operation_syntax[*operation].name, word))
			return 0;
	array_for_each(each, operation_syntax)
		spelling_offer(&spelling, each->name);
	return refuse_word(parser, "step", &spelling);
}

static int parse_step(struct parser *parser, char *word, bool overlaps)
{
	struct program_step step = { .overlaps = overlaps };
	char *last = word + strlen(word) - 1;
	uint64_t process = 0;

	if (*last == ':') {
		*last = '\0';
		if (*word != 'p' || !read_number(word + 1, &process) || process >= PROCESSES)
			return refuse(parser, "expected a process from p0 to p%d, found '%.40s'",
				      PROCESSES - 1, word);
		word = next_word(parser);
		if (!word)
			return refuse(parser, "the process lacks its step");
	}
	step.process = process;
	if (find_operation(parser, word, &step.operation) || parse_arguments(parser, &step))
		return -1;
	if (parser->program->steps.count == PROGRAM_MOST_STEPS)
		return refuse(parser, "a program has at most %d steps", PROGRAM_MOST_STEPS);
	if (step_has(&step, ARG_NEW_EVENT))
		parser->has_event[step.value[ARG_NEW_EVENT]] = true;
	if (step_has(&step, ARG_NEW_MAPPING))
		parser->has_mapping[step.value[ARG_NEW_MAPPING]] = true;
	*vec_push(&parser->program->steps) = step;
	return 0;
}

static int parse_header(struct parser *parser, const char *word, const char *value)
{
	uint64_t format;

	if (strcmp(word, PROGRAM_HEADER) != 0 || !read_number(value, &format))
		return refuse(parser, "a program starts with '" PROGRAM_HEADER " %d', not '%.40s'",
			      PROGRAM_FORMAT, word);
	if (format != PROGRAM_FORMAT)
		return refuse(parser,
			      "the program has format %" PRIu64 ", and this ptcheck reads %d",
			      format, PROGRAM_FORMAT);
	parser->has_header = true;
	return 0;
}

static int parse_setting(struct parser *parser, const char *word, const char *value)
{
	bool is_check = !strcmp(word, "check");
	uint64_t number = 0;

	if (!strcmp(word, "repeat")) {
		if (!read_number(value, &number) || !number || number > PROGRAM_MOST_REPEATS)
			return refuse(parser, "repeat needs a number from 1 to %d",
				      PROGRAM_MOST_REPEATS);
		parser->program->repeats = number;
		return 0;
	}
	if (parse_bit(parser, value, is_check ? "check" : "situation",
		      is_check ? check_words : hazard_words, &number))
		return -1;
	*(is_check ? &parser->program->checks : &parser->program->avoided) |= number;
	return 0;
}

static int check_characters(struct parser *parser, const char *line)
{
	if (strlen(line) > LINE_MOST_BYTES)
		return refuse(parser, "the line is longer than %d bytes", LINE_MOST_BYTES);
	for (const char *at = line; *at; at++)
		if (*at < ' ' || *at > '~')
			return refuse(
				parser,
				"column %td is not printable ASCII, which only a comment may be",
				at - line + 1);
	return 0;
}

static int parse_line(struct parser *parser, char *line)
{
	size_t length = strcspn(line, "#");
	const char *value;
	bool overlaps;
	char *word;

	while (length && line[length - 1] == ' ')
		length--;
	overlaps = length && line[length - 1] == '&';
	line[length - overlaps] = '\0';
	if (check_characters(parser, line))
		return -1;
	parser->rest = line;
	word = next_word(parser);
	if (!word)
		return overlaps ? refuse(parser, "'&' belongs at the end of a step") : 0;
	if (parser->has_header && strcmp(word, "repeat") != 0 && strcmp(word, "check") != 0 &&
	    strcmp(word, "avoid") != 0)
		return parse_step(parser, word, overlaps);
	value = next_word(parser) ?: "";
	if ((parser->has_header ? parse_setting : parse_header)(parser, word, value))
		return -1;
	return overlaps || next_word(parser) ? refuse(parser, "%s takes one word", word) : 0;
}

static int parse_lines(struct parser *parser, char *rest)
{
	const struct program *program = parser->program;
	size_t number = 0, last_step = 1;

	for (char *line; (line = strsep(&rest, "\n"));) {
		size_t steps = program->steps.count;

		number++;
		if (parse_line(parser, line))
			return error_prefix(parser->error, "line %zu", number);
		if (program->steps.count > steps)
			last_step = number;
	}
	if (!program->steps.count)
		return refuse(parser, "line 1: the program has no steps");
	if (program->steps.item[program->steps.count - 1].overlaps)
		return refuse(parser, "line %zu: no step follows the '&'; is the file cut short?",
			      last_step);
	return 0;
}

int program_parse(const char *data, size_t bytes, struct program *program, struct error *error)
{
	struct parser parser = { program, error };
	char *text = plain_text(data, bytes);
	int result;

	*program = (struct program){ 0 };
	result = parse_lines(&parser, text);
	if (result)
		program_free(program);
	free(text);
	return result;
}

int program_load(const char *path, struct program *program, struct error *error)
{
	struct text text = { 0 };
	int result = file_read(path, PROGRAM_MOST_BYTES, &text, error);

	if (!result && program_parse(text_string(&text), text.length, program, error))
		result = error_prefix(error, "%s", path);
	text_free(&text);
	return result;
}
