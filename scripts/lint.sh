#!/usr/bin/env bash
# Runs the linters on all code and the type check on the Python source.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh build test r lint
tools=build/lint-tools
[[ -x $tools/bin/mypy ]] || {
    /usr/bin/python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet ruff mypy numpy pandas-stubs matplotlib distributed
}
cmake -S . -B build/lint -DMARGENT_TESTS=ON >/dev/null

"$tools/bin/python" scripts/layers.py
git ls-files -z '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
git ls-files -z '*.sh' '*.bash' .ci/run r/configure r/cleanup | xargs -0 shellcheck
"$tools/bin/ruff" check --no-cache
"$tools/bin/ruff" format --no-cache --check
"$tools/bin/mypy" --cache-dir build/mypy python scripts
git ls-files -z '*.c' ':!r' | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build/lint --quiet
clang-tidy --quiet r/src/*.c -- -std=c11 -Iinclude -isystem "$(Rscript -e 'cat(R.home("include"))')"
