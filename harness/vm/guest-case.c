// SPDX-License-Identifier: GPL-2.0-only
/* Runs one case in a guest that has booted, and completes its result and evidence on the host. */
#include "vm/guest-case.h"

#include "base/clock.h"
#include "base/json.h"
#include "source/report-lines.h"
#include "vm/ftrace.h"
#include "vm/guest-end.h"
#include "vm/layout.h"
#include "vm/plugin-history.h"

/* The deadline of a case under gdb, which is some thirty years. */
#define NO_DEADLINE_SECONDS 1e9

/* How long a damaged kernel gets to send what only adds to the evidence. */
#define EXTRAS_SECONDS 10

/* Returns the answer to @request. If a new kernel comes up instead, that is JSON's null. */
static json_t *ask(struct guest *guest, enum message kind, const char *request,
		   struct receiver *files, struct error *error)
{
	struct text body = { 0 };
	int type = guest_ask(guest, kind, request, files, &body, error);
	json_t *answer = type == MESSAGE_READY ? json_null() : NULL;

	if (type == MESSAGE_ANSWER) {
		answer = json_loadb(body.data, body.length, 0, NULL);
		if (!answer) {
			error_set(error, STATUS_BROKEN, "the guest's answer is not JSON");
			guest_stop(guest);
		}
	}
	text_free(&body);
	return answer;
}

json_t *guest_describe(struct guest *guest, struct error *error)
{
	json_t *machine = ask(guest, MESSAGE_DESCRIBE, NULL, NULL, error);

	if (machine && !guest->build_id)
		guest->build_id = xstrdup(json_get_string(machine, DESCRIBED_BUILD_ID));
	json_object_del(machine, DESCRIBED_BUILD_ID);
	return machine;
}

static json_t *ask_for_case(struct guest *guest, struct case_request request,
			    struct receiver *files, struct error *error)
{
	json_t *json, *answer;
	char *text;

	request.in_guest = true;
	request.perf = guest->config->perf ? GUEST_PERF : NULL;
	request.evidence = request.evidence ? GUEST_OUT "/evidence" : NULL;
	if (vm_allows_kexec(guest->config) && !request.after_kexec) {
		request.next_kernel = GUEST_NEXT_KERNEL;
		request.next_initramfs = GUEST_NEXT_INITRAMFS;
	}
	guest_set_timeout(guest, request.seconds + guest_answer_seconds(guest));
	request.seconds = guest->debugged ? NO_DEADLINE_SECONDS : request.seconds * guest->stretch;
	request.timeout_factor *= guest->stretch;
	if (guest->debugged)
		request.timeout_factor = MAX(request.timeout_factor, 1);
	json = request_to_json(&request);
	text = json_dumps(json, JSON_COMPACT);
	guest->runs_case = true;
	answer = ask(guest, MESSAGE_CASE, text, request.evidence ? files : NULL, error);
	guest->runs_case = false;
	receiver_finish(files);
	json_decref(json);
	free(text);
	return answer;
}

/* Goes on with a case in the kernel that it has started. */
static json_t *ask_after_kexec(struct guest *guest, struct case_request request,
			       struct receiver *files, struct error *error)
{
	json_t *machine = guest_describe(guest, error);

	if (!machine)
		return NULL;
	json_decref(machine);
	request.after_kexec = true;
	return ask_for_case(guest, request, files, error);
}

/*
 * Returns whether the next case could get a wrong verdict from this kernel. It may have lost locks
 * or memory, or its claim on the PMU. Lockdep, KASAN and WARN_ONCE() each report only once. A
 * risky case can corrupt memory without a report, even if what it has met is a known bug.
 */
static bool kernel_is_unsound(const struct case_request *request, const struct findings *findings)
{
	return (request->is_risky && findings->list.count) ||
	       findings_find(findings, FINDING_KERNEL_LOG) ||
	       findings_find(findings, FINDING_LEAK) ||
	       findings_find(findings, FINDING_STRAY_WRITE);
}

