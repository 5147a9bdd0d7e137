file(GLOB sources CONFIGURE_DEPENDS
  support/*.cpp core/*.cpp sizing/*.cpp runtime/*.cpp runtime/*.cu elementwise/*.cpp elementwise/*.cu
  reduce/*.cpp reduce/*.cu append/*.cu indexed/*.cpp indexed/*.cu bench/*.cpp distributed/routing_test.cpp)
warpfit_program(warpfit_tests ${sources})
target_include_directories(warpfit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpfit_tests PRIVATE warpfit_bench_input GTest::gmock GTest::gtest_main)
target_precompile_headers(warpfit_tests PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/support/policies.hpp>")

# Starting CUDA takes longer than most tests, so each side runs in one process.
add_test(NAME host COMMAND warpfit_tests --gtest_filter=-*gpu* --gtest_brief=1)
add_test(NAME gpu COMMAND warpfit_tests --gtest_filter=*gpu* --gtest_brief=1)
set_tests_properties(gpu PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  \\] 0 tests\\.\n\\[  SKIPPED")
