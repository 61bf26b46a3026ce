#!/bin/sh
# Runs inside the image, in a mounted folder. build.sh starts it.
set -eu
fail() {
    echo "The image is faulty: $1" >&2
    exit 1
}
kernels() {
    find "$NUMBA_CACHE_DIR" -name '*.nbc' -exec cksum {} + | sort
}

[ "$(id -u)" != 0 ] || fail "it runs as root"
compiled=$(kernels)
toricperm backends

toricperm matrix bi-L 4 >bi-L-4.mat
for backend in native 4ti2 macaulay2 sympy; do
    result=$(toricperm basis bi-L-4.mat --backend $backend --output $backend.mar --json)
    echo "$result"
    case $result in
    *'"degrees": {"2": 10, "4": 8}'*) ;;
    *) fail "$backend does not find the 10 quadrics and 8 quartics of bi-L 4" ;;
    esac
    cmp native.mar $backend.mar || fail "$backend and native give different moves"
done

examples=/opt/toricperm/share/examples
toricperm verify bi-L-4.mat native.mar
toricperm basis bi-S 4 --max-degree 3 --classes >/dev/null
toricperm reproduce --n 4 >/dev/null
toricperm compare $examples/simulated_election.csv --output fits.xlsx >/dev/null
for model in L S bi-L birkhoff inversion plackett-luce; do
    toricperm test $examples/simulated_election.csv --model $model --samples 2000 --seed 0 >/dev/null
done
toricperm cbn $examples/simulated_genotypes.csv --bootstrap 5 --plot order.png >/dev/null
[ "$(kernels)" = "$compiled" ] && [ -n "$compiled" ] || fail "a command had to compile its kernels"
echo "JupyterLab $(jupyter lab --version)"
