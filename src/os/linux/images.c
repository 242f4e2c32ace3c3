#include "os/images.h"

#include "base/vector.h"
#include "os/file.h"
#include "os/linux/unwind.h"
#include "os/system.h"
#include "os/thread.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_IMAGES = 2048
};

// Signal handlers read these, so entries are only ever added, or marked as gone.
static os_image images[MAX_IMAGES];
static atomic_size_t image_count; // its store releases the entry that it adds
static _Atomic uint64_t version;

typedef struct {
    bool is_loaded[MAX_IMAGES];
    uint64_t version;
} survey;

const os_image *os_image_at(uintptr_t address) {
    size_t count = atomic_load_explicit(&image_count, memory_order_acquire);
    for (const os_image *image = images; image < images + count; image++)
        if (address >= image->start && address < image->end && !image->is_gone)
            return image;
    return NULL;
}

uint64_t os_images_version(void) {
    return version;
}

bool os_image_is_system(const os_image *image) {
    return strncmp(image->path, "/lib", 4) == 0 || strncmp(image->path, "/usr/lib", 8) == 0 ||
           !strchr(image->path, '/');
}

static os_image measure(const struct dl_phdr_info *loaded) {
    os_image image = {.start = UINTPTR_MAX, .bias = loaded->dlpi_addr, .path = loaded->dlpi_name};
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        uintptr_t start = image.bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            image.unwind_index = start;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            image.start = start < image.start ? start : image.start;
            image.end = start + segment->p_memsz;
        }
    }
    return image;
}

static int note_image(struct dl_phdr_info *loaded, size_t size, void *context) {
    (void)size;
    survey *found = context;
    found->version = loaded->dlpi_adds + loaded->dlpi_subs;
    if (found->version == version)
        return 1;

    os_image image = measure(loaded);
    char executable[4096] = "";
    if (!image.path[0] && readlink("/proc/self/exe", executable, sizeof executable - 1) > 0)
        image.path = executable;
    size_t index = 0;
    while (index < image_count &&
           (images[index].start != image.start || images[index].end != image.end ||
            strcmp(images[index].path, image.path) != 0))
        index++;
    if (index == image_count) {
        if (index == MAX_IMAGES || !(image.path = strdup(image.path)))
            return 0;
        image.name = strrchr(image.path, '/') ? strrchr(image.path, '/') + 1 : image.path;
        images[index] = image;
        atomic_store_explicit(&image_count, index + 1, memory_order_release);
    }
    found->is_loaded[index] = true;
    return 0;
}

bool images_refresh(void) {
    survey found = {0};
    dl_iterate_phdr(note_image, &found);
    if (found.version == version)
        return false;
    bool has_lost_any = false;
    for (size_t i = 0; i < image_count; i++) {
        has_lost_any |= !found.is_loaded[i] && !images[i].is_gone;
        images[i].is_gone = !found.is_loaded[i];
    }
    version = found.version;
    return has_lost_any;
}

typedef struct {
    uintptr_t start;
    uintptr_t end;
} range;

static VECTOR(range) executable_ranges;

static void read_executable_ranges(void) {
    buffer maps = {0};
    executable_ranges.count = 0;
    os_file_read_all("/proc/self/maps", 16 << 20, &maps, NULL);
    // A line is "start-end rwxp ...".
    for (char *line = maps.data; line && *line; line = strchr(line, '\n'), line += line != NULL) {
        range mapping = {strtoull(line, &line, 16), 0};
        mapping.end = *line ? strtoull(line + 1, &line, 16) : 0;
        if (strnlen(line, 4) == 4 && line[3] == 'x' && !vector_push(&executable_ranges, mapping))
            break;
    }
    buffer_free(&maps);
}

static bool is_in_executable_range(uintptr_t address) {
    for (size_t i = 0; i < executable_ranges.count; i++)
        if (address >= executable_ranges.items[i].start && address < executable_ranges.items[i].end)
            return true;
    return false;
}

bool os_is_executable(uintptr_t address) {
    static os_mutex lock;
    static uint64_t next_read;
    os_mutex_lock(&lock);
    bool is_executable = is_in_executable_range(address);
    uint64_t start = os_now_ns();
    if (!is_executable && start >= next_read) {
        read_executable_ranges();
        next_read = start + 50 * (os_now_ns() - start); // at most a fiftieth of the time
        is_executable = is_in_executable_range(address);
    }
    os_mutex_unlock(&lock);
    return is_executable;
}
