// pprof's format: a gzipped protocol buffer. Messages that follow each other merge into one, so
// each entry is written as a profile of its own as soon as it is first needed, and none is kept.
#include "export/export.h"
#include "export/gzip.h"
#include "os/system.h"
#include "pprof.pb-c.h"
#include "profile/allocate.h"

#include <inttypes.h>
#include <jansson.h>

// Writes one entry of one of the profile's lists.
#define WRITE_ENTRY(w, list, entry)                                                                \
    do {                                                                                           \
        Pprof__Profile part = PPROF__PROFILE__INIT;                                                \
        part.n_##list = 1;                                                                         \
        part.list = (__typeof__(*part.list)[]){entry};                                             \
        write_part(w, &part);                                                                      \
    } while (0)

// The names are those that Go's runtime uses, which profile stores know.
static const struct {
    const char *count; // NULL when the weight is all there is
    const char *weight;
    const char *unit;
} quantities[MEASURE_COUNT] = {
    [MEASURE_CPU] = {"samples", "cpu", "nanoseconds"},
    [MEASURE_WALL] = {"samples", "wall", "nanoseconds"},
    [MEASURE_WAITING] = {"samples", "waiting", "nanoseconds"},
    [MEASURE_CALLS] = {"calls", "time", "nanoseconds"},
    [MEASURE_ALLOCATIONS] = {"alloc_objects", "alloc_space", "bytes"},
    [MEASURE_EXCEPTIONS] = {NULL, "exceptions", "count"},
    [MEASURE_LOCKS] = {"contentions", "delay", "nanoseconds"},
};

typedef struct {
    const profile *p;
    gzip *out;
    buffer packed;
    json_t *texts; // an object that gives each text's index
    map functions; // by method and file
    bool *located; // by location id
    bool *mapped;  // by module id
    uint32_t *stack_locations;
    VECTOR(uint64_t) path;
} writer;

typedef struct {
    uint32_t thread;
    uint32_t stack;
    uint32_t type;
    int64_t values[2]; // count, weight
} sample_sum;

typedef VECTOR(sample_sum) sample_sums;

static void write_part(writer *w, const Pprof__Profile *part) {
    allocated(buffer_reserve(&w->packed, pprof__profile__get_packed_size(part)));
    gzip_write(w->out, w->packed.data, pprof__profile__pack(part, (uint8_t *)w->packed.data));
}

// pprof prints its strings to the terminal as they are, so they are escaped here.
static int64_t text_index(writer *w, const char *text) {
    json_t *known = json_object_get(w->texts, text);
    if (known)
        return json_integer_value(known);
    json_int_t index = (json_int_t)json_object_size(w->texts);
    allocated(json_object_set_new_nocheck(w->texts, text, json_integer(index)) == 0);
    buffer escaped = {0};
    text_escape(&escaped, text);
    WRITE_ENTRY(w, texts, (char *)buffer_text(&escaped));
    buffer_free(&escaped);
    return index;
}

static uint64_t mapping_id(writer *w, uint32_t module) {
    if (!w->mapped[module]) {
        Pprof__Mapping mapping = PPROF__MAPPING__INIT;
        mapping.id = module + 1;
        mapping.file_text = text_index(w, w->p->modules.items[module].name);
        mapping.has_functions = true;
        WRITE_ENTRY(w, mappings, &mapping);
        w->mapped[module] = true;
    }
    return module + 1;
}

// With no system name, pprof does not take the name for C++ and strip its parameters.
static uint64_t function_id(writer *w, const profile_frame *frame) {
    uint64_t key = map_pair(frame->method, frame->file);
    if (!map_get(&w->functions, key)) {
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.id = w->functions.count + 1;
        function.name_text = text_index(w, profile_method_name(w->p, frame->method));
        function.file_text = text_index(w, w->p->files.items[frame->file]);
        WRITE_ENTRY(w, functions, &function);
        allocated(map_put(&w->functions, key, function.id));
    }
    return map_get(&w->functions, key);
}

static bool is_inlined(const profile *p, uint32_t stack) {
    const profile_stack *s = &p->stacks.items[stack];
    return s->parent && p->frames.items[s->frame].flags & FRAME_INLINED;
}

// A location is a frame and all that it was inlined into.
static void write_location(writer *w, uint32_t stack, uint64_t id) {
    const profile *p = w->p;
    size_t count = 1;
    for (uint32_t at = stack; is_inlined(p, at); at = p->stacks.items[at].parent)
        count++;
    Pprof__Line *lines = allocate(count, sizeof *lines);
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.lines = allocate(count, sizeof *location.lines);
    for (; location.n_lines < count; stack = p->stacks.items[stack].parent) {
        const profile_frame *frame = &p->frames.items[p->stacks.items[stack].frame];
        Pprof__Line *line = location.lines[location.n_lines] = &lines[location.n_lines];
        pprof__line__init(line);
        line->function = function_id(w, frame);
        line->number = frame->line;
        if (++location.n_lines == count)
            location.mapping = mapping_id(w, p->methods.items[frame->method].module);
    }
    WRITE_ENTRY(w, locations, &location);
    free(location.lines);
    free(lines);
}

static void number_locations(writer *w) {
    const profile *p = w->p;
    map numbers = {0};
    for (uint32_t id = 1; id < p->stacks.count; id++) {
        const profile_stack *stack = &p->stacks.items[id];
        uint64_t key =
            map_pair(stack->frame, is_inlined(p, id) ? w->stack_locations[stack->parent] : 0);
        if (!map_get(&numbers, key))
            allocated(map_put(&numbers, key, numbers.count + 1));
        w->stack_locations[id] = (uint32_t)map_get(&numbers, key);
    }
    w->located = allocate(numbers.count + 1, sizeof *w->located);
    map_free(&numbers);
}

