// SPDX-License-Identifier: GPL-2.0-only
/* Writes a case as one C file, from its configuration and its block in templates/. */
#include "reproducer/reproducer.h"

#include <inttypes.h>
#include <string.h>

#include "capture/call-text.h"

#define COMMENT_COLUMNS 100
#define CODE_COLUMNS 100
#define TAB_COLUMNS 8

/* The drain of the stream family writes three laps, or in a large buffer a lap and a quarter. */
#define DRAIN_BYTES(aux_bytes) MIN(3 * (aux_bytes), (aux_bytes)*5 / 4 + 256 * KiB)

/* Appends @words in lines that start with @prefix. A line ends only at a @separator. */
static void add_wrapped(struct text *text, const char *prefix, size_t columns, const char *words,
			char separator)
{
	size_t column = 0;

	for (const char *end; *words; words = *end ? end + 1 : end) {
		end = strchrnul(words, separator);
		if (column && column + 1 + (end - words) > columns) {
			text_printf(text, "\n");
			column = 0;
		}
		text_printf(text, "%s%.*s", column ? " " : prefix, (int)(end - words), words);
		column += !!column + (end - words);
	}
	text_printf(text, "\n");
}

/*
 * Appends @paragraph, which may be any text, to a comment. Nothing in it may end the comment, start
 * another, or join two lines by a backslash or its trigraph.
 */
static void add_paragraph(struct text *text, const char *paragraph)
{
	struct text printable = { 0 }, safe = { 0 };

	text_add_printable(&printable, paragraph, strlen(paragraph));
	paragraph = text_string(&printable);
	for (const char *c = paragraph; *c; c++) {
		char before = c > paragraph ? c[-1] : ' ';

		if ((*c == '/' && (before == '*' || c[1] == '*')) || (*c == '?' && before == '?') ||
		    (*c == '\\' && (!c[1] || c[1] == ' ')))
			text_printf(&safe, "\\x%02x", *c);
		else
			text_add(&safe, c, 1);
	}
	add_wrapped(text, " * ", COMMENT_COLUMNS - strlen(" * "), text_string(&safe), ' ');
	text_free(&safe);
	text_free(&printable);
}

void reproducer_add_file(struct text *text, const struct lines *paragraphs, const char *body,
			 struct template_scope *scope)
{
	char *code = xasprintf("int main(void)\n{\n%s\treturn 0;\n}\n", body);

	text_printf(text, "// SPDX-License-Identifier: GPL-2.0-only\n/*\n");
	vec_for_each(paragraph, &paragraphs->list)
		add_paragraph(text, *paragraph);
	text_printf(
		text,
		" * Exits with 1 if the kernel has the bug, 0 if not, and 4 if it cannot tell.\n"
		" */\n#define _GNU_SOURCE\n");
	template_add_with_parts(templates_get(), code, scope, text);
	free(code);
}

/* clang-format off */
#define FIELD(name) { #name, attr->name }
#define WORD(name) { #name, config->name }
/* clang-format on */

void reproducer_add_attr(struct text *text, const char *indent, const char *first,
			 const struct perf_event_attr *attr)
{
	const struct {
		const char *name;
		uint64_t value;
	} fields[] = {
		FIELD(config),
		FIELD(sample_period),
		FIELD(sample_type),
		FIELD(aux_watermark),
		FIELD(aux_sample_size),
		FIELD(disabled),
		FIELD(inherit),
		FIELD(pinned),
		FIELD(exclusive),
		FIELD(exclude_user),
		FIELD(exclude_kernel),
		FIELD(exclude_hv),
		FIELD(enable_on_exec),
		FIELD(mmap),
		FIELD(mmap2),
		FIELD(comm),
		FIELD(comm_exec),
		FIELD(task),
		FIELD(context_switch),
		FIELD(sample_id_all),
		FIELD(write_backward),
		FIELD(use_clockid),
		FIELD(clockid),
		FIELD(aux_output),
		FIELD(bp_type),
		FIELD(bp_len),
		FIELD(read_format),
		FIELD(wakeup_events),
		FIELD(sample_regs_user),
		FIELD(sample_regs_intr),
		FIELD(sample_stack_user),
		FIELD(exclude_idle),
		FIELD(freq),
		FIELD(inherit_stat),
		FIELD(watermark),
		FIELD(precise_ip),
		FIELD(mmap_data),
		FIELD(exclude_guest),
		FIELD(exclude_callchain_kernel),
		FIELD(exclude_callchain_user),
		FIELD(namespaces),
		FIELD(ksymbol),
		FIELD(bpf_event),
		FIELD(cgroup),
		FIELD(text_poke),
		FIELD(build_id),
	};
	struct text list = { 0 };

	text_printf(&list, "%s", first);
	array_for_each(field, fields)
		if (field->value)
			text_printf(&list, "\n.%s = %s%" PRIx64 ",", field->name,
				    field->value > 9 ? "0x" : "", field->value);
	add_wrapped(text, indent, CODE_COLUMNS - TAB_COLUMNS * strlen(indent), list.data, '\n');
	text_free(&list);
}

/* Defines the initializer of @attr. The file fills in the type and aux_action when it runs. */
static void define_attr(struct template_scope *scope, const struct perf_event_attr *attr)
{
	struct text lines = { 0 };

	reproducer_add_attr(&lines, "\t", ".size = sizeof(attr),", attr);
	template_define(scope, "attr", "%.*s", (int)lines.length - 1, lines.data);
	text_free(&lines);
}

