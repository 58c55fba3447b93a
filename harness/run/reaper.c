// SPDX-License-Identifier: GPL-2.0-only
/*
 * Enforces a case's deadline, and kills every process that the case started.
 *
 * The reaper is a subreaper, so it inherits even a process that left the case's process group.
 * It is a process of its own, so it still cleans up when the runner is killed.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"
#include "run/attempt.h"

#define LONG_WAIT_SECONDS 3600

/* Kills the process group, and only searches /proc, which is slow, if a process survives that. */
static void kill_descendants(pid_t group)
{
	static const struct timespec moment = { .tv_nsec = 50000000 };
	sigset_t child;
	pid_t reaped;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	kill(-group, SIGKILL);
	while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0)
		if (!reaped && sigtimedwait(&child, NULL, &moment) < 0)
			proc_signal_children(SIGKILL);
}

static void report_timeout(pid_t pid, int messages)
{
	char *function = proc_read_thread(pid, "wchan");
	bool waiting = *function && strcmp(function, "0") != 0;

	message_send(messages, MESSAGE_TIMEOUT, "%s%s", waiting ? "; it was waiting in " : "",
		     waiting ? function : "");
	free(function);
}

static void watch(const struct attempt *attempt, pid_t pid, const sigset_t *signals, int messages)
{
	for (;;) {
		double left = attempt->shares_process ? LONG_WAIT_SECONDS :
							attempt->deadline - clock_seconds();
		struct timespec wait = { (time_t)left, (long)((left - (time_t)left) * 1e9) };
		int status, signal;

		if (waitpid(pid, &status, WNOHANG) == pid) {
			message_send(messages, MESSAGE_EXIT, "%d", status);
			return;
		}
		signal = left > 0 ? sigtimedwait(signals, NULL, &wait) : SIGALRM;
		if (signal == SIGALRM)
			report_timeout(pid, messages);
		if (signal == SIGALRM || signal == SIGTERM)
			return;
	}
}

/* Resets signals and standard input, so that a case does not depend on how ptcheck was started. */
static NORETURN void enter_case(const struct attempt *attempt, int messages, int programs)
{
	int null = open("/dev/null", O_RDONLY);
	sigset_t none;

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int number = 1; number < SIGSYS; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (null > STDIN_FILENO) {
		dup2(null, STDIN_FILENO);
		close(null);
	}
	if (attempt->shares_process)
		shared_process_main(attempt, messages, programs);
	case_main(attempt, messages, 0);
	_exit(0);
}

void reaper_main(const struct attempt *attempt, pid_t runner, int messages, int programs)
{
	sigset_t signals;
	pid_t pid;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGALRM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	setpgid(0, 0);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != runner)
		_exit(0);
	pid = fork();
	if (!pid)
		enter_case(attempt, messages, programs);
	if (pid < 0) {
		message_send(messages, MESSAGE_BROKEN, "cannot start the case: %m");
		_exit(0);
	}
	setpgid(pid, pid);
	watch(attempt, pid, &signals, messages);
	kill_descendants(pid);
	_exit(0);
}
