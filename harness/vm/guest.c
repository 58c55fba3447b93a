// SPDX-License-Identifier: GPL-2.0-only
/* The host's side of a guest: boots it, and exchanges messages with it. */
#include "vm/guest.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "evidence/kernel-report.h"
#include "run/interrupt.h"
#include "run/timing.h"
#include "vm/debugger.h"
#include "vm/guest-end.h"
#include "vm/initramfs.h"
#include "vm/layout.h"
#include "vm/qemu.h"
#include "vm/support.h"

/* A signal that arrives just before poll() is noticed this much later. */
#define POLL_MS 200

#define MAX_STRETCH 100

/* The host waits this much longer than the guest, whose own report of a timeout says more. */
#define ANSWER_SECONDS 15

/*
 * A kernel that has reported a fault has hung if its runner is silent for this long. A suspend or
 * a kexec silences the runner of a healthy kernel too.
 */
#define REPORT_SILENCE_SECONDS 1.2
#define POWER_SILENCE_SECONDS 15

/* Under --exec, a kernel that has had an oops gets this much longer. */
#define COMMAND_SILENCE_SECONDS (4 * GUEST_HEARTBEAT_SECONDS)

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void read_console(struct guest *guest)
{
	char piece[64 * KiB];
	ssize_t got = read(guest->console_fd, piece, sizeof(piece));

	if (!got)
		close_fd(&guest->console_fd);
	if (got <= 0)
		return;
	console_add(&guest->console, piece, got);
	if (guest->terminal)
		terminal_show(guest->terminal, piece, got);
	guest->last_active = guest->load.since_boot.granted;
}

/*
 * The guest must have been granted the whole timeout. Its own timers, which run on the host's
 * clock and may be stretched, must have had time to fire too.
 */
static bool timeout_has_passed(const struct guest *guest)
{
	double granted = guest->load.since_boot.granted - guest->timeout_start.granted;
	double starved = guest->load.since_boot.starved - guest->timeout_start.starved;

	return !guest->debugged && granted > guest->timeout_seconds &&
	       granted + starved > guest->timeout_seconds * guest->load.stretch;
}

static void sample_host_load(struct guest *guest)
{
	bool was_stopped = guest->load.stopped;

	host_load_sample(&guest->load);
	if (guest->load.stopped && !was_stopped)
		fprintf(stderr, "ptcheck: QEMU (process %d) is stopped; waiting for it\n",
			guest->pid);
}

static bool must_stop_waiting(const struct guest *guest)
{
	return interrupted() &&
	       (!guest->survives_interrupt || interrupted_twice() || guest->load.stopped);
}

/* A task that oopses while it holds a spinlock takes the other CPUs with it, and nothing answers. */
static bool has_hung_after_report(struct guest *guest)
{
	uint64_t heartbeat = *(volatile uint64_t *)&guest_calls(guest)->heartbeat;
	double now = guest->load.since_boot.granted;
	double limit =
		vm_allows_kexec(guest->config) ? POWER_SILENCE_SECONDS : REPORT_SILENCE_SECONDS;
	bool is_suspect = (guest->runs_case && guest->console.has_report) ||
			  (guest->runs_command && guest->console.has_oops);

	if (guest->runs_command)
		limit += COMMAND_SILENCE_SECONDS;
	if (heartbeat != guest->heartbeat)
		guest->last_active = now;
	guest->heartbeat = heartbeat;
	guest->hung_after_report =
		is_suspect && !guest->debugged &&
		now - guest->last_active > limit * MAX(guest->config->timeout_factor, 1);
	return guest->hung_after_report;
}

static int reap_qemu(struct guest *guest, struct error *error)
{
	int status = spawn_wait(guest->pid);

	guest->pid = 0;
	read_console(guest);
	monitor_read(&guest->monitor);
	return guest_explain_exit(guest, status, error);
}

static int wait_for_doorbell(struct channel *channel, struct error *error)
{
	struct guest *guest = (struct guest *)channel;
	char byte;

	while (!must_stop_waiting(guest)) {
		struct pollfd fds[] = { { channel->doorbell, POLLIN },
					{ guest->console_fd, POLLIN },
					terminal_awaited(guest->terminal, guest->keyboard_fd) };
		int ready = poll(fds, ARRAY_SIZE(fds), POLL_MS);

		sample_host_load(guest);
		monitor_read(&guest->monitor);
		if (!ready && guest_has_halted(guest))
			return guest_explain_reset(guest, error);
		if (fds[1].revents)
			read_console(guest);
		if (fds[2].revents && !terminal_pass_keys(guest->terminal, guest->keyboard_fd))
			return error_set(error, STATUS_BROKEN, "the guest was ended by Ctrl-]");
		if (fds[0].revents && recv(channel->doorbell, &byte, 1, MSG_PEEK) == 1)
			return 0;
		if (fds[0].revents)
			return reap_qemu(guest, error);
		if (has_hung_after_report(guest))
			return error_set(error, STATUS_FAIL,
					 "the guest hung after the kernel's report");
		if (timeout_has_passed(guest))
			return guest_explain_silence(guest, error);
	}
	return error_set(error, STATUS_BROKEN, "interrupted");
}

