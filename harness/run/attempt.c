// SPDX-License-Identifier: GPL-2.0-only
/* Starts an attempt at a case, and collects what its processes report. */
#include "run/attempt.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "run/call-log.h"
#include "run/interrupt.h"
#include "run/pause.h"
#include "run/setting.h"

#define POLL_MS 200 /* bounds the wait for an interrupt that came just before poll() */
#define KILL_SECONDS (TARGET_GRACE_SECONDS * 2.0 / 3)
/*
 * After a WARN, a case gets this long to end by itself and save its recording. After an oops, and
 * in a guest that can simply be replaced, SIGKILL then gets only a moment.
 */
#define REPORT_SECONDS 0.3
#define REPORT_KILL_SECONDS 0.5
#define REPORT_POLL_MS 100
#define MESSAGES_LIMIT_BYTES (4 * MiB)
#define OUTPUT_LIMIT_BYTES (8 * KiB)

enum {
	PIPE_MESSAGES,
	PIPE_OUTPUT,
	PIPES
};

/* The runner's hold on the processes of an attempt. */
struct processes {
	pid_t reaper;
	int pipes[PIPES][2];
	int programs[2]; /* for a shared process; the read end stays open, to spare us SIGPIPE */
};

/* Those of the shared process that waits for a program. The reaper is 0 if none waits. */
static struct processes waiting;

enum collected {
	ALL_GONE,
	WAITS_FOR_PROGRAM,
	SOME_STUCK,
};

struct ending {
	bool ended, timed_out, exited;
	int status;
};

void message_vsend(int fd, enum message message, const char *format, va_list args)
{
	char *raw = xvasprintf(format, args);
	struct text line = { 0 };

	text_printf(&line, "%c", message);
	text_add_printable(&line, raw, strlen(raw));
	/* Several processes may write, and a pipe keeps only this much in one piece. */
	line.length = MIN(line.length, PIPE_BUF - 1);
	text_add(&line, "\n", 1);
	write_all(fd, line.data, line.length);
	text_free(&line);
	free(raw);
}

void message_send(int fd, enum message message, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	message_vsend(fd, message, format, args);
	va_end(args);
}

static void take_finding(char *text, struct case_result *result)
{
	unsigned long kind = strtoul(text, &text, 10);
	int buffer = strtol(text, &text, 10);
	uint64_t offset = strtoull(text, &text, 10);

	if (kind >= FINDING_KINDS || *text++ != ' ')
		return;
	/* A forked process sends again what its parent had not yet sent. */
	vec_for_each(finding, &result->findings.list)
		if (finding->kind == kind && !strcmp(finding->message, text))
			return;
	findings_add_at(&result->findings, kind, buffer, offset, "%s", text);
	result->outcome = OUTCOME_FAIL;
}

static void take_disturbance(char *text, struct disturbances *disturbances)
{
	unsigned long kind = strtoul(text, &text, 10);
	int buffer = strtol(text, &text, 10);

	if (kind < DISTURBANCE_KINDS && *text == ' ')
		disturbances_add(disturbances, kind, buffer, text + 1);
}

static void take_message(char *line, const struct attempt *attempt, struct ending *ending,
			 struct case_result *result, struct disturbances *disturbances)
{
	char *text = line + 1;

	switch ((enum message)line[0]) {
	case MESSAGE_FINDING:
		take_finding(text, result);
		break;
	case MESSAGE_DROPPED:
		result->findings.dropped += strtoul(text, NULL, 10);
		break;
	case MESSAGE_NOTE:
		lines_add(&result->notes, "%s", text);
		break;
	case MESSAGE_PAGES:
		lines_add(&result->pages, "%s", text);
		break;
	case MESSAGE_DISTURBANCE:
		take_disturbance(text, disturbances);
		break;
	case MESSAGE_SKIP:
		result_add_reason(result, OUTCOME_SKIP, "%s", text);
		break;
	case MESSAGE_BROKEN:
		result_add_reason(result, OUTCOME_BROKEN, "%s", text);
		break;
	case MESSAGE_RESTORE:
		break;
	case MESSAGE_END:
		ending->ended = true;
		break;
	case MESSAGE_WAITING:
		ending->ended = ending->exited = true;
		break;
	case MESSAGE_TIMEOUT:
		ending->timed_out = true;
		result_fail(result, FINDING_TIMEOUT, "no result within %g s%s",
			    attempt->request->seconds, text);
		break;
	case MESSAGE_EXIT:
		ending->exited = true;
		ending->status = strtol(text, NULL, 10);
		break;
	}
}

/*
 * Reports how the case's process ended. Death by a signal is a finding, because a bad mapping
 * gives SIGBUS or SIGSEGV and an oops kills the task. Only abort() comes from the harness.
 */
