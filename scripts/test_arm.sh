#!/usr/bin/env bash
# Cross-compiles for arm64, and runs the C tests under qemu-user. Arguments go to ctest.
# usage: scripts/test_arm.sh [-R PATTERN]
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$PWD/build-arm64
sysroot=$folder/sysroot

# The arm64 libraries are unpacked here, by an apt with its own state, and the machine's are left alone.
fetch_sysroot() {
    local state=$folder/apt package
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state")
    mkdir -p "$state"/{lists,archives}/partial
    "${apt[@]}" update
    scripts/packages.sh --libraries | xargs "${apt[@]}" install --download-only --no-install-recommends
    for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$state/unpacked"; done
    # A link such as libz.so -> /lib/... would lead out of the folder.
    find "$state/unpacked" -lname '/*' -printf '%l %p\n' | while read -r to link; do ln -sfnr "$state/unpacked$to" "$link"; done
    mv "$state/unpacked" "$sysroot"
    rm -r "$state"
}

scripts/packages.sh arm
[[ -d $sysroot ]] || fetch_sysroot
cmake -S . -B "$folder" --no-warn-unused-cli --toolchain cmake/arm64.cmake -DCMAKE_SYSROOT="$sysroot" \
    -DMARGENT_TESTS=ON -DMARGENT_WERROR=ON
cmake --build "$folder" --parallel "$(nproc)"
# Emulation is some twenty times slower, so the longest tests are cut or left out.
export MARGENT_EMULATED=1 MARGENT_SEED_COUNT=4 MARGENT_PROBLEMS=32
ctest --test-dir "$folder" --output-on-failure --parallel "$(nproc)" --exclude-regex api_allocation "$@"
