# NCCL ships no CMake package. Name its prefix in CMAKE_PREFIX_PATH if it is not found.
if(NOT TARGET warpfit::nccl)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
  find_library(NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
  add_library(warpfit::nccl UNKNOWN IMPORTED GLOBAL)
  set_target_properties(warpfit::nccl PROPERTIES
    IMPORTED_LOCATION ${NCCL_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${NCCL_INCLUDE_DIR})
endif()
