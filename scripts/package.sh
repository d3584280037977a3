#!/usr/bin/env bash
# Makes in dist/ the R package's tarball, a .deb, and a wheel that carries its libraries.
# usage: scripts/package.sh [r]    with r, only the first
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh build r
rm -rf build/r-source dist/margent_*.tar.gz
mkdir -p build/r-source dist
cp -r r build/r-source/margent
# The tarball carries the library's sources, where r/configure looks for them.
mkdir -p build/r-source/margent/tools/library
cp -r CMakeLists.txt cmake include src LICENSE build/r-source/margent/tools/library
(cd dist && R CMD build ../build/r-source/margent)
[[ ${1:-} != r ]] || exit 0

scripts/packages.sh package
rm -f dist/margent_*.deb dist/margent-*.whl
cmake -S . -B build
cmake --build build --parallel "$(nproc)"
cpack --config build/CPackConfig.cmake -B build/deb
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
