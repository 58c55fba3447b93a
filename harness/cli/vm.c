// SPDX-License-Identifier: GPL-2.0-only
/* ptcheck vm: boots a kernel with virtual PT, and runs cases or a command in it. */
#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "base/program.h"
#include "bisect/build-options.h"
#include "cli/command.h"
#include "coverage/coverage.h"
#include "report/output.h"
#include "session/select.h"
#include "session/session.h"
#include "thorough/thorough.h"
#include "vm/exec.h"
#include "vm/jobs.h"
#include "vm/options.h"
#include "vm/qemu.h"
#include "vm/target.h"

struct vm_options {
	struct vm_config config;
	struct build_options build;
	unsigned int jobs;
	bool thorough;
	struct thorough_plan plan;
};

static bool has_options_for_cases(const struct session_options *session)
{
	return session->all || session->junit || session->html || session->baseline ||
	       session->bisect || session->keep || session->resume || session->repeat > 1 ||
	       session->shards > 1 || session->programs.count || session->exclude.count ||
	       session->expect.count;
}

static int prepare_command(struct vm_config *config, const struct session_options *session,
			   struct error *error)
{
	if (has_options_for_cases(session))
		return error_set(error, STATUS_USAGE,
				 "%s runs no cases, so it takes no options for them",
				 config->shell ? "--shell" : "--exec");
	if (session->pattern_count && !config->with.count && config->shell)
		return error_set(error, STATUS_USAGE,
				 "--shell runs no cases; type 'ptcheck run %s' in the guest",
				 session->patterns[0]);
	if (session->pattern_count && !config->with.count)
		return error_set(error, STATUS_USAGE,
				 "'%s' is one word too many; quote the command of --exec",
				 session->patterns[0]);
	/* In "--with a b c", the words b and c arrive as patterns. */
	for (int i = 0; i < session->pattern_count; i++)
		*vec_push(&config->with) = session->patterns[i];
	config->needs_shell = true;
	return 0;
}

/*
 * Returns the perf in $PATH, unless it is a script. Ubuntu's script picks a perf by the running
 * kernel's release, and finds none in a guest.
 */
static char *perf_from_path(void)
{
	char *path = find_in_path("perf"), magic[SELFMAG] = "";
	FILE *file = path ? fopen(path, "re") : NULL;
	bool is_elf = file && fread(magic, SELFMAG, 1, file) && !memcmp(magic, ELFMAG, SELFMAG);

	if (file)
		fclose(file);
	if (is_elf)
		return path;
	free(path);
	return NULL;
}

/*
 * Checks the names, and copies perf into the guest only if a case needs it, as it slows the boot.
 */
static int prepare_cases(struct vm_options *options, struct session_options *session,
			 struct error *error)
{
	struct vm_config *config = &options->config;
	struct selection selection = { 0 };
	int result = session->thorough ? thorough_select(session, &options->plan, error) :
					 session_select(session, &selection, error);
	bool needs_perf = session->thorough || selection_needs(&selection, NEED_PERF_TOOL);

	session_selection_free(&selection);
	config->perf = needs_perf ? session->perf ?: perf_from_path() : NULL;
	/* The CPU has PT, so a kernel that does not find it has failed. */
	session->require_pt |= !config->no_pt;
	return result;
}

static int run_cases(struct vm_options *options, const struct session_options *session)
{
	if (session->thorough)
		return thorough_run(&options->plan, &options->config, session);
	return session_run(session, vm_target(&options->config));
}

static int parse(int argc, char **argv, struct vm_options *options, struct session_options *session,
		 struct error *error)
{
	struct more_options groups[] = {
		build_options_link(&options->build), coverage_options(),
		vm_guest_options(&options->config),  vm_access_options(&options->config),
		vm_jobs_option(&options->jobs),	     thorough_option(&options->thorough),
	};

	for (size_t i = 1; i < ARRAY_SIZE(groups); i++)
		groups[i - 1].next = &groups[i];
	if (session_options_parse(argc, argv, groups, session, error))
		return -1;
	session->thorough = options->thorough;
	if (session->thorough && thorough_check(&options->config, session, error))
		return -1;
	return vm_choose_jobs(&options->config, options->jobs, session, error);
}

static int vm(int argc, char **argv)
{
	static struct vm_options options;
	struct vm_config *config = &options.config;
	struct session_options session;
	struct error error;
	int failed;

	vm_config_init(config);
	failed = parse(argc, argv, &options, &session, &error);
	config->timeout_factor = session.timeout_factor;
	config->perf = session.perf;
	if (!failed && config->print_qemu_args)
		return qemu_print_args(config);
	failed = failed || build_check_kernel(&options.build, config, &error) ||
		 (vm_runs_command(config) ? prepare_command(config, &session, &error) :
					    prepare_cases(&options, &session, &error)) ||
		 build_for_guest(&options.build, config, &error) ||
		 coverage_prepare(config, &session, options.build.tree, &error);
	/* These forms write no verdict, so they leave the earlier one alone. */
	if (failed && (vm_runs_command(config) || config->print_qemu_args) && !session.bisect)
		return error_report(&error);
	if (failed)
		return session_error(&session, &error);
	if (vm_runs_command(config))
		return coverage_finish(vm_exec(config, config->exec, session.out ?: DEFAULT_OUT));
	return coverage_finish(run_cases(&options, &session));
}

static const char help[] =
	"The guest:\n" VM_KERNEL_HELP BUILD_OPTIONS_HELP VM_GUEST_HELP
	"  --no-pt             the same CPU without PT\n" VM_ACCESS_HELP "\n"
	"The cases:\n" THOROUGH_HELP VM_JOBS_HELP SESSION_OPTIONS_HELP COVERAGE_OPTIONS_HELP "\n"
	"Examples:\n"
	"  ptcheck vm --kernel arch/x86/boot/bzImage\n"
	"  ptcheck vm --kernel ../build --cpu icelake,rough stream.percpu.aux-4m\n"
	"  ptcheck vm --kernel ../build --thorough --html report.html\n"
	"  ptcheck vm --kernel ../build --with perf \\\n"
	"      --exec 'perf record -o /out/perf.data -e intel_pt//u ls'\n";

COMMAND(vm,
	.usage = "--kernel IMAGE [OPTION...] [PATTERN...]\n"
		 "--tree DIR [OPTION...] [PATTERN...]\n"
		 "--kernel IMAGE [--with FILE...] --exec COMMAND\n"
		 "--print-qemu-args [--cpu PROFILE] [--cpus N]",
	.summary = "Test a kernel image in QEMU, on virtual PT", .help = help,
	.gives_verdict = true, .run = vm)
