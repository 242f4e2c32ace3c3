#include "os/executable.h"

#include "os/windows/text.h"

#include <stdlib.h>

bool executable_is_native_aot(const char *path) {
    wchar_t *full = windows_path(path);
    // Mapped like this, none of its code runs.
    HMODULE image = full ? LoadLibraryExW(full, NULL, DONT_RESOLVE_DLL_REFERENCES) : NULL;
    free(full);
    // The compiler exports this for debuggers.
    bool found = image && GetProcAddress(image, "DotNetRuntimeDebugHeader");
    if (image)
        FreeLibrary(image);
    return found;
}
