// SPDX-License-Identifier: GPL-2.0-only
/* Makes the system call of one step. */
#include "program/calls.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/pages.h"
#include "lib/budget.h"
#include "lib/expect.h"
#include "lib/fault.h"

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

#define NEW_PERIOD 50021
#define REFRESH_OVERFLOWS 3

static long open_event(struct step_call *call)
{
	call->new_fd = perf_event_open(&call->open.attr, call->open.pid, call->open.cpu, call->fd,
				       call->open.flags);
	return call->new_fd;
}

static long map(struct step_call *call)
{
	const struct program_step *step = &call->step;
	bool read_only = step_has(step, ARG_READ_ONLY) || step_has(step, ARG_SNAPSHOT);
	int flags = (step_has(step, ARG_PRIVATE) ? MAP_PRIVATE : MAP_SHARED) |
		    (step_has(step, ARG_POPULATE) ? MAP_POPULATE : 0);

	call->map.address =
		mmap(call->map.address, call->map.bytes, PROT_READ | (read_only ? 0 : PROT_WRITE),
		     flags, call->fd, (off_t)call->map.offset);
	return call->map.address == MAP_FAILED ? -1 : 0;
}

static long remap(struct case_run *run, struct step_call *call, size_t bytes)
{
	enum resize resize = step_get(&call->step, ARG_RESIZE);
	uint8_t *address = call->map.address, *place;

	if (resize == RESIZE_SHRINK) {
		address = mremap(address, call->map.bytes, PAGE_BYTES, 0);
	} else if (resize == RESIZE_GROW) {
		address = mremap(address, bytes, bytes + PAGE_BYTES, MREMAP_MAYMOVE);
	} else {
		/* A refusal may or may not unmap this place, so it is never unmapped here. */
		place = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
			     -1, 0);
		if (place == MAP_FAILED)
			case_broken(run, "cannot reserve %zu bytes of address space: %m", bytes);
		address = mremap(address, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place);
	}
	if (address == MAP_FAILED)
		return -1;
	call->map.address = address;
	return 0;
}

static long write_from(struct case_run *run, const void *address)
{
	int ends[2], cause;
	long result;

	if (pipe2(ends, O_CLOEXEC))
		case_broken(run, "pipe: %m");
	result = write(ends[1], address, PAGE_BYTES);
	cause = errno;
	close(ends[0]);
	close(ends[1]);
	errno = cause;
	return result;
}

static long look_in_child(struct case_run *run, const void *address)
{
	pid_t child = fork_child(run);
	int status;

	if (!child)
		_exit(msync((void *)address, PAGE_BYTES, MS_ASYNC) ? errno : 0);
	if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || !WIFEXITED(status))
		case_fail(run, FINDING_CRASH, "a child that only calls msync() was killed");
	errno = WEXITSTATUS(status);
	return errno ? -1 : 0;
}

static long touch(struct case_run *run, const struct step_call *call)
{
	uint8_t *address = call->map.address;
	uint64_t word;

	switch ((enum access)step_get(&call->step, ARG_ACCESS)) {
	case ACCESS_STORE:
		return uname((struct utsname *)(address + call->map.bytes - PAGE_BYTES));
	case ACCESS_WRITE:
		return write_from(run, address);
	case ACCESS_REMOTE:
		return process_vm_readv(getpid(), &(struct iovec){ &word, sizeof(word) }, 1,
					&(struct iovec){ address, sizeof(word) }, 1, 0);
	case ACCESS_FORK:
		return look_in_child(run, address);
	default:
		pages_touch(address, call->map.bytes);
		return 0;
	}
}

