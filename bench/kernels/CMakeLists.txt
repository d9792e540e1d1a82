add_executable(probe_peers probe_peers.cpp)
target_link_libraries(probe_peers PRIVATE probe_cuda)
