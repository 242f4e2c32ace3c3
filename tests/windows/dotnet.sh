#!/usr/bin/env bash
# Linked as `dotnet` into a Windows runtime: runs an assembly there, with Linux's line ends.
exec /usr/lib/wine/wine64 "$(dirname "$0")/dotnet.exe" "$@" > >(sed -u 's/\r$//')
