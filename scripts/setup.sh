#!/usr/bin/env bash
# Installs what building, testing and benchmarking need and this machine lacks: Debian's packages,
# the .NET SDK (into build/dotnet) and the npm packages. Does nothing when all is there.
# Given names of Debian packages, it installs only those.
set -euo pipefail
cd "$(dirname "$0")/.."

DOTNET_CHANNEL=10.0

as_root() {
    if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

# Both read a list in the form of scripts/debian-packages.txt.
missing_debian_packages() {
    local installed package command
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Package}:${Architecture} \n')
    while read -r package command; do
        [[ -z $package || $package == '#'* ]] && continue
        [[ -n $command ]] && command -v "$command" >/dev/null && continue
        grep -q "^installed\( .*\)\? $package " <<<"$installed" || echo "$package"
    done
}

install_debian_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "setup: not Debian, so install the likes of scripts/debian-packages.txt yourself" >&2
        return
    fi
    local missing
    mapfile -t missing < <(missing_debian_packages)
    [[ ${#missing[@]} -eq 0 ]] && return
    echo "setup: installing ${missing[*]}" >&2
    [[ ${missing[*]} != *:i386* ]] || as_root dpkg --add-architecture i386
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}"
}

# Debian does not package the SDK. The Makefile puts build/dotnet on the PATH.
install_dotnet() {
    local sdks
    sdks=$(PATH=$PWD/build/dotnet:$PATH dotnet --list-sdks 2>/dev/null) || true
    grep -q "^$DOTNET_CHANNEL\." <<<"$sdks" && return
    echo "setup: installing the .NET $DOTNET_CHANNEL SDK into build/dotnet" >&2
    mkdir -p build
    curl -fsSL -o build/dotnet-install.sh https://dot.net/v1/dotnet-install.sh
    bash build/dotnet-install.sh --channel "$DOTNET_CHANNEL" --install-dir build/dotnet --no-path
}

install_npm_packages() {
    cmp -s package-lock.json node_modules/.installed-lock.json && return
    echo "setup: installing the npm packages" >&2
    npm ci --no-audit --no-fund --loglevel=error >&2
    cp package-lock.json node_modules/.installed-lock.json
}

if [[ $# -gt 0 ]]; then
    install_debian_packages < <(printf '%s\n' "$@")
    exit
fi
install_debian_packages <scripts/debian-packages.txt
install_dotnet
install_npm_packages
