# How the library is compiled. docs/reference/development.md explains what keeps the build short.

set(standard_headers <algorithm> <array> <cmath> <deque> <functional> <map> <memory> <numeric> <optional> <set> <span>
                     <string> <unordered_map> <vector> <fmt/format.h>)

# Compiles the files of a target in unity batches of `size`. A batch parses and instantiates its headers once.
function(compile_in_batches target size)
  if(TENANTSIM_UNITY)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${size})
  endif()
endfunction()

# A profile is an optimization level, and the headers that are precompiled for it beside the standard ones.
function(add_profile name level)
  add_library(${name}_options INTERFACE)
  target_compile_options(${name}_options INTERFACE $<$<CONFIG:Release>:-O${level}>)
  if(TENANTSIM_UNITY)
    file(CONFIGURE OUTPUT ${name}_headers.cpp CONTENT "")
    add_library(${name}_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}_headers.cpp)
    target_link_libraries(${name}_headers PRIVATE ${name}_options fmt::fmt)
    target_precompile_headers(${name}_headers PRIVATE ${standard_headers} ${ARGN})
    # If the last precompiled header is still there, ccache hashes it in place of the headers, and may return a stale one.
    set(launcher ${PROJECT_SOURCE_DIR}/cmake/without_old_pch.sh ${CMAKE_CXX_COMPILER_LAUNCHER})
    set_target_properties(${name}_headers PROPERTIES CXX_COMPILER_LAUNCHER "sh;${launcher}")
    target_include_directories(${name}_headers PRIVATE ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

function(use_profile target name)
  target_link_libraries(${target} PRIVATE ${name}_options)
  if(TENANTSIM_UNITY)
    target_precompile_headers(${target} REUSE_FROM ${name}_headers)
  endif()
endfunction()

# add_layer(NAME PROFILE name BATCH files FOLDERS folder... [EXCEPT folder] [USES library...])
function(add_layer name)
  cmake_parse_arguments(LAYER "" "PROFILE;BATCH;EXCEPT" "FOLDERS;USES" ${ARGN})
  list(TRANSFORM LAYER_FOLDERS APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${LAYER_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "/(app/main|studies/sweep/ranks_mpi)\\.cpp$")
  if(LAYER_EXCEPT)
    list(FILTER sources EXCLUDE REGEX /${LAYER_EXCEPT}/)
  endif()
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE fmt::fmt ${LAYER_USES})
  use_profile(${name} ${LAYER_PROFILE})
  compile_in_batches(${name} ${LAYER_BATCH})
  target_link_libraries(tenantsim_library PRIVATE ${name})
endfunction()
