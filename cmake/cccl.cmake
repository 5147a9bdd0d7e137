# Plain C++ files need CCCL's include folder, which only its own package gives. The toolkit's copy
# is used unless CCCL_DIR or CMAKE_PREFIX_PATH names another.
find_package(CCCL 3.0 CONFIG REQUIRED
             HINTS ${CUDAToolkit_LIBRARY_DIR}/cmake ${CUDAToolkit_LIBRARY_ROOT}/lib/cmake)
