// A command's ring (see recording/request.h), as the runtime passes it on.
#pragma once

#include "clr/com.h"

// For DllGetClassObject, with any class id but the agent's. `runtime` is NULL while the library is
// loaded without being the runtime's profiler.
hresult clr_doorbell(clr *runtime, const com_guid *id);

// The agent provides this. It runs on the runtime's diagnostics thread, which serves every other
// tool as well, so it must not wait.
void clr_rung(clr *runtime, uint64_t ticket);
