// For native libraries that are built for Windows too.
#pragma once

// How .NET calls native functions, and is called by them, unless told otherwise.
#ifdef _WIN32
#define DEFAULT_CALL __stdcall
#else
#define DEFAULT_CALL
#endif

// For a function that only the symbol table names. A DLL has names only for what it exports.
#ifdef _WIN32
#define UNEXPORTED
#else
#define UNEXPORTED static
#endif

#ifdef _WIN32
#include <windows.h>
#define NAME_THREAD(name)                                                                          \
    ((HRESULT(WINAPI *)(HANDLE, PCWSTR))(void (*)(void))GetProcAddress(                            \
        GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription"))(GetCurrentThread(), L##name)
#else
#define NAME_THREAD(name) pthread_setname_np(pthread_self(), name)
#endif
