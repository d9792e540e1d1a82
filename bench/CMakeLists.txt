find_package(benchmark REQUIRED)
find_library(SIMGRID_LIBRARY simgrid REQUIRED)

add_executable(solver_bench solver_bench.cpp)
target_link_libraries(solver_bench PRIVATE tenantsim_library benchmark::benchmark_main)

add_executable(simgrid_peer simgrid_peer.cpp)
target_link_libraries(simgrid_peer PRIVATE ${SIMGRID_LIBRARY})

if(TARGET probe_cuda)
  add_subdirectory(kernels)
endif()
