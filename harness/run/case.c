// SPDX-License-Identifier: GPL-2.0-only
/* The calls that a case makes, inside its own process. */
#include "run/case.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"
#include "capture/workload.h"
#include "evidence/evidence.h"
#include "run/attempt.h"
#include "run/call-log.h"
#include "run/kernel-log.h"
#include "run/needs.h"
#include "run/setting.h"

/*
 * The kernel counts locked pages by user. Adding the process id gives each case
 * a user of its own, from a range that systemd and useradd leave unused.
 */
#define UNPRIVILEGED_BASE_ID 0x70000000
#define PID_LIMIT (1u << 22) /* the kernel's PID_MAX_LIMIT */

_Static_assert(UNPRIVILEGED_BASE_ID + CASE_MOST_TURNS * PID_LIMIT - 1 <= INT32_MAX,
	       "each turn of a shared process has a user of its own");

/* The state of the one case that this process runs. */
static struct {
	const struct attempt *attempt;
	pid_t pid;
	int messages;
	unsigned int turn;
	size_t findings_sent;
	bool lacking;
	char *evidence; /* the outer directory, by a path that works for this user */
	bool saved, failure_saved;
	void (*offer)(void *context);
	void *offer_context;
	struct kernel_log log;
	struct case_result logged;
} self;

static pthread_mutex_t findings_lock = PTHREAD_MUTEX_INITIALIZER;

static void send_findings(struct case_run *run)
{
	pthread_mutex_lock(&findings_lock);
	while (self.findings_sent < run->findings.list.count) {
		const struct finding *finding = &run->findings.list.item[self.findings_sent++];

		message_send(self.messages, MESSAGE_FINDING, "%d %d %" PRIu64 " %s", finding->kind,
			     finding->buffer, finding->offset, finding->message);
	}
	pthread_mutex_unlock(&findings_lock);
}

static PRINTF(3, 0) void add_finding(struct case_run *run, enum finding_kind kind,
				     const char *format, va_list args)
{
	pthread_mutex_lock(&findings_lock);
	findings_vadd_at(&run->findings, kind, -1, FINDING_NO_OFFSET, format, args);
	pthread_mutex_unlock(&findings_lock);
	send_findings(run);
}

void case_finding(struct case_run *run, enum finding_kind kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_finding(run, kind, format, args);
	va_end(args);
}

void case_fail(struct case_run *run, enum finding_kind kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_finding(run, kind, format, args);
	va_end(args);
	case_end(run);
}

void case_evidence_at_end(void (*offer)(void *context), void *context)
{
	if (!offer && context != self.offer_context)
		return;
	self.offer = offer;
	self.offer_context = context;
}

void case_end(struct case_run *run)
{
	void (*offer)(void *context) = self.offer;

	send_findings(run);
	/* Another thread could not know whether the recording is being changed. */
	if (offer && gettid() == self.pid && case_has_findings(run) && !self.failure_saved) {
		self.offer = NULL;
		offer(self.offer_context);
	}
	if (getpid() == self.pid) {
		message_send(self.messages, MESSAGE_DROPPED, "%zu", run->findings.dropped);
		message_send(self.messages, MESSAGE_END, "end");
	}
	fflush(stdout);
	_exit(0);
}

/* The body of a function whose last named parameters are @run and @format. */
#define SEND(message)                                                \
	do {                                                         \
		va_list args;                                        \
                                                                     \
		va_start(args, format);                              \
		message_vsend(self.messages, message, format, args); \
		va_end(args);                                        \
		send_findings(run);                                  \
	} while (0)

void case_lacks(struct case_run *run, const char *format, ...)
{
	SEND(MESSAGE_SKIP);
	self.lacking = true;
}

void case_skip(struct case_run *run, const char *format, ...)
{
	SEND(MESSAGE_SKIP);
	case_end(run);
}

