/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a case of a program, so that it runs and is reported like any other. */
#ifndef PROGRAM_CASE_H
#define PROGRAM_CASE_H

#include "catalog/registry.h"
#include "program/program.h"

#define PROGRAM_FAMILY "program"
#define PROGRAM_FILE "program.txt"

/* A note of the case starts with this, and goes on with a word for the result of each step. */
#define PROGRAM_RESULTS "the steps gave:"

/* What the .data of such a case points to. */
struct program_case {
	struct program program;
	char *text; /* canonical */
	char *path; /* or NULL */
};

/* cases/program/ gives the functions that run a program, and the summary. */
void program_case_register(const struct case_spec *spec);

/* These three fill in @instance, which program_case_free() frees. */
void program_case_make(const struct program *program, struct case_instance *instance);
int program_case_parse(const char *text, struct case_instance *instance, struct error *error);
int program_case_load(const char *path, struct case_instance *instance, struct error *error);

/* The others accept any case. These return NULL unless it is a program. */
const struct program *program_case_program(const struct case_instance *instance);
const char *program_case_text(const struct case_instance *instance);
const char *program_case_path(const struct case_instance *instance);

/* Writes PROGRAM_FILE into the evidence folder @folder, which may be NULL. */
void program_case_save(const struct case_instance *instance, const char *folder);
/* Returns whether the program's check for leaks counts the files that filters can hold on to. */
bool program_counts_files(const struct program *program);

/* Returns whether @instance is a program that needs no process and no directory of its own. */
bool program_case_can_share_process(const struct case_instance *instance);

void program_case_free(struct case_instance *instance);

#endif
