#include "os/linux/elf_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_PART = 16 << 20
};

static void *read_part(int descriptor, uint64_t offset, uint64_t size) {
    char *part = size <= LARGEST_PART ? malloc(size + 1) : NULL;
    if (part && pread(descriptor, part, size, (off_t)offset) == (ssize_t)size) {
        part[size] = 0;
        return part;
    }
    free(part);
    return NULL;
}

elf_file elf_file_open(const char *path) {
    elf_file file = {.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    Elf64_Ehdr header;
    if (file.descriptor < 0 || pread(file.descriptor, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_shentsize != sizeof(Elf64_Shdr))
        return file;
    file.sections = read_part(file.descriptor, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    file.count = file.sections ? header.e_shnum : 0;
    file.names = header.e_shstrndx;
    return file;
}

void elf_file_close(elf_file *file) {
    free(file->sections);
    if (file->descriptor >= 0)
        close(file->descriptor);
}

void *elf_file_read(const elf_file *file, size_t section) {
    if (section >= file->count)
        return NULL;
    const Elf64_Shdr *header = &file->sections[section];
    return read_part(file->descriptor, header->sh_offset, header->sh_size);
}
