#include "os/executable.h"

#include "os/linux/elf_file.h"

#include <stdlib.h>
#include <string.h>

bool executable_is_native_aot(const char *path) {
    elf_file file = elf_file_open(path);
    char *names = elf_file_read(&file, file.names);
    bool found = false;
    // The compiler puts managed code in a section of its own, which stripping leaves.
    for (size_t i = 0; names && i < file.count && !found; i++)
        found = file.sections[i].sh_name < file.sections[file.names].sh_size &&
                strcmp(names + file.sections[i].sh_name, "__managedcode") == 0;
    free(names);
    elf_file_close(&file);
    return found;
}
