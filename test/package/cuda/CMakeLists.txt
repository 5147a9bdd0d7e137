cmake_minimum_required(VERSION 3.25)
project(cuda_consumer LANGUAGES CUDA)

include(../use_warpfit.cmake)
add_executable(consumer main.cu)
target_link_libraries(consumer PRIVATE warpfit::core)
