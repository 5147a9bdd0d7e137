// For clang-tidy only: clang's CUDA headers lack this intrinsic.
template <class T>
__device__ void __stcs(T* to, T value);
