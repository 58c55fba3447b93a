/* SPDX-License-Identifier: GPL-2.0-only */
/* Provides allocation that ends the program when memory runs out, and arrays that grow. */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stdarg.h>
#include <stdlib.h>

#include "base/util.h"

#define NEVER_NULL __attribute__((returns_nonnull))

/* These never fail, so the caller must check a size that comes from a file against a limit. */
void *xcalloc(size_t count, size_t bytes) NEVER_NULL;
void *xreallocarray(void *old, size_t count, size_t bytes) NEVER_NULL;
void *xmemdup(const void *data, size_t bytes) NEVER_NULL;
char *xstrdup(const char *string) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF(1, 2) NEVER_NULL;
char *xvasprintf(const char *format, va_list args) PRINTF(1, 0) NEVER_NULL;

/* An array that grows. A zeroed one is empty. vec_push() may move the items. */
#define VEC(type)                       \
	struct {                        \
		__typeof__(type) *item; \
		size_t count, room;     \
	}

void *vec_grow(void *items, size_t count, size_t *room, size_t item_bytes) NEVER_NULL;

/* Adds a zeroed item and returns its address. */
#define vec_push(vec)                                                                           \
	((vec)->item = vec_grow((vec)->item, (vec)->count, &(vec)->room, sizeof(*(vec)->item)), \
	 &(vec)->item[(vec)->count++])

/* Declares @each as a pointer to each item in turn. */
#define vec_for_each(each, vec)                            \
	for (__typeof__(*(vec)->item) *each = (vec)->item; \
	     (each) && (each) < (vec)->item + (vec)->count; (each)++)

#define vec_free(vec) (free((vec)->item), (vec)->item = NULL, (vec)->count = (vec)->room = 0)

#endif
