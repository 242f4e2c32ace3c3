#include "os/windows/access.h"

#include "base/buffer.h"

#include <sddl.h>

PSID access_user_of(HANDLE process, access_user *user) {
    HANDLE token;
    if (!OpenProcessToken(process, TOKEN_QUERY, &token))
        return NULL;
    DWORD size;
    bool known = GetTokenInformation(token, TokenUser, user, sizeof *user, &size);
    CloseHandle(token);
    return known ? user->token.User.Sid : NULL;
}

static bool admit(buffer *rules, PSID user) {
    char *name;
    if (!user || !ConvertSidToStringSidA(user, &name))
        return false;
    buffer_format(rules, "(A;;FA;;;%s)", name);
    LocalFree(name);
    return !rules->failed;
}

PSECURITY_DESCRIPTOR access_private(PSID guest) {
    buffer rules = {0};
    // P: nothing is inherited from the folder.
    buffer_add_text(&rules, "D:P(A;;FA;;;BA)(A;;FA;;;SY)");
    access_user self;
    PSECURITY_DESCRIPTOR descriptor = NULL;
    if (admit(&rules, access_user_of(GetCurrentProcess(), &self)) &&
        (!guest || admit(&rules, guest)))
        ConvertStringSecurityDescriptorToSecurityDescriptorA(rules.data, SDDL_REVISION_1,
                                                             &descriptor, NULL);
    buffer_free(&rules);
    return descriptor;
}