static PRINTF(4, 0) void add_disturbance(struct case_run *run, enum disturbance_kind kind,
					 int buffer, const char *format, va_list args)
{
	char *what = xvasprintf(format, args);

	message_send(self.messages, MESSAGE_DISTURBANCE, "%d %d %s", kind, buffer, what);
	run->cannot_pass |= disturbance_prevents_pass(kind);
	free(what);
}

void case_disturbed(struct case_run *run, enum disturbance_kind kind, int buffer,
		    const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_disturbance(run, kind, buffer, format, args);
	va_end(args);
}

void case_missed(struct case_run *run, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_disturbance(run, DISTURBED_BY_MISSED_SITUATION, ANY_BUFFER, format, args);
	va_end(args);
	case_end(run);
}

void case_broken(struct case_run *run, const char *format, ...)
{
	SEND(MESSAGE_BROKEN);
	case_end(run);
}

void case_note(struct case_run *run, const char *format, ...)
{
	SEND(MESSAGE_NOTE);
}

void case_pages(struct case_run *run, const char *format, ...)
{
	SEND(MESSAGE_PAGES);
}

static void save_evidence(struct case_run *run, const struct evidence *given)
{
	char *path = xasprintf("%s/" EVIDENCE_FOLDER, self.evidence), *saved = NULL;
	struct evidence evidence = *given;
	struct error error;

	evidence.name = run->name;
	evidence.guards = self.attempt->instance->spec.guards;
	evidence.machine = self.attempt->request->machine;
	evidence.rerun = self.attempt->request->rerun;
	evidence.findings = &run->findings;
	/* If processes that the case forked save too, the first one's folder stays. */
	if (getpid() == self.pid && self.saved)
		remove_tree(path);
	self.saved = true;
	if (!make_directories(self.evidence, &error))
		saved = evidence_save(path, &evidence, &error);
	if (!saved)
		case_note(run, "the recording was not saved: %s", error.message);
	free(saved);
	free(path);
}

void case_evidence(struct case_run *run, const struct evidence *evidence)
{
	send_findings(run);
	if (!self.evidence || self.failure_saved)
		return;
	/* The runner checks the log only after the case, when the recording no longer exists. */
	kernel_log_check(&self.log, &self.logged);
	self.failure_saved = run->findings.list.count || self.logged.findings.list.count;
	if (self.failure_saved || (self.attempt->request->keep && getpid() == self.pid))
		save_evidence(run, evidence);
}

/*
 * Lets the user @id write the evidence. The directory is reached through a descriptor, because
 * its path may lead through one that only root can search.
 */
static void hand_over_evidence(uid_t id)
{
	struct error error;
	int fd;

	if (!self.evidence || make_directories(self.evidence, &error))
		return;
	fd = open(self.evidence, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || fchown(fd, id, id))
		return;
	free(self.evidence);
	self.evidence = xasprintf("/proc/self/fd/%d", fd);
}

uid_t case_spare_user(void)
{
	return UNPRIVILEGED_BASE_ID + self.turn * PID_LIMIT + getpid();
}

static void leave_root(struct case_run *run)
{
	uid_t id = case_spare_user();

	hand_over_evidence(id);
	if (self.attempt->scratch && chown(self.attempt->scratch, id, id))
		case_note(run, "cannot hand over %s: %m", self.attempt->scratch);
	if (setgroups(0, NULL) || setresgid(id, id, id) || setresuid(id, id, id))
		case_broken(run, "cannot become user %u: %m", id);
}

void case_drop_privileges(struct case_run *run)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	struct privilege privilege;

	privilege_read(&privilege);
	if (privilege.root)
		leave_root(run);
	if (syscall(SYS_capset, &header, none) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		case_broken(run, "cannot drop capabilities: %m");
	/* A change of user clears this, and perf_event_open() then refuses our children. */
	prctl(PR_SET_DUMPABLE, 1);
}

