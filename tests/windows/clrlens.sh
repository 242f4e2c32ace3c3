#!/usr/bin/env bash
# Linked as `clrlens` into a Windows runtime: clrlens.exe records, and the Linux build reads.
[[ $1 == run ]] || exec "$CLRLENS_TEST_PRODUCT/clrlens" "$@"
dotnet=$(dirname "$0")/dotnet
words=()
for word; do
    [[ $word == "$dotnet" ]] && word=Z:${dotnet//\//\\}.exe
    words+=("$word")
done
exec /usr/lib/wine/wine64 "$CLRLENS_TEST_PRODUCT/windows/clrlens.exe" "${words[@]}" \
    > >(sed -u 's/\r$//')
