// SPDX-License-Identifier: GPL-2.0-only
/* Checks that calls leave the lock budget as they found it. */
#include "lib/budget.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/call-text.h"
#include "capture/privilege.h"
#include "lib/expect.h"

#define FILLER_DATA_PAGES 128
#define MOST_ALLOWANCE_BYTES (2 * GiB)

/* A ring of this size does not fit into what is left, so VmPin shows how much that was. */
#define PROBE_DATA_PAGES 32

long pinned_pages(struct case_run *run)
{
	struct text status = { 0 };
	struct error error;
	const char *line;
	long kb;

	if (file_read("/proc/self/status", 64 * KiB, &status, &error))
		case_broken(run, "%s", error.message);
	line = strstr(text_string(&status), "\nVmPin:");
	if (!line)
		case_broken(run, "/proc/self/status has no VmPin");
	kb = (long)strtoull(line + strlen("\nVmPin:"), NULL, 10);
	text_free(&status);
	return kb / (long)(PAGE_BYTES / KiB);
}

void become_spare_user(struct case_run *run)
{
	if (setresuid(case_spare_user(), -1, -1))
		case_broken(run, "setresuid: %m");
}

static long allowance_pages(const struct privilege *privilege)
{
	return privilege->mlock_kb / (long)(PAGE_BYTES / KiB) * (long)cpus_get()->online.list.count;
}

void budget_probe(struct case_run *run)
{
	struct privilege privilege;

	privilege_read(&privilege);
	if (privilege.root && !privilege.ipc_lock)
		case_lacks(run, "it needs CAP_IPC_LOCK");
	if (!privilege.has_perf)
		case_lacks(run, SYSCTLS_UNREADABLE);
	else if (allowance_pages(&privilege) > (long)(MOST_ALLOWANCE_BYTES / PAGE_BYTES))
		case_lacks(run, "perf_event_mlock_kb allows more than 2 GiB, too much to fill");
	else if (allowance_pages(&privilege) < BUDGET_LEFT_PAGES)
		case_lacks(run, "perf_event_mlock_kb allows less than %d pages", BUDGET_LEFT_PAGES);
}

void budget_enforce(struct case_run *run, bool on)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3];
	struct rlimit limit;
	int cause = errno;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || syscall(SYS_capget, &header, capabilities))
		case_broken(run, "cannot read the right to lock memory: %m");
	limit.rlim_cur = on ? 0 : limit.rlim_max;
	capabilities[0].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
	capabilities[0].effective |= on ? 0 : CAP_TO_MASK(CAP_IPC_LOCK);
	if (setrlimit(RLIMIT_MEMLOCK, &limit) || syscall(SYS_capset, &header, capabilities))
		case_broken(run, "cannot change the right to lock memory: %m");
	errno = cause;
}

void budget_reset(struct budget *budget)
{
	long before = pinned_pages(budget->run);
	struct event probe = own_event(budget->run, dummy_attr(), PROBE_DATA_PAGES);

	budget->pinned_pages = before;
	budget->left_pages = 1 + PROBE_DATA_PAGES - (pinned_pages(budget->run) - before);
	event_close(&probe);
}

struct budget budget_open(struct case_run *run)
{
	struct budget budget = { run };
	long data_pages = FILLER_DATA_PAGES, excess;
	struct privilege privilege;

	become_spare_user(run);
	privilege_read(&privilege);
	for (excess = allowance_pages(&privilege) - BUDGET_LEFT_PAGES; excess > 0;
	     excess -= 1 + data_pages) {
		struct event *filler;

		while (1 + data_pages > excess)
			data_pages /= 2;
		filler = vec_push(&budget.fillers);
		*filler = own_event(run, dummy_attr(), data_pages);
		/* The mapping keeps the event. */
		close(filler->fd);
		filler->fd = -1;
	}
	budget_reset(&budget);
	return budget;
}

void budget_close(struct budget *budget)
{
	vec_for_each(filler, &budget->fillers)
		event_close(filler);
	vec_free(&budget->fillers);
	if (setresuid(geteuid(), -1, -1))
		case_broken(budget->run, "setresuid: %m");
}

bool budget_check(struct budget *budget, const char *after)
{
	struct budget was = *budget;
	long lost;

	budget_reset(budget);
	lost = was.left_pages - budget->left_pages;
	if (lost)
		case_finding(budget->run, FINDING_ACCOUNTING,
			     "after %s: %ld pages of the user's allowance were %s", after,
			     labs(lost), lost > 0 ? "not refunded" : "refunded twice");
	if (budget->pinned_pages != was.pinned_pages)
		case_finding(budget->run, FINDING_ACCOUNTING,
			     "after %s: expected a VmPin of %ld pages, found %ld", after,
			     was.pinned_pages, budget->pinned_pages);
	return !lost && budget->pinned_pages == was.pinned_pages;
}

void budget_explain(const struct case_run *run, struct text *text)
{
	struct perf_event_attr attr = dummy_attr();

	describe_open(text, run->pmu, &attr, 0, NO_CPU, -1, PERF_FLAG_FD_CLOEXEC,
		      "events whose rings use up and measure the allowance");
	describe_more_mmaps(text,
			    "those rings, whose number follows from this machine's allowance");
}
