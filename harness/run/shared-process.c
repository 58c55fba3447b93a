// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs several programs of a search in one process. In a guest, starting the processes of a case
 * takes about as long as a program's steps do.
 */
#include <stdio.h>
#include <unistd.h>

#include "program/case.h"
#include "run/attempt.h"

void shared_process_main(const struct attempt *attempt, int messages, int programs)
{
	FILE *texts = fdopen(programs, "r");
	struct attempt next = *attempt;
	struct case_instance instance;
	struct error error;
	size_t capacity = 0;
	char *text = NULL;

	case_main(attempt, messages, 0);
	next.instance = &instance;
	for (unsigned int turn = 1; texts && turn < CASE_MOST_TURNS; turn++) {
		message_send(messages, MESSAGE_WAITING, WAITING_TEXT);
		if (getdelim(&text, &capacity, '\0', texts) < 0 ||
		    program_case_parse(text, &instance, &error))
			_exit(0);
		case_main(&next, messages, turn);
		program_case_free(&instance);
	}
	message_send(messages, MESSAGE_END, "end");
	_exit(0);
}
