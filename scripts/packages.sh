#!/usr/bin/env bash
# Installs the Debian packages that are missing for each named purpose.
# usage: scripts/packages.sh build|test|arm|package|r|lint|benchmark...
#        scripts/packages.sh --libraries    only names those that the C code and its tests link to
set -euo pipefail

libraries="libgsl-dev libglpk-dev libopenblas-serial-dev libcsv-dev libgmp-dev libltdl-dev
           libsuitesparse-dev libutf8proc-dev libyajl-dev zlib1g-dev"
test_libraries="libcmocka-dev libjansson-dev"
if [[ ${1:-} == --libraries ]]; then
    echo "$libraries $test_libraries"
    exit
fi

declare -A needs=(
    [build]="build-essential cmake $libraries"
    [arm]="cmake make gcc-aarch64-linux-gnu libc6-dev-arm64-cross locales qemu-user"
    [test]="$test_libraries locales python3-pytest python3-scipy python3-venv chromium strace"
    [package]="dpkg-dev file git pkg-config python3-venv"
    [r]="r-base-dev r-cran-mass r-cran-survey r-cran-testthat r-cran-tibble"
    [lint]="clang clang-format clang-tidy libclang-rt-dev shellcheck python3-venv"
    [benchmark]="python3-venv r-base-core r-cran-mass r-cran-survey toulbar2 time"
)

missing=()
for purpose in "$@"; do
    for package in ${needs[$purpose]}; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
done
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
