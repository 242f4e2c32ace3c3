// The user's web browser. For the command line only.
#pragma once

#include "base/failure.h"

// Shows a file with the program that BROWSER names, or else the desktop's own, and leaves it
// running. Fails when there is none, or when it fails at once.
bool os_browser_open(const char *path, failure *why);
