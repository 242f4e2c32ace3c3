// What the test programs import from libc, for when they run under Wine. Linux is still underneath,
// so a program's own measure of its processor time comes from there, and not by the agent's way.
#include <stdint.h>
#include <windows.h>

#ifdef _WIN64
enum {
    CLOCK_GETTIME = 228,
    GETPPID = 110,
    GETRANDOM = 318,
    GETTID = 186,
};
#define SYSTEM_CALL(result, number, a, b, c)                                                       \
    __asm__ volatile("syscall"                                                                     \
                     : "=a"(result)                                                                \
                     : "a"(number), "D"(a), "S"(b), "d"(c)                                         \
                     : "rcx", "r11", "memory")
#else
enum {
    CLOCK_GETTIME = 403, // with 64-bit seconds
    GETPPID = 64,
    GETRANDOM = 355,
    GETTID = 224,
};
#define SYSTEM_CALL(result, number, a, b, c)                                                       \
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(number), "b"(a), "c"(b), "d"(c) : "memory")
#endif

static intptr_t ask_linux(intptr_t number, intptr_t a, intptr_t b, intptr_t c) {
    intptr_t result = 0;
    SYSTEM_CALL(result, number, a, b, c);
    return result;
}

int WINAPI clock_gettime(int clock, int64_t *time) {
    return (int)ask_linux(CLOCK_GETTIME, clock, (intptr_t)time, 0);
}

int WINAPI getppid(void) {
    return (int)ask_linux(GETPPID, 0, 0, 0);
}

int WINAPI gettid(void) {
    return (int)ask_linux(GETTID, 0, 0, 0);
}

intptr_t WINAPI getrandom(void *bytes, intptr_t size, int flags) {
    return ask_linux(GETRANDOM, (intptr_t)bytes, size, flags);
}

// The programs wait for no file.
int WINAPI poll(void *files, intptr_t count, int milliseconds) {
    (void)files, (void)count;
    Sleep((DWORD)milliseconds);
    return 0;
}

// The programs map no file.
void *WINAPI mmap(void *at, size_t size, int protection, int flags, int file, int64_t offset) {
    (void)protection, (void)flags, (void)file, (void)offset;
    return VirtualAlloc(at, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

int WINAPI munmap(void *at, size_t size) {
    (void)size;
    return VirtualFree(at, 0, MEM_RELEASE) ? 0 : -1;
}
