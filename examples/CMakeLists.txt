# Each example checks its own result, and exits with 77 where it needs a GPU and finds none.
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  warpfit_program(${name} ${source})
  add_test(NAME example.${name} COMMAND ${name})
  set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
target_link_libraries(runtime_vector_add PRIVATE CUDA::nvrtc)

if(WARPFIT_DISTRIBUTED)
  warpfit_program(sharded_table distributed/sharded_table.cpp)
  warpfit_mpi_tests(sharded_table)
endif()
