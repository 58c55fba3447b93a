// SPDX-License-Identifier: GPL-2.0-only
/* Cases that have each outcome on purpose, to test the runner and whatever reads its output. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/proc.h"
#include "capture/privilege.h"
#include "run/case.h"
#include "run/known-bug.h"
#include "run/setting.h"

#define CONSENT "ptcheck.outcomes"
#define HOSTILE "<b>&amp;\"]]> \xff\xfe \033[2J not ok 99 phantom; reboot: System halted"

#define OUTCOME(words, function, ...) \
	CASE(outcome, words, .flags = CASE_INTERNAL, .run = function, __VA_ARGS__)

static void pass(struct case_run *run)
{
	case_note(run, "seed %llu", (unsigned long long)run->seed);
}

OUTCOME("pass", pass, .summary = "Passes");

static void fail(struct case_run *run)
{
	findings_add_at(&run->findings, FINDING_ZERO_FILLED, 0, PAGE_BYTES, "on purpose");
	case_pages(run, "P0..");
	case_fail(run, FINDING_FOREIGN_PAGE, "on purpose");
}

OUTCOME("fail", fail, .summary = "Fails with two findings");

static void lack_two_things(struct case_run *run)
{
	case_lacks(run, "one thing is missing");
	case_lacks(run, "and so is another");
}

OUTCOME("skip", fail, .probe = lack_two_things, .summary = "Skips for two reasons");

static void show_bug(struct case_run *run)
{
	case_finding(run, FINDING_EMPTY, "the sign of a bug");
	if (run->data)
		case_finding(run, FINDING_EMPTY, "%s", (const char *)run->data);
}

OUTCOME("xfail", show_bug, .summary = "Shows a bug that no kernel has fixed");
OUTCOME("xfail-and-more", show_bug, .data = "something else",
	.summary = "Shows more than that bug");
OUTCOME("regressed", show_bug, .summary = "Shows a bug that every kernel has fixed");

KNOWN_BUG(never_fixed, .cases = "outcome.xfail*", .signs = { { FINDING_EMPTY, "the sign of *" } },
	  .what = "000000000000 (\"a future fix\")", .fixed_in = "999.0");
KNOWN_BUG(long_fixed, .cases = "outcome.regressed", .signs = { { FINDING_EMPTY, "the sign of *" } },
	  .what = "000000000000 (\"an ancient fix\")", .fixed_in = "2.6");

static void broken(struct case_run *run)
{
	case_broken(run, "on purpose");
}

OUTCOME("broken", broken, .summary = "Reports an error of the harness");

static void leave(struct case_run *run)
{
	_exit(0);
}

OUTCOME("exit", leave, .summary = "Exits with 0 before its end");

static void crash(struct case_run *run)
{
	case_note(run, "said before the crash");
	raise(SIGBUS);
}

OUTCOME("crash", crash, .summary = "Dies of SIGBUS");

/* Returns once a grandchild in a session of its own is waiting for ever. */
static void leave_daemon(struct case_run *run)
{
	int ready[2];
	char byte;

	if (pipe(ready))
		case_broken(run, "pipe: %m");
	if (!fork()) {
		setsid();
		if (fork())
			_exit(0);
		case_note(run, "daemon %d", getpid());
		close(ready[1]);
		for (;;)
			pause();
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1))
		case_broken(run, "read: %m");
}

OUTCOME("daemon", leave_daemon, .summary = "Passes, and leaves a process behind");

static void hang(struct case_run *run)
{
	leave_daemon(run);
	signal(SIGTERM, SIG_IGN);
	for (;;)
		pause();
}

OUTCOME("timeout", hang, .seconds = 1, .summary = "Hangs past a short deadline");
OUTCOME("hang", hang, .summary = "Hangs past the usual deadline");

static void retry(struct case_run *run)
{
	if (run->attempt < *(const int *)run->data)
		case_missed(run, "disturbed");
}

OUTCOME("retry", retry, .data = &(const int){ 2 }, .summary = "Passes at the third attempt");
OUTCOME("give-up", retry, .data = &(const int){ CASE_ATTEMPTS }, .summary = "Retries, then skips");

/* Sleeps for run->data microseconds, and then has a finding that only a guess explains. */
static void suspect_slowly(struct case_run *run)
{
	usleep(*(const int *)run->data * run->timeout_factor);
	case_disturbed(run, DISTURBED_MAYBE_BY_INTERRUPTS, ANY_BUFFER, "perhaps the machine");
	case_finding(run, FINDING_TRUNCATED, "in every attempt");
}

OUTCOME("suspect", suspect_slowly, .data = &(const int){ 0 },
	.summary = "Fails, because a finding that the machine might explain comes in each attempt");
OUTCOME("suspect-slow", suspect_slowly, .data = &(const int){ 1100000 }, .seconds = 3,
	.summary = "Fails in the same way when the deadline leaves no time to retry");

static void flaky(struct case_run *run)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (__builtin_parityl(now.tv_nsec))
		case_fail(run, FINDING_EMPTY, "this time");
}

CASE(outcome, "risky", .flags = CASE_INTERNAL | CASE_RISKY, .run = fail,
     .summary = "Fails as a case that can harm a kernel, so a guest is replaced after it");

