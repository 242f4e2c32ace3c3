#!/usr/bin/env bash
# install.sh BINARIES SHARE PREFIX: lays out a Linux installation, for `make install` or a tarball.
set -euo pipefail

binaries=$1
share=$2
prefix=$3

install -D "$binaries/clrlens" "$prefix/bin/clrlens"
install -D -t "$prefix/lib/clrlens" "$binaries"/libclrlens*.so
install -D -m 644 LICENSE "$prefix/share/doc/clrlens/LICENSE"
while read -r file; do
    install -D -m 644 "$share/$file" "$prefix/share/$file"
done < <(find "$share" -type f -printf '%P\n')
