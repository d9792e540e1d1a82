file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(probe_tests ${sources})
target_include_directories(probe_tests PRIVATE ../..)
target_compile_features(probe_tests PRIVATE cxx_std_20)
target_link_libraries(probe_tests PRIVATE probe_host GTest::gmock_main nlohmann_json::nlohmann_json)
target_compile_options(probe_tests PRIVATE $<$<CONFIG:Release>:-O1>)
gtest_discover_tests(probe_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
add_test(NAME ProbeScript.KeepsItsTimeAndTheBestProfile
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/script_test.sh ${tenantsim_probe_SOURCE_DIR}/probe.sh)

if(TARGET tenantsim-probe)
  add_dependencies(probe_tests tenantsim-probe)
  add_test(NAME ProbeBinary.SaysSoAndWritesNothingWithoutAGpu
           COMMAND sh -c [[rm -f none.json; CUDA_VISIBLE_DEVICES= "$0" --out none.json; echo "exit $?"; cat none.json]]
                   $<TARGET_FILE:tenantsim-probe>)
  set_tests_properties(ProbeBinary.SaysSoAndWritesNothingWithoutAGpu PROPERTIES
                       PASS_REGULAR_EXPRESSION "there is no GPU.*exit 3" FAIL_REGULAR_EXPRESSION "format")

  add_executable(probe_gpu_tests gpu/divided_gpu_test.cpp)
  target_include_directories(probe_gpu_tests PRIVATE ../..)
  target_compile_features(probe_gpu_tests PRIVATE cxx_std_20)
  target_link_libraries(probe_gpu_tests PRIVATE probe_cuda GTest::gmock_main nlohmann_json::nlohmann_json)
  target_compile_options(probe_gpu_tests PRIVATE $<$<CONFIG:Release>:-O1>)
  gtest_discover_tests(probe_gpu_tests DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300 RUN_SERIAL ON ENVIRONMENT ASAN_OPTIONS=protect_shadow_gap=0)
  add_dependencies(probe_tests probe_gpu_tests)

  # Exit status 3 is also a fault's, so only the message can skip this.
  add_test(NAME ProbeBinary.EveryResultIsRightOnTheGpu COMMAND tenantsim-probe --quick)
  set_tests_properties(ProbeBinary.EveryResultIsRightOnTheGpu PROPERTIES
                       SKIP_REGULAR_EXPRESSION "there is no GPU" RUN_SERIAL ON TIMEOUT 900
                       ENVIRONMENT ASAN_OPTIONS=protect_shadow_gap=0)  # CUDA maps memory there.
endif()
