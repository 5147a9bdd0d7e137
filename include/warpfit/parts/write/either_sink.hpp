// A memory_sink whose output is float or a type of 16 bits, so that the two share their kernels.
#pragma once

#include <warpfit/parts/write/memory_sink.hpp>

namespace warpfit::detail {

/// It takes the results of reductions only; see sink.hpp.
template <class Narrow>
class either_sink {
 public:
  template <class Out>
  explicit either_sink(const memory_sink<Out>& sink)
      : wide_{retyped<float>(sink)}, is_narrow_{std::is_same_v<Out, Narrow>} {
    static_assert(is_one_of<Out, float, Narrow>);
  }

  WARPFIT_HOST_DEVICE std::int64_t columns() const { return wide_.columns(); }
  WARPFIT_HOST_DEVICE bool takes(bool is_empty) const { return wide_.takes(is_empty); }

  template <int N>
  bool can_pack() const {
    return is_narrow_ ? narrow().template can_pack<N>() : wide_.template can_pack<N>();
  }

#ifdef __CUDACC__
  __device__ void touch(std::int64_t row) const {
    is_narrow_ ? narrow().touch(row) : wide_.touch(row);
  }

  template <class... Arguments>
  __device__ __forceinline__ void store(const Arguments&... all) const {
    is_narrow_ ? narrow().store(all...) : wide_.store(all...);
  }

  template <int N, class... Arguments>
  __device__ __forceinline__ void store_pack(const Arguments&... all) const {
    is_narrow_ ? narrow().template store_pack<N>(all...) : wide_.template store_pack<N>(all...);
  }

  template <class... Arguments>
  __device__ __forceinline__ void store_each(const Arguments&... all) const {
    is_narrow_ ? narrow().store_each(all...) : wide_.store_each(all...);
  }
#endif

 private:
  template <class To, class From>
  WARPFIT_HOST_DEVICE static memory_sink<To> retyped(const memory_sink<From>& sink) {
    const strided<From>& out = sink.out;
    return {
        {reinterpret_cast<To*>(out.data), out.rows, out.columns, out.row_stride, out.column_stride},
        sink.combines,
        sink.destinations};
  }

  WARPFIT_HOST_DEVICE memory_sink<Narrow> narrow() const { return retyped<Narrow>(wide_); }

  memory_sink<float> wide_;  // if the output is narrow, its address has the wrong type
  int is_narrow_;            // a whole word, which a kernel can test straight from its arguments
};

}  // namespace warpfit::detail
