// SPDX-License-Identifier: GPL-2.0-only
/* ptcheck series: builds and tests each commit of a patch series. */
#include "bisect/series.h"

#include "bisect/step-options.h"
#include "cli/command.h"

static int series(int argc, char **argv)
{
	static struct step_options options;
	struct session_options *session = &options.session;
	struct error error;
	const char *range;

	if (step_options_parse(argc, argv, NULL, &options, &error))
		return error_report(&error);
	if (!session->pattern_count)
		return usage_error("which commits? Give BASE..TIP, such as v6.12..HEAD");
	if (session->bisect || session->fail_fast)
		return usage_error(
			"a series compares every case, so it takes no --bisect or --fail-fast");
	range = *session->patterns++;
	session->pattern_count--;
	if (step_options_finish(&options, &error))
		return error_report(&error);
	return series_run(&options.build, &options.plan, range);
}

static const char help[] =
	"Builds and tests BASE and each commit up to TIP, in a work tree of its own, and\n"
	"prints what each commit broke or mended. Exits 1 if a commit broke a case, made\n"
	"one skip, or does not build or boot.\n"
	"\n"
	"  --tree DIR          the kernel's git tree, which is not touched (default: .)\n"
	"  --repeat N          a case fails if any of N runs fails\n" STEP_OPTIONS_HELP "\n"
	"Examples:\n"
	"  ptcheck series --tree ~/linux origin/master..HEAD\n"
	"  ptcheck series --preset debug HEAD~5.. mapping 'stream.*.snapshot.*'\n";

COMMAND(series, .usage = "[--tree DIR] [OPTION...] BASE..TIP [PATTERN...]",
	.summary = "Find what each commit of a patch series breaks or mends", .help = help,
	.gives_verdict = true, .run = series)
