# The module warpfit._native. pip builds it through ../pyproject.toml.
option(WARPFIT_PYTHON_CROSS_SECTION "For tests without a GPU: of the arithmetic kernels, only float sums" OFF)
set(WARPFIT_PYTHON_HOST_OPTIMISATION -O2 CACHE STRING "For the operations on arrays on the CPU")
mark_as_advanced(WARPFIT_PYTHON_CROSS_SECTION WARPFIT_PYTHON_HOST_OPTIMISATION)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# Most of the host code only passes arguments on.
warpfit_optimise_host(${WARPFIT_CALLS_OPTIMISATION})
add_library(warpfit_python_calls OBJECT)
warpfit_archive(warpfit_python_calls)
target_link_libraries(warpfit_python_calls PUBLIC warpfit::core)
target_compile_options(warpfit_python_calls PRIVATE -DWARPFIT_NO_LIBRARY_PATH)
warpfit_unity(warpfit_python_calls SOURCES src/array.cpp src/keys.cpp src/margins.cu src/moves.cpp)

# Writes a file that instantiates the arithmetic for some types.
function(warpfit_arithmetic file policy)
  list(TRANSFORM ARGN REPLACE ".+" "template const arithmetic& arithmetic_for<wf::${policy}, \\0>()@semicolon@\n"
       OUTPUT_VARIABLE lines)
  list(JOIN lines "" lines)
  set(semicolon ";")
  file(CONFIGURE OUTPUT ${file} @ONLY CONTENT
       "#include \"${CMAKE_CURRENT_SOURCE_DIR}/src/arithmetic_on.hpp\"\nnamespace binding {\n${lines}}\n")
  target_sources(warpfit_python_calls PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${file})
endfunction()

if(WARPFIT_PYTHON_CROSS_SECTION)
  warpfit_arithmetic(gpu_float.cu gpu_policy float)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/gpu_float.cu PROPERTIES
                              COMPILE_DEFINITIONS WARPFIT_PYTHON_SUMS_ONLY)
  target_compile_definitions(warpfit_python_calls INTERFACE WARPFIT_PYTHON_CROSS_SECTION)
else()
  warpfit_arithmetic(gpu_float.cu gpu_policy float)
  warpfit_arithmetic(gpu_double.cu gpu_policy double)
  warpfit_arithmetic(gpu_integers.cu gpu_policy i32 i64)
  warpfit_arithmetic(gpu_halves.cu gpu_policy __half __nv_bfloat16)
endif()
warpfit_arithmetic(host.cpp host_policy float double i32 i64 __half __nv_bfloat16)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/host.cpp PROPERTIES
                            COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:${WARPFIT_PYTHON_HOST_OPTIMISATION}>)

nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS)
warpfit_unity(_native SOURCES src/arguments.cpp src/module.cpp src/streams.cpp)
warpfit_own_target(_native)
target_link_libraries(_native PRIVATE warpfit_python_calls)
# The frameworks have their own CUDA runtime, and must not see this one.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS _native LIBRARY DESTINATION warpfit)
