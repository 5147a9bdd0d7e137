# Optimising the tests' host code would take far longer than it saves.
warpfit_optimise_host(${WARPFIT_TESTS_OPTIMISATION})

# The folders that are left out hold programs of their own.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp */*.cu)
list(FILTER sources EXCLUDE REGEX "^(docs|fuzz|misuse|package|programs|released)/|^distributed/.*\\.cu$")
warpfit_program(warpfit_tests)
warpfit_unity(warpfit_tests SOURCES ${sources} GROUPS
  "indexed=^(indexed|ragged)/" "sums=^(append|order|reduce|scan)/"
  "forms=^forms/.*\\.cpp$" "runtime=^runtime/.*\\.cpp$")
target_include_directories(warpfit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpfit_tests PRIVATE warpfit_bench_input GTest::gmock GTest::gtest_main)
# nvcc's mildest shortcut takes a third off the kernels that only these tests have. Those of the
# library, the examples and the benchmark are optimised in full.
set(WARPFIT_TESTS_FAST_COMPILE min CACHE STRING "nvcc's --Ofast-compile for the tests' own kernels; 0 for none")
mark_as_advanced(WARPFIT_TESTS_FAST_COMPILE)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13.0)
  target_compile_options(warpfit_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=${WARPFIT_TESTS_FAST_COMPILE}>)
endif()
target_precompile_headers(warpfit_tests PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/support/policies.hpp>")

# Starting CUDA takes longer than most tests, so each side runs in one process.
add_test(NAME host COMMAND warpfit_tests --gtest_filter=-*gpu* --gtest_brief=1)
add_test(NAME gpu COMMAND warpfit_tests --gtest_filter=*gpu* --gtest_brief=1)
set_tests_properties(gpu PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  \\] 0 tests\\.\n\\[  SKIPPED")

# Any case must also run by itself.
foreach(case stencil_cube scatter_add_256 stream_dot segments_sum_of_4)
  add_test(NAME bench.${case} COMMAND warpfit_bench --elements=5000 --benchmark_filter=^${case}/)
endforeach()
add_test(NAME bench.map COMMAND warpfit_bench --map --seed=1 --elements=2^14 --benchmark_format=csv)
add_test(NAME bench.forms COMMAND warpfit_bench --forms --seed=1 --elements=2^17 --benchmark_format=csv)
set_tests_properties(bench.forms PROPERTIES SKIP_REGULAR_EXPRESSION "need a GPU")
add_test(NAME bench.mistyped_option COMMAND warpfit_bench --indicies=a.npy)
set_tests_properties(bench.mistyped_option PROPERTIES WILL_FAIL ON)

if(WARPFIT_DISTRIBUTED)
  warpfit_program(warpfit_rank_tests distributed/ranks_test.cu)
  warpfit_unity(warpfit_rank_tests SOURCES support/dice.cpp support/gpu.cpp support/guarded.cpp)
  target_include_directories(warpfit_rank_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples
                             ${PROJECT_SOURCE_DIR}/bench)
  target_link_libraries(warpfit_rank_tests PRIVATE GTest::gmock GTest::gtest)
  warpfit_mpi_tests(warpfit_rank_tests)
endif()

add_test(NAME floors COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/floors)

add_subdirectory(docs)
add_subdirectory(misuse)
add_subdirectory(programs)
