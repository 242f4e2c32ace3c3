// A line on the terminal that says what a command is doing, once that has taken a second.
//
// It is drawn on stderr by a thread of its own, and only if stderr is a terminal. End it before
// printing anything.
#pragma once

#include <stdint.h>

// `doing` is a constant: "reading the recording". It replaces the one before.
void progress_begin(const char *doing);

// Optional, and cheap: how far that has come.
void progress_advance(uint64_t done, uint64_t whole);

// Erases the line. Does nothing if none was begun.
void progress_end(void);
