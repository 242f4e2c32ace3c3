// The profiles that wait to be sent, and the thread that sends them, oldest first. Nothing here
// makes its caller wait for the server. Trouble is reported on stderr, at most once a minute.
#pragma once

#include "cli/push/pyroscope.h"

typedef struct outbox outbox;

// Connects to nothing yet. `choices` must outlive it.
outbox *outbox_open(const push_choices *choices, failure *why);

// Takes the profile. Drops the oldest ones to keep within the choices' size.
void outbox_add(outbox *o, pyroscope_profile profile);

// Gives what is left a few seconds, says what became of all the profiles, and frees the outbox.
// False if there were some, and none arrived.
bool outbox_close(outbox *o);
