// SPDX-License-Identifier: GPL-2.0-only
/* Tests how the text of a program is read and printed. */
#include "tests/program/text.h"

#define CLEAN "open e0 pt t0 enabled\np1: map-ring m0 e0 &\nburst t0\n"

#define BYTES(text)                    \
	{                              \
		text, sizeof(text) - 1 \
	}

static const struct {
	const char *data;
	size_t bytes;
} spellings[] = {
	BYTES(HEADER CLEAN),
	BYTES("\xef\xbb\xbf" HEADER CLEAN),
	BYTES("ptcheck-program 1\r\nopen e0 pt t0 enabled\r\np1: map-ring m0 e0 &\r\nburst t0"),
	BYTES("# caf\xc3\xa9\n\n" HEADER
	      "  open\te0 pt t0 enabled # on\np1: map-ring m0 e0 pages=4&\n"
	      "p0: burst\xc2\xa0t0 rounds=0x1e\n"),
};

TEST_LOOP(each_spelling_gives_one_text, ARRAY_SIZE(spellings))
{
	struct program program;
	struct error error;

	ck_assert_msg(
		!program_parse(spellings[round].data, spellings[round].bytes, &program, &error),
		"%s", error.message);
	assert_program(&program, CLEAN);
}

TEST(utf16_is_read)
{
	char data[2 * sizeof(HEADER CLEAN)] = "\xff\xfe";
	struct program program;
	struct error error;

	for (size_t i = 0; i < strlen(HEADER CLEAN); i++)
		data[2 + 2 * i] = (HEADER CLEAN)[i];
	ck_assert_int_eq(program_parse(data, sizeof(data), &program, &error), 0);
	assert_program(&program, CLEAN);
}

static const struct {
	const char *text, *message;
} mistakes[] = {
	{ "", "line 1: the program has no steps" },
	{ "burst t0\n", "line 1: a program starts with 'ptcheck-program 1'" },
	{ "ptcheck-program 2\n", "line 1: the program has format 2" },
	{ HEADER "\nbrust t0\n", "line 3: unknown step 'brust'" },
	{ HEADER "burst\n", "line 2: burst lacks its task" },
	{ HEADER "burst t0 rounds=0\n", "line 2: rounds must be a number from 1" },
	{ HEADER "burst t0 rounds=1 rounds=2\n", "line 2: rounds is given twice" },
	{ HEADER "enable e0\n", "line 2: no earlier step opens e0" },
	{ HEADER "open e16 pt t0\n", "line 2: expected an event from e0 to e15" },
	{ HEADER "open e0 pt t0\nopen e0 pt t1\n", "line 3: an earlier step has used the name e0" },
	{ HEADER "open e0 pt t0 fields=calchain\n", "line 2: unknown bit of fields 'calchain'" },
	{ HEADER "open e0 pt t0 attr=0x2\n", "line 2: unknown bit of attr '0x2'" },
	{ HEADER "p3: burst t0\n", "line 2: expected a process from p0 to p2" },
	{ HEADER "burst t0 &\n", "line 2: no step follows the '&'" },
	{ HEADER "burst \033[2J\n", "line 2: column 7 is not printable" },
};

TEST_LOOP(a_mistake_is_named_with_its_line, ARRAY_SIZE(mistakes))
{
	const char *text = mistakes[round].text;
	struct program program;
	struct error error;

	ck_assert_int_eq(program_parse(text, strlen(text), &program, &error), -1);
	ck_assert_int_eq(error.status, STATUS_BAD_FILE);
	assert_contains(error.message, mistakes[round].message);
}

TEST(tidying_drops_the_steps_that_lost_their_event)
{
	struct program program = program_of(TRACING "open e1 dummy t0 leader=e0\nmap-ring m2 e1\n");

	program_remove(&program, 0, 1);
	program_tidy(&program);
	assert_program(&program, "open e0 dummy t0\nmap-ring m0 e0\n");
}

TEST(a_joined_program_undoes_the_first_before_it_takes_the_second)
{
	struct program first = program_of("open e0 pt t0\nmap-ring m0 e0");
	struct program second = program_of("check budget\nopen e0 dummy t0\nmap-ring m0 e0");
	struct program joined = program_join(&first, &second);

	assert_program(&joined, "check budget\nopen e0 pt t0\nmap-ring m0 e0\nunmap m0\nclose e0\n"
				"exit t0\nexit t1\nexit t2\nopen e1 dummy t0\nmap-ring m1 e1\n");
	program_free(&first);
	program_free(&second);
}
