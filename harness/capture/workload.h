/* SPDX-License-Identifier: GPL-2.0-only */
/* The workloads inside ptcheck, and a process that runs one. */
#ifndef CAPTURE_WORKLOAD_H
#define CAPTURE_WORKLOAD_H

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"
#include "capture/control.h"
#include "capture/filter-name.h"

/* The program linked from cases/workloads/NAME.S, and the text of golden/NAME.txt. */
struct workload {
	const char *name;
	const char *golden;
	const void *elf;
	size_t elf_bytes;
};

/* The last entry has a NULL name. */
extern const struct workload workloads[];

const struct workload *workload_find(const char *name);

/* Creates a memfd that is not executable, which every value of vm.memfd_noexec allows. */
int data_memfd(const char *name, unsigned int flags);

/* Makes later workers of this process run from files in $TMPDIR, which a filter can name. */
void workers_use_named_files(void);

/* Makes them all run from one such file in /tmp, which stays there for later cases. */
void workers_share_a_file(void);

/* A workload's process. All zeros is none. */
struct worker {
	const struct workload *workload;
	pid_t pid; /* 0 once it has been reaped */
	int image_fd; /* the file that it executes */
	struct filter_name own_file; /* that file, if it has to be removed afterwards */
	char image_name[PATH_MAX]; /* that file's name, as MMAP2 records give it */
	int release_fd; /* a byte written here lets it exec */
	struct control *control; /* NULL if it runs once, on its own */
};

/*
 * Forks the process, which waits before its exec so that events can be attached. A @driven one
 * will take commands. It gets every descriptor that is not close-on-exec. The error has
 * STATUS_SKIP if this machine has no place from which the workload may be executed.
 */
int worker_fork(struct worker *worker, const struct workload *workload, bool driven,
		struct error *error);

/* Lets the process exec. A driven one is waiting for a command when this returns. */
int worker_exec(struct worker *worker, struct error *error);

/*
 * Does both for a driven workload, without a copy of the caller's memory. That takes half the
 * time in a guest, but the log of calls does not show it.
 */
int worker_spawn(struct worker *worker, const struct workload *workload, struct error *error);

/* Returns the task that takes commands, which is a new one after COMMAND_FORK or COMMAND_THREAD. */
pid_t worker_tid(const struct worker *worker);

/* Starts a command, whose arguments are in the control page. */
void worker_send(struct worker *worker, uint32_t command);
bool worker_is_busy(const struct worker *worker);
/* A worker that is no longer busy still runs a few instructions before it sleeps. */
bool worker_is_asleep(const struct worker *worker);
/* Returns the rounds that the sequence has yet to finish, or 0 before and after a burst. */
uint32_t worker_rounds_left(const struct worker *worker);

/* Waits until the command is done. */
int worker_wait(struct worker *worker, struct error *error);

/* The same, but this gives up after a fifth of a second. */
int worker_wait_briefly(struct worker *worker, struct error *error);

/* Waits for the process to end, and tells a driven one to. Any exit code but 0 is an error. */
int worker_finish(struct worker *worker, struct error *error);

/* Kills the process if it is still there, and frees the rest. */
void worker_free(struct worker *worker);

#endif
