/* What /proc says of the thread behind a request. */
#pragma once

#include <sys/types.h>

#include "fs/tree/content.h"

/*
 * How hard to look for a size that this caller asks for by path or by fstat().
 */
enum effort caller_effort(pid_t caller);

/*
 * Whether it stats every name in a folder in order to show or complete them, so
 * that loading each table for its time would make a catalog unusable.
 */
bool caller_only_glances(pid_t caller);

/*
 * After an interrupt: false if its signal is one that programs carry on from.
 */
bool caller_wants_out(pid_t caller);