static void check_ending(const struct ending *ending, struct case_result *result)
{
	int status = ending->status;

	if (ending->timed_out || result->outcome == OUTCOME_BROKEN)
		return;
	if (!ending->exited)
		result_add_reason(result, OUTCOME_BROKEN, "the case's reaper process died");
	else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT)
		result_add_reason(result, OUTCOME_BROKEN, "the case aborted");
	else if (WIFSIGNALED(status))
		result_fail(result, FINDING_CRASH, "the case was killed by signal %d (%s)",
			    WTERMSIG(status), strsignal(WTERMSIG(status)));
	else if (!ending->ended)
		result_add_reason(result, OUTCOME_BROKEN, "the case exited with %d before its end",
				  WEXITSTATUS(status));
}

static void read_pipe(struct pollfd *pipe, size_t limit_bytes, struct text *text)
{
	char piece[PIPE_BUF];
	ssize_t got;

	if (!pipe->revents)
		return;
	got = read(pipe->fd, piece, sizeof(piece));
	if (got > 0 && text->length < limit_bytes)
		text_add(text, piece, got);
	if (!got || (got < 0 && errno != EINTR))
		pipe->fd = -1;
}

bool attempt_has_report(const struct attempt *attempt)
{
	return attempt->log &&
	       (attempt->ends_at_warning ? attempt->log->has_report : attempt->log->has_oops);
}

/* Returns how long the case's processes may take to end, once they have been killed. */
static double grace_seconds(const struct attempt *attempt)
{
	bool hurry = attempt_has_report(attempt) &&
		     (attempt->log->has_oops || attempt->request->in_guest);

	return (hurry ? REPORT_KILL_SECONDS : KILL_SECONDS) *
	       MAX(attempt->request->timeout_factor, 1);
}

/* Returns whether a report ends the case now. *@due is when it will, or 0 before there is one. */
static bool report_ends_case(const struct attempt *attempt, double *due)
{
	if (!attempt_has_report(attempt))
		return false;
	if (*due <= 0)
		*due = clock_seconds() + REPORT_SECONDS * MAX(attempt->request->timeout_factor, 1);
	return attempt->log->has_oops || clock_seconds() >= *due;
}

static bool says_waiting(const struct text *messages)
{
	const char *start = text_string(messages);
	const char *last = messages->length ? memrchr(start, '\n', messages->length - 1) : NULL;

	last = last ? last + 1 : start;
	return *last == MESSAGE_WAITING && !strcmp(last + 1, WAITING_TEXT "\n");
}

/* Reads the pipes until every writer has closed them, or has outlived the grace. */
static enum collected collect(const struct attempt *attempt, const struct processes *processes,
			      struct text text[PIPES])
{
	struct pollfd watched[PIPES] = { { processes->pipes[PIPE_MESSAGES][0], POLLIN },
					 { processes->pipes[PIPE_OUTPUT][0], POLLIN } };
	struct call_log *calls = call_log_get();
	double waited = 0, report_due = 0;

	while (watched[PIPE_MESSAGES].fd >= 0 || watched[PIPE_OUTPUT].fd >= 0) {
		bool ending = interrupted() || report_ends_case(attempt, &report_due);
		int poll_ms = attempt_has_report(attempt) ? REPORT_POLL_MS : POLL_MS, ready;
		bool overdue = attempt->shares_process && clock_seconds() > attempt->deadline;
		bool printing;

		if (ending || overdue)
			kill(processes->reaper, ending ? SIGTERM : SIGALRM);
		ready = poll(watched, PIPES, poll_ms);
		pause_watch_poll();
		if (calls)
			calls->heartbeat++;
		printing = attempt->log && kernel_log_poll(attempt->log) &&
			   attempt_has_report(attempt);
		if (ready > 0) {
			read_pipe(&watched[PIPE_MESSAGES], MESSAGES_LIMIT_BYTES,
				  &text[PIPE_MESSAGES]);
			read_pipe(&watched[PIPE_OUTPUT], OUTPUT_LIMIT_BYTES, &text[PIPE_OUTPUT]);
		}
		if (!ending && !overdue && says_waiting(&text[PIPE_MESSAGES]))
			return WAITS_FOR_PROGRAM;
		/* The time is counted in polls, so that a suspended machine does not look stuck. */
		if (!ready && !printing && (ending || clock_seconds() > attempt->deadline))
			waited += poll_ms / 1000.0;
		if (waited > grace_seconds(attempt))
			return SOME_STUCK;
	}
	return ALL_GONE;
}

