#include "os/channel.h"

#include <inttypes.h>
#include <stdio.h>

void channel_listener_name(uint64_t ticket, char name[CHANNEL_NAME_SIZE]) {
    snprintf(name, CHANNEL_NAME_SIZE, "clrlens-%016" PRIx64, ticket);
}
