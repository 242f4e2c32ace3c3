#include "clr/framework.h"

#include "clr/com.h"

#include <stdlib.h>
#include <string.h>

enum {
    INFO2_GET_THREAD_APP_DOMAIN = 48
};

#define USE_PROFILE_IMAGES UINT64_C(0x20000000)
#define DISABLE_TRANSPARENCY_CHECKS UINT64_C(0x40000000)
#define DISABLE_ALL_NATIVE_IMAGES UINT64_C(0x80000000) // came with ICorProfilerInfo4

bool clr_is_held_to_oldest_api(void) {
    const char *value = getenv(CLR_API_VARIABLE);
    return value && (strcmp(value, "4.0") == 0 || strcmp(value, "4") == 0);
}

clr_domain clr_current_domain(clr *runtime) {
    clr_thread thread = clr_current_thread(runtime);
    clr_domain domain = 0;
    return thread && COM_CALL(runtime->info, INFO2_GET_THREAD_APP_DOMAIN, thread, &domain) >= 0
               ? domain
               : 0;
}

clr_events clr_events_for_rewriting(const clr *runtime) {
    if (!runtime->version.is_framework)
        return 0;
    // The older flag still lets in the images of `ngen /profile`.
    return DISABLE_TRANSPARENCY_CHECKS |
           (runtime->version.info >= 4 ? DISABLE_ALL_NATIVE_IMAGES : USE_PROFILE_IMAGES);
}