static long use_mapping(struct case_run *run, struct step_call *call)
{
	static const int advice[] = {
		[ADVICE_DONTNEED] = MADV_DONTNEED,	[ADVICE_WILLNEED] = MADV_WILLNEED,
		[ADVICE_DOFORK] = MADV_DOFORK,		[ADVICE_DODUMP] = MADV_DODUMP,
		[ADVICE_POPULATE] = MADV_POPULATE_READ, [ADVICE_REMOVE] = MADV_REMOVE,
		[ADVICE_PAGEOUT] = MADV_PAGEOUT,
	};
	static const int protection[] = {
		[PROTECTION_READ] = PROT_READ,
		[PROTECTION_WRITE] = PROT_READ | PROT_WRITE,
		[PROTECTION_NONE] = PROT_NONE,
	};
	const struct program_step *step = &call->step;
	size_t bytes = step_has(step, ARG_PART) ? PAGE_BYTES : call->map.bytes;

	switch (step->operation) {
	case OP_UNMAP:
		return munmap(call->map.address, bytes);
	case OP_MREMAP:
		return remap(run, call, bytes);
	case OP_MADVISE:
		return madvise(call->map.address, bytes, advice[step_get(step, ARG_ADVICE)]);
	case OP_MPROTECT:
		return mprotect(call->map.address, bytes,
				protection[step_get(step, ARG_PROTECTION)]);
	default:
		return touch(run, call);
	}
}

static long request(const struct step_call *call)
{
	enum request asked = step_get(&call->step, ARG_REQUEST);
	uint64_t value = NEW_PERIOD;
	char counts[READ_BYTES];

	switch (asked) {
	case REQUEST_RESET:
		return ioctl(call->fd, PERF_EVENT_IOC_RESET, 0L);
	case REQUEST_REFRESH:
		return ioctl(call->fd, PERF_EVENT_IOC_REFRESH, (long)REFRESH_OVERFLOWS);
	case REQUEST_PERIOD:
		return ioctl(call->fd, PERF_EVENT_IOC_PERIOD, &value);
	case REQUEST_READ:
		return read(call->fd, counts, sizeof(counts));
	default:
		return ioctl(call->fd, PERF_EVENT_IOC_PAUSE_OUTPUT,
			     (long)(asked == REQUEST_PAUSE_OUTPUT));
	}
}

static long dispatch(struct case_run *run, struct step_call *call)
{
	const struct program_step *step = &call->step;
	long group = step_has(step, ARG_GROUP) ? PERF_IOC_FLAG_GROUP : 0;

	if (step_has(step, ARG_NEW_EVENT))
		return open_event(call);
	if (step_has(step, ARG_NEW_MAPPING))
		return map(call);
	if (step_has(step, ARG_MAPPING))
		return use_mapping(run, call);
	switch (step->operation) {
	case OP_CLOSE:
		return close(call->fd);
	case OP_REDIRECT:
		return ioctl(call->fd, PERF_EVENT_IOC_SET_OUTPUT, (long)call->output_fd);
	case OP_FILTER:
		return ioctl(call->fd, PERF_EVENT_IOC_SET_FILTER, call->filter);
	case OP_ENABLE:
		return ioctl(call->fd, PERF_EVENT_IOC_ENABLE, group);
	case OP_DISABLE:
		return ioctl(call->fd, PERF_EVENT_IOC_DISABLE, group);
	default:
		return request(call);
	}
}

void step_call_make(struct case_run *run, struct step_call *call)
{
	const struct program_step *step = &call->step;
	bool fails = step_has(step, ARG_FAIL);
	struct fault fault = { 0 };

	/* There the kernel must allocate page tables too, and those can fail. */
	if (fails && step_has(step, ARG_NEW_MAPPING))
		call->map.address = address_without_page_tables(run);
	if (step_has(step, ARG_LIMITED))
		budget_enforce(run, true);
	if (fails) {
		fault = fault_open(run);
		fault_arm(&fault, (int)step_get(step, ARG_FAIL));
	}
	call->errnum = dispatch(run, call) < 0 ? errno : 0;
	if (fails) {
		call->injected = fault_disarm(&fault);
		close(fault.fd);
	}
	if (step_has(step, ARG_LIMITED))
		budget_enforce(run, false);
	if (step_has(step, ARG_SIGIO) && !call->errnum &&
	    (fcntl(call->new_fd, F_SETOWN, call->open.owner) ||
	     fcntl(call->new_fd, F_SETFL, O_ASYNC)))
		case_fail(run, FINDING_CALL_REJECTED, "asking an event for SIGIO: %m");
}
