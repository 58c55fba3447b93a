/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the end of the guest's console output, and searches it for why the guest died. */
#ifndef VM_CONSOLE_H
#define VM_CONSOLE_H

#include "base/lines.h"
#include "base/text.h"

/* A report shows this many lines of a failed case's log. */
#define CONSOLE_LAST_LINES 60

/* A zeroed structure is an empty console. */
struct console {
	struct text kept;
	size_t shown; /* how many bytes of @kept have been echoed */
	size_t mark; /* where the running case began */
	size_t searched; /* how many bytes of @kept have been searched for a report */
	bool has_report; /* the kernel has reported a fault since the mark; a panic does not count */
	bool has_oops; /* one of those reports has killed a task */
	bool echo; /* copy each line to standard error */
};

void console_add(struct console *console, const char *data, size_t bytes);
/* Marks the start of a case. The functions below skip older output. */
void console_mark(struct console *console);
/* Adds all lines since the mark. */
void console_new_lines(const struct console *console, struct lines *lines);
/* These two fall back on older output if there is no newer. */
void console_last_lines(const struct console *console, struct lines *lines);
/* Returns the rest of the last line that contains @marker, for the caller to free, or NULL. */
char *console_after(const struct console *console, const char *marker);
void console_clear(struct console *console);

#endif
