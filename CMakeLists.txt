cmake_minimum_required(VERSION 3.22)
project(tenantsim VERSION 0.1.0 LANGUAGES C CXX)

option(TENANTSIM_TESTS "Build the tests" ON)
option(TENANTSIM_UNITY "Compile files in batches, with precompiled headers" ON)
option(TENANTSIM_MPI "Let sweeps run under mpirun, if MPI is found" ON)
option(TENANTSIM_MIMALLOC "Let the program allocate with mimalloc, if it is found" ON)
option(TENANTSIM_PYTHON "Build the Python module, which needs pybind11" OFF)
option(TENANTSIM_BENCH "Build the benchmarks, which need Google Benchmark and SimGrid" OFF)
option(TENANTSIM_FUZZ "Build the fuzzer, which needs Clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
find_program(CCACHE ccache)
if(CCACHE)
  # With paths relative to the checkout, another clone or pip's build finds the same objects.
  # The sloppiness and -fpch-preprocess let ccache store objects that use a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
                                  CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()

# Fused multiply-add would make results depend on the processor.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition -fvisibility-inlines-hidden)  # Calls inside the library stay direct.
# By default, GCC spends a tenth of its time on collecting garbage. With this, a batch needs up to 1.5 GB.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1300000>)
# GCC 12 gives these two falsely, inside std::string and std::chrono.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")

find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(CLI11 REQUIRED)
find_package(date REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(HDF5::HDF5 INTERFACE ${ZLIB_LIBRARIES})  # A static HDF5 needs it.
find_library(CSV_LIBRARY csv REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js DOC "Chart.js 3, for the report" REQUIRED)

# Every layer, for the program, the Python module and plug-ins. Policies, fabrics and formats register themselves, and
# a static library would drop the files that nothing calls by name.
add_library(tenantsim_library SHARED)
set_target_properties(tenantsim_library PROPERTIES OUTPUT_NAME tenantsim EXPORT_NAME library)
target_include_directories(tenantsim_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(tenantsim_library INTERFACE $<BUILD_INTERFACE:fmt::fmt>)
target_link_options(tenantsim_library PRIVATE LINKER:-Bsymbolic-functions,--as-needed INTERFACE LINKER:--no-as-needed)
target_compile_features(tenantsim_library INTERFACE cxx_std_20)

# Each layer includes only those before it, which tools/check_layers.py checks. Code that is optimized less
# compiles faster: `hot` code runs for each event, `warm` code for each job or row, and `cold` code once for a command.
include(cmake/layers.cmake)
add_profile(hot 3 sim/error.hpp sim/event_queue.hpp sim/parameters.hpp)
add_profile(warm 2 sim/error.hpp sim/event_queue.hpp sim/parameters.hpp)
add_profile(cold 1 <filesystem> engine/inputs.hpp engine/outcome.hpp metrics/summary.hpp metrics/table/checked_json.hpp)

add_layer(sim PROFILE hot BATCH 20 FOLDERS sim)
add_layer(topologies PROFILE warm BATCH 20 FOLDERS topologies USES Boost::headers)
add_layer(network PROFILE hot BATCH 20 FOLDERS models/network EXCEPT models/network/packet USES Boost::headers)
# One batch, so that all the code on a packet's way can be inlined.
add_layer(packets PROFILE hot BATCH 0 FOLDERS models/network/packet USES Boost::headers)
add_layer(scheduler PROFILE hot BATCH 28 FOLDERS models/cluster models/scheduler)
add_layer(models PROFILE warm BATCH 37 USES Boost::headers
          FOLDERS models/collectives models/compute models/cost models/reliability models/serving models/storage
                  models/workload)
add_layer(engine PROFILE hot BATCH 14 FOLDERS engine USES Boost::headers)
add_layer(metrics PROFILE warm BATCH 24 FOLDERS metrics USES nlohmann_json::nlohmann_json)
add_layer(io_traces PROFILE warm BATCH 28 FOLDERS io/text io/traces
          USES Boost::headers date::date nlohmann_json::nlohmann_json ${CSV_LIBRARY} ${UTF8PROC_LIBRARY})
add_layer(io_profiles PROFILE warm BATCH 20 FOLDERS io/profiles USES nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_include_directories(io_profiles SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
add_layer(io_snapshot PROFILE warm BATCH 20 FOLDERS io/snapshot
          USES Boost::headers Boost::program_options date::date nlohmann_json::nlohmann_json)
add_layer(io PROFILE cold BATCH 25
          FOLDERS io/files io/import io/measurements io/model_config io/results io/scenario io/site
          USES Boost::headers Boost::program_options HDF5::HDF5 nlohmann_json::nlohmann_json pugixml::pugixml yaml-cpp
               ZLIB::ZLIB ${CMAKE_DL_LIBS})
add_layer(render PROFILE cold BATCH 20 FOLDERS render USES nlohmann_json::nlohmann_json pugixml::pugixml)
add_layer(studies PROFILE cold BATCH 22 FOLDERS studies
          USES Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json pugixml::pugixml TBB::tbb)
add_layer(app PROFILE cold BATCH 30 FOLDERS app USES Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(studies/calibrate/least_squares.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # Eigen is slow to compile.
foreach(layer io studies app)
  target_compile_definitions(${layer} PRIVATE TENANTSIM_VERSION="${PROJECT_VERSION}")
endforeach()

if(TENANTSIM_FUZZ)  # Only the readers are optimized, so that the rest compiles quickly.
  foreach(layer sim io_traces io_profiles io_snapshot io studies)
    target_compile_options(${layer} PRIVATE -fsanitize=fuzzer-no-link $<$<NOT:$<STREQUAL:${layer},studies>>:-O1>)
    set_target_properties(${layer} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  endforeach()
endif()
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address,undefined")
  set_property(SOURCE io/text/dates.cpp io/snapshot/site_clock.cpp APPEND PROPERTY COMPILE_OPTIONS
               -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/cmake/date_library.ignorelist)
endif()

include(cmake/embed.cmake)
embed_files(scenarios *.yaml */*.yaml)
embed_files(render page/*)
get_filename_component(chart_folder ${CHART_JS} DIRECTORY)
embed_files(${chart_folder} chart.min.js)
add_embedded_files(io)

add_executable(tenantsim app/main.cpp)
# A trace's many small records take a third less time with mimalloc. Sanitizers bring an allocator of their own.
if(TENANTSIM_MIMALLOC)
  find_package(mimalloc 2 QUIET)
endif()
if(mimalloc_FOUND)
  target_link_libraries(tenantsim PRIVATE mimalloc)
  target_compile_definitions(tenantsim PRIVATE TENANTSIM_MIMALLOC)
endif()
target_link_libraries(tenantsim PRIVATE tenantsim_library)

# MPI is in a module that only a sweep under mpirun loads, so that nothing else waits for it or needs it.
if(TENANTSIM_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(MPI_C_FOUND)
  add_library(tenantsim_mpi MODULE studies/sweep/ranks_mpi.cpp)
  target_compile_definitions(tenantsim_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(tenantsim_mpi PRIVATE tenantsim_library MPI::MPI_C)
  add_dependencies(tenantsim tenantsim_mpi)
endif()

if(TENANTSIM_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)

if(NOT SKBUILD)
  add_subdirectory(kernels)
endif()

if(TENANTSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(fuzz)
endif()
if(TENANTSIM_BENCH)
  add_subdirectory(bench)
endif()