static void find_path(writer *w, uint32_t stack) {
    w->path.count = 0;
    for (; stack; stack = w->p->stacks.items[stack].parent) {
        uint32_t id = w->stack_locations[stack];
        if (!w->located[id])
            write_location(w, stack, id);
        w->located[id] = true;
        vector_add(&w->path, id);
        while (is_inlined(w->p, stack))
            stack = w->p->stacks.items[stack].parent;
    }
}

static void write_sample(writer *w, sample_sum *sum, bool counted) {
    const profile_thread *thread = &w->p->threads.items[sum->thread];
    const profile_process *process = &w->p->processes.items[thread->process];
    char pid[24];
    char tid[24];
    snprintf(pid, sizeof pid, "%" PRIu64, process->pid);
    snprintf(tid, sizeof tid, "%" PRIu64, thread->system_id);
    const char *const texts[][2] = {{"process", process->name},
                                    {"pid", pid},
                                    {"thread", thread->name},
                                    {"tid", tid},
                                    {"type", w->p->types.items[sum->type].name}};
    Pprof__Label labels[COUNT_OF(texts)];
    Pprof__Label *used[COUNT_OF(texts)];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!*texts[i][1])
            continue;
        pprof__label__init(&labels[i]);
        labels[i].key_text = text_index(w, texts[i][0]);
        labels[i].value_text = text_index(w, texts[i][1]);
        used[sample.n_labels++] = &labels[i];
    }
    sample.labels = used;
    find_path(w, sum->stack);
    sample.locations = w->path.items;
    sample.n_locations = w->path.count;
    sample.values = sum->values + !counted;
    sample.n_values = 1 + counted;
    WRITE_ENTRY(w, samples, &sample);
}

static sample_sums add_up(const profile *p, const measure *m) {
    sample_sums sums = {allocate(1, sizeof(sample_sum)), 0, 1};
    map owners = {0}; // numbers the pairs of thread and type
    map numbers = {0};
    for (size_t i = 0; i < p->samples.count; i++) {
        const profile_sample *sample = &p->samples.items[i];
        if (!measure_includes(m, sample))
            continue;
        uint32_t type = sample->kind == SAMPLE_LOCK_WAIT ? 0 : sample->subject;
        uint64_t key = map_pair(sample->thread, type);
        if (!map_get(&owners, key))
            allocated(map_put(&owners, key, owners.count + 1));
        key = map_pair((uint32_t)map_get(&owners, key), sample->stack);
        if (!map_get(&numbers, key)) {
            vector_add(&sums, (sample_sum){sample->thread, sample->stack, type, {0}});
            allocated(map_put(&numbers, key, sums.count));
        }
        sample_sum *sum = &sums.items[map_get(&numbers, key) - 1];
        sum->values[0] += m->count_name ? (int64_t)sample->count : 1;
        sum->values[1] += (int64_t)measure_sample(m, sample);
    }
    map_free(&numbers);
    map_free(&owners);
    return sums;
}

static Pprof__Quantity quantity(writer *w, const char *name, const char *unit) {
    Pprof__Quantity q = PPROF__QUANTITY__INIT;
    q.name_text = text_index(w, name);
    q.unit_text = text_index(w, unit);
    return q;
}

// pprof shows the last quantity unless told otherwise.
static void write_heading(writer *w, const measure *m) {
    const profile *p = w->p;
    size_t id = (size_t)(m - measures);
    text_index(w, "");
    if (quantities[id].count) {
        Pprof__Quantity count = quantity(w, quantities[id].count, "count");
        WRITE_ENTRY(w, quantities, &count);
    }
    Pprof__Quantity weight = quantity(w, quantities[id].weight, quantities[id].unit);
    WRITE_ENTRY(w, quantities, &weight);
    for (size_t i = 0; i < p->notes.count; i++)
        WRITE_ENTRY(w, comment_text, text_index(w, p->notes.items[i]));

    uint64_t end_ns = p->to_ns < p->duration_ns ? p->to_ns : p->duration_ns;
    Pprof__Profile heading = PPROF__PROFILE__INIT;
    heading.date_ns = (int64_t)(p->date_ns + p->from_ns);
    heading.duration_ns = end_ns > p->from_ns ? (int64_t)(end_ns - p->from_ns) : 0;
    heading.period_quantity = &weight;
    heading.period = p->rate && id <= MEASURE_WAITING ? (int64_t)(SECOND / p->rate) : 1;
    write_part(w, &heading);
}

static bool write_pprof(FILE *out, const export_request *request, failure *why) {
    (void)why;
    const profile *p = request->profile;
    writer w = {p, gzip_begin(out), .texts = json_object(),
                .mapped = allocate(p->modules.count, sizeof(bool)),
                .stack_locations = allocate(p->stacks.count, sizeof(uint32_t))};
    write_heading(&w, request->measure);
    number_locations(&w);
    sample_sums sums = add_up(p, request->measure);
    for (size_t i = 0; i < sums.count; i++)
        write_sample(&w, &sums.items[i], quantities[request->measure - measures].count);
    gzip_end(w.out);

    vector_free(&sums);
    vector_free(&w.path);
    free(w.located);
    free(w.stack_locations);
    free(w.mapped);
    map_free(&w.functions);
    json_decref(w.texts);
    buffer_free(&w.packed);
    return true;
}

const export_format export_pprof = {
    .name = "pprof",
    .summary = "pprof and profile stores",
    .binary = true,
    .write = write_pprof,
};
