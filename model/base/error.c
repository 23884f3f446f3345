#include "model/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(struct error *err, const char *format, ...)
{
	struct error fresh; /* the arguments may quote the old message */
	va_list args;

	va_start(args, format);
	vsnprintf(fresh.message, sizeof(fresh.message), format, args);
	va_end(args);
	memcpy(err->message, fresh.message, strlen(fresh.message) + 1);
}

void error_prepend(struct error *err, const char *format, ...)
{
	char context[sizeof(err->message) / 2];
	size_t cause_len = strlen(err->message);
	size_t room;
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);

	/* The cause comes last and matters most: drop from the middle. */
	room = sizeof(err->message) - strlen(context) - sizeof(": ");
	error_format(err, "%s: %s", context,
		     err->message + (cause_len > room ? cause_len - room : 0));
}
