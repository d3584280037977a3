#!/usr/bin/env bash
# Installs what is missing, builds build/margent, and runs the main job on the examples.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh build
cmake -S . -B build
cmake --build build --parallel "$(nproc)"

show() {
    printf '\n$ margent %s\n' "$*"
    build/margent "$@"
}

show check examples/three-votes || (($? == 1)) # these tables are inconsistent, which is exit 1
show repair examples/three-votes
show fit examples/hair-eye-sex -o build/demo
show query build/demo/model.json --over hair --given eye=blue,sex=female
