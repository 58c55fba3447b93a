// SPDX-License-Identifier: GPL-2.0-only
/* Boots the guests of a job, and runs one program in them. */
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "explore/difference.h"
#include "explore/job.h"
#include "explore/known.h"
#include "program/case.h"
#include "report/describe.h"
#include "run/interrupt.h"
#include "vm/target.h"

void job_send(const struct job *job, const char *key, json_t *value)
{
	json_t *message = json_pack("{s:o}", key, value);
	char *text = json_dumps(message, JSON_COMPACT), *line = xasprintf("%s\n", text ?: "{}");

	write_all(job->messages, line, strlen(line));
	json_decref(message);
	free(line);
	free(text);
}

void job_note(const struct job *job, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	job_send(job, "note", json_printable(text));
	free(text);
}

void job_save(struct job *job, const char *folder, const struct program *program)
{
	char *path = job->output->path ? xasprintf("%s/%s", job->output->path, folder) : NULL;
	struct error error;

	if (path && corpus_save(path, program, &error) && !job->failed_to_save) {
		job_note(job, "a program was not saved: %s", error.message);
		job->failed_to_save = true;
	}
	free(path);
}

void job_forget(const struct job *job, const char *folder, const struct program *program)
{
	char *path = job->output->path ? xasprintf("%s/%s", job->output->path, folder) : NULL;

	if (path)
		corpus_remove(path, program);
	free(path);
}

static int start_machine(struct job *job, enum machine_role role)
{
	struct target *target = job->machines->target[role];
	struct case_result boot = { 0 };

	if (!target || job->machine[role])
		return 0;
	job->machine[role] = target->start(target, &boot, &job->error);
	if (!job->machine[role] && boot.findings.list.count && !interrupted()) {
		if (role == MACHINE_OTHER)
			lines_add(&boot.notes, "this is the kernel of --against");
		job_send(job, "boot", result_to_json(&boot));
	}
	result_free(&boot);
	job->broken |= !job->machine[role];
	if (job->broken)
		return -1;
	job->generator.avoided |= known_hazards(job->machine[role]);
	if (role == MACHINE_PLAIN)
		job_send(job, "machine", json_incref(job->machine[role]));
	return 0;
}

int job_use_machine(struct job *job, enum machine_role role)
{
	if (role != job->role)
		vm_target_end_idling(job->machines->target[role]);
	job->role = role;
	return start_machine(job, role) ?: start_machine(job, MACHINE_OTHER);
}

void job_reboot(struct job *job)
{
	vm_target_reboot(job->machines->target[job->role]);
	if (job->machines->target[MACHINE_OTHER])
		vm_target_reboot(job->machines->target[MACHINE_OTHER]);
}

static bool run_on(struct job *job, enum machine_role role, const struct program *program,
		   const struct case_request *request, struct case_result *result)
{
	struct target *target = job->machines->target[role];

	job->broken |= target->run(target, request, result, &job->error) &&
		       (!result->findings.list.count || result->not_started);
	if (result->findings.list.count)
		result->outcome = OUTCOME_FAIL;
	known_bugs_recognise(job->machine[role], program, result);
	return !job->broken && !interrupted();
}

/* @request has the members in which the callers differ. */
static bool try(struct job *job, const struct program *program, struct case_request request,
		struct case_result *result)
{
	struct case_result other = { 0 };
	struct case_instance instance;
	bool goes_on;

	program_case_make(program, &instance);
	request.name = instance.name;
	request.timeout_factor = job->options->config->timeout_factor;
	request.seconds = instance.spec.seconds * request.timeout_factor;
	request.require_pt = true;
	request.keep = job->options->against;
	request.program = program_case_text(&instance);
	goes_on = run_on(job, job->role, program, &request, result);
	request.evidence = NULL;
	if (goes_on && job->options->against && result->outcome != OUTCOME_XFAIL) {
		goes_on = run_on(job, MACHINE_OTHER, program, &request, &other);
		if (goes_on && other.outcome != OUTCOME_XFAIL)
			difference_find(program, result, &other);
	}
	result_free(&other);
	program_case_free(&instance);
	return goes_on;
}

bool job_try(struct job *job, const struct program *program, const char *evidence,
	     const char *rerun, struct case_result *result)
{
	struct case_request request = { .evidence = evidence, .rerun = rerun };
	struct lines header = { 0 };
	struct text machine = { 0 };
	bool goes_on;

	if (evidence)
		describe_machine(job->machine[job->role], &header);
	lines_join(&header, &machine);
	request.machine = machine.data;
	goes_on = try(job, program, request, result);
	lines_free(&header);
	text_free(&machine);
	return goes_on;
}

/* Two kernels would not start their processes anew at the same programs, and so could differ. */
bool job_try_quickly(struct job *job, const struct program *program, struct case_result *result)
{
	return try(job, program, (struct case_request){ .shares_process = !job->options->against },
		   result);
}
