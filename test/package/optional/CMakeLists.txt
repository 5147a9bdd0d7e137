# A project that can do without warpfit, and so must survive where its dependencies are missing.
cmake_minimum_required(VERSION 3.25)
project(optional_consumer LANGUAGES CXX)

find_package(warpfit CONFIG QUIET)
if(NOT warpfit_FOUND)
  message(STATUS "warpfit was not found")
endif()
