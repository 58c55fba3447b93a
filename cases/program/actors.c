// SPDX-License-Identifier: GPL-2.0-only
/* Runs the processes of a program, and lets their calls start at the same moment. */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/expect.h"
#include "program/calls.h"

#define COPY_BYTES (64 * KiB)
#define THREAD_STACK_BYTES (256 * KiB)

enum order {
	ORDER_CALL,
	ORDER_LINE_UP,
	ORDER_LOAD,
	ORDER_STORE,
	ORDER_EXIT,
};

struct actor {
	pid_t pid; /* 0 for the case's own process, and for one that no step names */
	_Atomic uint32_t request, done; /* futexes */
	enum order order;
};

struct lane {
	struct actors *actors;
	struct step_call call;
	int cpu;
	pthread_t thread;
};

/* This lives in memory that all the processes share, at the same address. */
struct actors {
	struct case_run *run;
	struct actor actor[PROCESSES];

	struct lane lane[MOST_OVERLAPPING];
	size_t lanes;
	_Atomic size_t lined_up, started;
	_Atomic bool released;

	void *address;
	size_t bytes;
	uint64_t value;
	uint8_t copy[COPY_BYTES];
};

static void *run_lane(void *argument)
{
	struct lane *lane = argument;
	struct actors *actors = lane->actors;

	cpus_pin(0, lane->cpu);
	actors->lined_up++;
	while (!actors->released)
		sched_yield();
	/* The releasing thread has given up its CPU by the time that every lane gets here. */
	actors->started++;
	while (actors->started < actors->lanes)
		sched_yield();
	step_call_make(actors->run, &lane->call);
	return NULL;
}

static void start_lanes(struct actors *actors, unsigned int process)
{
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK_BYTES);
	for (struct lane *lane = actors->lane; lane < actors->lane + actors->lanes; lane++)
		if (lane->call.process == process &&
		    (errno = pthread_create(&lane->thread, &attr, run_lane, lane)))
			case_broken(actors->run, "pthread_create: %m");
	pthread_attr_destroy(&attr);
}

static void join_lanes(struct actors *actors, unsigned int process)
{
	for (struct lane *lane = actors->lane; lane < actors->lane + actors->lanes; lane++)
		if (lane->call.process == process)
			pthread_join(lane->thread, NULL);
}

static void store_word(void *to, uint64_t value)
{
	__atomic_store_n((uint64_t *)to, value, __ATOMIC_SEQ_CST);
}

/* The kernel may change a word of the control page at any time, so one word is read at once. */
static void load_bytes(void *to, const void *from, size_t bytes)
{
	uint64_t word;

	if (bytes == sizeof(word) && !((uintptr_t)from % sizeof(word))) {
		word = __atomic_load_n((const uint64_t *)from, __ATOMIC_ACQUIRE);
		from = &word;
	}
	memcpy(to, from, bytes);
}

static NORETURN void serve(struct actors *actors, unsigned int process)
{
	struct actor *self = &actors->actor[process];

	for (;;) {
		while (self->request == self->done)
			syscall(SYS_futex, &self->request, FUTEX_WAIT, self->done, NULL);
		switch (self->order) {
		case ORDER_CALL:
			step_call_make(actors->run, &actors->lane[0].call);
			break;
		case ORDER_LINE_UP:
			start_lanes(actors, process);
			join_lanes(actors, process);
			break;
		case ORDER_LOAD:
			load_bytes(actors->copy, actors->address, actors->bytes);
			break;
		case ORDER_STORE:
			store_word(actors->address, actors->value);
			break;
		case ORDER_EXIT:
			case_end(actors->run);
		}
		self->done++;
		syscall(SYS_futex, &self->done, FUTEX_WAKE, 1);
	}
}

static void send_order(struct actor *actor, enum order order)
{
	actor->order = order;
	actor->request++;
	syscall(SYS_futex, &actor->request, FUTEX_WAKE, 1);
}

/* A process that exits by itself has reported why. */
static void check_alive(struct actors *actors, const struct actor *actor)
{
	int status;

	if (!actor->pid || waitpid(actor->pid, &status, WNOHANG) <= 0)
		return;
	if (WIFSIGNALED(status))
		case_fail(actors->run, FINDING_CRASH, "process p%td was killed by signal %d (%s)",
			  actor - actors->actor, WTERMSIG(status), strsignal(WTERMSIG(status)));
	case_end(actors->run);
}

