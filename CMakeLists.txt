cmake_minimum_required(VERSION 3.25)

project(warpfit VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Gather, scatter, reductions and streaming on CUDA GPUs")

include(cmake/architectures.cmake)
enable_language(CUDA)
message(STATUS "warpfit is built for the architectures ${CMAKE_CUDA_ARCHITECTURES}")
include(GNUInstallDirs)

option(WARPFIT_BUILD_TESTS "Build the tests and the examples" OFF)
option(WARPFIT_BUILD_BENCH "Build warpfit_bench" OFF)
option(WARPFIT_DISTRIBUTED "Build warpfit::distributed, which needs NCCL" OFF)
option(WARPFIT_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(WARPFIT_WARNINGS_AS_ERRORS "Fail on warnings in warpfit's own targets" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(CUDAToolkit 12.4 REQUIRED)
include(cmake/cccl.cmake)
find_package(OpenMP COMPONENTS CXX)
include(cmake/targets.cmake)

add_subdirectory(src)
if(WARPFIT_BUILD_BENCH OR WARPFIT_BUILD_TESTS)
  include(cmake/dependencies.cmake)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(WARPFIT_BUILD_TESTS)
  add_subdirectory(test)
endif()
if(WARPFIT_INSTALL)
  include(cmake/install.cmake)
endif()
