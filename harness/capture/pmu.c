// SPDX-License-Identifier: GPL-2.0-only
/* Reads the intel_pt PMU's description from sysfs. */
#include "capture/pmu.h"

#include <dirent.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"

#define BIT(number) (UINT64_C(1) << (number))

/* The driver passes attr.config on to IA32_RTIT_CTL, so the SDM fixes these positions. */
const struct pmu pmu_with_every_feature = {
	.type = PERF_TYPE_MAX + 2,
	.format = { .pt = BIT(0),
		    .cyc = BIT(1),
		    .pwr_evt = BIT(4),
		    .fup_on_ptw = BIT(5),
		    .mtc = BIT(9),
		    .tsc = BIT(10),
		    .noretcomp = BIT(11),
		    .ptw = BIT(12),
		    .branch = BIT(13),
		    .mtc_period = 0xf * BIT(14),
		    .cyc_thresh = 0xf * BIT(19),
		    .psb_period = 0xf * BIT(24),
		    .event = BIT(31),
		    .notnt = BIT(55),
		    .all = 0x8000008f7bfe33 },
	.caps = { .psb_cyc = 1,
		  .mtc = 1,
		  .ptwrite = 1,
		  .power_event_trace = 1,
		  .event_trace = 1,
		  .tnt_disable = 1,
		  .topa_multiple_entries = 1,
		  .single_range_output = 1,
		  .mtc_periods = 0x249,
		  .cycle_thresholds = 0xffff,
		  .psb_periods = 0x3f },
	.address_filters = 2,
};

struct field {
	const char *name;
	size_t offset;
};

/* clang-format off */
#define CAP(name) { #name, offsetof(struct pmu_caps, name) }
#define FORMAT(name) { #name, offsetof(struct pmu_format, name) }

static const struct field caps[] = {
	CAP(topa_output), CAP(topa_multiple_entries), CAP(single_range_output),
	CAP(cr3_filtering), CAP(ip_filtering), CAP(num_address_ranges),
	CAP(psb_cyc), CAP(psb_periods), CAP(cycle_thresholds), CAP(mtc), CAP(mtc_periods),
	CAP(ptwrite), CAP(power_event_trace), CAP(event_trace), CAP(tnt_disable),
	CAP(payloads_lip),
};

static const struct field formats[] = {
	FORMAT(pt), FORMAT(branch), FORMAT(noretcomp), FORMAT(notnt), FORMAT(psb_period),
	FORMAT(tsc), FORMAT(mtc), FORMAT(mtc_period), FORMAT(cyc), FORMAT(cyc_thresh),
	FORMAT(ptw), FORMAT(fup_on_ptw), FORMAT(pwr_evt), FORMAT(event),
};
/* clang-format on */

#define FIELD(type, base, field) (*(type *)((char *)(base) + (field)->offset))

/* Returns the contents of a sysfs file, or "" if it cannot be read. The caller frees them. */
static char *read_attribute(const char *directory, const char *group, const char *name)
{
	char *path = xasprintf("%s/%s%s", directory, group, name);
	struct text text = { 0 };
	struct error error;

	file_read(path, PAGE_BYTES, &text, &error);
	free(path);
	return text_take(&text);
}

static uint32_t read_number(const char *directory, const char *group, const char *name, int base)
{
	char *string = read_attribute(directory, group, name);
	uint32_t number = strtoul(string, NULL, base);

	free(string);
	return number;
}

/* Returns the mask for a format such as "config:14-17" or "config:40,42-43". */
static uint64_t parse_format(char *string)
{
	char *next = string + strlen("config");
	uint64_t mask = 0;

	if (strncmp(string, "config:", strlen("config:")) != 0)
		return 0;
	do {
		unsigned long low = strtoul(next + 1, &next, 10);
		unsigned long high = *next == '-' ? strtoul(next + 1, &next, 10) : low;

		for (unsigned long bit = low; bit <= high && bit < 64; bit++)
			mask |= 1ull << bit;
	} while (*next == ',');
	return mask;
}

static void read_formats(const char *directory, struct pmu_format *format)
{
	char *path = xasprintf("%s/format", directory);
	DIR *listing = opendir(path);

	free(path);
	if (!listing)
		return;
	for (struct dirent *entry; (entry = readdir(listing));) {
		char *string = read_attribute(directory, "format/", entry->d_name);
		uint64_t mask = parse_format(string);

		free(string);
		format->all |= mask;
		array_for_each(field, formats)
			if (!strcmp(field->name, entry->d_name))
				FIELD(uint64_t, format, field) = mask;
	}
	closedir(listing);
}

void pmu_read(const char *directory, struct pmu *pmu)
{
	char *ratio, *colon;

	/* Type 0 is PERF_TYPE_HARDWARE, which no named PMU has. */
	*pmu = (struct pmu){ .type = read_number(directory, "", "type", 10) };
	pmu->present = pmu->type;
	if (!pmu->present)
		return;
	read_formats(directory, &pmu->format);
	array_for_each(cap, caps)
		FIELD(uint32_t, &pmu->caps, cap) = read_number(directory, "caps/", cap->name, 16);
	pmu->address_filters = read_number(directory, "", "nr_addr_filters", 10);
	pmu->max_nonturbo_ratio = read_number(directory, "", "max_nonturbo_ratio", 10);
	ratio = read_attribute(directory, "", "tsc_art_ratio");
	pmu->tsc_art_numerator = strtoul(ratio, &colon, 10);
	if (*colon == ':')
		pmu->tsc_art_denominator = strtoul(colon + 1, NULL, 10);
	free(ratio);
}

const struct pmu *pmu_get(void)
{
	static struct pmu pmu;
	static bool known;

	if (!known)
		pmu_read(PMU_DEVICES "/intel_pt", &pmu);
	known = true;
	return &pmu;
}

uint64_t pmu_format_mask(const struct pmu *pmu, const char *name)
{
	array_for_each(field, formats)
		if (!strcmp(field->name, name))
			return FIELD(const uint64_t, &pmu->format, field);
	return 0;
}

static bool listed(uint32_t valid_values, unsigned int value)
{
	return value < 16 && valid_values >> value & 1;
}

/* As in pt_event_valid(), 0 is always a valid PSB period or CYC threshold, but not MTC period. */
bool pmu_psb_period_valid(const struct pmu *pmu, unsigned int value)
{
	return !value || (pmu->caps.psb_cyc && listed(pmu->caps.psb_periods, value));
}

bool pmu_mtc_period_valid(const struct pmu *pmu, unsigned int value)
{
	return pmu->caps.mtc && listed(pmu->caps.mtc_periods, value);
}

bool pmu_cyc_thresh_valid(const struct pmu *pmu, unsigned int value)
{
	return !value || (pmu->caps.psb_cyc && listed(pmu->caps.cycle_thresholds, value));
}

void pmu_describe_caps(const struct pmu *pmu, struct text *text)
{
	const char *space = "";

	array_for_each(cap, caps) {
		uint32_t value = FIELD(const uint32_t, &pmu->caps, cap);

		if (!value)
			continue;
		text_printf(text, "%s%s", space, cap->name);
		if (value > 1)
			text_printf(text, value < 10 ? "=%u" : "=%#x", value);
		space = " ";
	}
}
