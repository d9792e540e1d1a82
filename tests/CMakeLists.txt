find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/kernels/(gpu/)?[^/]*$")
add_executable(tenantsim_tests ${sources})
target_link_libraries(tenantsim_tests PRIVATE tenantsim_library GTest::gmock_main nlohmann_json::nlohmann_json)
target_include_directories(tenantsim_tests SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
add_profile(tests 0 <filesystem> <gmock/gmock.h> <nlohmann/json.hpp>)
target_link_libraries(tests_options INTERFACE GTest::gmock)
use_profile(tenantsim_tests tests)
compile_in_batches(tenantsim_tests 8)
target_compile_options(tenantsim_tests PRIVATE -fPIC)  # As the precompiled header has it.
target_compile_options(tests_options INTERFACE -O0)  # Under the sanitizers too.

# The example plug-in links nothing of ours, as it would outside the tree.
add_library(night_shift MODULE ${PROJECT_SOURCE_DIR}/examples/plugin/night_shift.cpp)
target_include_directories(night_shift PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(tenantsim_tests night_shift tenantsim)

set(longest_s 300)
if(NOT CMAKE_BUILD_TYPE STREQUAL Release)  # Sanitizers are about twenty times as slow.
  set(longest_s 3000)
endif()
# Tests read scenarios/, docs/ and tests/data/ relative to the project's root.
gtest_discover_tests(tenantsim_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_TIMEOUT 60
                     PROPERTIES TIMEOUT ${longest_s})

add_subdirectory(kernels)

# Only so that it is linted. The packages' tests build it against an installed copy.
add_executable(compare_fabrics ${PROJECT_SOURCE_DIR}/examples/cmake/compare_fabrics.cpp)
target_link_libraries(compare_fabrics PRIVATE tenantsim_library)
