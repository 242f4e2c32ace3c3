// Words for the user to type.
#pragma once

#include "base/buffer.h"

// Appends `path` as one argument that no command takes for an option.
void shell_quote_path(const char *path, buffer *out);
