cmake_minimum_required(VERSION 3.25)
project(table_consumer LANGUAGES CXX)

include(../use_warpfit.cmake)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE warpfit::warpfit)