static void wait_for(struct actors *actors, struct actor *actor)
{
	const struct timespec look_again = { .tv_nsec = 100000000 };

	while (actor->done != actor->request)
		if (syscall(SYS_futex, &actor->done, FUTEX_WAIT, actor->request - 1, &look_again))
			check_alive(actors, actor);
}

static void order_and_wait(struct actors *actors, unsigned int process, enum order order)
{
	send_order(&actors->actor[process], order);
	wait_for(actors, &actors->actor[process]);
}

/* A shared process keeps these for its next program. */
static struct actors *kept;

struct actors *actors_start(struct case_run *run, const struct program *program)
{
	/* With "check budget", they must inherit the user of this one program. */
	bool keeps = run->shares_process && !(program->checks & CHECK_BUDGET);
	struct actors *actors = keeps && kept ? kept :
						mmap(NULL, sizeof(*actors), PROT_READ | PROT_WRITE,
						     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (actors == MAP_FAILED)
		case_broken(run, "cannot map shared memory: %m");
	actors->run = run;
	if (keeps)
		kept = actors;
	vec_for_each(step, &program->steps) {
		pid_t pid;

		if (!step->process || actors->actor[step->process].pid)
			continue;
		pid = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
		if (pid < 0)
			case_broken(run, "clone: %m");
		if (!pid)
			serve(actors, step->process);
		actors->actor[step->process].pid = pid;
	}
	return actors;
}

void actors_stop(struct actors *actors)
{
	if (actors == kept)
		return;
	array_for_each(actor, actors->actor) {
		if (!actor->pid)
			continue;
		send_order(actor, ORDER_EXIT);
		join_child(actors->run, actor->pid);
	}
	munmap(actors, sizeof(*actors));
}

void actors_call(struct actors *actors, struct step_call *call)
{
	if (!call->process) {
		step_call_make(actors->run, call);
		return;
	}
	actors->lane[0].call = *call;
	order_and_wait(actors, call->process, ORDER_CALL);
	*call = actors->lane[0].call;
}

static bool has_lane(const struct actors *actors, unsigned int process)
{
	for (size_t i = 0; i < actors->lanes; i++)
		if (actors->lane[i].call.process == process)
			return true;
	return false;
}

void actors_line_up(struct actors *actors, const struct step_call *calls, const int *cpus,
		    size_t count)
{
	actors->lanes = count;
	actors->lined_up = actors->started = 0;
	actors->released = false;
	for (size_t i = 0; i < count; i++)
		actors->lane[i] = (struct lane){ actors, calls[i], cpus[i] };
	for (unsigned int process = 1; process < PROCESSES; process++)
		if (has_lane(actors, process))
			send_order(&actors->actor[process], ORDER_LINE_UP);
	start_lanes(actors, 0);
	while (actors->lined_up < count) {
		sched_yield();
		array_for_each(actor, actors->actor)
			check_alive(actors, actor);
	}
}

void actors_release(struct actors *actors)
{
	actors->released = true;
}

void actors_collect(struct actors *actors, struct step_call *calls)
{
	array_for_each(actor, actors->actor)
		wait_for(actors, actor);
	join_lanes(actors, 0);
	for (size_t i = 0; i < actors->lanes; i++)
		calls[i] = actors->lane[i].call;
}

void actors_load(struct actors *actors, unsigned int process, void *to, const void *from,
		 size_t bytes)
{
	if (!process) {
		load_bytes(to, from, bytes);
		return;
	}
	for (size_t done = 0; done < bytes; done += actors->bytes) {
		actors->address = (uint8_t *)from + done;
		actors->bytes = MIN(bytes - done, COPY_BYTES);
		order_and_wait(actors, process, ORDER_LOAD);
		memcpy((uint8_t *)to + done, actors->copy, actors->bytes);
	}
}

void actors_store(struct actors *actors, unsigned int process, void *to, uint64_t value)
{
	if (!process) {
		store_word(to, value);
		return;
	}
	actors->address = to;
	actors->value = value;
	order_and_wait(actors, process, ORDER_STORE);
}
