# Builds the examples and the manual of the source tree RELEASE, unchanged, with an installed warpfit.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES CXX CUDA)
enable_testing()

find_package(warpfit 0.1 CONFIG REQUIRED OPTIONAL_COMPONENTS distributed)

# What the release's own top-level CMakeLists.txt gave its folders.
set(PROJECT_SOURCE_DIR ${RELEASE})
set(WARPFIT_BUILD_TESTS ON)
set(WARPFIT_WARNINGS_AS_ERRORS ON)
set(WARPFIT_DISTRIBUTED ${warpfit_distributed_FOUND})
include(${RELEASE}/cmake/targets.cmake)
include(${RELEASE}/cmake/dependencies.cmake)
add_library(warpfit_usual ALIAS warpfit::warpfit) # the part of the archive that its programs linked

add_subdirectory(${RELEASE}/examples examples)
add_subdirectory(${RELEASE}/test/docs docs)

if(TARGET warpfit_programs)
  include(../../cmake/unity.cmake)
  get_target_property(sources warpfit_programs SOURCES)
  list(TRANSFORM sources PREPEND ${RELEASE}/examples/ REGEX "^[^/]")
  set_property(TARGET warpfit_programs PROPERTY SOURCES)
  warpfit_unity(warpfit_programs SOURCES ${sources})
endif()
