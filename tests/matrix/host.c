// The `dotnet` command for a runtime pack, which has libhostfxr but no executable.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *library = dlopen("libhostfxr.so", RTLD_NOW);
    int (*run)(int, char **) =
        library ? (int (*)(int, char **))dlsym(library, "hostfxr_main") : NULL;
    if (run)
        return run(argc, argv);
    fprintf(stderr, "%s\n", dlerror());
    return 127;
}
