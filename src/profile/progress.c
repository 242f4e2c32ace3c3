#include "profile/progress.h"

#include "os/system.h"
#include "os/terminal.h"
#include "os/thread.h"

#include <stdatomic.h>

#define PATIENCE_NS SECOND
#define REDRAW_NS (200 * MILLISECOND)

static const char *_Atomic activity;
static atomic_int percent; // negative when it is not known
static uint64_t first_begun_ns;
static os_thread *painter;
static os_event ended;

static void paint(void *unused) {
    (void)unused;
    int widest = 0;
    while (!os_event_wait(&ended, REDRAW_NS)) {
        uint64_t elapsed = os_now_ns() - first_begun_ns;
        if (elapsed < PATIENCE_NS)
            continue;
        char share[16] = "";
        char line[100];
        int known = percent;
        if (known >= 0)
            snprintf(share, sizeof share, ", %d%%", known);
        int width = snprintf(line, sizeof line, "clrlens: %s%s (%u s)", activity, share,
                             (unsigned)(elapsed / SECOND));
        widest = width > widest ? width : widest;
        fprintf(stderr, "\r%-*s", widest, line);
        fflush(stderr);
    }
    if (widest)
        fprintf(stderr, "\r%*s\r", widest, "");
    fflush(stderr);
}

void progress_begin(const char *doing) {
    activity = doing;
    percent = -1;
    if (!first_begun_ns)
        first_begun_ns = os_now_ns();
    if (!painter && terminal_is_attached(stderr))
        painter = os_thread_start("clrlens status", paint, NULL);
}

void progress_advance(uint64_t done, uint64_t whole) {
    percent = whole ? (int)(100 * (double)done / (double)whole) : -1;
}

void progress_end(void) {
    if (!painter)
        return;
    os_event_raise(&ended);
    os_thread_join(painter);
    painter = NULL;
}