int case_set_text(struct case_run *run, const char *path, const char *value)
{
	struct error error;
	char *old = setting_read(path, &error);

	if (!old)
		case_broken(run, "%s", error.message);
	if (eaccess(path, W_OK))
		case_skip(run, "%s cannot be written: %m", path);
	message_send(self.messages, MESSAGE_RESTORE, "%s %s", path, old);
	free(old);
	if (!setting_write(path, value, &error))
		return 0;
	errno = error.errnum;
	return -1;
}

void case_set_sysctl(struct case_run *run, const char *path, long value)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld", value);
	if (case_set_text(run, path, text))
		case_broken(run, "cannot write %s to %s: %m", text, path);
}

const struct case_request *case_request(void)
{
	return self.attempt->request;
}

const char *case_scratch(struct case_run *run)
{
	if (!self.attempt->scratch)
		case_broken(run, "cannot make a temporary directory; set TMPDIR");
	return self.attempt->scratch;
}

static void check_allowance(struct case_run *run, uint64_t bytes, const struct privilege *privilege)
{
	unsigned long long wanted_kb = ROUND_UP(bytes, KiB) / KiB;

	if (bytes > privilege->memlock_bytes && privilege_lock_bytes(privilege) != LOCK_UNLIMITED &&
	    !privilege_allowance_covers(bytes - privilege->memlock_bytes))
		case_lacks(
			run,
			"its buffers lock %llu KiB, and this user's allowance is partly in use; try 'ulimit -l %llu'",
			wanted_kb, wanted_kb);
}

static void check_needs(struct case_run *run, const struct case_spec *spec)
{
	struct lines missing = { 0 };
	struct resources resources;

	if (!(spec->flags & CASE_INTERNAL)) {
		resources_read(run->perf, &run->probe, &resources);
		needs_check(spec, &resources, &missing);
		if (spec->needs & NEED_PERF_TOOL && run->perf)
			needs_check_perf_tool(run->perf, &missing);
		if (!missing.list.count)
			check_allowance(run, spec->lock_bytes, &resources.privilege);
	}
	vec_for_each(line, &missing.list)
		case_lacks(run, "%s", *line);
	lines_free(&missing);
	/* A case's own probe may open events, which a seccomp filter can punish with SIGSYS. */
	if (spec->probe && !run->probe.any_event)
		spec->probe(run);
	if (self.lacking)
		case_end(run);
}

/* Turns core files off, and allows a descriptor for an event on each of hundreds of CPUs. */
static void set_limits(void)
{
	struct rlimit files;

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

struct case_run case_run_for(const struct case_instance *instance, const struct pmu *pmu)
{
	return (struct case_run){
		.name = instance->name,
		.config = instance->has_config ? &instance->config : NULL,
		.data = instance->spec.data,
		.value = instance->value,
		.pmu = pmu,
		.timeout_factor = 1,
	};
}

void case_main(const struct attempt *attempt, int messages, unsigned int turn)
{
	const struct case_instance *instance = attempt->instance;
	struct case_run run = case_run_for(instance, pmu_get());

	run.seed = attempt->request->seed;
	run.attempt = attempt->number;
	run.timeout_factor = attempt->request->timeout_factor;
	run.perf = attempt->perf;
	run.in_guest = attempt->request->in_guest;
	run.shares_process = attempt->shares_process;
	run.after_kexec = attempt->request->after_kexec;
	run.probe = attempt->probe;
	self.attempt = attempt;
	self.pid = getpid();
	self.messages = messages;
	self.turn = turn;
	set_limits();
	if (attempt->scratch)
		setenv("TMPDIR", attempt->scratch, 1);
	if (attempt->request->evidence) {
		self.evidence = xstrdup(attempt->request->evidence);
		kernel_log_open(&self.log);
	}
	if (!run.after_kexec)
		check_needs(&run, &instance->spec);
	if (instance->spec.needs & NEED_IP_FILTER)
		workers_use_named_files();
	if (attempt->records_calls)
		call_log_enter();
	instance->spec.run(&run);
	if (!run.shares_process || case_has_findings(&run) || run.cannot_pass)
		case_end(&run);
}
