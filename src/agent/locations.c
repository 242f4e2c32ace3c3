#include "agent/locations.h"

struct locations {
    dictionary *dictionary;
};

locations *locations_new(session *s) {
    locations *l = malloc(sizeof *l);
    if (l)
        l->dictionary = session_dictionary(s);
    return l;
}

void locations_free(locations *l) {
    free(l);
}

size_t locations_frames(locations *l, uintptr_t address, const clr_code *code,
                        const catalog_method *method, uint32_t frames[LOCATIONS_MAX_FRAMES]) {
    (void)address;
    (void)code;
    frames[0] = dictionary_frame(l->dictionary, method->id, 0, 0, 0);
    return 1;
}

void locations_forget_unloaded(locations *l) {
    (void)l;
}
