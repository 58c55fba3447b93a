// SPDX-License-Identifier: GPL-2.0-only
/* Converts a request to run a case to and from JSON for a guest, and adds to its evidence. */
#include "base/file.h"
#include "base/json.h"
#include "catalog/registry.h"
#include "evidence/evidence.h"
#include "run/target.h"

json_t *request_to_json(const struct case_request *request)
{
	json_t *json = json_object();

	json_set_string(json, "name", request->name);
	json_set_integer(json, "seed", request->seed);
	json_object_set_new(json, "seconds", json_real(request->seconds));
	json_object_set_new(json, "timeout_factor", json_real(request->timeout_factor));
	json_object_set_new(json, "require_pt", json_boolean(request->require_pt));
	json_object_set_new(json, "keep", json_boolean(request->keep));
	json_object_set_new(json, "looks_past_reports", json_boolean(request->looks_past_reports));
	json_object_set_new(json, "after_kexec", json_boolean(request->after_kexec));
	json_object_set_new(json, "in_guest", json_boolean(request->in_guest));
	json_object_set_new(json, "probe_only", json_boolean(request->probe_only));
	json_object_set_new(json, "shares_process", json_boolean(request->shares_process));
	/* These strings must not be escaped. jansson leaves a member out if its string is NULL. */
	json_object_set_new(json, "perf", json_string(request->perf));
	json_object_set_new(json, "evidence", json_string(request->evidence));
	json_object_set_new(json, "machine", json_string(request->machine));
	json_object_set_new(json, "rerun", json_string(request->rerun));
	json_object_set_new(json, "program", json_string(request->program));
	json_object_set_new(json, "next_kernel", json_string(request->next_kernel));
	json_object_set_new(json, "next_initramfs", json_string(request->next_initramfs));
	return json;
}

int request_from_json(json_t *json, struct case_request *request, struct error *error)
{
	*request = (struct case_request){
		.name = json_get_string(json, "name"),
		.seed = json_get_integer(json, "seed"),
		.seconds = json_number_value(json_object_get(json, "seconds")),
		.timeout_factor = json_number_value(json_object_get(json, "timeout_factor")),
		.require_pt = json_is_true(json_object_get(json, "require_pt")),
		.keep = json_is_true(json_object_get(json, "keep")),
		.looks_past_reports = json_is_true(json_object_get(json, "looks_past_reports")),
		.perf = json_string_value(json_object_get(json, "perf")),
		.evidence = json_string_value(json_object_get(json, "evidence")),
		.machine = json_string_value(json_object_get(json, "machine")),
		.rerun = json_string_value(json_object_get(json, "rerun")),
		.program = json_string_value(json_object_get(json, "program")),
		.in_guest = json_is_true(json_object_get(json, "in_guest")),
		.probe_only = json_is_true(json_object_get(json, "probe_only")),
		.shares_process = json_is_true(json_object_get(json, "shares_process")),
		.next_kernel = json_string_value(json_object_get(json, "next_kernel")),
		.next_initramfs = json_string_value(json_object_get(json, "next_initramfs")),
		.after_kexec = json_is_true(json_object_get(json, "after_kexec")),
	};
	if (!*request->name || request->seconds <= 0 || request->timeout_factor <= 0)
		return error_set(error, STATUS_BROKEN, "a request lacks its name or deadline");
	return 0;
}

bool request_keeps_evidence(const struct case_request *request, const struct case_result *result)
{
	return request->evidence && !result->not_started && result->outcome != OUTCOME_SKIP &&
	       (result->outcome != OUTCOME_PASS || request->keep);
}

static const char *find_guard(const struct case_request *request)
{
	struct case_instance instance;
	struct error ignored;

	return case_find(request->name, &instance, &ignored) ? NULL : instance.spec.guards;
}

void request_name_guard(const struct case_request *request, struct case_result *result)
{
	const char *guards = result->findings.list.count ? find_guard(request) : NULL;

	if (guards && !result->not_started)
		lines_add(&result->notes, "this case guards %s", guards);
}

/* Makes the folder of a case that has saved no recording. The session adds the findings later. */
static int make_folder(const struct case_request *request, const char *folder, struct error *error)
{
	const struct evidence evidence = { .name = request->name,
					   .guards = find_guard(request),
					   .machine = request->machine,
					   .rerun = request->rerun };
	char *saved;
	int status;

	if (path_exists(folder))
		return 0;
	saved = evidence_save(folder, &evidence, error);
	status = saved ? 0 : -1;
	free(saved);
	return status;
}

void request_attach(const struct case_request *request, const char *name, const char *what,
		    const struct text *data, struct case_result *result)
{
	struct error error;
	char *folder;

	if (!request->evidence)
		return;
	folder = xasprintf("%s/" EVIDENCE_FOLDER, request->evidence);
	if (make_folder(request, folder, &error) ||
	    evidence_attach(folder, name, what, data, &error))
		lines_add(&result->notes, "%s was not saved: %s", name, error.message);
	free(folder);
}
