# The whole programs, which warpfit_bench times too. Each has a folder, with a main.cpp.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */main.cpp)
list(TRANSFORM programs REPLACE "/main\\.cpp$" "")
list(TRANSFORM programs APPEND /*.cpp OUTPUT_VARIABLE plain)
list(TRANSFORM programs APPEND /*.cu OUTPUT_VARIABLE cuda)
file(GLOB sources CONFIGURE_DEPENDS ${plain} ${cuda})
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

# On warpfit::core the programs compile many of the same calls as the benchmark's cases, so they join those.
if(NOT WARPFIT_PRECOMPILED)
  add_library(warpfit_programs INTERFACE)
  target_include_directories(warpfit_programs INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
  set(warpfit_program_sources ${sources} PARENT_SCOPE)
  return()
endif()

add_library(warpfit_programs OBJECT)
warpfit_own_target(warpfit_programs)
warpfit_unity(warpfit_programs SOURCES ${sources})
target_link_libraries(warpfit_programs PRIVATE warpfit::warpfit)
target_include_directories(warpfit_programs PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
if(NOT WARPFIT_BUILD_TESTS)
  return()
endif()

# Each example checks its own result, and exits with 77 where it needs a GPU and finds none.
function(warpfit_example name source)
  warpfit_program(${name} ${source})
  add_test(NAME example.${name} COMMAND ${name})
  set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

foreach(name IN LISTS programs)
  warpfit_example(${name} ${name}/main.cpp)
  target_link_libraries(${name} PRIVATE warpfit_programs)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  warpfit_example(${name} ${source})
endforeach()
target_link_libraries(runtime_vector_add PRIVATE CUDA::nvrtc)

if(WARPFIT_DISTRIBUTED)
  warpfit_program(sharded_table distributed/sharded_table.cpp)
  warpfit_mpi_tests(sharded_table)
endif()
