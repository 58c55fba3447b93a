// SPDX-License-Identifier: GPL-2.0-only
/* Tests the attr of a step against the kernel's header. */
#include "program/attr.h"

#include "tests/program/text.h"

static struct perf_event_attr attr_of(const char *options)
{
	struct model model = { .machine = { &pmu_with_every_feature, .cpus = 2 } };
	char *text = xasprintf("open e0 clock t0 %s", options);
	struct program program = program_of(text);
	struct perf_event_attr attr =
		step_attr(&model, program.steps.item, &(struct workload_symbols){ 0 });

	program_free(&program);
	free(text);
	return attr;
}

#define ASSERT_FLAG(name) ck_assert(!attr_of("").name && attr_of("attr=" #name).name == 1)

TEST(each_word_of_attr_sets_the_member_of_its_name)
{
	ASSERT_FLAG(exclude_idle);
	ASSERT_FLAG(mmap);
	ASSERT_FLAG(comm);
	ASSERT_FLAG(freq);
	ASSERT_FLAG(inherit_stat);
	ASSERT_FLAG(task);
	ASSERT_FLAG(watermark);
	ASSERT_FLAG(precise_ip);
	ASSERT_FLAG(mmap_data);
	ASSERT_FLAG(exclude_guest);
	ASSERT_FLAG(exclude_callchain_kernel);
	ASSERT_FLAG(exclude_callchain_user);
	ASSERT_FLAG(mmap2);
	ASSERT_FLAG(context_switch);
	ASSERT_FLAG(namespaces);
	ASSERT_FLAG(ksymbol);
	ASSERT_FLAG(bpf_event);
	ASSERT_FLAG(cgroup);
	ASSERT_FLAG(text_poke);
	ASSERT_FLAG(build_id);
}

TEST(a_field_brings_the_member_without_which_the_kernel_refuses_it)
{
	ck_assert(attr_of("fields=regs_user").sample_regs_user);
	ck_assert(attr_of("fields=regs_intr").sample_regs_intr);
	ck_assert_uint_eq(attr_of("fields=stack_user").sample_stack_user, 256);
	ck_assert_uint_eq(attr_of("attr=freq").sample_freq, 500);
	ck_assert_uint_eq(attr_of("format=id+group").read_format,
			  PERF_FORMAT_ID | PERF_FORMAT_GROUP);
}