int guest_prepare(struct guest *guest, const struct vm_config *config, struct error *error)
{
	*guest = (struct guest){
		.channel.doorbell = -1,
		.config = config,
		.console.echo = config->show_console,
		.initramfs = -1,
		.console_fd = -1,
		.errors_fd = -1,
		.keyboard_fd = -1,
		.monitor.fd = -1,
		.link.wants_edges = config->edges,
		.stretch = 1,
		.violations_fd = -1,
	};
	if ((config->build_kernel && config->build_kernel(error)) ||
	    kernel_image_open(config->kernel, &guest->image, error) ||
	    kernel_image_hash(&guest->image, error))
		return -1;
	guest->initramfs = initramfs_make(config, guest->image.copy, error);
	if (guest->initramfs < 0)
		return -1;
	guest->qemu = support_qemu(error);
	return guest->qemu ? 0 : -1;
}

static void unmap_window(struct guest *guest)
{
	if (guest->window)
		munmap(guest->window, CHANNEL_WINDOW_BYTES);
	guest->window = NULL;
}

/*
 * Makes the descriptors that connect us to QEMU. Our ends go into @guest, and QEMU's into @files.
 */
static int make_files(struct guest *guest, struct qemu_files *files)
{
	int ends[2];
	void *window;

	unmap_window(guest);
	close_fd(&guest->violations_fd);
	guest->violations_read = 0;
	guest->violations_fd = files->violations = memfd_create("violations", MFD_CLOEXEC);
	guest->errors_fd = memfd_create("errors", MFD_CLOEXEC);
	files->window = memfd_create("window", MFD_CLOEXEC);
	if (files->violations < 0 || guest->errors_fd < 0 ||
	    ftruncate(files->window, CHANNEL_WINDOW_BYTES))
		return -1;
	window = mmap(NULL, CHANNEL_WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, files->window,
		      0);
	if (window == MAP_FAILED)
		return -1;
	guest->window = window;
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return -1;
	guest->console_fd = ends[0];
	files->console = ends[1];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	channel_init(&guest->channel, CHANNEL_HOST, ends[0], window);
	guest->channel.wait = wait_for_doorbell;
	files->doorbell = ends[1];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	files->monitor = ends[1];
	if (monitor_open(&guest->monitor, ends[0]))
		return -1;
	if (!guest->config->shell)
		return 0;
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return -1;
	files->keyboard = ends[0];
	guest->keyboard_fd = ends[1];
	return 0;
}

static int start_qemu(struct guest *guest, struct error *error)
{
	struct qemu_files files = {
		guest->image.copy, guest->initramfs, -1, -1, -1, -1, -1, -1, -1
	};
	/* QEMU gets a process group of its own, so that only ptcheck handles Ctrl-C. */
	struct spawn qemu = { .own_group = true };
	pid_t pid = -1;

	spawn_add(&qemu, guest->qemu);
	if (make_files(guest, &files)) {
		error_errno(error, STATUS_BROKEN, "cannot make QEMU's files");
	} else if (!plugin_link_start(&guest->link, guest->config, &files.link, error) &&
		   !qemu_add_guest(&qemu, guest->config, guest->stretch, &files, error) &&
		   !debugger_add_stub(guest, &qemu, error)) {
		qemu.output = qemu.errors = guest->errors_fd;
		pid = spawn_start(&qemu, error);
	}
	spawn_free(&qemu);
	close_fd(&files.console);
	close_fd(&files.doorbell);
	close_fd(&files.window);
	close_fd(&files.monitor);
	close_fd(&files.link);
	close_fd(&files.keyboard);
	guest->pid = MAX(pid, 0);
	host_load_start(&guest->load, guest->pid, guest->stretch);
	return pid < 0 ? -1 : 0;
}

int guest_fetch_symbols(struct guest *guest, bool for_history, struct error *error)
{
	enum plugin_scope scope = plugin_link_wanted_symbols(&guest->link, for_history);
	const char request[] = { scope, '\0' };
	struct text body = { 0 };
	int type;

	if (!scope)
		return 0;
	type = guest_ask(guest, MESSAGE_SYMBOLS, request, NULL, &body, error);
	if (type == MESSAGE_ANSWER)
		plugin_link_set_symbols(&guest->link, scope, &body);
	text_free(&body);
	return MIN(type, 0);
}

