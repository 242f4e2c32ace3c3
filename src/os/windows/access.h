// Who a process belongs to, and who may open what we create.
#pragma once

#include <stdbool.h>
#include <windows.h>

typedef union {
    TOKEN_USER token;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} access_user;

// The SID of the process's user, stored in `user`; NULL if it may not be read.
PSID access_user_of(HANDLE process, access_user *user);

// Admits our user, the administrators, the system, and `guest` unless that is NULL. The caller
// passes the result to LocalFree. NULL on failure.
PSECURITY_DESCRIPTOR access_private(PSID guest);
