cmake_minimum_required(VERSION 3.25)
project(table_consumer LANGUAGES CXX)

include(../use_warpfit.cmake)
add_executable(consumer main.cpp)
# With both, as through a dependency, plain C++ still has the precompiled calls.
target_link_libraries(consumer PRIVATE warpfit::core warpfit::warpfit)
