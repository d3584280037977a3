#!/usr/bin/env bash
# Makes dist/margent_*.deb, and a wheel that carries its libraries.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh build package
rm -f dist/margent_*.deb dist/margent-*.whl
cmake -S . -B build
cmake --build build --parallel "$(nproc)"
cpack --config build/CPackConfig.cmake -B build/deb
mkdir -p dist
mv build/deb/*.deb dist

tools=$PWD/build/wheel-tools
/usr/bin/python3 -m venv "$tools"
"$tools/bin/pip" install --quiet auditwheel patchelf
rm -rf build/wheel
"$tools/bin/pip" wheel --quiet --no-deps --config-settings build-dir=build/python-library --wheel-dir build/wheel .
PATH=$tools/bin:$PATH auditwheel repair --wheel-dir dist build/wheel/*.whl 2>build/wheel/log || {
    cat build/wheel/log >&2
    exit 1
}
ls dist
