// speedscope's own format: one "sampled" profile for each thread, over shared frames.
#include "export/json_text.h"
#include "export/sequence.h"
#include "profile/allocate.h"

#include <inttypes.h>

typedef struct {
    const sequence_step *first;
    const sequence_step *end;
    uint64_t total;
} thread_steps;

typedef VECTOR(thread_steps) threads_steps;

typedef struct {
    FILE *out;
    const profile *p;
    const measure *measure;
    VECTOR(uint32_t) methods; // in the order of the shared frames
    char **indices;           // by method id, its index there, as text
    VECTOR(const char *) path;
} document;

static int compare_threads(const void *left, const void *right) {
    const thread_steps *a = left;
    const thread_steps *b = right;
    if (a->total != b->total)
        return a->total < b->total ? 1 : -1;
    return a->first < b->first ? -1 : 1;
}

// The heaviest first, which is the one that speedscope opens on.
static threads_steps split_by_thread(const sequence *steps) {
    threads_steps threads = {0};
    for (size_t i = 0; i < steps->count; i++) {
        const sequence_step *step = &steps->items[i];
        if (!threads.count || step->thread != step[-1].thread)
            vector_add(&threads, (thread_steps){.first = step});
        threads.items[threads.count - 1].end = step + 1;
        threads.items[threads.count - 1].total += step->weight;
    }
    if (threads.count)
        qsort(threads.items, threads.count, sizeof *threads.items, compare_threads);
    return threads;
}

static void print_stack(document *d, uint32_t stack) {
    for (; stack; stack = d->p->stacks.items[stack].parent) {
        uint32_t method = d->p->stacks.items[stack].method;
        if (!d->indices[method]) {
            d->indices[method] = allocate_text(",%zu", d->methods.count);
            vector_add(&d->methods, method);
        }
        vector_add(&d->path, d->indices[method]);
    }
    for (bool first = true; d->path.count; first = false)
        fputs(d->path.items[--d->path.count] + first, d->out);
}

static void print_thread(document *d, const thread_steps *steps) {
    static const char *const units[] = {
        [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "none"};
    const profile_thread *thread = &d->p->threads.items[steps->first->thread];
    fputs("{\"type\":\"sampled\",\"name\":", d->out);
    json_text_print(d->out, "%s: %s (%" PRIu64 ")", d->p->processes.items[thread->process].name,
                    *thread->name ? thread->name : "thread", thread->system_id);
    fprintf(d->out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 ",\n\"samples\":[",
            units[d->measure->unit], steps->total);
    for (const sequence_step *step = steps->first; step < steps->end; step++) {
        fputs(step == steps->first ? "[" : ",[", d->out);
        print_stack(d, step->stack);
        fputc(']', d->out);
    }
    fputs("],\n\"weights\":[", d->out);
    for (const sequence_step *step = steps->first; step < steps->end; step++)
        fprintf(d->out, "%s%" PRIu64, step == steps->first ? "" : ",", step->weight);
    fputs("]}", d->out);
}

static void print_frames(const document *d) {
    for (size_t i = 0; i < d->methods.count; i++) {
        fputs(i ? ",\n{\"name\":" : "\n{\"name\":", d->out);
        json_text_print(d->out, "%s", profile_method_name(d->p, d->methods.items[i]));
        fputs(",\"file\":", d->out);
        json_text_print(d->out, "%s", profile_method_module(d->p, d->methods.items[i]));
        fputc('}', d->out);
    }
}

static bool write_speedscope(FILE *out, const export_request *request, failure *why) {
    const profile *p = request->profile;
    sequence steps = sequence_build(p, request->measure);
    if (!steps.count)
        return fail(why, "there are no samples of %s, and speedscope opens no empty profile",
                    request->measure->title);
    threads_steps threads = split_by_thread(&steps);
    document d = {out, p, request->measure, .indices = allocate(p->methods.count, sizeof(char *))};
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
          "\"exporter\":\"clrlens\",\"activeProfileIndex\":0,\"name\":",
          out);
    const profile_thread *heaviest = &p->threads.items[threads.items->first->thread];
    json_text_print(out, "%s, %s", p->processes.items[heaviest->process].name,
                    request->measure->title);
    fputs(",\"profiles\":[", out);
    for (size_t i = 0; i < threads.count; i++) {
        fputs(i ? ",\n" : "\n", out);
        print_thread(&d, &threads.items[i]);
    }
    fputs("],\n\"shared\":{\"frames\":[", out);
    print_frames(&d);
    fputs("]}}\n", out);

    for (size_t i = 0; i < d.methods.count; i++)
        free(d.indices[d.methods.items[i]]);
    free(d.indices);
    vector_free(&d.methods);
    vector_free(&d.path);
    vector_free(&threads);
    vector_free(&steps);
    return true;
}

const export_format export_speedscope = {
    .name = "speedscope",
    .summary = "speedscope: each thread's samples in order of time",
    .write = write_speedscope,
};
