// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes up whole programs. Each program gets a few features and kinds of step only, so
 * that those meet each other often (Groce and others, "Swarm Testing", ISSTA 2012).
 */
#include "explore/draft.h"

static const unsigned int weights[OPERATIONS] = {
	[OP_OPEN] = 10,	   [OP_PAUSE] = 3,   [OP_RESUME] = 3,	[OP_SAMPLE] = 5,  [OP_CLOSE] = 3,
	[OP_MAP_RING] = 5, [OP_MAP_AUX] = 6, [OP_UNMAP] = 8,	[OP_MREMAP] = 3,  [OP_MADVISE] = 3,
	[OP_MPROTECT] = 2, [OP_TOUCH] = 5,   [OP_REDIRECT] = 8, [OP_FILTER] = 9,  [OP_ENABLE] = 3,
	[OP_DISABLE] = 4,  [OP_IOCTL] = 2,   [OP_DRAIN] = 7,	[OP_POLL] = 6,	  [OP_BURST] = 8,
	[OP_FORK] = 7,	   [OP_EXEC] = 2,    [OP_EXIT] = 2,	[OP_MIGRATE] = 5,
};

#define OP(name) (1u << OP_##name)
#define TRIGGERS (OP(PAUSE) | OP(RESUME) | OP(SAMPLE))

/* Most programs dwell on one or two of these, since a bug often needs several steps of a sort. */
static const unsigned int themes[] = {
	OP(FILTER),
	OP(FILTER) | OP(OPEN),
	OP(FILTER) | OP(FORK) | OP(EXEC),
	TRIGGERS,
	OP(FORK) | OP(EXEC) | OP(EXIT) | OP(MIGRATE),
	OP(MAP_RING) | OP(MAP_AUX) | OP(UNMAP),
	OP(MREMAP) | OP(MADVISE) | OP(MPROTECT) | OP(TOUCH),
	OP(OPEN) | OP(REDIRECT) | OP(CLOSE),
	OP(DRAIN) | OP(POLL) | OP(DISABLE),
};

#define THEME_WEIGHT 4

void generator_choose_features(struct generator *generator)
{
	static const struct {
		enum feature feature;
		unsigned int percent;
	} features[] = {
		{ FEATURE_OVERLAP, 15 },   { FEATURE_FAULTS, 22 },    { FEATURE_BUDGET, 25 },
		{ FEATURE_PROCESSES, 12 }, { FEATURE_MISTAKES, 22 },  { FEATURE_ODD_ATTRS, 30 },
		{ FEATURE_CPU_WIDE, 10 },  { FEATURE_LARGE, 4 },      { FEATURE_FILL, 35 },
		{ FEATURE_INTERRUPTS, 4 }, { FEATURE_OTHER_PMUS, 8 }, { FEATURE_REMAP, 8 },
		{ FEATURE_TRIGGERS, 5 },   { FEATURE_DETAILS, 10 },
	};
	unsigned int theme = 0;

	generator->features = generator->favoured;
	array_for_each(each, features)
		generator->features |= chance(generator, each->percent) ? each->feature : 0;
	if (generator->features & FEATURE_OVERLAP && chance(generator, 60))
		generator->features |= FEATURE_PROCESSES;
	/* What is special about those events is mostly how they are refused. */
	if (generator->features & FEATURE_OTHER_PMUS && chance(generator, 60))
		generator->features |= FEATURE_MISTAKES;
	if (generator->features & (FEATURE_LARGE | FEATURE_REMAP) && chance(generator, 60))
		generator->features |= FEATURE_FILL;
	generator->features &= generator->allowed;
	for (uint64_t count = below(generator, 4); count; count /= 2)
		theme |= themes[below(generator, ARRAY_SIZE(themes))];
	if (generator->features & FEATURE_TRIGGERS ||
	    (generator->features & FEATURE_INTERRUPTS && chance(generator, 50)))
		theme = TRIGGERS;
	if (generator->features & FEATURE_OTHER_PMUS)
		theme |= OP(OPEN) | OP(MAP_RING) | OP(MAP_AUX);
	for (int i = 0; i < OPERATIONS; i++) {
		bool is_used = i == OP_BURST || chance(generator, theme ? 20 : 40);

		generator->weights[i] = weights[i] * (theme >> i & 1 ? THEME_WEIGHT : is_used);
	}
}

static struct draft *draft_of_new_steps(struct generator *generator, size_t count)
{
	struct draft *draft = draft_new(generator);

	while (!draft->program.steps.count)
		draft_add_new_steps(draft, count);
	return draft;
}

/* Making a program costs far less than running it, so the better of two is taken. */
struct program program_generate(struct generator *generator)
{
	size_t count = 7 + below(generator, 20);
	struct draft *drafts[2];
	bool better;

	generator_choose_features(generator);
	array_for_each(draft, drafts)
		*draft = draft_of_new_steps(generator, count);
	better = drafts[1]->telling_bursts > drafts[0]->telling_bursts;
	program_free(&drafts[!better]->program);
	free(drafts[!better]);
	return draft_finish(drafts[better]);
}