/* Defines the words and variables that follow from the complete @config. */
static void describe_case_config(struct template_scope *scope, const struct config *config)
{
	const struct {
		const char *word;
		bool on;
	} words[] = {
		{ "scope=thread", config->scope == SCOPE_THREAD },
		{ "scope=system", config->scope == SCOPE_SYSTEM },
		{ "snapshot", config->mode == MODE_SNAPSHOT },
		{ "one-cpu", config->cpus == 1 },
		{ "all-cpus", config->cpus == ALL_CPUS },
		WORD(inherit),
		WORD(kernel),
		WORD(no_user),
		WORD(start_paused),
		WORD(no_branch),
		WORD(no_pt),
		WORD(no_tsc),
		WORD(noretcomp),
		WORD(mtc),
		WORD(cyc),
		WORD(notnt),
	};
	struct perf_event_attr attr = config_attr(config, pmu_for_explaining());
	uint64_t ring_bytes = (1 + config_data_pages(config)) * PAGE_BYTES;

	array_for_each(word, words)
		if (word->on)
			lines_add(&scope->words, "%s", word->word);
	define_attr(scope, &attr);
	template_define(scope, "pid", "%s", config->scope == SCOPE_SYSTEM ? "-1" : "0");
	template_define(scope, "cpu", "%s",
			config->scope == SCOPE_THREAD ? "-1" : "sched_getcpu()");
	template_define(scope, "ring_bytes", "%#" PRIx64, ring_bytes);
	template_define(scope, "aux_offset", "RING_BYTES%s", config->gap ? " + 5 * 4096" : "");
	template_define(scope, "aux_bytes", "%#" PRIx64, config->aux_bytes);
	template_define(scope, "aux_protection", "PROT_READ%s",
			config->mode == MODE_SNAPSHOT ? "" : " | PROT_WRITE");
	template_define(scope, "aux_flags", "MAP_SHARED%s",
			config->touch == TOUCH_POPULATE ? " | MAP_POPULATE" : "");
	template_define(scope, "watermark", "%#" PRIx64,
			config->watermark_bytes ?: config->aux_bytes / 2);
	template_define(scope, "drain_bytes", "%#" PRIx64,
			(uint64_t)DRAIN_BYTES(config->aux_bytes));
	template_define(scope, "psb_period", "%u", config->psb_period);
}

void reproducer_define_setup(struct template_scope *scope, unsigned int needs)
{
	static const struct {
		enum case_need need;
		const char *call;
	} calls[] = {
		{ NEED_ROOT, "need_root()" },
		{ NEED_TWO_CPUS, "need_two_cpus()" },
		{ NEED_PSB_CYC, "need_cap(\"psb_cyc\")" },
		{ NEED_MTC, "need_cap(\"mtc\")" },
		{ NEED_IP_FILTER, "need_cap(\"num_address_ranges\")" },
		{ NEED_PTWRITE, "need_cap(\"ptwrite\")" },
		{ NEED_POWER_EVENTS, "need_cap(\"power_event_trace\")" },
		{ NEED_EVENT_TRACE, "need_cap(\"event_trace\")" },
		{ NEED_TNT_DISABLE, "need_cap(\"tnt_disable\")" },
		{ NEED_MULTI_TOPA, "need_cap(\"topa_multiple_entries\")" },
		{ NEED_SINGLE_RANGE, "need_cap(\"single_range_output\")" },
		{ NEED_AUX_ACTION, "need_aux_action()" },
	};
	struct text setup = { 0 };

	text_printf(&setup, "find_pt();");
	array_for_each(call, calls)
		if (needs & call->need)
			text_printf(&setup, "\n\t%s;", call->call);
	template_define(scope, "setup", "%s", setup.data);
	text_free(&setup);
}

static void add_words_of_name(struct template_scope *scope, const char *name)
{
	for (const char *end; *name; name = *end ? end + 1 : end) {
		end = strchrnul(name, '.');
		lines_add(&scope->words, "%.*s", (int)(end - name), name);
	}
}

int reproducer_of_case(const struct case_instance *instance, struct text *text, struct error *error)
{
	/* A case that declares no configuration opens PT as plain_pt_attr() does. */
	struct config plain = config_complete(&(struct config){ .ring_pages = 4 });
	struct template_scope scope = { 0 };
	struct lines paragraphs = { 0 };
	struct text body = { 0 };
	int result = 0;

	add_words_of_name(&scope, instance->name);
	lines_add(&scope.words, "family=%s", instance->spec.family);
	describe_case_config(&scope, instance->has_config ? &instance->config : &plain);
	reproducer_define_setup(&scope, instance->spec.needs);
	lines_add(&paragraphs, "From ptcheck's case %s: %s.", instance->name,
		  instance->spec.summary ?: "");
	if (instance->spec.flags & CASE_RISKY)
		lines_add(&paragraphs,
			  "It changes the machine or can crash it: use a test machine.");
	if (template_add_case(templates_get(), instance->name, &scope, &body))
		reproducer_add_file(text, &paragraphs, text_string(&body), &scope);
	else
		result = error_set(error, STATUS_SKIP, "%s has no reproducer in C: %.*s",
				   instance->name, (int)strcspn(text_string(&body), "\n"),
				   text_string(&body));
	template_scope_free(&scope);
	lines_free(&paragraphs);
	text_free(&body);
	return result;
}
