// SPDX-License-Identifier: GPL-2.0-only
/* Describes perf_event_open() and mmap() calls as lines of text. */
#include "capture/call-text.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "capture/event.h"
#include "record/aux-action.h"

/* A flag, or a field of several bits, in a word. */
struct term {
	const char *name;
	uint64_t mask;
};

#define BIT(number) (UINT64_C(1) << (number))
/* clang-format off */
#define NAMED(constant) { #constant, constant }
/* clang-format on */

const struct pmu *pmu_for_explaining(void)
{
	return pmu_get()->present ? pmu_get() : &pmu_with_every_feature;
}

/* Appends the terms that are set in @word, and then in hex the bits that no term has. */
static void add_terms(struct text *text, const struct term *terms, size_t count, uint64_t word,
		      const char *separator)
{
	const char *before = "";

	for (const struct term *term = terms; term < terms + count; term++) {
		if (!(word & term->mask))
			continue;
		text_printf(text, "%s%s", before, term->name);
		if (!is_power_of_two(term->mask))
			text_printf(text, "=%" PRIu64,
				    (word & term->mask) >> __builtin_ctzll(term->mask));
		word &= ~term->mask;
		before = separator;
	}
	if (word || !*before)
		text_printf(text, "%s%#" PRIx64, before, word);
}

#define ADD_TERMS(text, terms, word, separator) \
	add_terms(text, terms, ARRAY_SIZE(terms), word, separator)

static void add_pt_config(struct text *text, const struct pmu_format *format, uint64_t config)
{
	const struct term terms[] = {
		{ "pt", format->pt },
		{ "branch", format->branch },
		{ "tsc", format->tsc },
		{ "mtc", format->mtc },
		{ "mtc_period", format->mtc_period },
		{ "cyc", format->cyc },
		{ "cyc_thresh", format->cyc_thresh },
		{ "noretcomp", format->noretcomp },
		{ "psb_period", format->psb_period },
		{ "ptw", format->ptw },
		{ "fup_on_ptw", format->fup_on_ptw },
		{ "pwr_evt", format->pwr_evt },
		{ "event", format->event },
		{ "notnt", format->notnt },
	};

	ADD_TERMS(text, terms, config, ",");
}

