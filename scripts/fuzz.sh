#!/usr/bin/env bash
# Fuzzes the readers, or with `solve` the solvers too, with libFuzzer under the sanitizers.
# An input that fails is saved in build-fuzz.
# usage: scripts/fuzz.sh SECONDS|quick [csv|problem|model|uai|solve]...
# A timed run keeps its corpus for the next. `quick` is a short, repeatable run from the seeds alone.
set -euo pipefail
export LC_COLLATE=C
cd "$(dirname "$0")/.."

length=${1:?usage: scripts/fuzz.sh SECONDS|quick [csv|problem|model|uai|solve]...}
shift
targets=("$@")
((${#targets[@]})) || targets=(csv problem model uai)

scripts/packages.sh build test lint
cmake -S . -B build-fuzz -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None -DMARGENT_TESTS=ON -DMARGENT_SANITIZE=ON \
    -DMARGENT_FUZZ=ON -DCMAKE_C_FLAGS="-O1 -Wno-pass-failed -fsanitize=fuzzer-no-link -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION" >/dev/null
cmake --build build-fuzz --parallel "$(nproc)" --target "${targets[@]/#/fuzz_}" >/dev/null

for target in "${targets[@]}"; do
    corpus=build-fuzz/corpus/$target
    limits=(-max_total_time="$length")
    if [[ $length == quick ]]; then
        corpus+=-quick
        # The clock decides when a corpus is reloaded, and compared values include addresses.
        limits=(-seed=1 -runs=50000 -reload=0 -use_cmp=0)
        rm -rf "$corpus"
    fi
    mkdir -p "$corpus" build-fuzz/results
    # By name, since file systems list a folder in different orders.
    seeds=$(printf '%s,' tests/fuzz/seeds/"${target/solve/csv}"/*)
    log=build-fuzz/$target.log
    build-fuzz/tests/fuzz/fuzz_"$target" "${limits[@]}" -timeout=20 -max_len=4096 -dict=tests/fuzz/words.dict \
        -artifact_prefix="build-fuzz/$target-" -seed_inputs="${seeds%,}" "$corpus" 2>"$log" || {
        tail -n 60 "$log" >&2
        exit 1
    }
    echo "$target: $(tail -n 1 "$log")"
done
