# A project that enables CUDA and names no architectures gets nvcc's default, 52 or 75, for which the
# kernels are slow or do not compile. CMake puts that in the cache under this help string.
function(warpfit_has_compilers_default result)
  get_property(help CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
  if(help STREQUAL "CUDA architectures" AND NOT DEFINED ENV{CUDAARCHS}
     AND CMAKE_CUDA_ARCHITECTURES MATCHES "^(52|75)$"
     AND CMAKE_CUDA_ARCHITECTURES STREQUAL "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
    set(${result} TRUE PARENT_SCOPE)
  else()
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(warpfit_warn_of_default more)
  message(WARNING "warpfit: CMAKE_CUDA_ARCHITECTURES is not set, so the kernels in your own CUDA "
                  "files are built for nvcc's default, ${CMAKE_CUDA_ARCHITECTURES}. Set it to your "
                  "GPU's architecture, such as 90. ${more}")
endfunction()
