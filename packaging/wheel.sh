#!/usr/bin/env bash
# Builds the portable wheel and the archive of the command into dist/.
# usage: wheel.sh CACHE_FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."

PYTHONS=(3.10 3.11 3.12 3.13 3.14)
TOOLS=(auditwheel==6.8.2 patchelf==0.19.3.0 pybind11==3.1.0 scikit-build-core==1.2.1 wheel==0.48.0)
PLATFORM=manylinux_2_28_x86_64
LARGEST_BYTES=25000000

command -v micromamba >/dev/null || {
  echo "The wheel is compiled with conda-forge's compilers. Put micromamba on PATH, and run this again." >&2
  exit 1
}

key=$({ echo "${PYTHONS[*]}" && cat packaging/{exception_ptr.c,libraries.sh,toolchain.sh}; } | cksum | cut -d' ' -f1)
folder=$1/portable-$key
if [[ ! -e $folder/complete ]]; then
  rm -rf "$folder" build-portable
  packaging/toolchain.sh "$folder" "${PYTHONS[@]}"
  packaging/libraries.sh "$folder"
  rm -r "$folder/sources"
  touch "$folder/complete"
fi
[[ -d $folder/venv ]] || python3 -m venv "$folder/venv"
export PATH=$folder/venv/bin:$PATH
pip install -q --disable-pip-version-check "${TOOLS[@]}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

headers=("$folder"/python*/include/python3*)
definitions=(
  CMAKE_TOOLCHAIN_FILE="$folder/toolchain.cmake"
  CHART_JS="$folder/usr/share/javascript/chart.js/chart.min.js"
  CMAKE_COMPILE_WARNING_AS_ERROR=OFF # This GCC warns falsely of bounds inside std::vector.
  TENANTSIM_MIMALLOC=ON
  TENANTSIM_MPI=OFF
  TENANTSIM_MORE_NOTICES="$folder/notices"
  TENANTSIM_NOTICES_FROM="$folder/usr/share/doc"
  TENANTSIM_PYTHON_HEADERS="$(IFS=';' && echo "${headers[*]}")"
)
echo "Building tenantsim" >&2
CXX=$folder/gcc/bin/x86_64-conda-linux-gnu-g++ CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
  pip wheel -q --disable-pip-version-check --no-deps --no-build-isolation --wheel-dir "$work/built" \
  -C build-dir=build-portable "${definitions[@]/#/-Ccmake.define.}" .

# One wheel serves every Python, since it has a module for each.
tags=("${PYTHONS[@]/#3./cp3}")
wheel tags --remove --python-tag "$(IFS=. && echo "${tags[*]}")" --abi-tag none "$work"/built/*.whl >/dev/null
LD_LIBRARY_PATH=$folder/usr/lib auditwheel repair --plat $PLATFORM --only-plat --lib-sdir /lib \
  --wheel-dir "$work/repaired" "$work"/built/*.whl 2>"$work/log" || { cat "$work/log" >&2 && false; }
wheel=$(echo "$work"/repaired/*.whl)
(($(stat -c %s "$wheel") < LARGEST_BYTES)) || {
  echo "The wheel is over $LARGEST_BYTES bytes." >&2
  exit 1
}

# The archive is the package's folder without Python.
wheel unpack --dest "$work/unpacked" "$wheel" >/dev/null
unpacked=$(echo "$work"/unpacked/*)
name=$(basename "$unpacked")-linux-x86_64
mv "$unpacked/tenantsim" "$work/$name"
mv "$unpacked"/*.data/data/share "$work/$name"
rm "$work/$name"/{*.py,py.typed,_core.*,notices/pybind11.txt}

mkdir -p dist
rm -f dist/tenantsim-*
mv "$wheel" dist
tar -C "$work" --owner=0 --group=0 --sort=name -czf "dist/$name.tar.gz" "$name"
du -h dist/*
