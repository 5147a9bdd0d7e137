# Tests that need a program of their own.
function(program_test name)
  warpfit_program(${name} ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

function(sum_for name architectures)
  add_library(${name} OBJECT sum_of_shorts.cu)
  target_link_libraries(${name} PRIVATE warpfit::warpfit)
  target_compile_definitions(${name} PRIVATE SUM_OF_SHORTS=${name})
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
endfunction()

program_test(static_objects static_objects.cpp)
sum_for(sum_portable "75-virtual;80-virtual")
sum_for(sum_for_75_only 75-real)
program_test(portable_first mixed_architectures.cpp $<TARGET_OBJECTS:sum_portable> $<TARGET_OBJECTS:sum_for_75_only>)
program_test(portable_last mixed_architectures.cpp $<TARGET_OBJECTS:sum_for_75_only> $<TARGET_OBJECTS:sum_portable>)

program_test(forked forked.cpp)

program_test(next_kernel next_kernel.cu)
set_target_properties(next_kernel PROPERTIES CUDA_ARCHITECTURES 75-virtual)

# Its only code for 90 is assembled for a later GPU, so Hopper runs the PTX for 80.
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  program_test(older_ptx older_ptx.cu)
  set_target_properties(older_ptx PROPERTIES CUDA_ARCHITECTURES 80-virtual)
  target_compile_options(older_ptx PRIVATE -gencode=arch=compute_90,code=sm_100)
  target_compile_definitions(older_ptx PRIVATE WARPFIT_NO_LIBRARY_PATH)
endif()

program_test(no_library_path no_library_path.cu)
target_compile_definitions(no_library_path PRIVATE WARPFIT_NO_LIBRARY_PATH)

program_test(macros macros.cu)
set_target_properties(macros PROPERTIES CUDA_EXTENSIONS ON)
target_compile_options(macros PRIVATE -Xcompiler=-std=gnu++17)

program_test(per_thread_stream legacy_stream.cpp per_thread_stream.cu)
target_compile_options(per_thread_stream PRIVATE
  $<IF:$<COMPILE_LANGUAGE:CUDA>,--default-stream=per-thread,-O0>)

# Without optimisation nothing is inlined, which leaves the most for the loader to mix up.
add_library(sum_of_squares OBJECT sum_of_squares.cu)
target_link_libraries(sum_of_squares PUBLIC warpfit::warpfit)
target_compile_definitions(sum_of_squares PRIVATE SUM_OF_SQUARES=sum_of_squares)
target_compile_options(sum_of_squares PRIVATE -Xcompiler=-fno-inline)
set_target_properties(sum_of_squares PROPERTIES POSITION_INDEPENDENT_CODE ON)
foreach(name first_sum second_sum third_sum)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE sum_of_squares)
  target_link_options(${name} PRIVATE LINKER:--defsym=${name}=sum_of_squares)
endforeach()
program_test(two_libraries two_libraries.cpp)
target_link_libraries(two_libraries PRIVATE first_sum second_sum)
add_dependencies(two_libraries third_sum)

# The functions at namespace scope are those whose declarations start in a line's first column.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/warpfit/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(names)
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "\n[A-Za-z_[][^(=;\n]*[ &*][a-z][a-z0-9_]*\\(|\\)\n    [a-z0-9_]+_kernel\\(" found "${text}")
  string(REGEX MATCHALL "[a-z][a-z0-9_]*\\(" found "${found}")
  list(APPEND names ${found})
endforeach()
list(REMOVE_DUPLICATES names)
list(REMOVE_ITEM names "decltype(" "sizeof(" "alignas(")
list(TRANSFORM names REPLACE "(.*)\\(" "GREEDY(\\1)\n")
list(JOIN names "" names)
file(CONFIGURE OUTPUT function_names.inc CONTENT "@names@" @ONLY)
program_test(lookup lookup.cu)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13.0)
  target_compile_options(lookup PRIVATE --Ofast-compile=max)
endif()
target_include_directories(lookup PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
