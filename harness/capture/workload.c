// SPDX-License-Identifier: GPL-2.0-only
/* Starts a workload from memory, and drives it through its control page. */
#include "capture/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

#ifndef MFD_EXEC
#define MFD_NOEXEC_SEAL 0x08
#define MFD_EXEC 0x10
#endif

#define SPAWN_STACK_BYTES (16 * KiB)

const struct workload *workload_find(const char *name)
{
	for (const struct workload *workload = workloads; workload->name; workload++)
		if (!strcmp(workload->name, name))
			return workload;
	return NULL;
}

/* Linux 6.3 added MFD_EXEC and MFD_NOEXEC_SEAL. Before that, every memfd was executable. */
static int create_memfd(const char *name, unsigned int flags, unsigned int exec_flag)
{
	int fd = memfd_create(name, flags | exec_flag);

	return fd < 0 && errno == EINVAL ? memfd_create(name, flags) : fd;
}

int data_memfd(const char *name, unsigned int flags)
{
	return create_memfd(name, flags, MFD_NOEXEC_SEAL);
}

static int write_image(int fd, const struct workload *workload, struct error *error)
{
	if (!write_all(fd, workload->elf, workload->elf_bytes))
		return fd;
	error_errno(error, STATUS_BROKEN, "cannot write the workload %s", workload->name);
	close(fd);
	return -1;
}

/* Writes the workload to @path, unless another process of the case has done so already. */
static int create_image_file(const struct workload *workload, const char *path, struct error *error)
{
	char *partial = xasprintf("%s.%d", path, getpid());
	int fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700), result = 0;

	if (fd < 0)
		result = error_errno(error, STATUS_BROKEN, "cannot create %s", partial);
	else if (write_image(fd, workload, error) < 0)
		result = -1;
	else if (close(fd) || (link(partial, path) && errno != EEXIST))
		result = error_errno(error, STATUS_BROKEN, "cannot create %s", path);
	unlink(partial);
	free(partial);
	return result;
}

