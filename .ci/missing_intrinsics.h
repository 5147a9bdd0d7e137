// For clang-tidy only: clang's CUDA headers lack these intrinsics.
template <class T>
__device__ void __stcs(T* to, T value);
template <class T>
__device__ void __stwb(T* to, T value);
template <class T>
__device__ T __ldca(const T* from);
template <class T>
__device__ T __ldcs(const T* from);