static pid_t start_reaper(const struct attempt *attempt, int pipes[PIPES][2], int programs[2])
{
	pid_t runner = getpid(), reaper;

	if (pipe2(pipes[PIPE_MESSAGES], O_CLOEXEC) || pipe2(pipes[PIPE_OUTPUT], O_CLOEXEC) ||
	    (attempt->shares_process && pipe2(programs, O_CLOEXEC)))
		return -1;
	fflush(NULL);
	reaper = fork();
	if (reaper)
		return reaper;
	close(pipes[PIPE_MESSAGES][0]);
	close(pipes[PIPE_OUTPUT][0]);
	dup2(pipes[PIPE_OUTPUT][1], STDOUT_FILENO);
	dup2(pipes[PIPE_OUTPUT][1], STDERR_FILENO);
	reaper_main(attempt, runner, pipes[PIPE_MESSAGES][1], programs[0]);
}

static void close_ends(int pipes[PIPES][2], int end)
{
	for (int i = 0; i < PIPES; i++)
		if (pipes[i][end] >= 0)
			close(pipes[i][end]);
}

/* Hands the attempt to the process that waits for one, or starts new processes for it. */
static struct processes start(const struct attempt *attempt, struct case_result *result)
{
	struct processes processes = { 0, { { -1, -1 }, { -1, -1 } }, { -1, -1 } };
	const char *program = attempt->request->program;

	if (attempt->shares_process && waiting.reaper) {
		processes = waiting;
		waiting.reaper = 0;
		write_all(processes.programs[1], program, strlen(program) + 1);
		return processes;
	}
	processes.reaper = start_reaper(attempt, processes.pipes, processes.programs);
	if (processes.reaper < 0)
		result_add_reason(result, OUTCOME_BROKEN, "cannot start the case: %s",
				  strerror(errno));
	close_ends(processes.pipes, 1);
	return processes;
}

static void finish(struct processes *processes, enum collected collected)
{
	if (collected == WAITS_FOR_PROGRAM) {
		waiting = *processes;
		return;
	}
	close_ends(processes->pipes, 0);
	array_for_each(end, processes->programs)
		if (*end >= 0)
			close(*end);
	if (processes->reaper < 0)
		return;
	kill(processes->reaper, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(processes->reaper, NULL, collected == ALL_GONE ? 0 : WNOHANG));
}

/* Restores what the case set, last first, so that each setting ends with its oldest value. */
static void restore_settings(const struct lines *messages, struct case_result *result)
{
	for (size_t i = messages->list.count; i--;) {
		char *line = messages->list.item[i], *value = line + 1, *path = strsep(&value, " ");
		struct error error;

		if (*line == MESSAGE_RESTORE && value && setting_restore(path, value, &error))
			result_add_reason(result, OUTCOME_BROKEN, "%s", error.message);
	}
}

static struct ending parse_reports(const struct attempt *attempt, struct text text[PIPES],
				   struct case_result *result, struct disturbances *disturbances)
{
	struct lines messages = { 0 }, output = { 0 };
	struct ending ending = { 0 };

	lines_split(&messages, text[PIPE_MESSAGES].data, text[PIPE_MESSAGES].length);
	vec_for_each(line, &messages.list)
		take_message(*line, attempt, &ending, result, disturbances);
	restore_settings(&messages, result);
	lines_split(&output, text[PIPE_OUTPUT].data, text[PIPE_OUTPUT].length);
	vec_for_each(line, &output.list)
		lines_add(&result->notes, "output: %s", *line);
	lines_free(&messages);
	lines_free(&output);
	text_free(&text[PIPE_MESSAGES]);
	text_free(&text[PIPE_OUTPUT]);
	return ending;
}

static void report_early_end(const struct attempt *attempt, bool gone, struct case_result *result)
{
	const char *how = gone ? "the case was ended after the kernel's report" :
				 "the case was ended after the kernel's report, and one of its "
				 "processes is stuck";

	if (attempt->request->looks_past_reports)
		result_fail(result, gone ? FINDING_CRASH : FINDING_TIMEOUT, "%s", how);
	else
		lines_add(&result->notes, "%s", how);
}

enum attempt_end attempt_run(const struct attempt *attempt, struct case_result *result,
			     struct disturbances *disturbances)
{
	struct processes processes = start(attempt, result);
	struct text text[PIPES] = { 0 };
	enum collected collected =
		processes.reaper > 0 ? collect(attempt, &processes, text) : ALL_GONE;
	bool gone = collected != SOME_STUCK;
	struct ending ending;

	finish(&processes, collected);
	if (processes.reaper < 0)
		return ATTEMPT_DONE;
	ending = parse_reports(attempt, text, result, disturbances);
	if (attempt_has_report(attempt) && !ending.timed_out && (!gone || !ending.exited))
		report_early_end(attempt, gone, result);
	else if (!gone)
		result_fail(result, FINDING_TIMEOUT, "a process of the case survives SIGKILL");
	else if (ending.exited || !interrupted())
		check_ending(&ending, result);
	return gone ? ATTEMPT_DONE : ATTEMPT_STUCK;
}
