# Unless the caller chooses, build for the GPUs present, and with none for 80, whose PTX also runs
# on everything later. CMake's own "native" fails without a GPU.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  RESULT_VARIABLE warpfit_no_gpu OUTPUT_VARIABLE warpfit_gpus ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" warpfit_gpus "${warpfit_gpus}")
  list(TRANSFORM warpfit_gpus REPLACE "\\." "")
  list(REMOVE_DUPLICATES warpfit_gpus)
  if(warpfit_no_gpu OR NOT warpfit_gpus)
    set(warpfit_gpus 80)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${warpfit_gpus}" CACHE STRING "The GPU architectures to build for")
endif()
