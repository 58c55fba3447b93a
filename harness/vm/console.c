// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the end of the guest's console output, and searches it for why the guest died. */
#include "vm/console.h"

#include <stdio.h>
#include <string.h>

#include "evidence/kernel-report.h"

#define KEPT_BYTES (256 * KiB)

static void echo_whole_lines(struct console *console)
{
	const char *start = console->kept.data + console->shown;
	const char *end = memrchr(start, '\n', console->kept.length - console->shown);
	struct lines lines = { 0 };

	if (!end)
		return;
	lines_split(&lines, start, end - start);
	vec_for_each(line, &lines.list)
		fprintf(stderr, "console: %s\n", *line);
	lines_free(&lines);
	console->shown = end + 1 - console->kept.data;
}

static void search_whole_lines(struct console *console)
{
	const char *start = console->kept.data + console->searched;
	const char *end = memrchr(start, '\n', console->kept.length - console->searched);
	struct findings findings = { 0 };
	struct lines lines = { 0 };

	if (!end)
		return;
	lines_split(&lines, start, end - start);
	kernel_reports_add_findings(&lines, &findings);
	console->has_report |= findings.list.count > 0;
	vec_for_each(line, &lines.list)
		console->has_oops |= kernel_report_is_oops(kernel_line_text(*line));
	console->searched = end + 1 - console->kept.data;
	findings_free(&findings);
	lines_free(&lines);
}

void console_add(struct console *console, const char *data, size_t bytes)
{
	struct text *kept = &console->kept;

	for (size_t i = 0; i < bytes; i++)
		if (data[i] != '\r' && data[i] != '\0')
			text_add(kept, &data[i], 1);
	if (console->echo && kept->length)
		echo_whole_lines(console);
	if (!console->has_oops && kept->length)
		search_whole_lines(console);
	if (kept->length > 2 * KEPT_BYTES) {
		size_t dropped = kept->length - KEPT_BYTES;

		memmove(kept->data, kept->data + dropped, KEPT_BYTES + 1);
		kept->length = KEPT_BYTES;
		console->shown -= MIN(console->shown, dropped);
		console->searched -= MIN(console->searched, dropped);
		console->mark -= MIN(console->mark, dropped);
	}
}

void console_mark(struct console *console)
{
	console->mark = console->searched = console->kept.length;
	console->has_report = console->has_oops = false;
}

void console_new_lines(const struct console *console, struct lines *lines)
{
	lines_split(lines, text_string(&console->kept) + console->mark,
		    console->kept.length - console->mark);
}

static const char *recent(const struct console *console)
{
	return text_string(&console->kept) +
	       (console->mark < console->kept.length ? console->mark : 0);
}

void console_last_lines(const struct console *console, struct lines *lines)
{
	const char *all = recent(console), *end = all + strlen(all);
	const char *start = end;

	for (int count = 0; start > all; start--)
		if (start[-1] == '\n' && start < end && ++count == CONSOLE_LAST_LINES)
			break;
	lines_split(lines, start, end - start);
}

char *console_after(const struct console *console, const char *marker)
{
	const char *last = NULL;

	for (const char *at = recent(console); (at = strstr(at, marker)); at++)
		last = at + strlen(marker);
	return last ? xasprintf("%.*s", (int)strcspn(last, "\n"), last) : NULL;
}

void console_clear(struct console *console)
{
	text_free(&console->kept);
	*console = (struct console){ .echo = console->echo };
}
