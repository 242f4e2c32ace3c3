#!/usr/bin/env bash
# package.sh BUILD OUT TARGET=FOLDER...
#
# Packs the binaries in each FOLDER as a tarball or a zip, and all of them as one .NET tool package.
set -euo pipefail
shopt -s nullglob
umask 022

version=$("$1/clrlens" --version | cut -d ' ' -f 2)
share=$1/share
declare -A folders
for each in "${@:3}"; do folders[${each%%=*}]=${each#*=}; done
rm -rf "$2"
mkdir -p "$2"
out=$(realpath "$2")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

add_licences() {
    install -D -m 644 LICENSE "$2/LICENSE"
    scripts/dist/notices.sh "$1" >"$2/THIRD-PARTY-NOTICES.txt"
}

# The SDK picks the folder for its own platform, and from .NET 10 on it can run a native program.
# With no managed launcher between, the recorded program inherits the caller's signals and limits.
add_to_tool() {
    local folder=$stage/tool/tools/net10.0/$1
    install -D -t "$folder" "${@:2}"
    add_licences "$1" "$folder"
    cat >"$folder/DotnetToolSettings.xml" <<XML
<?xml version="1.0" encoding="utf-8"?>
<DotNetCliTool Version="2">
  <Commands>
    <Command Name="clrlens" EntryPoint="${2##*/}" Runner="executable" />
  </Commands>
</DotNetCliTool>
XML
}

# add_other_agent TARGET FILE: lets a command attach to processes that have the other C library.
add_other_agent() {
    [[ -z ${folders[$1]-} ]] || install "${folders[$1]}/libclrlens.so" "$2"
}

pack_linux() {
    local name=clrlens-$version-$1 binaries=$stage/$1
    install -D -t "$binaries" "$2/clrlens" "$2/libclrlens.so"
    case $1 in
    linux-x64) add_other_agent linux-musl-x64 "$binaries/libclrlens-musl.so" ;;
    linux-musl-x64) add_other_agent linux-x64 "$binaries/libclrlens-glibc.so" ;;
    esac
    scripts/dist/install.sh "$binaries" "$share" "$stage/$name"
    add_licences "$1" "$stage/$name/share/doc/clrlens"
    # Files only: an entry for a folder would reset the mode of the user's own ~/.local/share.
    (cd "$stage" && find "$name" -type f | sort |
        tar -czf "$out/$name.tar.gz" --owner=0 --group=0 --numeric-owner -T -)
    add_to_tool "$1" "$binaries/clrlens" "$binaries"/*.so
}

pack_windows() {
    local name=clrlens-$version-$1 files=("$2/clrlens.exe" "$2"/clrlens-*.dll)
    install -D -t "$stage/$name" "${files[@]}"
    add_licences "$1" "$stage/$name"
    (cd "$stage" && zip -qrX "$out/$name.zip" "$name")
    add_to_tool "$1" "${files[@]}"
}

for target in "${!folders[@]}"; do
    case $target in
    win-*) pack_windows "$target" "${folders[$target]}" ;;
    *) pack_linux "$target" "${folders[$target]}" ;;
    esac
done

sed "s/@VERSION@/$version/" scripts/dist/clrlens.nuspec >"$stage/tool/clrlens.nuspec"
dotnet pack "$stage/tool/clrlens.nuspec" --output "$out" >"$stage/log" || { cat "$stage/log" && exit 1; }

(cd "$out" && sha256sum -- clrlens* >SHA256SUMS)
printf '%s\n' "$2"/*