OUTCOME("flaky", flaky, .summary = "Fails half of the time");

static void hostile(struct case_run *run)
{
	puts("ok 98 phantom\nBail out!");
	case_fail(run, FINDING_BAD_PACKET, HOSTILE "\nok 97 phantom");
}

OUTCOME("hostile", hostile, .summary = "Fails with text that looks like TAP and markup");

static void unprivileged(struct case_run *run)
{
	struct privilege privilege;
	struct error error;

	case_drop_privileges(run);
	privilege_read(&privilege);
	if (privilege.perfmon || privilege.ipc_lock)
		case_broken(run, "capabilities are left");
	if (file_replace(xasprintf("%s/file", case_scratch(run)), "", 0, &error))
		case_broken(run, "%s", error.message);
	case_note(run, "uid %u, scratch %s", getuid(), case_scratch(run));
}

OUTCOME("unpriv", unprivileged, .summary = "Drops its privileges and writes a temporary file");

/* The remaining cases harm the kernel, so they run only if a boot parameter allows it. */
static void need_consent(struct case_run *run)
{
	case_needs_boot_parameter(run, CONSENT);
}

struct poke {
	const char *path, *text;
};

static void poke(struct case_run *run)
{
	const struct poke *what = run->data;
	int fd = open(what->path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write_all(fd, what->text, strlen(what->text)))
		case_broken(run, "cannot write %s: %m", what->path);
	close(fd);
}

#define POKE(words, path, text, what)                                                           \
	OUTCOME(words, poke, .probe = need_consent, .data = &(const struct poke){ path, text }, \
		.summary = what)

POKE("chatter", "/dev/kmsg", "<6>perf: interrupt took too long\n", "Logs a harmless line");
POKE("warn", "/dev/kmsg", "<4>WARNING: CPU: 0 PID: 1 at " HOSTILE "\n", "Logs a WARN's first line");
POKE("taint", "/proc/sys/kernel/tainted", "64\n", "Taints the kernel");
POKE("panic", "/proc/sysrq-trigger", "c", "Panics the kernel");

static void log_absent_int3(struct case_run *run)
{
	static const struct poke lines[] = { { "/dev/kmsg", "<4>Oops: int3: 0000 [#1] SMP\n" },
					     { "/dev/kmsg", "<4>Code: 00 0f <1f> 44 00 00\n" } };

	array_for_each(line, lines) {
		run->data = line;
		poke(run);
	}
}

OUTCOME("int3", log_absent_int3, .probe = need_consent,
	.summary = "Logs an oops that QEMU can cause, and so fails only in a second guest");

/* Logs a WARN's first line and hangs. With run->data, it first stops the runner too. */
static void warn_and_hang(struct case_run *run)
{
	static const struct poke warning = { "/dev/kmsg", "<4>WARNING: on purpose\n" };
	struct proc_stat reaper;

	if (run->data && proc_read_stat(getppid(), &reaper))
		kill(reaper.parent, SIGSTOP);
	run->data = &warning;
	poke(run);
	hang(run);
}

OUTCOME("warn-hang", warn_and_hang, .probe = need_consent, .summary = "Hangs after a WARN");
OUTCOME("warn-freeze", warn_and_hang, .probe = need_consent, .data = "",
	.summary = "Stops the runner, as a deadlock of the whole kernel would, and logs a WARN");

static void start_next_kernel(struct case_run *run)
{
	if (run->after_kexec) {
		case_note(run, "in the next kernel");
		return;
	}
	case_load_next_kernel(run, run->data);
	if (run->data)
		poke(run);
	else
		reboot(RB_KEXEC);
	case_broken(run, "the next kernel did not start: %m");
}

OUTCOME("kexec", start_next_kernel, .probe = case_needs_kexec,
	.summary = "Passes in the kernel that it starts");
OUTCOME("kdump", start_next_kernel, .probe = case_needs_kexec,
	.data = &(const struct poke){ "/proc/sysrq-trigger", "c" },
	.summary = "Passes in the kernel that its panic starts");

static void need_power_consent(struct case_run *run)
{
	case_needs_boot_parameter(run, POWER_CONSENT);
}

static void suspend(struct case_run *run)
{
	static const struct poke state = { "/sys/power/state", "mem" };

	if (case_set_text(run, "/sys/power/mem_sleep", "deep") ||
	    case_set_text(run, "/sys/class/rtc/rtc0/wakealarm", "+3"))
		case_broken(run, "cannot prepare to suspend: %m");
	run->data = &state;
	poke(run);
}

OUTCOME("suspend", suspend, .probe = need_power_consent,
	.summary = "Passes after a suspend to RAM");

/* Notes the value that it finds, which is the same each time if the runner restores it. */
static void change_setting(struct case_run *run)
{
	static const char path[] = "/proc/sys/kernel/domainname";
	struct error error;

	case_note(run, "found %s", setting_read(path, &error) ?: error.message);
	if (case_set_text(run, path, "changed once") || case_set_text(run, path, "changed twice"))
		case_broken(run, "cannot write %s: %m", path);
	raise(SIGKILL);
}

OUTCOME("setting", change_setting, .probe = need_consent,
	.summary = "Changes a setting, and is killed");
