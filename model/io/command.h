/* Running a program that prints credentials. */
#pragma once

#include "model/base/buffer.h"

/*
 * Runs a shell command in the folder where we started, and appends what it
 * prints. While we have a terminal, it can ask questions there. If it fails,
 * that is -EACCES, quoting the first line of its standard error. Neither the
 * command nor its output is ever quoted: they may hold a secret.
 */
MUST_CHECK int command_run(const char *command, struct buffer *out,
			   struct error *err);

/* Appends text as one word of a command, whatever it holds. */
void command_put_word(struct buffer *out, const char *text);

/* Appends the first line of a complaint, without what looks like a key. */
void command_put_complaint(struct buffer *out, struct span text);
