#include "os/shell.h"

#include <string.h>

// Double quotes serve both cmd and PowerShell, and no path holds one.
void shell_quote_path(const char *path, buffer *out) {
    const char *quote = strpbrk(path, " &()[]{}^=;!'+,`~@#$%") ? "\"" : "";
    buffer_format(out, "%s%s%s%s", quote, path[0] == '-' ? ".\\" : "", path, quote);
}
