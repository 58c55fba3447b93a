/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel says about its intel_pt PMU. */
#ifndef CAPTURE_PMU_H
#define CAPTURE_PMU_H

#include "base/text.h"

#define PMU_DEVICES "/sys/bus/event_source/devices"

/* The values of the files in caps/. A file that an old kernel lacks reads as 0. */
struct pmu_caps {
	uint32_t cr3_filtering, psb_cyc, ip_filtering, mtc, ptwrite, power_event_trace;
	uint32_t event_trace, tnt_disable;
	uint32_t topa_output, topa_multiple_entries, single_range_output, payloads_lip;
	uint32_t num_address_ranges;
	uint32_t mtc_periods, cycle_thresholds, psb_periods; /* bit N: the value N is valid */
};

/* The files in format/, as masks of attr.config. The mask of a missing file is 0. */
struct pmu_format {
	uint64_t pt, cyc, pwr_evt, fup_on_ptw, mtc, tsc, noretcomp, ptw, branch, event, notnt;
	uint64_t mtc_period, cyc_thresh, psb_period;
	uint64_t all; /* the bits of every file, including files newer than ptcheck */
};

struct pmu {
	bool present; /* if false, every other member is 0 */
	uint32_t type; /* for attr.type */
	struct pmu_format format;
	struct pmu_caps caps;
	uint32_t address_filters; /* nr_addr_filters */
	uint32_t max_nonturbo_ratio;
	uint32_t tsc_art_numerator, tsc_art_denominator;
};

/* This stands in where there is no machine to ask. It is not @present. */
extern const struct pmu pmu_with_every_feature;

/* Returns the running kernel's PMU, which is read once and cached. */
const struct pmu *pmu_get(void);

/* Reads @directory, which has the layout of PMU_DEVICES/intel_pt. */
void pmu_read(const char *directory, struct pmu *pmu);

/* Returns the mask of the format called @name, or 0. */
uint64_t pmu_format_mask(const struct pmu *pmu, const char *name);

/* Returns @value shifted into the field @mask, as in pmu_field(pmu->format.psb_period, 3). */
static inline uint64_t pmu_field(uint64_t mask, uint64_t value)
{
	return value * (mask & -mask) & mask;
}

/* Return whether the driver accepts this value in psb_period, mtc_period or cyc_thresh. */
bool pmu_psb_period_valid(const struct pmu *pmu, unsigned int value);
bool pmu_mtc_period_valid(const struct pmu *pmu, unsigned int value);
bool pmu_cyc_thresh_valid(const struct pmu *pmu, unsigned int value);

/* Appends the capabilities that are not 0, as in "psb_cyc mtc psb_periods=0x3f". */
void pmu_describe_caps(const struct pmu *pmu, struct text *text);

#endif
