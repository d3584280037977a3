#!/usr/bin/env bash
# Installs the packages in dist/ and the last commit as users would, and runs the main job from each,
# outside the checkout. It installs the .deb on this machine, and removes it again.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
as_root=()
((EUID == 0)) || as_root=(sudo)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"; "${as_root[@]}" dpkg --purge margent &>/dev/null' EXIT
cp -r "$root/examples" "$scratch"
cd "$scratch"

fits() {
    local summary
    summary=$("$@" examples/hair-eye-sex)
    grep 'entropy is 3.070164' <<<"$summary"
}

check_python() {
    /usr/bin/python3 -m venv "$1"
    "$1/bin/pip" install --quiet "$2"
    fits "$1/bin/margent" fit
    fits "$1/bin/python" -c 'import sys, margent; print(margent.fit(sys.argv[1]))'
}

echo "== the .deb"
"${as_root[@]}" apt-get install -qq --reinstall "$root"/dist/margent_*.deb >/dev/null
fits /usr/bin/margent fit
contents=$(dpkg --listfiles margent)
grep 'man1/margent.1' <<<"$contents"
grep 'doc/margent/licenses/glpk' <<<"$contents"
grep 'bash-completion/completions/margent' <<<"$contents"
exported=$(nm --dynamic --defined-only --just-symbols "$(grep 'libmargent.so$' <<<"$contents")")
if grep -v '^margent_' <<<"$exported"; then exit 1; fi
read -ra flags <<<"$(pkg-config --cflags --libs margent)"
cc examples/c/fit_tables.c "${flags[@]}" -o by-pkg-config
fits ./by-pkg-config
"${as_root[@]}" dpkg --purge margent >/dev/null

echo "== cmake --install"
cmake --install "$root/build" --prefix "$scratch/prefix" >/dev/null
cmake -S "$root/tests/install" -B client -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build client >/dev/null
fits client/fit_tables

echo "== the wheel"
check_python wheel "$root"/dist/margent-*.whl
notices=$(echo wheel/lib/*/site-packages/margent-*.dist-info/licenses)
grep --max-count=1 'The OpenBLAS Project' "$notices/openblas-serial"
grep --max-count=1 'GNU LESSER GENERAL' "$notices/common/LGPL-3"
for library in wheel/lib/*/site-packages/margent.libs/*; do
    name=$(basename "$library" | sed -E 's/^lib([a-z0-9]+)-.*/\1/; s/^gslcblas$/gsl/; s/^(amd|colamd|suitesparseconfig)$/suitesparse/')
    ls "$notices/$name"
done
libraries=$(ldd wheel/lib/*/site-packages/margent/libmargent.so)
if grep -E 'gsl|glpk|blas|gomp|yajl|csv|utf8proc' <<<"$libraries" | grep -v margent.libs; then exit 1; fi

echo "== the R package's tarball"
tarball=$(echo "$root"/dist/margent_*.tar.gz)
mkdir r-library
if [[ $root/build/r-library/margent/DESCRIPTION -nt $tarball ]]; then
    cp -r "$root/build/r-library/margent" r-library # as scripts/test_r.sh installed it from this tarball
else
    R CMD INSTALL --library=r-library "$tarball"
fi
awk '/^```/ { shown = ($0 == "```r"); next } shown' "$root/README.md" >readme.R
printed=$(R_LIBS=$scratch/r-library Rscript readme.R)
grep '0.4372' <<<"$printed"
fits env R_LIBS="$scratch/r-library" Rscript -e 'margent::fit(commandArgs(TRUE))'
libraries=$(ldd r-library/margent/libs/margent.so)
grep "$scratch/r-library/margent/libs/libmargent" <<<"$libraries"

echo "== pip install git+file://"
check_python source "git+file://$root"
echo "Every installation works."
