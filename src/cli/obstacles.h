// Why a runtime would not load the agent, or did not.
#pragma once

#include "base/failure.h"

// Fails when our environment, which the command inherits, rules the agent out.
bool obstacles_check_environment(failure *why);

// Says why a command that has run left nothing in the recording.
void obstacles_explain_silence(const char *program, failure *why);
