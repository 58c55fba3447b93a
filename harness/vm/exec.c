// SPDX-License-Identifier: GPL-2.0-only
/* Runs a shell command or an interactive shell in a guest. */
#include "vm/exec.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "run/interrupt.h"
#include "run/timing.h"
#include "source/report-lines.h"
#include "vm/debugger.h"
#include "vm/guest-end.h"

struct exec {
	struct guest *guest;
	struct receiver files;
	double deadline; /* in the seconds that the guest has been granted since its boot */
	struct terminal terminal;
	int exit_code;
	bool stop_sent, timed_out;
	int output_errnum; /* why standard output cannot be written, or 0 */
};

static int send_command(struct guest *guest, const char *command, struct error *error)
{
	char here[PATH_MAX], *terminal = command ? NULL : terminal_describe();
	const char *strings[] = { getcwd(here, sizeof(here)) ?: "/",
				  getenv("LD_LIBRARY_PATH") ?: "", command ?: terminal };
	struct text request = { 0 };
	int result;

	array_for_each(string, strings)
		text_add(&request, *string, strlen(*string) + 1);
	result = guest_send(guest, command ? MESSAGE_EXEC : MESSAGE_SHELL, request.data,
			    request.length, error);
	text_free(&request);
	free(terminal);
	return result;
}

/* The host enforces the timeout, because only the host knows for how long the guest really ran. */
static int stop_command_if_due(struct exec *exec, struct error *error)
{
	if (exec->stop_sent)
		return 0;
	exec->timed_out = exec->guest->load.since_boot.granted > exec->deadline;
	exec->stop_sent = exec->timed_out || exec->output_errnum || interrupted();
	if (interrupted() == SIGINT)
		fputs("ptcheck: stopping the command and fetching /out; Ctrl-C again abandons it\n",
		      stderr);
	return exec->stop_sent ? guest_send(exec->guest, MESSAGE_STOP, NULL, 0, error) : 0;
}

/* Handles one message. Returns 1 if it was the answer, 0 if it was another, or -1. */
static int take_message(struct exec *exec, struct text *body, struct error *error)
{
	struct guest *guest = exec->guest;
	int type;

	guest_set_timeout(guest, 2 + EXEC_SILENCE_SECONDS * guest->config->timeout_factor);
	type = guest_receive(guest, body, error);
	if (type < 0)
		return -1;
	if (guest->terminal)
		terminal_heard_guest(guest->terminal);
	if (type == MESSAGE_ANSWER && body->length == sizeof(exec->exit_code)) {
		memcpy(&exec->exit_code, body->data, body->length);
		return 1;
	}
	if (type == MESSAGE_STDOUT && !exec->output_errnum &&
	    write_all(STDOUT_FILENO, body->data, body->length))
		exec->output_errnum = errno;
	if (type == MESSAGE_STDERR)
		write_all(STDERR_FILENO, body->data, body->length);
	return receiver_take(&exec->files, type, body) ? 0 : stop_command_if_due(exec, error);
}

static int boot(struct guest *guest, struct error *error)
{
	for (int attempt = 1; guest_boot(guest, error); attempt++) {
		if (error->status != STATUS_FAIL || !guest_was_delayed(guest) ||
		    attempt == TIMING_ATTEMPTS)
			return -1;
		guest_stretch_timers(guest);
	}
	return 0;
}

static int boot_and_run(struct exec *exec, const char *command, struct error *error)
{
	struct guest *guest = exec->guest;
	struct text body = { 0 };
	int result = boot(guest, error);

	if (!result && guest->config->gdb)
		result = debugger_stop_guest(guest, command ? "the command" : "the shell", error);
	if (!result) {
		console_mark(&guest->console);
		plugin_link_begin_case(&guest->link, "exec");
		guest->terminal = command ? NULL : &exec->terminal;
		result = send_command(guest, command, error);
	}
	guest->survives_interrupt = !guest->debugged;
	guest->runs_command = command;
	exec->deadline = INFINITY;
	if (command && !guest->debugged)
		exec->deadline = guest->load.since_boot.granted +
				 EXEC_SECONDS * guest->config->timeout_factor;
	while (!result)
		result = take_message(exec, &body, error);
	text_free(&body);
	receiver_finish(&exec->files);
	guest_stop(guest);
	terminal_restore(&exec->terminal);
	guest->terminal = NULL;
	if (result > 0 && exec->output_errnum) {
		errno = exec->output_errnum;
		return error_errno(error, STATUS_BROKEN, "cannot write to standard output");
	}
	return MIN(result, 0);
}

static void print_findings(const struct findings *findings, const struct lines *log)
{
	vec_for_each(line, &log->list)
		fprintf(stderr, "console: %s\n", *line);
	vec_for_each(finding, &findings->list)
		fprintf(stderr, "ptcheck: finding: %s: %s\n", finding_kind_name(finding->kind),
			finding->message);
}

/* A command may provoke a report on purpose, so one that the kernel survives is only shown. */
static void add_survived_reports(const struct guest *guest, struct case_result *result)
{
	guest_add_reports(guest, result);
	report_add_lines(guest->config->kernel, NULL, result);
	findings_free(&result->findings);
}

static int run_command(struct guest *guest, const char *command, const char *out)
{
	struct earlier earlier = { .directory = out };
	struct exec exec = { guest, { .directory = out, .earlier = &earlier } };
	struct case_result result = { 0 };
	struct findings *findings = &result.findings;
	struct error error;
	int code;

	if (!boot_and_run(&exec, command, &error)) {
		add_survived_reports(guest, &result);
		code = exec.exit_code;
	} else if (error.status == STATUS_FAIL) {
		guest_add_findings(guest, &error, &result);
		report_add_lines(guest->config->kernel, NULL, &result);
		code = STATUS_FAIL;
	} else {
		code = interrupted() ? STATUS_BROKEN : error_report(&error);
	}
	if (exec.timed_out)
		findings_add(
			findings, FINDING_TIMEOUT,
			"the command was killed after %.1f s; --timeout-factor gives it longer",
			EXEC_SECONDS * guest->config->timeout_factor);
	guest_add_violations(guest, findings);
	if (plugin_link_end_case(&guest->link, findings, &error))
		code = error_report(&error);
	if (guest->console.echo || guest->config->shell)
		lines_free(&result.log);
	print_findings(findings, &result.log);
	if (earlier.path)
		print_note("files of the same names were moved to %s", earlier.path);
	earlier_free(&earlier);
	if (exec.files.failed)
		code = error_report(&exec.files.error);
	if (findings->list.count)
		code = STATUS_FAIL;
	result_free(&result);
	return code;
}

int vm_exec(const struct vm_config *config, const char *command, const char *out)
{
	struct guest guest;
	struct error error;
	int code;

	if (guest_prepare(&guest, config, &error)) {
		code = error_report(&error);
	} else {
		vec_for_each(note, &guest.image.notes.list)
			print_note("%s", *note);
		interrupt_catch();
		code = run_command(&guest, command, out);
	}
	guest_free(&guest);
	interrupt_release();
	return code;
}
