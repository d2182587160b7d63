#!/bin/sh
# What a static cudl, with tracing built out, adds to a stripped program that makes ten calls.
set -eu
here=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

meson setup "$scratch" "$here/../../.." --buildtype=release -Dtrace=false -Dtests=disabled \
    -Dtool=disabled -Dsimulator=disabled -Ddocs=disabled >"$scratch/log" 2>&1
ninja -C "$scratch" src/libcudl.a loader/libcudl-dropin.a >/dev/null
cc -O2 -s "$here/ten_calls.c" -Wl,--unresolved-symbols=ignore-all -o "$scratch/bare"
cc -O2 -s "$here/ten_calls.c" "$scratch/loader/libcudl-dropin.a" "$scratch/src/libcudl.a" \
    -ldl -pthread -o "$scratch/static"

added=$(($(wc -c <"$scratch/static") - $(wc -c <"$scratch/bare")))
verdict=met
[ "$added" -le 170000 ] || verdict=MISSED
echo "static linking, ten calls: adds $added bytes (goal: at most 170000) $verdict"
[ "$verdict" = met ]