/* The runner points TMPDIR at a directory of the case's own, and removes that afterwards. */
static int open_image_file(const struct workload *workload, struct error *error)
{
	char *path = xasprintf("%s/%s", getenv("TMPDIR") ?: "/tmp", workload->name);
	int fd = create_image_file(workload, path, error);

	if (!fd && access(path, X_OK))
		fd = error_set(
			error, STATUS_SKIP,
			"vm.memfd_noexec forbids running a workload from memory, and the temporary directory is mounted noexec; set TMPDIR to another");
	if (!fd && (fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		error_errno(error, STATUS_BROKEN, "cannot open %s", path);
	free(path);
	return fd;
}

static enum {
	IMAGE_IN_MEMORY,
	IMAGE_NAMED,
	IMAGE_SHARED,
} image_kind;

void workers_use_named_files(void)
{
	image_kind = IMAGE_NAMED;
}

void workers_share_a_file(void)
{
	image_kind = IMAGE_SHARED;
}

/* Returns -1 if there can be no such file. */
static int open_shared_image(const struct workload *workload)
{
	char *path = xasprintf("/tmp/ptcheck-%s", workload->name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct error ignored;

	if (fd < 0 && !create_image_file(workload, path, &ignored))
		fd = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	return fd;
}

/* Returns -1 if there can be no such file. One that is open for writing cannot be executed. */
static int open_named_image(struct worker *worker)
{
	struct filter_name name;
	struct error ignored;
	int fd = filter_name_create(worker->workload->name, &name);

	if (fd < 0)
		return -1;
	worker->own_file = name;
	if (write_image(fd, worker->workload, &ignored) < 0 || close(fd))
		return -1;
	return open(name.text, O_RDONLY | O_CLOEXEC);
}

/* A memfd is preferred, because it needs no writable file system. vm.memfd_noexec=2 forbids it. */
static int open_image(const struct workload *workload, struct error *error)
{
	int fd = create_memfd(workload->name, MFD_CLOEXEC, MFD_EXEC);

	if (fd >= 0)
		return write_image(fd, workload, error);
	if (errno == EACCES)
		return open_image_file(workload, error);
	return error_errno(error, STATUS_BROKEN,
			   "no memfd for the workload (it needs CONFIG_MEMFD_CREATE)");
}

struct fd_path {
	char text[32];
};

static struct fd_path image_path(const struct worker *worker)
{
	struct fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", worker->image_fd);
	return path;
}

static int open_control(struct worker *worker, struct error *error)
{
	int fd = data_memfd("control", 0);
	void *page = MAP_FAILED;

	if (fd >= 0 && !ftruncate(fd, CONTROL_BYTES))
		page = mmap(NULL, CONTROL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		error_errno(error, STATUS_BROKEN, "cannot make the workload's control page");
		if (fd >= 0)
			close(fd);
		return -1;
	}
	worker->control = page;
	/* Starting up counts as the first request. */
	*worker->control = (struct control){ .request = 1, .gate_fd = -1 };
	return fd;
}

/* What a child needs to execute the workload. */
struct command_line {
	struct fd_path path;
	char argument[16]; /* empty without a control page */
	char *name;
};

static struct command_line command_line_of(const struct worker *worker, int control_fd)
{
	struct command_line line = { image_path(worker), .name = (char *)worker->workload->name };

	if (control_fd >= 0)
		snprintf(line.argument, sizeof(line.argument), "-%d", control_fd);
	return line;
}

/* TOMOYO, which Debian enables, can refuse fexecve() with ENOENT if there is no /dev/fd. */
static NORETURN int execute(void *context)
{
	struct command_line *line = context;
	char *argv[] = { line->name, *line->argument ? line->argument : NULL, NULL };
	char *environment[] = { NULL };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	execve(line->path.text, argv, environment);
	_exit(errno);
}

static NORETURN void await_exec(const struct worker *worker, const int release[2], int control_fd)
{
	struct command_line line = command_line_of(worker, control_fd);
	char byte;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(release[1]);
	if (TEMP_FAILURE_RETRY(read(release[0], &byte, 1)) == 1)
		execute(&line);
	_exit(errno);
}

/* Opens the workload's file, and a control page unless @control_fd is NULL. */
static int open_files(struct worker *worker, const struct workload *workload, int *control_fd,
		      struct error *error)
{
	*worker = (struct worker){ .workload = workload, .image_fd = -1, .release_fd = -1 };
	if (image_kind == IMAGE_NAMED)
		worker->image_fd = open_named_image(worker);
	else if (image_kind == IMAGE_SHARED)
		worker->image_fd = open_shared_image(workload);
	if (worker->image_fd < 0)
		worker->image_fd = open_image(workload, error);
	if (worker->image_fd < 0 || (control_fd && (*control_fd = open_control(worker, error)) < 0))
		return -1;

	if (readlink(image_path(worker).text, worker->image_name, sizeof(worker->image_name) - 1) <
	    0)
		return error_errno(error, STATUS_BROKEN, "cannot read %s", image_path(worker).text);

	/* Without this, a process that has changed its uid cannot attach events to its child. */
	prctl(PR_SET_DUMPABLE, 1);
	return 0;
}

static int finish_fork(struct worker *worker, int control_fd, struct error *error)
{
	if (control_fd >= 0)
		close(control_fd);
	if (worker->pid > 0)
		return 0;
	worker->pid = 0;
	return error_errno(error, STATUS_BROKEN, "cannot fork the workload");
}

int worker_fork(struct worker *worker, const struct workload *workload, bool driven,
		struct error *error)
{
	int release[2], control_fd = -1;

	if (open_files(worker, workload, driven ? &control_fd : NULL, error))
		return -1;
	if (!pipe2(release, O_CLOEXEC)) {
		worker->pid = fork();
		if (!worker->pid)
			await_exec(worker, release, control_fd);
		worker->release_fd = release[1];
		close(release[0]);
	}
	return finish_fork(worker, control_fd, error);
}

int worker_spawn(struct worker *worker, const struct workload *workload, struct error *error)
{
	_Alignas(16) char stack[SPAWN_STACK_BYTES];
	struct command_line line;
	int control_fd = -1;

	if (open_files(worker, workload, &control_fd, error))
		return -1;
	line = command_line_of(worker, control_fd);
	worker->pid =
		clone(execute, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, &line);
	return finish_fork(worker, control_fd, error) ?: worker_wait(worker, error);
}

int worker_exec(struct worker *worker, struct error *error)
{
	if (write_all(worker->release_fd, "", 1))
		return error_errno(error, STATUS_BROKEN, "cannot start the workload");
	return worker->control ? worker_wait(worker, error) : 0;
}

pid_t worker_tid(const struct worker *worker)
{
	return worker->control && worker->control->tid ? worker->control->tid : worker->pid;
}

void worker_send(struct worker *worker, uint32_t command)
{
	worker->control->command = command;
	__atomic_add_fetch(&worker->control->request, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, &worker->control->request, FUTEX_WAKE, 1);
}

bool worker_is_busy(const struct worker *worker)
{
	return __atomic_load_n(&worker->control->done, __ATOMIC_ACQUIRE) !=
	       worker->control->request;
}

uint32_t worker_rounds_left(const struct worker *worker)
{
	return __atomic_load_n(&worker->control->rounds_left, __ATOMIC_ACQUIRE);
}

/*
 * Death by a signal comes from the kernel, and is a failure. An exit code is the workload's errno.
 */
static int describe_end(struct worker *worker, int status, struct error *error)
{
	const char *name = worker->workload->name;

	worker->pid = 0;
	if (WIFSIGNALED(status))
		return error_set(error, STATUS_FAIL, "the workload %s died of signal %d (%s)", name,
				 WTERMSIG(status), strsignal(WTERMSIG(status)));
	return error_set(error, STATUS_BROKEN, "the workload %s gave up: %s", name,
			 strerror(WEXITSTATUS(status)));
}

/* Requeueing a futex's waiters onto the same futex changes nothing, and counts them. */
bool worker_is_asleep(const struct worker *worker)
{
	uint32_t *request = &worker->control->request;

	return syscall(SYS_futex, request, FUTEX_CMP_REQUEUE, 0, 1L, request, *request) != 0;
}

int worker_wait_briefly(struct worker *worker, struct error *error)
{
	const struct timespec look_again = { .tv_nsec = 200000000 };
	struct control *control = worker->control;
	int status;

	if (worker_is_busy(worker) &&
	    syscall(SYS_futex, &control->done, FUTEX_WAIT, control->request - 1, &look_again) &&
	    errno == ETIMEDOUT && waitpid(worker->pid, &status, WNOHANG) > 0)
		return describe_end(worker, status, error);
	return 0;
}

int worker_wait(struct worker *worker, struct error *error)
{
	while (worker_is_busy(worker))
		if (worker_wait_briefly(worker, error))
			return -1;
	return 0;
}

int worker_finish(struct worker *worker, struct error *error)
{
	int status;

	if (worker->control)
		worker_send(worker, COMMAND_EXIT);
	if (TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0)) < 0)
		return error_errno(error, STATUS_BROKEN, "cannot wait for the workload");
	worker->pid = 0;
	return status ? describe_end(worker, status, error) : 0;
}

void worker_free(struct worker *worker)
{
	if (!worker->workload)
		return;
	if (worker->pid) {
		kill(worker->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(worker->pid, NULL, 0));
	}
	if (worker->control)
		munmap(worker->control, CONTROL_BYTES);
	if (worker->release_fd >= 0)
		close(worker->release_fd);
	if (worker->image_fd >= 0)
		close(worker->image_fd);
	if (*worker->own_file.text)
		unlink(worker->own_file.text);
	*worker = (struct worker){ 0 };
}
