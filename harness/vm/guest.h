/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's side of a guest: boots it, and exchanges messages with it. */
#ifndef VM_GUEST_H
#define VM_GUEST_H

#include <sys/types.h>

#include "run/call-log.h"
#include "vm/channel.h"
#include "vm/config.h"
#include "vm/console.h"
#include "vm/host-load.h"
#include "vm/image.h"
#include "vm/monitor.h"
#include "vm/plugin-link.h"
#include "vm/terminal.h"
#include "vm/transfer.h"

/* The boot's timeout, before the timeout factor. On an idle host a stock kernel needs a tenth. */
#define GUEST_BOOT_SECONDS 120

struct guest {
	struct channel channel; /* first, so that the channel's callback can find the guest */
	const struct vm_config *config;
	struct kernel_image image;
	struct console console;
	char *qemu;
	int initramfs;
	/* On a slow host, the next boot lengthens the kernel's watchdogs by this factor. */
	double stretch;
	/* The first Ctrl-C does not end a wait, because the caller stops the guest gracefully. */
	bool survives_interrupt;
	bool runs_case; /* so the runner's heartbeat can be expected */
	bool runs_command; /* of --exec, whose heartbeat is slower and has gaps */
	char *build_id; /* the kernel's, once the guest has told it, or NULL */
	struct plugin_link link;
	struct terminal *terminal; /* the user's, for --shell, or NULL */
	char *gdb_socket; /* for --gdb, or NULL */

	pid_t pid; /* QEMU's, or 0 while it is not running */
	void *window; /* it stays mapped until the next boot */
	struct monitor monitor;
	int console_fd, keyboard_fd, errors_fd, violations_fd;
	off_t violations_read;
	struct host_load load;
	double timeout_seconds;
	struct guest_time timeout_start;
	bool timed_out, hung_after_report;
	bool debugged; /* gdb may have stopped the guest, so no timeout applies */
	uint64_t heartbeat;
	double last_active; /* the granted time at the last sign of life */
};

/*
 * When one of the calls that boot, send or receive fails, QEMU is no longer running. An error
 * with the status STATUS_FAIL is the kernel's fault, and guest_add_findings() describes it.
 */
int guest_prepare(struct guest *guest, const struct vm_config *config, struct error *error);
int guest_boot(struct guest *guest, struct error *error);
int guest_send(struct guest *guest, enum message type, const void *data, size_t bytes,
	       struct error *error);
int guest_receive(struct guest *guest, struct text *body, struct error *error);

/*
 * Sends a request, and leaves the answer in @body. @files may be NULL. Returns MESSAGE_ANSWER, or
 * MESSAGE_READY if a new kernel has come up instead, or -1.
 */
int guest_ask(struct guest *guest, enum message type, const char *request, struct receiver *files,
	      struct text *body, struct error *error);

/* Gets the kernel's symbols if the plugin, or with @for_history its history, still lacks some. */
int guest_fetch_symbols(struct guest *guest, bool for_history, struct error *error);

/* Returns the log of the last case's calls, which outlives the guest. */
struct call_log *guest_calls(const struct guest *guest);

/* Returns how long the guest may take to answer, beyond the time that a case has. */
double guest_answer_seconds(const struct guest *guest);

/*
 * Sets one timeout for all sends and receives from now on. Time in which the host did not let
 * QEMU run does not count.
 */
void guest_set_timeout(struct guest *guest, double seconds);

/* Returns whether a slow or paused host may be why the guest did not boot or answer. */
bool guest_was_delayed(const struct guest *guest);

/* Prepares the next boot for a host as slow as the one that has just been measured. */
void guest_stretch_timers(struct guest *guest);

/* Kills QEMU if it is running. The guest can be booted again. */
void guest_stop(struct guest *guest);

/* Call this even if guest_prepare() failed. */
void guest_free(struct guest *guest);

#endif
