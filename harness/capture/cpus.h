/* SPDX-License-Identifier: GPL-2.0-only */
/* Identifies the processor, and lists the CPUs that this process may use. */
#ifndef CAPTURE_CPUS_H
#define CAPTURE_CPUS_H

#include <sys/types.h>

#include "base/alloc.h"
#include "base/text.h"

#define CPUS_MAX 8192 /* the largest NR_CPUS on x86 */

/* A CPU has this many registers for the addresses of breakpoints. */
#define DEBUG_REGISTERS 4

/* What CPUID says about the processor. */
struct cpu_model {
	char vendor[13];
	char name[49];
	unsigned int family, model, stepping;
	bool has_pt;
	bool has_hypervisor;
	bool is_hybrid;
	uint32_t tsc_ctc_numerator, tsc_ctc_denominator; /* leaf 0x15; 0 if not enumerated */
};

/* CPU numbers in rising order, which need not be consecutive. All zeros is an empty list. */
struct cpu_list {
	VEC(int) list;
};

struct cpus {
	struct cpu_list online;
	struct cpu_list usable; /* online, and in this process's affinity mask and cpuset */
	struct cpu_list atom; /* the E-cores of a hybrid processor; otherwise empty */
};

/* Each result is read once and cached, so it does not change when a case pins itself. */
const struct cpu_model *cpu_model_get(void);
const struct cpus *cpus_get(void);

/* Returns the microcode revision, or 0 if /proc/cpuinfo has none. */
unsigned long cpu_microcode(void);

/*
 * Fills @chosen with up to @most usable CPUs, spread from the first to the last. If it
 * chooses more than one, it includes both a P-core and an E-core where both are usable.
 */
void cpus_choose(const struct cpus *cpus, size_t most, struct cpu_list *chosen);

/* Appends the CPUs that the calling thread may run on now. */
void cpus_read_affinity(struct cpu_list *cpus);

/* Restricts thread @tid, or the caller if that is 0, to these CPUs. Returns -1 with errno set. */
int cpus_confine(pid_t tid, const struct cpu_list *cpus);
int cpus_pin(pid_t tid, int cpu);

/* These two read and write the kernel's notation, as in "0-3,8". */
bool cpu_list_parse(const char *string, struct cpu_list *cpus);
void cpu_list_format(const struct cpu_list *cpus, struct text *text);
bool cpu_list_has(const struct cpu_list *cpus, int cpu);
void cpu_list_free(struct cpu_list *cpus);

#endif
