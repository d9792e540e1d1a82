# This file is both a part of tenantsim's build and a project of its own, so that the folder can be copied to a cluster.
cmake_minimum_required(VERSION 3.22)
project(tenantsim_probe LANGUAGES CXX)

# Clusters often have old compilers.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# The parent's options are for the host's compiler, and nvcc refuses them.
get_directory_property(host_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:${host_options}>")

# All that needs no CUDA.
find_package(Threads REQUIRED)
file(GLOB host_sources CONFIGURE_DEPENDS host/*.cpp measure/*.cpp)
add_library(probe_host STATIC ${host_sources})
target_include_directories(probe_host PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(probe_host PUBLIC Threads::Threads)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 9)
  target_link_libraries(probe_host PUBLIC stdc++fs)
endif()

# As much of the probe as this machine can build.
add_custom_target(probe)
add_dependencies(probe probe_host)

# Alone, the probe is the whole point. Within tenantsim, the build goes on without it.
macro(go_without reason)
  if(PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR "tenantsim-probe cannot be built: ${reason}")
  endif()
  message(STATUS "tenantsim-probe will not be built: ${reason}")
  return()
endmacro()

option(PROBE_CUDA "Look for CUDA, which takes some seconds" ON)
if(NOT PROBE_CUDA)
  go_without("PROBE_CUDA is off.")
endif()
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE)  # So that it looks again next time.
  go_without("there is no working nvcc. Put it on PATH, or set CUDACXX.")
endif()
enable_language(CUDA)
find_package(CUDAToolkit)
set(PROBE_FALLBACK_PREFIXES "" CACHE STRING "Where to look for cuBLAS and NCCL if the toolkit lacks them")
if(CUDAToolkit_FOUND AND NOT TARGET CUDA::cublas)  # PyTorch brings one, whose library has only its versioned name.
  find_path(CUBLAS_INCLUDE_DIR cublas_v2.h PATHS ${PROBE_FALLBACK_PREFIXES} PATH_SUFFIXES include)
  find_library(CUBLAS_LIBRARY libcublas.so.${CUDAToolkit_VERSION_MAJOR} PATHS ${PROBE_FALLBACK_PREFIXES} PATH_SUFFIXES lib)
  if(CUBLAS_INCLUDE_DIR AND CUBLAS_LIBRARY)
    add_library(CUDA::cublas INTERFACE IMPORTED)
    target_include_directories(CUDA::cublas INTERFACE ${CUBLAS_INCLUDE_DIR})
    target_link_libraries(CUDA::cublas INTERFACE ${CUBLAS_LIBRARY})
  endif()
endif()
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 11.8 OR NOT TARGET CUDA::cublas)
  go_without("it needs CUDA 11.8 or later, with cuBLAS.")
endif()

set(architectures 80-real 90)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  set(architectures 80-real 90-real 100)
endif()
set(PROBE_ARCHITECTURES "${architectures}" CACHE STRING "The GPUs to compile for, as in CUDA_ARCHITECTURES")
option(PROBE_NCCL "Measure NCCL too, if it is found" ON)

add_library(probe_cuda STATIC cuda/kernels.cu cuda/machine.cpp cuda/stream.cpp)
target_link_libraries(probe_cuda PUBLIC probe_host CUDA::cudart_static CUDA::cublas)
# The bodies index std::array.
target_compile_options(probe_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
set_target_properties(probe_cuda PROPERTIES
  CUDA_ARCHITECTURES "${PROBE_ARCHITECTURES}"
  CUDA_STANDARD 17
  CUDA_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")

add_executable(tenantsim-probe main.cpp)
target_link_libraries(tenantsim-probe PRIVATE probe_cuda)
set_target_properties(tenantsim-probe PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
add_dependencies(probe tenantsim-probe)
install(TARGETS tenantsim-probe OPTIONAL)

set(nccl_hints ${NCCL_ROOT} $ENV{NCCL_ROOT} $ENV{NCCL_HOME} ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_BIN_DIR}/..)
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_hints} PATHS ${PROBE_FALLBACK_PREFIXES} PATH_SUFFIXES include)
find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS ${nccl_hints} PATHS ${PROBE_FALLBACK_PREFIXES}
             PATH_SUFFIXES lib lib64)
if(PROBE_NCCL AND NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  target_sources(probe_cuda PRIVATE cuda/nccl.cpp)
  target_include_directories(probe_cuda SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(probe_cuda PRIVATE ${NCCL_LIBRARY})
  target_compile_definitions(probe_cuda PRIVATE PROBE_HAS_NCCL)
else()
  message(STATUS "tenantsim-probe will be built without NCCL. Set NCCL_ROOT if it is installed.")
endif()

if(PROJECT_IS_TOP_LEVEL AND EXISTS ${PROJECT_SOURCE_DIR}/../bench/kernels)
  add_subdirectory(../bench/kernels bench EXCLUDE_FROM_ALL)
endif()

# Alone, it has its tests too, if they were copied with it and their libraries are here.
if(PROJECT_IS_TOP_LEVEL AND EXISTS ${PROJECT_SOURCE_DIR}/../tests/kernels)
  find_package(GTest CONFIG QUIET)
  find_package(nlohmann_json QUIET)
  if(TARGET GTest::gmock_main AND nlohmann_json_FOUND AND cxx_std_20 IN_LIST CMAKE_CXX_COMPILE_FEATURES)
    enable_testing()
    include(GoogleTest)
    add_subdirectory(../tests/kernels tests EXCLUDE_FROM_ALL)
  endif()
endif()
