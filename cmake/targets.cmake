include(${CMAKE_CURRENT_LIST_DIR}/unity.cmake)

# The language level and warnings of warpfit's own targets. None of it reaches a consumer.
function(warpfit_own_target target)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CUDA_EXTENSIONS OFF
    OPTIMIZE_DEPENDENCIES ON # objects need not wait for the libraries that they will be linked with
    COMPILE_WARNING_AS_ERROR ${WARPFIT_WARNINGS_AS_ERRORS})
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;-Xfatbin=-compress-all>")
endfunction()

# Each program or shared library that links an archive keeps its own copy to itself.
# An archive holds every route, whatever its users leave out of their files.
function(warpfit_archive target)
  warpfit_own_target(${target})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  target_compile_options(${target} PRIVATE -UWARPFIT_NO_LIBRARY_PATH)
endfunction()

set(WARPFIT_CALLS_OPTIMISATION -O1 CACHE STRING "For the host code of the precompiled calls")
set(WARPFIT_TESTS_OPTIMISATION -Og CACHE STRING "For the host code of the tests")
set(WARPFIT_BENCH_OPTIMISATION -O1 CACHE STRING "For the host code of the benchmark")
mark_as_advanced(WARPFIT_CALLS_OPTIMISATION WARPFIT_TESTS_OPTIMISATION WARPFIT_BENCH_OPTIMISATION)

# Compiles the host code of this folder's later targets at that level, except in Debug. Kernels are not
# affected. nvcc would put the build type's own -O last, so that is removed.
macro(warpfit_optimise_host level)
  foreach(type "" _RELEASE _RELWITHDEBINFO _MINSIZEREL)
    string(REGEX REPLACE "(^| )-O[0-9s]" "" CMAKE_CUDA_FLAGS${type} "${CMAKE_CUDA_FLAGS${type}}")
  endforeach()
  add_compile_options($<$<NOT:$<CONFIG:Debug>>:$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>${level}>)
  # At -O1, g++ takes an empty struct in CUB's scan for uninitialised.
  add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CXX_COMPILER_ID:GNU>>:-Xcompiler=-Wno-maybe-uninitialized>)
endmacro()

function(warpfit_program target)
  add_executable(${target} ${ARGN})
  warpfit_own_target(${target})
  target_link_libraries(${target} PRIVATE warpfit::warpfit)
endfunction()

# Runs a program with 1, 2 and 3 ranks, which share a GPU where there are fewer.
function(warpfit_mpi_tests target)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_link_libraries(${target} PRIVATE warpfit::distributed MPI::MPI_CXX)
  target_compile_definitions(${target} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  foreach(ranks 1 2 3)
    add_test(NAME ${target}.${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}>)
    set_tests_properties(${target}.${ranks} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
      ENVIRONMENT OMPI_MCA_rmaps_base_oversubscribe=1)
  endforeach()
endfunction()
