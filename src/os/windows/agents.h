// The agent comes once for each processor, in one folder.
#pragma once

#include <stdbool.h>

const char *agent_file(bool is_32_bit);

// `agent` is the path of either one, or of their folder. The caller frees the result.
char *agent_beside(const char *agent, bool is_32_bit);
