#!/usr/bin/env bash
# Builds Debian's versions of tenantsim's libraries with the toolchain in FOLDER, into FOLDER/usr. These are the
# versions that the tests run on. conda-forge's builds need a newer libstdc++, and its HDF5 needs curl and Kerberos.
# usage: libraries.sh FOLDER
set -euo pipefail
folder=$1
prefix=$folder/usr
notices=$folder/notices
mkdir -p "$folder/sources/lists/partial" "$prefix/include" "$prefix/lib" "$notices"
cd "$folder/sources"

printf '%s http://deb.debian.org/debian bookworm main\n' deb deb-src >sources.list
debian() {
  apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$PWD/lists" \
    -o Dir::Cache="$PWD/cache" -o APT::Sandbox::User="$(id -un)" "$@" >&2
}
debian update

# These have nothing to compile.
debian download libboost1.74-dev libcli11-dev libeigen3-dev libhowardhinnant-date-dev libjs-chart.js libprotozero-dev \
  nlohmann-json3-dev
for package in *.deb; do dpkg-deb --extract "$package" "$folder"; done
rm "$prefix"/lib/x86_64-linux-gnu/cmake/date/dateTargets-*.cmake # It names the library of time zones, which is unused.

# unpack SOURCE_PACKAGE NOTICE
unpack() {
  debian source --download-only "$1"
  [[ -d $1 ]] || dpkg-source -q --no-check -x "$1"_*.dsc "$1"
  mkdir -p "$(dirname "$2")"
  cp "$1/debian/copyright" "$2"
}

# build FOLDER [CMAKE OPTION]...
build() {
  echo "Building $1" >&2
  mkdir -p "$1/built"
  # HDF5 looks for the output of its trial programs in the build folder.
  env -C "$1/built" cmake .. -G Ninja --toolchain "$folder/toolchain.cmake" --no-warn-unused-cli -Wno-dev \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE="-O2 -DNDEBUG -w" -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "${@:2}" >"$1/log"
  cmake --build "$1/built" --parallel "$(nproc)" --target install >>"$1/log" || { tail -n 40 "$1/log" >&2 && false; }
}

# describe FOLDER CMAKE_LINE..., for a library that has no CMake project
describe() { printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(library C CXX)' "${@:2}" >"$1/CMakeLists.txt"; }

unpack zlib "$notices/zlib.txt"
describe zlib 'file(GLOB sources *.c)' 'add_library(z ${sources})' 'install(TARGETS z)' \
  'target_compile_definitions(z PRIVATE HAVE_UNISTD_H _LARGEFILE64_SOURCE=1)' 'install(FILES zlib.h zconf.h TYPE INCLUDE)'
build zlib

unpack hdf5 "$notices/hdf5.txt"
build hdf5 -DHDF5_BUILD_{CPP_LIB,EXAMPLES,HL_LIB,TOOLS,UTILS}=OFF -DHDF5_ENABLE_{EMBEDDED_LIBINFO,SZIP_SUPPORT}=OFF \
  -DHDF5_ENABLE_Z_LIB_SUPPORT=ON -DHDF5_NO_PACKAGES=ON -DH5_DEFAULT_PLUGINDIR=/usr/local/hdf5/lib/plugin

unpack fmtlib "$prefix/share/doc/libfmt-dev/copyright"
build fmtlib -DFMT_{DOC,TEST}=OFF

unpack yaml-cpp "$notices/yaml-cpp.txt"
build yaml-cpp -DYAML_CPP_BUILD_{CONTRIB,TESTS,TOOLS}=OFF -DYAML_BUILD_SHARED_LIBS=OFF

unpack pugixml "$notices/pugixml.txt"
build pugixml

unpack utf8proc "$notices/utf8proc.txt"
build utf8proc

unpack onetbb "$prefix/share/doc/libtbb-dev/copyright"
build onetbb -DBUILD_SHARED_LIBS=ON -DTBB_{STRICT,TEST,ENABLE_IPO}=OFF -DTBBMALLOC_BUILD=OFF \
  -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON

unpack mimalloc "$notices/mimalloc.txt"
build mimalloc -DMI_BUILD_{OBJECT,STATIC,TESTS}=OFF -DMI_INSTALL_TOPLEVEL=ON

debian source --download-only boost1.74
tar -xf boost1.74_*.orig.tar.xz boost/libs/program_options/src
describe boost 'file(GLOB sources libs/program_options/src/*.cpp)' 'add_library(boost_program_options ${sources})' \
  "target_include_directories(boost_program_options PRIVATE $prefix/include)" 'install(TARGETS boost_program_options)'
build boost

# libcsv is under the LGPL, so it stays a file that users can replace, and its source goes with it.
unpack libcsv "$notices/libcsv.txt"
describe libcsv 'add_library(csv SHARED libcsv.c)' 'set_target_properties(csv PROPERTIES SOVERSION 3)' \
  'target_include_directories(csv PRIVATE .)' 'install(TARGETS csv)' 'install(FILES csv.h TYPE INCLUDE)'
build libcsv
mkdir -p "$notices/libcsv-source"
cp libcsv/{CMakeLists.txt,COPYING.LESSER,csv.h,libcsv.c} "$notices/libcsv-source"

cat "$folder/gcc/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION" /usr/share/common-licenses/GPL-3 >"$notices/libstdc++.txt"
