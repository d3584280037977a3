#!/usr/bin/env bash
# Checks the R package's tarball outside the checkout, and compares the command, Python and R.
# It follows scripts/test.sh, whose command and Python package it uses.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD

scripts/package.sh r
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# An empty repository keeps the check off the network.
mkdir -p "$scratch/src/contrib"
touch "$scratch/src/contrib/PACKAGES"
echo "options(repos = c(CRAN = 'file://$scratch'))" >"$scratch/profile"
if ! R_PROFILE_USER=$scratch/profile R CMD check --no-manual --output="$scratch" dist/margent_*.tar.gz ||
    grep -E '^Status: .*(ERROR|WARNING)' "$scratch/margent.Rcheck/00check.log"; then
    tail -n 60 "$scratch"/margent.Rcheck/{00install.out,tests/*.Rout*} >&2 || true
    exit 1
fi

# Compiling the library takes minutes, so the copy that was checked also serves tests/install/run.sh.
rm -rf build/r-library
mkdir -p build/r-library
cp -r "$scratch/margent.Rcheck/margent" build/r-library

# From the checkout too, with the library that is already built.
mkdir "$scratch/library"
MARGENT_BUILD=$root/build R CMD INSTALL --clean --library="$scratch/library" r
R_LIBS=$scratch/library build/python/bin/python -B -m pytest -q -p no:cacheprovider tests/clients
