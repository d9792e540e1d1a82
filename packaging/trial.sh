#!/usr/bin/env bash
# Makes two bare root file systems, and tests what is in dist/ inside them.
# usage: trial.sh CACHE_FOLDER PYTEST...
set -euo pipefail
cd "$(dirname "$0")/.."
roots=$1/trial-$(cksum <packaging/trial.sh | cut -d' ' -f1)

from_conda_forge() { micromamba create --quiet --yes --override-channels -c conda-forge -p "$roots/$1" "${@:2}" >&2; }

if [[ ! -e $roots/complete ]]; then
  rm -rf "$roots"
  mkdir -p "$roots"/glibc-2.28/{proc,tmp,dev}
  debootstrap --variant=minbase bullseye "$roots/debian-11" >/dev/null

  # Only the C library of Red Hat's version 8, and the C++ libraries of its GCC.
  from_conda_forge runtime --no-deps sysroot_linux-64=2.28 libgcc-ng=8.5.0 libstdcxx-ng=8.5.0
  cp -aL "$roots"/runtime/x86_64-conda-linux-gnu/sysroot/lib64 "$roots/glibc-2.28"
  cp -L "$roots"/runtime/lib/{libgcc_s.so.1,libstdc++.so.6} "$roots/glibc-2.28/lib64"
  cp -L "$roots"/debian-11/lib/x86_64-linux-gnu/libz.so.1 "$roots/glibc-2.28/lib64" # NumPy needs it.

  # Neither has a recent Python. These are without their C++ libraries, which would stand in for the system's.
  for version in 3.10 3.11 3.12 3.13 3.14; do
    from_conda_forge "python$version" "python=$version" pip
    rm -f "$roots/python$version"/lib/{libgcc_s,libstdc++}.so*
  done
  from_conda_forge gcc-10 gxx_impl_linux-64=10.4 sysroot_linux-64=2.28
  touch "$roots/complete"
fi
TENANTSIM_ROOTS=$roots "${@:2}" packaging/test_trial.py
