#!/usr/bin/env bash
# Fills a folder with compilers whose programs run on glibc 2.28, and with the headers of each Python.
# usage: toolchain.sh FOLDER PYTHON_VERSION...
set -euo pipefail
folder=$1

from_conda_forge() { micromamba create --quiet --yes --override-channels -c conda-forge -p "$folder/$1" "${@:2}" >&2; }

from_conda_forge gcc gxx_impl_linux-64=12.4 sysroot_linux-64=2.28
from_conda_forge old-runtime --no-deps libstdcxx-ng=7.5.0
for version in "${@:2}"; do
  from_conda_forge "python$version" --no-deps "python=$version"
done

# Programs use the system's libstdc++, so that they share one with Python's other modules and with plug-ins. They link
# to the oldest one that manylinux_2_28 allows, and take what that lacks, such as std::filesystem, from the archive.
tools=$folder/gcc/bin/x86_64-conda-linux-gnu
compiler=$(dirname "$("$tools-g++" -print-libgcc-file-name)")
mkdir -p "$folder/link"
"$tools-gcc" -O2 -fPIC -c "$(dirname "$0")/exception_ptr.c" -o "$folder/link/exception_ptr.o"
"$tools-ar" rcs "$folder/link/libnewer.a" "$folder/link/exception_ptr.o"
echo "INPUT($folder/old-runtime/lib/libstdc++.so.6 $folder/link/libnewer.a $compiler/libstdc++.a)" >"$folder/link/libstdc++.so"
rm "$compiler/specs" # It would write the toolchain's folder into every program, as a place to look for libraries.

cat >"$folder/toolchain.cmake" <<CMAKE
set(CMAKE_C_COMPILER $tools-gcc)
set(CMAKE_CXX_COMPILER $tools-g++)
foreach(language C CXX)
  set(CMAKE_\${language}_FLAGS_INIT "-pthread -fPIC -ffile-prefix-map=$folder=.")
endforeach()
foreach(kind EXE SHARED MODULE)
  set(CMAKE_\${kind}_LINKER_FLAGS_INIT "-L$folder/link -Wl,--exclude-libs,ALL")
endforeach()
string(APPEND CMAKE_SHARED_LINKER_FLAGS_INIT " -Wl,--no-undefined")
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -Wl,-rpath-link,$folder/usr/lib")
list(PREPEND CMAKE_PREFIX_PATH $folder/usr)
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
set(date_DIR $folder/usr/lib/x86_64-linux-gnu/cmake/date)
set(Boost_NO_BOOST_CMAKE ON)
set(HDF5_USE_STATIC_LIBRARIES ON)
CMAKE
