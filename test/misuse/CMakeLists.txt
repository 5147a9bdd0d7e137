# A test for each case in misuse.cpp: building it must fail, in warpfit's own words.
add_library(misuse OBJECT misuse.cpp) # with no case chosen
target_link_libraries(misuse PRIVATE warpfit::warpfit)
target_precompile_headers(misuse PRIVATE <warpfit/warpfit.hpp>)
set_target_properties(misuse PROPERTIES OPTIMIZE_DEPENDENCIES ON)

file(STRINGS misuse.cpp cases REGEX "defined\\(")
foreach(line IN LISTS cases)
  string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// (.*)" matched "${line}")
  set(target misuse_${CMAKE_MATCH_1})
  set(words "${CMAKE_MATCH_2}")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL misuse.cpp)
  target_link_libraries(${target} PRIVATE warpfit::warpfit)
  target_compile_definitions(${target} PRIVATE ${CMAKE_MATCH_1})
  set_target_properties(${target} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
  if(NOT CMAKE_MATCH_1 MATCHES ^WARPFIT_) # a macro that the header reads
    target_precompile_headers(${target} REUSE_FROM misuse)
  endif()
  add_test(NAME ${target} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect_message "${words}"
           ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target ${target})
  set_tests_properties(${target} PROPERTIES RESOURCE_LOCK build)
endforeach()
