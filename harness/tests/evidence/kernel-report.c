// SPDX-License-Identifier: GPL-2.0-only
/* Tests where the kernel's reports begin and end, and which function their findings blame. */
#include "evidence/kernel-report.h"
#include "tests/test.h"

/* Each line that begins with a '|' belongs to a report. */
static const struct {
	const char *log, *findings;
} logs[] = {
	{ "hrtimer: interrupt took 5 ns\n"
	  "|BUG: kernel NULL pointer dereference, address: 0000000000000288\n"
	  "|Oops: Oops: 0002 [#1] SMP\n"
	  "|RIP: 0010:rb_alloc_aux+0x130/0x480\n"
	  "| perf_mmap+0x566/0x7e0\n"
	  "|---[ end trace 0000000000000000 ]---\n"
	  "RIP: 0010:rb_alloc_aux+0x130/0x480\n"
	  "|Kernel panic - not syncing: Fatal exception\n",
	  "BUG: kernel NULL pointer dereference, address: 0000000000000288, in rb_alloc_aux+0x130/0x480\n" },
	{ "|------------[ cut here ]------------\n"
	  "|refcount_t: underflow\n"
	  "|WARNING: CPU: 0 PID: 9 at lib/refcount.c:28 refcount_warn_saturate+0xba/0x110\n"
	  "|RIP: 0010:refcount_warn_saturate+0xba/0x110\n"
	  "| ? perf_poll+0x1/0x20\n"
	  "| perf_mmap_close.cold+0x2d5/0x2e0\n"
	  "|---[ end trace 0000000000000000 ]---\n"
	  "tsc: refined\n"
	  "|------------[ cut here ]------------\n"
	  "|WARNING: kernel/events/core.c:70 at perf_mmap+0x10/0x20, CPU#0\n"
	  "| mmap_region+0x76/0x90\n",
	  "WARNING: CPU: 0 PID: 9 at lib/refcount.c:28 refcount_warn_saturate+0xba/0x110 (refcount_t: underflow), in perf_mmap_close.cold+0x2d5/0x2e0\n"
	  "WARNING: kernel/events/core.c:70 at perf_mmap+0x10/0x20, CPU#0\n" },
	{ "|==================================================================\n"
	  "|BUG: KASAN: slab-use-after-free in __mutex_lock+0x10/0x20\n"
	  "| dump_stack_lvl+0x4d/0x70\n"
	  "| kasan_report+0xce/0x100\n"
	  "| __mutex_lock+0x10/0x20\n"
	  "| perf_mmap+0x30/0x40\n"
	  "|==================================================================\n"
	  "Disabling lock debugging due to kernel taint\n",
	  "BUG: KASAN: slab-use-after-free in __mutex_lock+0x10/0x20, in perf_mmap+0x30/0x40\n" },
	{ "|======================================================\n"
	  "|WARNING: possible circular locking dependency detected\n"
	  "|ffff (&mm->mmap_lock){++++}-{3:3}, at: perf_mmap_close+0x55/0x2e0\n"
	  "|INFO: task a:1 blocked for more than 120 seconds.\n"
	  "| __schedule+0x1/0x2\n"
	  "| schedule_preempt_disabled+0x1/0x2\n"
	  "| rwsem_down_write_slowpath+0x1/0x2\n"
	  "| perf_event_set_output+0x3/0x4\n",
	  "WARNING: possible circular locking dependency detected, in perf_mmap_close+0x55/0x2e0\n"
	  "INFO: task a:1 blocked for more than 120 seconds., in perf_event_set_output+0x3/0x4\n" },
	{ "|BUG kmalloc-64 (Not tainted): Poison overwritten\n"
	  "|Allocated in rb_alloc+0x1/0x2 age=1\n"
	  "|BUG: Bad page state in process init  pfn:01234\n"
	  "| bad_page+0x1/0x2\n"
	  "| free_unref_page+0x1/0x2\n"
	  "| __rb_free_aux+0x5/0x6\n",
	  "BUG kmalloc-64 (Not tainted): Poison overwritten\n"
	  "BUG: Bad page state in process init  pfn:01234, in __rb_free_aux+0x5/0x6\n" },
	{ "daemon[1]: WARNING: at main+0x1/0x2\n------------[ cut here ]------------\n", "" },
};

static const char *const prefixes[] = { "", "[   12.345678] ", "[12345.345678][  T123] " };

TEST_LOOP(reports_are_found_whole, ARRAY_SIZE(logs) * ARRAY_SIZE(prefixes))
{
	const char *text = logs[round % ARRAY_SIZE(logs)].log;
	struct lines marked = { 0 }, log = { 0 }, shown = { 0 };
	struct text expected = { 0 }, found = { 0 }, messages = { 0 };
	struct findings findings = { 0 };

	lines_split(&marked, text, strlen(text));
	vec_for_each(line, &marked.list) {
		lines_add(&log, "%s%s", prefixes[round / ARRAY_SIZE(logs)],
			  *line + (**line == '|'));
		if (**line == '|')
			text_printf(&expected, "%s\n", *line + 1);
	}
	ck_assert_int_eq(kernel_reports_extract(&log, &shown), !!expected.length);
	lines_join(&shown, &found);
	ck_assert_str_eq(text_string(&found), text_string(&expected));
	kernel_reports_add_findings(&log, &findings);
	vec_for_each(finding, &findings.list)
		text_printf(&messages, "%s\n", finding->message);
	ck_assert_str_eq(text_string(&messages), logs[round % ARRAY_SIZE(logs)].findings);
	lines_free(&marked);
	lines_free(&log);
	lines_free(&shown);
	text_free(&expected);
	text_free(&found);
	text_free(&messages);
	findings_free(&findings);
}

#define INT3 "[   77.138508] Oops: int3: 0000 [#1] SMP NOPTI\n[   77.167575] RIP: 0010:f+0x4/0x10\n"
#define CODE_OF_NOP "[   77.175589] Code: 0f 1f 44 00 00 0f <1f> 44 00 00 cc\n"

static const struct {
	const char *log;
	bool is_absent;
} traps[] = {
	{ "tsc: refined\n" INT3 CODE_OF_NOP, true },
	{ "int3: 0000 [#1] SMP\nCode: 00 e9 <10> 00\n", true },
	{ INT3 "Code: 00 c3 cc <cc> cc\n" CODE_OF_NOP, false },
	{ INT3 "Code: Unable to access opcode bytes at 0x10.\n", false },
	{ INT3, false },
	{ "Oops: invalid opcode: 0000 [#1] SMP\n" CODE_OF_NOP, false },
	{ "WARNING: CPU: 0 PID: 9 at a.c:1 f+0x1/0x2\n" INT3 CODE_OF_NOP, false },
};

TEST_LOOP(an_int3_is_absent_only_if_the_code_of_the_first_report_shows_it, ARRAY_SIZE(traps))
{
	struct lines log = { 0 };

	lines_split(&log, traps[round].log, strlen(traps[round].log));
	ck_assert_int_eq(kernel_reports_begin_with_absent_int3(&log), traps[round].is_absent);
	lines_free(&log);
}
