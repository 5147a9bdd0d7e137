# Defines warpfit::nccl if NCCL is found. It ships no CMake package.
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR})
if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY AND NOT TARGET warpfit::nccl)
  add_library(warpfit::nccl UNKNOWN IMPORTED GLOBAL)
  set_target_properties(warpfit::nccl PROPERTIES
    IMPORTED_LOCATION ${NCCL_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${NCCL_INCLUDE_DIR})
endif()
