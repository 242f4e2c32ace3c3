// For native libraries that are built for Windows too.
#pragma once

// How .NET calls native functions, and is called by them, unless told otherwise.
#ifdef _WIN32
#define DEFAULT_CALL __stdcall
#else
#define DEFAULT_CALL
#endif
