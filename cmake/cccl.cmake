# CCCL 3: one that CCCL_DIR or CMAKE_PREFIX_PATH names, else the toolkit's, else a pinned release.
# CUDA 12 comes with CCCL 2, on which the library path's segments start from a wrong identity.
# Plain C++ files need CCCL's include folder, which only its own package gives.
find_package(CCCL 3.0 CONFIG QUIET
             HINTS ${CUDAToolkit_LIBRARY_DIR}/cmake ${CUDAToolkit_LIBRARY_ROOT}/lib/cmake)
if(NOT CCCL_FOUND)
  include(FetchContent)
  # Only its headers and its package files are needed, so its own project is not added.
  FetchContent_Declare(cccl
    GIT_REPOSITORY https://github.com/NVIDIA/cccl.git GIT_TAG v3.0.3 GIT_SHALLOW ON SOURCE_SUBDIR lib)
  FetchContent_MakeAvailable(cccl)
  find_package(CCCL 3.0 CONFIG REQUIRED PATHS ${cccl_SOURCE_DIR}/lib/cmake/cccl NO_DEFAULT_PATH)
endif()

# The package of a source tree, as opposed to an installed one, travels with warpfit's.
cmake_path(SET warpfit_cccl_tree NORMALIZE "${CCCL_DIR}/../../..")
if(NOT EXISTS ${warpfit_cccl_tree}/libcudacxx/include)
  unset(warpfit_cccl_tree)
endif()
