// The `dotnet` command for a runtime pack, which has libhostfxr but no executable.

int hostfxr_main(int argc, char **argv);

int main(int argc, char **argv) {
    return hostfxr_main(argc, argv);
}
