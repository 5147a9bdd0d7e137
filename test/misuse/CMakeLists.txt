# A test for each case in misuse.cpp: building it must fail, in warpfit's own words.
file(STRINGS misuse.cpp cases REGEX "defined\\(")
foreach(line IN LISTS cases)
  string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// (.*)" matched "${line}")
  set(target misuse_${CMAKE_MATCH_1})
  add_library(${target} OBJECT EXCLUDE_FROM_ALL misuse.cpp)
  target_link_libraries(${target} PRIVATE warpfit::warpfit)
  target_compile_definitions(${target} PRIVATE ${CMAKE_MATCH_1})
  set_target_properties(${target} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
  add_test(NAME ${target} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect_message "${CMAKE_MATCH_2}"
           ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target ${target})
  set_tests_properties(${target} PROPERTIES RESOURCE_LOCK build)
endforeach()
