# The language level and warnings of warpfit's own targets. None of it reaches a consumer.
function(warpfit_own_target target)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CUDA_EXTENSIONS OFF
    COMPILE_WARNING_AS_ERROR ${WARPFIT_WARNINGS_AS_ERRORS})
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
endfunction()

function(warpfit_program target)
  add_executable(${target} ${ARGN})
  warpfit_own_target(${target})
  target_link_libraries(${target} PRIVATE warpfit::warpfit)
endfunction()
