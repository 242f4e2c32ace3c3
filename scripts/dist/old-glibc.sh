#!/usr/bin/env bash
# old-glibc.sh CC VERSION DIR
#
# Fills DIR with libraries to link against, which offer only what glibc had at VERSION. They hold
# names and no code. glibc keeps every old version of a function, so its own symbol table says what
# there was. A call to anything newer fails to link.
set -euo pipefail

cc=$1
version=$2
dir=$3

# Prints "LIBRARY VERSION NAME TYPE SIZE" for the newest version of each symbol that is old enough.
old_symbols() {
    readelf --wide --dyn-syms "$("$cc" "-print-file-name=$1")" | awk -v library="$1" -v floor="$version" '
        function rank(text, parts) {
            split(text, parts, ".")
            return parts[1] * 10000 + parts[2] * 100 + parts[3]
        }
        $7 != "UND" && split($8, named, /@+GLIBC_/) == 2 && named[2] ~ /^[0-9]/ {
            name = named[1]
            if (rank(named[2]) > rank(floor)) {
                if (named[2] == "2.32" || named[2] == "2.34") moved[name] = 1
            } else if (rank(named[2]) > rank(best[name])) {
                best[name] = named[2]
                kind[name] = ($4 == "OBJECT" ? "object " : "function ") $3
            }
        }
        # glibc 2.32 and 2.34 took these in from libraries of their own, and gave each a new version.
        function home(name) {
            if (!(name in moved) || name == "__libc_start_main") return library
            if (name ~ /^(_*pthread|sem)_/) return "libpthread.so.0"
            if (name ~ /^(timer|shm)_/) return "librt.so.1"
            return name ~ /^dl/ ? "libdl.so.2" : "elsewhere"
        }
        END { for (name in kind) print home(name), best[name], name, kind[name] }'
}

make_library() {
    local symbols
    symbols=$(awk -v library="$1" '$1 == library' "$dir/symbols")
    awk 'BEGIN { print ".section .note.GNU-stack, \"\"" }
        { print $4 == "object" ? ".data; .balign 32" : ".text" }
        { printf ".globl %s; .type %s, %%%s; %s: ", $3, $3, $4, $3 }
        { print $4 == "object" ? ".zero " $5 "; .size " $3 ", " $5 : ".zero 4" }' \
        <<<"$symbols" >"$dir/$1.s"
    awk '{ names[$2] = names[$2] " " $3 ";" }
        END { for (v in names) print "GLIBC_" v " {" names[v] " };" }' <<<"$symbols" >"$dir/$1.map"
    "$cc" -shared -nostdlib "-Wl,-soname,$1,--version-script,$dir/$1.map" -o "$dir/$1" "$dir/$1.s"
}

mkdir -p "$dir"
{ old_symbols libc.so.6 && old_symbols libm.so.6; } | sort >"$dir/symbols"
for library in libc.so.6 libm.so.6 libpthread.so.0 librt.so.1 libdl.so.2; do
    make_library "$library"
done

# What -lm and -lc find. The real loader has the thread-local storage and the stack guard.
loader=$(readelf -d "$("$cc" -print-file-name=libc.so.6)" | grep -o 'ld-linux[^]]*')
echo "INPUT(AS_NEEDED(libm.so.6))" >"$dir/libm.so"
echo "GROUP(libpthread.so.0 AS_NEEDED(librt.so.1 libdl.so.2) libc.so.6 -l:libc_nonshared.a" \
    "AS_NEEDED(-l:$loader))" >"$dir/libc.so"
