/* SPDX-License-Identifier: GPL-2.0-only */
/* The words of a program. Parsing, printing, generating and shrinking all follow these tables. */
#ifndef PROGRAM_SYNTAX_H
#define PROGRAM_SYNTAX_H

#include "program/program.h"

enum argument_type {
	TYPE_FLAG,
	TYPE_NUMBER,
	TYPE_SIZE, /* as in 64k */
	TYPE_BITS, /* words joined by "+", and numbers too if the option has a @most */
	TYPE_CHOICE,
	TYPE_EVENT,
	TYPE_MAPPING,
};

/* A word that stands for some bits. A list of them ends with a NULL word. */
struct bits_word {
	const char *word;
	uint64_t bits;
};

struct argument_syntax {
	const char *name;
	enum argument_type type;
	uint64_t fallback, least, most;
	const char *const *words; /* of a choice; ends with NULL */
	const struct bits_word *bits; /* of TYPE_BITS */
};

#define MOST_OPERANDS 3
#define MOST_OPTIONS 24

/* Both lists end with ARG_NONE. Operands are required, and are written without their name. */
struct operation_syntax {
	const char *name;
	enum argument operands[MOST_OPERANDS + 1];
	enum argument options[MOST_OPTIONS + 1];
};

#define for_each_argument(each, list) for (const enum argument *each = (list); *(each); (each)++)

extern const struct argument_syntax argument_syntax[ARGUMENTS];
extern const struct operation_syntax operation_syntax[OPERATIONS];
extern const struct bits_word check_words[], hazard_words[];

/* The bits of attr.config, which are those of IA32_RTIT_CTL. Bit 0 is the driver's own. */
#define PT_PASS_THROUGH (1ull << 0)
#define PT_CYC (1ull << 1)
#define PT_PWR_EVT (1ull << 4)
#define PT_FUP_ON_PTW (1ull << 5)
#define PT_MTC (1ull << 9)
#define PT_TSC (1ull << 10)
#define PT_NORETCOMP (1ull << 11)
#define PT_PTW (1ull << 12)
#define PT_BRANCH (1ull << 13)
#define PT_MTC_PERIOD (15ull << 14)
#define PT_CYC_THRESH (15ull << 19)
#define PT_PSB_PERIOD (15ull << 24)
#define PT_EVENT (1ull << 31)
#define PT_NOTNT (1ull << 55)

/* No kernel knows this bit of sample_type, of read_format or of the attr's flags. */
#define UNKNOWN_BIT (1ull << 63)

#define ATTR_FREQ (1ull << 10)

size_t choice_count(enum argument argument);
bool operation_takes(enum operation operation, enum argument argument);

#endif