/* Gets the result from the guest, or makes one of its death. */
static int get_result(struct guest *guest, const struct case_request *request,
		      struct case_result *result, bool *needs_reboot, struct error *error)
{
	struct receiver files = { .directory = request->evidence };
	double started = clock_seconds();
	json_t *answer = ask_for_case(guest, *request, &files, error);
	bool new_kernel = json_is_null(answer);
	int status = 0;

	if (new_kernel)
		answer = ask_after_kexec(guest, *request, &files, error);
	if (answer)
		status = result_from_json(json_object_get(answer, "result"), result, error);
	else if (error->status == STATUS_FAIL)
		guest_add_findings(guest, error, result);
	else
		return -1;
	if (!answer && guest->hung_after_report && request->looks_past_reports)
		result_fail(result, FINDING_TIMEOUT, "the case did not end");
	/* The log of the first kernel is gone, so only the console has its reports. */
	if (answer && new_kernel && !findings_find(&result->findings, FINDING_KERNEL_LOG))
		guest_add_reports(guest, result);
	if (!answer || new_kernel)
		result->seconds = clock_seconds() - started;
	if (files.failed)
		lines_add(&result->notes, "the evidence was not saved: %s", files.error.message);
	*needs_reboot = json_is_true(json_object_get(answer, "needs_reboot"));
	json_decref(answer);
	return status;
}

static void attach_function_graph(struct guest *guest, const struct case_request *request,
				  struct case_result *result)
{
	struct text graph = { 0 };
	struct error ignored;

	guest_set_timeout(guest, guest_answer_seconds(guest));
	if (guest->pid && guest_ask(guest, MESSAGE_GET_FTRACE, NULL, NULL, &graph, &ignored) >= 0 &&
	    graph.length)
		request_attach(request, FTRACE_FILE, "the kernel's function graph", &graph, result);
	else
		lines_add(&result->notes,
			  "the function graph was lost with the kernel that had it");
	text_free(&graph);
}

static void attach_history(struct guest *guest, const struct case_request *request,
			   struct case_result *result)
{
	struct text history = { 0 };
	struct error ignored;

	guest_set_timeout(guest, EXTRAS_SECONDS * guest->config->timeout_factor);
	if (guest->pid)
		guest_fetch_symbols(guest, true, &ignored);
	if (plugin_link_history(&guest->link, &history))
		request_attach(request, PLUGIN_HISTORY_FILE, PLUGIN_HISTORY_SUMMARY, &history,
			       result);
	text_free(&history);
}

static void complete_evidence(struct guest *guest, const struct case_request *request,
			      struct case_result *result)
{
	/* A kernel that hangs now has not changed why the case failed. */
	bool timed_out = guest->timed_out;

	call_log_attach(guest_calls(guest), request, result);
	if (guest->config->ftrace)
		attach_function_graph(guest, request, result);
	attach_history(guest, request, result);
	guest->timed_out = timed_out;
}

int guest_run_case(struct guest *guest, const struct case_request *request,
		   struct case_result *result, struct error *error)
{
	bool needs_reboot = false;

	host_load_begin_case(&guest->load);
	console_mark(&guest->console);
	guest_calls(guest)->count = 0;
	plugin_link_begin_case(&guest->link, request->name);
	if (get_result(guest, request, result, &needs_reboot, error) ||
	    plugin_link_end_case(&guest->link, &result->findings, error)) {
		guest_stop(guest);
		return -1;
	}
	guest_add_violations(guest, &result->findings);
	if (result->findings.list.count)
		result->outcome = OUTCOME_FAIL;
	report_add_lines(guest->config->kernel, guest->build_id, result);
	request_name_guard(request, result);
	if (request_keeps_evidence(request, result))
		complete_evidence(guest, request, result);
	if (needs_reboot || kernel_is_unsound(request, &result->findings))
		guest_stop(guest);
	return 0;
}
