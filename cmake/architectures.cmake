# The architectures to build warpfit for. Unless the caller chooses, those are the GPUs present, and
# with none 80, whose PTX also runs on everything later. CMake's own "native" fails without a GPU.
include(${CMAKE_CURRENT_LIST_DIR}/default_architecture.cmake)

warpfit_has_compilers_default(warpfit_is_defaulted)
if(warpfit_is_defaulted OR (NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS}))
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  RESULT_VARIABLE warpfit_no_gpu OUTPUT_VARIABLE warpfit_gpus ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" warpfit_gpus "${warpfit_gpus}")
  list(TRANSFORM warpfit_gpus REPLACE "\\." "")
  list(REMOVE_DUPLICATES warpfit_gpus)
  if(warpfit_no_gpu OR NOT warpfit_gpus)
    set(warpfit_gpus 80)
  endif()
  if(warpfit_is_defaulted)
    warpfit_warn_of_default("The library itself is built for ${warpfit_gpus}.")
    set(CMAKE_CUDA_ARCHITECTURES "${warpfit_gpus}")
  else()
    set(CMAKE_CUDA_ARCHITECTURES "${warpfit_gpus}" CACHE STRING "The GPU architectures to build for")
  endif()
endif()
