/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the kernel's reports in its log. A report is the lines that the kernel prints about one
 * fault: an oops, a WARN, a panic, or what KASAN, lockdep, a watchdog or an allocator has found.
 */
#ifndef EVIDENCE_KERNEL_REPORT_H
#define EVIDENCE_KERNEL_REPORT_H

#include "base/lines.h"
#include "verify/finding.h"

/* Returns a line of the log or of the console without its timestamp. */
const char *kernel_line_text(const char *line);

/* Returns whether @text is the line of a report that says what happened. */
bool kernel_report_is_headline(const char *text);

/* Returns whether @text shows that the kernel has killed a task, which may have held locks. */
bool kernel_report_is_oops(const char *text);

/* Returns whether the first report in @log is an oops for an INT3 that its own dump of the code lacks. */
bool kernel_reports_begin_with_absent_int3(const struct lines *log);

/* Returns where @text names code as "function+0x12/0x34", or NULL, and the length of that. */
const char *kernel_code_place(const char *text, int *length);

/* Adds a finding for each report but a panic. It names the function that is likely at fault. */
void kernel_reports_add_findings(const struct lines *log, struct findings *findings);

/* Adds the lines of all reports to @shown, without timestamps. Returns whether there is any. */
bool kernel_reports_extract(const struct lines *log, struct lines *shown);

#endif
