// SPDX-License-Identifier: GPL-2.0-only
/* Drives the tasks of a program, each of which is a process of the sequence workload. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/proc.h"
#include "program/execution.h"

static NORETURN void give_up(struct execution *execution, const struct error *error)
{
	if (error->status == STATUS_FAIL)
		case_fail(execution->run, FINDING_CRASH, "%s", error->message);
	if (error->status == STATUS_SKIP)
		case_skip(execution->run, "%s", error->message);
	case_broken(execution->run, "%s", error->message);
}

int cpu_number(int index)
{
	const struct cpu_list *usable = &cpus_get()->usable;

	return usable->list.item[(size_t)index % usable->list.count];
}

/* An overlapping step may have ended the task. Any other end shows at the next wait for it. */
static void pin(struct execution *execution, pid_t tid, int index)
{
	if (cpus_pin(tid, cpu_number(index)) && errno != ESRCH)
		case_broken(execution->run, "cannot move a task to cpu %d: %m", cpu_number(index));
}

void move_self(struct execution *execution, int index)
{
	if (execution->own_cpu != index)
		pin(execution, 0, index);
	execution->own_cpu = index;
}

void leave_traced_cpus(struct execution *execution)
{
	const struct model *model = &execution->model;

	for (unsigned int i = 0; i < model->machine.cpus; i++) {
		int cpu = (int)((execution->own_cpu + i) % model->machine.cpus);
		bool traced = false;

		array_for_each(event, model->event)
			traced |= event->exists && event->kind == KIND_PT &&
				  event_is_cpu_wide(event) && event->cpu == cpu;
		if (!traced) {
			move_self(execution, cpu);
			return;
		}
	}
}

/*
 * A task that counts as asleep may have been preempted on its way there, and will run once more.
 * With the kernel traced, that can overwrite much of a snapshot while it is being read. Reading the
 * task's system call from /proc waits until the task has left its run queue.
 */
static void wait_until_dequeued(const struct execution *execution, pid_t tid)
{
	bool must_wait = false;

	array_for_each(event, execution->model.event)
		must_wait |=
			event->exists && event->kind == KIND_PT && event_has(event, ARG_KERNEL);
	while (must_wait) {
		char *call = proc_read_thread(tid, "syscall");

		must_wait = !strcmp(call, "running\n");
		free(call);
		if (must_wait)
			sched_yield();
	}
}

/* The caller runs on the task's CPU, so a task that waits there has been switched out. */
static void wait_until_asleep(struct execution *execution, struct worker *worker)
{
	struct error error;

	if (worker_wait(worker, &error))
		give_up(execution, &error);
	while (!worker_is_asleep(worker))
		sched_yield();
	wait_until_dequeued(execution, worker_tid(worker));
}

/*
 * "check budget" changes the real user. A task that executes a file while that is not its
 * effective user cannot be dumped, and the kernel takes its events away.
 */
static int start_as_effective_user(const struct case_run *run, struct worker *worker,
				   struct error *error)
{
	const struct workload *workload = workload_find("sequence");
	uid_t real = getuid(), effective = geteuid();
	int result;

	if (real != effective && setresuid(effective, -1, -1))
		return error_errno(error, STATUS_BROKEN, "setresuid");
	if (run->shares_process)
		result = worker_spawn(worker, workload, error);
	else
		result = worker_fork(worker, workload, true, error) ?: worker_exec(worker, error);
	if (real != effective && setresuid(real, -1, -1))
		return error_errno(error, STATUS_BROKEN, "setresuid");
	return result;
}

void task_start(struct execution *execution, int task)
{
	struct worker *worker = &execution->worker[task];
	struct error error;

	if (worker->pid)
		return;
	/* The new process inherits this CPU, which is where the model starts a task. */
	move_self(execution, 0);
	if (start_as_effective_user(execution->run, worker, &error))
		give_up(execution, &error);
	wait_until_asleep(execution, worker);
}

/* A task that has forked goes on running until it waits for the new one. */
static void wait_for_parent(const struct execution *execution, pid_t parent)
{
	struct proc_stat stat;

	while (proc_read_stat(parent, &stat) && stat.state == 'R')
		sched_yield();
	wait_until_dequeued(execution, parent);
}

void task_begin_step(struct execution *execution, const struct program_step *step)
{
	static const uint32_t bursts[] = {
		[OWN_MAPPING_NONE] = COMMAND_RUN,
		[OWN_MAPPING_DATA] = COMMAND_MAP_DATA,
		[OWN_MAPPING_CODE] = COMMAND_MAP_CODE,
	};
	struct worker *worker = &execution->worker[step->value[ARG_TASK]];
	struct control *control = worker->control;

	switch (step->operation) {
	case OP_BURST:
		control->first = execution->next_round;
		control->rounds = step_get(step, ARG_ROUNDS);
		control->delay = step_get(step, ARG_DELAY);
		execution->next_round += control->rounds;
		worker_send(worker, bursts[step_get(step, ARG_MAP)]);
		break;
	case OP_FORK:
		execution->parent[step->value[ARG_TASK]] = worker_tid(worker);
		worker_send(worker, step_has(step, ARG_THREAD) ? COMMAND_THREAD : COMMAND_FORK);
		break;
	case OP_EXEC:
		worker_send(worker, COMMAND_EXEC);
		break;
	case OP_EXIT:
		worker_send(worker, COMMAND_EXIT);
		break;
	default:
		pin(execution, worker_tid(worker), (int)step->value[ARG_TO_CPU]);
		break;
	}
}

void task_finish_step(struct execution *execution, const struct program_step *step)
{
	int task = (int)step->value[ARG_TASK];
	struct worker *worker = &execution->worker[task];
	struct error error;

	if (step->operation == OP_MIGRATE)
		return;
	if (step->operation == OP_EXIT) {
		if (worker_finish(worker, &error))
			give_up(execution, &error);
		worker_free(worker);
		return;
	}
	if (worker_wait(worker, &error))
		give_up(execution, &error);
	move_self(execution, execution->model.task[task].cpu);
	if (step->operation == OP_FORK)
		wait_for_parent(execution, execution->parent[task]);
	wait_until_asleep(execution, worker);
}

void tasks_end(struct execution *execution, bool keep)
{
	for (int task = 0; task < TASKS; task++) {
		struct worker *worker = &execution->worker[task];
		struct program_step exit = STEP(OP_EXIT, { ARG_TASK, task });

		if (!worker->pid)
			continue;
		if (keep && worker_tid(worker) == worker->pid) {
			pin(execution, worker->pid, 0);
			continue;
		}
		task_finish_step(execution, &exit);
	}
}
