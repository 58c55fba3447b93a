// SPDX-License-Identifier: GPL-2.0-only
/* Allocates memory, and ends the program if there is none. */
#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

#include "base/status.h"

static void *checked(void *memory)
{
	if (!memory) {
		fputs("ptcheck: out of memory\n", stderr);
		exit(STATUS_BROKEN);
	}
	return memory;
}

void *xcalloc(size_t count, size_t bytes)
{
	return checked(calloc(MAX(count, 1), MAX(bytes, 1)));
}

void *xreallocarray(void *old, size_t count, size_t bytes)
{
	return checked(reallocarray(old, MAX(count, 1), MAX(bytes, 1)));
}

void *xmemdup(const void *data, size_t bytes)
{
	void *copy = xreallocarray(NULL, bytes, 1);

	return bytes ? memcpy(copy, data, bytes) : copy;
}

char *xstrdup(const char *string)
{
	return checked(strdup(string));
}

char *xvasprintf(const char *format, va_list args)
{
	char *string;

	return checked(vasprintf(&string, format, args) < 0 ? NULL : string);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *string;

	va_start(args, format);
	string = xvasprintf(format, args);
	va_end(args);
	return string;
}

void *vec_grow(void *items, size_t count, size_t *room, size_t item_bytes)
{
	if (count == *room) {
		*room = MAX(*room * 2, 8);
		items = xreallocarray(items, *room, item_bytes);
	}
	memset((char *)items + count * item_bytes, 0, item_bytes);
	return items;
}
