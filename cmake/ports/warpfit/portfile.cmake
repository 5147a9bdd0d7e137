# A triplet may set:
#   WARPFIT_CUDA_ARCHITECTURES                       as CMAKE_CUDA_ARCHITECTURES
#   WARPFIT_GIT_URL, WARPFIT_GIT_COMMIT              a commit to build, in place of the checkout around this port
#   WARPFIT_CCCL_GIT_URL, WARPFIT_CCCL_GIT_COMMIT    a mirror or another release of CCCL, for CUDA 12
vcpkg_check_linkage(ONLY_STATIC_LIBRARY)

# Debug programs link the release archive. A second copy would have the same kernels.
set(VCPKG_BUILD_TYPE release)
set(VCPKG_POLICY_MISMATCHED_NUMBER_OF_BINARIES enabled)

if(WARPFIT_GIT_URL AND WARPFIT_GIT_COMMIT)
  vcpkg_from_git(OUT_SOURCE_PATH SOURCE_PATH URL "${WARPFIT_GIT_URL}" REF "${WARPFIT_GIT_COMMIT}")
elseif(WARPFIT_GIT_URL OR WARPFIT_GIT_COMMIT)
  message(FATAL_ERROR "Set both WARPFIT_GIT_URL and WARPFIT_GIT_COMMIT, or neither.")
else()
  get_filename_component(SOURCE_PATH "${CURRENT_PORT_DIR}/../../.." ABSOLUTE)
endif()

if(NOT WARPFIT_CUDA_ARCHITECTURES)
  set(WARPFIT_CUDA_ARCHITECTURES 75-virtual 80-real 90)
endif()

vcpkg_find_cuda(OUT_CUDA_TOOLKIT_ROOT cuda_root OUT_CUDA_VERSION cuda_version)

# CUDA 12 lacks CCCL 3, and vcpkg forbids FetchContent. The headers are installed with warpfit's.
set(cccl_options)
if(cuda_version VERSION_LESS 13)
  if(NOT WARPFIT_CCCL_GIT_URL)
    set(WARPFIT_CCCL_GIT_URL https://github.com/NVIDIA/cccl.git)
  endif()
  if(NOT WARPFIT_CCCL_GIT_COMMIT)
    set(WARPFIT_CCCL_GIT_COMMIT 8c04b6539859932f5602e86d38314e4d87f96420) # v3.0.3
  endif()
  vcpkg_from_git(OUT_SOURCE_PATH cccl URL "${WARPFIT_CCCL_GIT_URL}" REF "${WARPFIT_CCCL_GIT_COMMIT}")
  set(cccl_options "-DCCCL_DIR=${cccl}/lib/cmake/cccl")
  set(cccl_license "${cccl}/LICENSE")
endif()

vcpkg_check_features(OUT_FEATURE_OPTIONS feature_options
  FEATURES nccl WARPFIT_DISTRIBUTED openmp CMAKE_REQUIRE_FIND_PACKAGE_OpenMP
  INVERTED_FEATURES openmp CMAKE_DISABLE_FIND_PACKAGE_OpenMP)
vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}"
  OPTIONS ${feature_options} ${cccl_options}
          "-DCMAKE_CUDA_COMPILER=${NVCC}"
          "-DCUDAToolkit_ROOT=${cuda_root}"
          "-DCMAKE_CUDA_ARCHITECTURES=${WARPFIT_CUDA_ARCHITECTURES}")
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH lib/cmake/warpfit)

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/doc")
file(INSTALL "${CURRENT_PORT_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE" ${cccl_license})
