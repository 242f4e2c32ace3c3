// What a process's arguments say about it.
#pragma once

#include "profile/profile.h"

// Sets the process's name, command and is_tool from its arguments, each of which ends with a NUL.
void command_line_describe(const char *arguments, const char *end, profile_process *process);