/* The guest answers with nothing, or with what is wrong with --ftrace. */
static int set_up_ftrace(struct guest *guest, struct error *error)
{
	struct text body = { 0 };
	int result = 0;

	if (!guest->config->ftrace)
		return 0;
	if (guest_ask(guest, MESSAGE_SET_FTRACE, guest->config->ftrace, NULL, &body, error) < 0)
		result = -1;
	else if (body.length)
		result = error_set(error, STATUS_USAGE, "--ftrace: %s", body.data);
	if (result)
		guest_stop(guest);
	text_free(&body);
	return result;
}

static int boot_once(struct guest *guest, struct error *error)
{
	struct text body = { 0 };
	int result;

	console_clear(&guest->console);
	guest->timed_out = guest->hung_after_report = guest->debugged = false;
	if (start_qemu(guest, error)) {
		guest_stop(guest);
		return -1;
	}
	guest_set_timeout(guest, GUEST_BOOT_SECONDS * guest->config->timeout_factor);
	result = guest_receive(guest, &body, error);
	text_free(&body);
	if (result >= 0 && !guest_fetch_symbols(guest, false, error))
		return set_up_ftrace(guest, error);
	return error->status == STATUS_FAIL ? error_prefix(error, "the kernel did not boot") : -1;
}

/* The kernel patches its code while it boots too, so QEMU can make the mistake that target.c describes. */
int guest_boot(struct guest *guest, struct error *error)
{
	int result = boot_once(guest, error);
	struct lines log = { 0 };

	console_new_lines(&guest->console, &log);
	if (!interrupted() && kernel_reports_begin_with_absent_int3(&log)) {
		guest_stop(guest);
		result = boot_once(guest, error);
	}
	lines_free(&log);
	return result;
}

void guest_set_timeout(struct guest *guest, double seconds)
{
	guest->timeout_seconds = seconds;
	guest->timeout_start = guest->load.since_boot;
	guest->last_active = guest->load.since_boot.granted;
}

bool guest_was_delayed(const struct guest *guest)
{
	/* Our own timeout already leaves out the time for which QEMU was starved. */
	if (guest->timed_out && guest->load.in_case.paused < KERNEL_STALL_SECONDS)
		return false;
	return host_load_explains(&guest->load, KERNEL_STALL_SECONDS, true);
}

void guest_stretch_timers(struct guest *guest)
{
	/* Doubling at least makes sure that a few attempts catch up with a growing load. */
	double stretch = MAX(2 * guest->stretch, 1.25 * host_load_slowdown(&guest->load));

	guest->stretch = MIN((int)(stretch + 0.5), MAX_STRETCH);
}

int guest_send(struct guest *guest, enum message type, const void *data, size_t bytes,
	       struct error *error)
{
	if (!channel_send(&guest->channel, type, data, bytes, error))
		return 0;
	guest_stop(guest);
	return -1;
}

int guest_receive(struct guest *guest, struct text *body, struct error *error)
{
	int type = channel_receive(&guest->channel, body, error);

	if (type < 0)
		guest_stop(guest);
	return type;
}

double guest_answer_seconds(const struct guest *guest)
{
	return 2 + (TARGET_GRACE_SECONDS + ANSWER_SECONDS) * guest->config->timeout_factor;
}

int guest_ask(struct guest *guest, enum message type, const char *request, struct receiver *files,
	      struct text *body, struct error *error)
{
	int got = guest_send(guest, type, request, request ? strlen(request) : 0, error);

	while (got >= 0 && got != MESSAGE_ANSWER && got != MESSAGE_READY) {
		got = guest_receive(guest, body, error);
		if (got >= 0 && files && receiver_take(files, got, body))
			guest_set_timeout(guest, guest_answer_seconds(guest));
	}
	return got;
}

struct call_log *guest_calls(const struct guest *guest)
{
	return (void *)((char *)guest->window + CHANNEL_MAIL_BYTES);
}

void guest_stop(struct guest *guest)
{
	if (guest->pid) {
		kill(guest->pid, SIGKILL);
		spawn_wait(guest->pid);
		read_console(guest);
		guest->pid = 0;
	}
	close_fd(&guest->channel.doorbell);
	close_fd(&guest->console_fd);
	close_fd(&guest->errors_fd);
	close_fd(&guest->keyboard_fd);
	monitor_close(&guest->monitor);
	debugger_close(guest);
}

void guest_free(struct guest *guest)
{
	guest_stop(guest);
	close_fd(&guest->violations_fd);
	close_fd(&guest->initramfs);
	unmap_window(guest);
	plugin_link_free(&guest->link);
	console_clear(&guest->console);
	kernel_image_free(&guest->image);
	host_load_free(&guest->load);
	free(guest->qemu);
	free(guest->build_id);
}
