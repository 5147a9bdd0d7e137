# GoogleTest and Google Benchmark: the installed ones if there are any, else these versions.
include(FetchContent)

set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)
set(BENCHMARK_ENABLE_WERROR OFF)
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
FetchContent_Declare(benchmark
  GIT_REPOSITORY https://github.com/google/benchmark.git GIT_TAG v1.8.3 GIT_SHALLOW ON SYSTEM
  FIND_PACKAGE_ARGS 1.7 CONFIG)
FetchContent_MakeAvailable(benchmark)

if(WARPFIT_BUILD_TESTS)
  set(INSTALL_GTEST OFF)
  FetchContent_Declare(googletest
    GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG v1.14.0 GIT_SHALLOW ON SYSTEM
    FIND_PACKAGE_ARGS 1.12 CONFIG NAMES GTest)
  FetchContent_MakeAvailable(googletest)
endif()
