# A project of its own, so that warpfit does not depend on PyTorch. See docs/pytorch.md.
cmake_minimum_required(VERSION 3.25)
project(warpfit_torch LANGUAGES CXX CUDA)

find_package(warpfit CONFIG REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import torch; print(torch.__path__[0], end='')"
                OUTPUT_VARIABLE torch COMMAND_ERROR_IS_FATAL ANY)

add_library(warpfit_torch MODULE operators.cu)
target_include_directories(warpfit_torch SYSTEM PRIVATE ${torch}/include)
target_compile_options(warpfit_torch PRIVATE --expt-relaxed-constexpr)
target_link_options(warpfit_torch PRIVATE -L${torch}/lib)  # PyTorch has loaded them by then
target_link_libraries(warpfit_torch PRIVATE warpfit::warpfit c10 c10_cuda torch_cpu)
