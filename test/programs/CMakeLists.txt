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
