#!/usr/bin/env bash
# Installs the peers, builds margent, and runs one benchmark. docs/performance.md describes them.
# usage: scripts/benchmark.sh oracles|ellipsoid|fit|matrix|repair|smoothing|population|households|inference|rerooting [ARGUMENT...]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
name=${1:?usage: scripts/benchmark.sh oracles|ellipsoid|fit|matrix|repair|smoothing|population|households|inference|rerooting [ARGUMENT...]}
shift

"$root/scripts/packages.sh" build test benchmark
cmake -S "$root" -B "$root/build" -DMARGENT_TESTS=ON >&2
cmake --build "$root/build" --parallel "$(nproc)" --target margent_command bench_oracles bench_ellipsoid bench_rerooting >&2
[[ $name != oracles && $name != ellipsoid ]] || exec "$root/build/tests/bench_$name"

peers=$root/build/peers
wanted=(humanleague ipfn matplotlib mbi pandas pyagrum scipy)
if [[ $name == households ]]; then # apart, since it pins NumPy and pandas
    peers=$root/build/populationsim
    wanted=(populationsim==0.10.0)
fi
[[ -e $peers/ready ]] || {
    /usr/bin/python3 -m venv "$peers"
    "$peers/bin/pip" install --quiet "${wanted[@]}"
    touch "$peers/ready"
}
[[ $name != matrix ]] || "$peers/bin/pip" install --quiet --config-settings "build-dir=$root/build/python-library" POT "$root"
exec "$peers/bin/python" -B "$root/scripts/benchmark/$name.py" "$@"
