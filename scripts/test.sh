#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs the tests.
# usage: scripts/test.sh [--sanitize]
set -euo pipefail
cd "$(dirname "$0")/.."

folder=build sanitize=OFF
if [[ ${1:-} == --sanitize ]]; then
    folder=build-sanitize sanitize=ON
    export ASAN_OPTIONS=detect_stack_use_after_return=1
fi

scripts/packages.sh build test
cmake -S . -B "$folder" -DMARGENT_TESTS=ON -DMARGENT_WERROR=ON -DMARGENT_SANITIZE="$sanitize"
cmake --build "$folder" --parallel "$(nproc)"
ctest --test-dir "$folder" --output-on-failure --parallel "$(nproc)"
MARGENT=$PWD/$folder/margent /usr/bin/python3 -B -m pytest -q -p no:cacheprovider tests/cli tests/docs
[[ $sanitize == OFF ]] || exit 0

/usr/bin/python3 -m venv build/python
build/python/bin/pip install --quiet distributed pandas pytest scipy
# The rest is large, and imported too seldom to be worth compiling.
build/python/bin/pip install --quiet --no-compile --config-settings build-dir=build/python-library \
    '.[arrow,dask,mbi]' 'opendp[mbi]==0.16.0' duckdb openpyxl
build/python/bin/python -B -m pytest -q -p no:cacheprovider tests/python

# OpenDP pins mbi and polars, so their later major versions get a run of their own.
build/python/bin/pip install --quiet --no-compile --no-deps --upgrade --target build/python-newest \
    mbi==2.0.0 polars==2.2.0 polars-runtime-32==2.2.0
PYTHONPATH=build/python-newest build/python/bin/python -B -m pytest -q -p no:cacheprovider \
    tests/python/test_{arrow,private}.py

# Frames again, on the oldest pandas and NumPy that pyproject.toml allows, and no extra. The package is the one built.
/usr/bin/python3 -m venv build/python-oldest
grep '^dependencies' pyproject.toml | grep -o '[a-z-]*>=[0-9.]*' | sed 's/>=/==/' |
    xargs build/python-oldest/bin/pip install --quiet pytest
ln -sfn "$PWD"/build/python/lib/python3*/site-packages/margent build/python-oldest/lib/python3*/site-packages/
build/python-oldest/bin/python -B -m pytest -q -p no:cacheprovider tests/python/test_{frames,models}.py