static void add_type_and_config(struct text *text, const struct pmu *pmu,
				const struct perf_event_attr *attr)
{
	static const char *const types[PERF_TYPE_MAX] = { [PERF_TYPE_HARDWARE] = "hardware",
							  [PERF_TYPE_SOFTWARE] = "software",
							  [PERF_TYPE_BREAKPOINT] = "breakpoint" };
	static const struct {
		uint32_t type;
		uint64_t config;
		const char *name;
	} events[] = {
		{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy" },
		{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "instructions" },
		{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches" },
	};

	if (attr->type == pmu->type) {
		text_printf(text, "type intel_pt, config ");
		add_pt_config(text, &pmu->format, attr->config);
		return;
	}
	if (attr->type < PERF_TYPE_MAX && types[attr->type])
		text_printf(text, "type %s, ", types[attr->type]);
	else
		text_printf(text, "type %u, ", attr->type);
	array_for_each(event, events) {
		if (event->type == attr->type && event->config == attr->config) {
			text_printf(text, "config %s", event->name);
			return;
		}
	}
	text_printf(text, "config %#llx", attr->config);
}

/* The bit fields of the attr, which share the word after read_format. */
static const struct term attr_flags[] = {
	{ "disabled", BIT(0) },	      { "inherit", BIT(1) },	     { "exclude_user", BIT(4) },
	{ "exclude_kernel", BIT(5) }, { "exclude_hv", BIT(6) },	     { "mmap", BIT(8) },
	{ "comm", BIT(9) },	      { "enable_on_exec", BIT(12) }, { "task", BIT(13) },
	{ "sample_id_all", BIT(18) }, { "mmap2", BIT(23) },	     { "comm_exec", BIT(24) },
	{ "use_clockid", BIT(25) },   { "context_switch", BIT(26) },
};

static const struct term sample_fields[] = {
	{ "IP", PERF_SAMPLE_IP },
	{ "TID", PERF_SAMPLE_TID },
	{ "TIME", PERF_SAMPLE_TIME },
	{ "CPU", PERF_SAMPLE_CPU },
	{ "IDENTIFIER", PERF_SAMPLE_IDENTIFIER },
	{ "AUX", PERF_SAMPLE_AUX },
};

static const struct term aux_actions[] = {
	{ "start_paused", AUX_START_PAUSED },
	{ "pause", AUX_PAUSE },
	{ "resume", AUX_RESUME },
};

void describe_attr(struct text *text, const struct pmu *pmu, const struct perf_event_attr *attr)
{
	const struct {
		const char *name;
		int64_t value;
	} numbers[] = {
		{ "sample_period", attr->sample_period },
		{ "read_format", attr->read_format },
		{ "wakeup_events", attr->wakeup_events },
		{ "bp_type", attr->bp_type },
		{ "bp_len", attr->bp_len },
		{ "clockid", attr->clockid },
		{ "aux_watermark", attr->aux_watermark },
		{ "aux_sample_size", attr->aux_sample_size },
	};
	uint64_t flags;

	add_type_and_config(text, pmu, attr);
	memcpy(&flags, &attr->read_format + 1, sizeof(flags));
	if (flags) {
		text_printf(text, ", ");
		ADD_TERMS(text, attr_flags, flags, ", ");
	}
	if (attr->sample_type) {
		text_printf(text, ", sample_type ");
		ADD_TERMS(text, sample_fields, attr->sample_type, "|");
	}
	if (attr->bp_addr)
		text_printf(text, ", bp_addr %#llx", attr->bp_addr);
	array_for_each(number, numbers)
		if (number->value)
			text_printf(text, ", %s %" PRId64, number->name, number->value);
	if (aux_action_get(attr)) {
		text_printf(text, ", aux_action ");
		ADD_TERMS(text, aux_actions, aux_action_get(attr), "|");
	}
}

static void end_call(struct text *text, const char *remark)
{
	text_printf(text, ")%s%s\n", remark ? ": " : "", remark ?: "");
}

void describe_open(struct text *text, const struct pmu *pmu, const struct perf_event_attr *attr,
		   pid_t pid, int cpu, int group_fd, unsigned long flags, const char *remark)
{
	static const struct term open_flags[] = { NAMED(PERF_FLAG_FD_CLOEXEC),
						  NAMED(PERF_FLAG_FD_OUTPUT),
						  NAMED(PERF_FLAG_FD_NO_GROUP) };

	text_printf(text, "attr: ");
	describe_attr(text, pmu, attr);
	text_printf(text, "\nopen: perf_event_open(&attr, ");
	if (pid > 0)
		text_printf(text, "pid, ");
	else
		text_printf(text, "%d, ", pid);
	if (cpu >= 0 && cpu < CPUS_MAX)
		text_printf(text, "cpu, ");
	else
		text_printf(text, "%d, ", cpu);
	text_printf(text, "%s, ", group_fd < 0 ? "-1" : "group_fd");
	ADD_TERMS(text, open_flags, flags, "|");
	end_call(text, remark);
}

void describe_mmap(struct text *text, uint64_t bytes, int protection, int flags, uint64_t offset,
		   const char *remark)
{
	static const struct term protections[] = { NAMED(PROT_READ), NAMED(PROT_WRITE) };
	static const struct term map_flags[] = { NAMED(MAP_SHARED), NAMED(MAP_PRIVATE),
						 NAMED(MAP_POPULATE) };

	text_printf(text, "%s mmap(NULL, %#" PRIx64 ", ", offset ? "aux: " : "ring:", bytes);
	ADD_TERMS(text, protections, protection, "|");
	text_printf(text, ", ");
	ADD_TERMS(text, map_flags, flags, "|");
	text_printf(text, ", fd, %#" PRIx64, offset);
	end_call(text, remark);
}

void describe_more_mmaps(struct text *text, const char *which)
{
	text_printf(text, "more: it also maps %s\n", which);
}

void describe_aux(struct text *text, const struct config *config)
{
	uint64_t ring_bytes = (1 + config_data_pages(config)) * PAGE_BYTES;

	describe_mmap(text, config->aux_bytes,
		      config->mode == MODE_SNAPSHOT ? PROT_READ : PROT_READ | PROT_WRITE,
		      MAP_SHARED | (config->touch == TOUCH_POPULATE ? MAP_POPULATE : 0),
		      ring_bytes + (config->gap ? GAP_BYTES : 0), config->twice ? "twice" : NULL);
}

void describe_config(struct text *text, const struct pmu *pmu, const struct config *config)
{
	struct perf_event_attr attr = config_attr(config, pmu);
	uint64_t ring_bytes = (1 + config_data_pages(config)) * PAGE_BYTES;
	struct text where = { 0 };

	text_printf(&where, "%s", config->scope == SCOPE_SYSTEM ? "every task" : "the workload");
	if (config->scope != SCOPE_THREAD && config->cpus == ALL_CPUS)
		text_printf(&where, ", on every CPU");
	else if (config->scope != SCOPE_THREAD && config->cpus > 1)
		text_printf(&where, ", on each of up to %zu CPUs", config->cpus);
	describe_open(text, pmu, &attr, config->scope == SCOPE_SYSTEM ? NO_TASK : SOME_PID,
		      config->scope == SCOPE_THREAD ? NO_CPU : SOME_CPU, -1, PERF_FLAG_FD_CLOEXEC,
		      where.data);
	text_free(&where);
	describe_mmap(text, ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, 0,
		      config_is_unmappable(config) ? "must fail with EINVAL" : NULL);
	if (!config_is_unmappable(config))
		describe_aux(text, config);
}

/* perf sets pt, branch, tsc, mtc and psb_period unless it is told otherwise. */
static void add_perf_terms(struct text *text, const struct pmu *pmu, const struct config *config)
{
	const struct pmu_format *format = &pmu->format;
	uint64_t bits = config_attr(config, pmu).config;
	uint64_t usual =
		format->pt | format->branch | format->tsc | format->mtc | format->psb_period;

	if (config->no_branch && !config->no_pt)
		text_printf(text, "branch=0,");
	text_printf(text, "tsc=%d,mtc=%d,psb_period=%u", !config->no_tsc, config->mtc,
		    config->psb_period);
	if (bits & ~usual) {
		text_printf(text, ",");
		add_pt_config(text, format, bits & ~usual);
	}
}

void describe_perf_command(struct text *text, const struct pmu *pmu, const struct config *config)
{
	static const char *const scopes[] = { " --per-thread", "", " -a" };

	text_printf(text, "perf: perf record -e intel_pt/");
	add_perf_terms(text, pmu, config);
	text_printf(text, "/%s%s%s%s%s -m %zu,%llu -- build/workloads/%s\n",
		    config->no_user ? "" : "u", config->kernel ? "k" : "", scopes[config->scope],
		    config->scope == SCOPE_PERCPU && !config->inherit ? " --no-inherit" : "",
		    config->mode == MODE_SNAPSHOT ? " -Se" : "", MAX(config_data_pages(config), 1),
		    config->aux_bytes / PAGE_BYTES, config->workload);
}
