#include "peers/sparse.hpp"

#include <cusparse.h>

#include <memory>
#include <stdexcept>

#include "harness/stopwatch.hpp"

namespace bench {
namespace {

constexpr auto as_stored = CUSPARSE_OPERATION_NON_TRANSPOSE;

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error{cusparseGetErrorString(status)};
}

/// A cuSPARSE object from create(&object, arguments...).
template <class T, class... Parameters, class Destroy, class... Arguments>
std::shared_ptr<T> make(cusparseStatus_t (*create)(T**, Parameters...), Destroy destroy,
                        Arguments... arguments) {
  T* object = nullptr;
  check(create(&object, arguments...));
  return {object, destroy};
}

/// Making a handle takes milliseconds, so all products share one.
cusparseHandle_t handle_on(cudaStream_t stream) {
  static const auto handle = make(cusparseCreate, cusparseDestroy);
  static cudaStream_t current = nullptr;
  if (std::exchange(current, stream) != stream) check(cusparseSetStream(handle.get(), stream));
  return handle.get();
}

template <int Value>
const void* scalar(cudaDataType type) {
  static constexpr float as_float = Value;
  static constexpr double as_double = Value;
  return type == CUDA_R_64F ? static_cast<const void*>(&as_double) : &as_float;
}

cudaDataType sums_of(const sparse_product& p) {
  return p.value_type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F;
}

cusparseIndexType_t index_of(const sparse_product& p) {
  return p.has_wide_indices ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
}

auto dense(const sparse_product& p, std::int64_t height, void* data) {
  return make(cusparseCreateDnMat, cusparseDestroyDnMat, height, p.width, p.width, data,
              p.value_type, CUSPARSE_ORDER_ROW);
}

/// Each algorithm gets its own, since the analysis is kept in it.
auto matrix_of(const sparse_product& p) {
  return make(cusparseCreateCsr, cusparseDestroySpMat, p.rows, p.columns, p.entries, p.offsets,
              p.indices, p.weights, index_of(p), index_of(p), CUSPARSE_INDEX_BASE_ZERO,
              p.value_type);
}

/// The last of cuSPARSE's three steps, ready to run; empty if the algorithm does not apply.
template <class Call, class Size, class Step>
std::function<void()> analysed(workload& w, const Call& call, Size size, Step analyse,
                               Step multiply) {
  std::size_t bytes = 0;
  const cusparseStatus_t sized = call(size, &bytes);
  if (sized == CUSPARSE_STATUS_NOT_SUPPORTED) return {};
  check(sized);
  std::byte* storage = w.array<std::byte>(static_cast<std::int64_t>(bytes) + 1).data();
  check(call(analyse, storage));
  return [=] { check(call(multiply, storage)); };
}

std::function<void()> by_vector(workload& w, const sparse_product& p,
                                const std::shared_ptr<cusparseSpMatDescr>& a,
                                cusparseSpMVAlg_t algorithm) {
  const auto vector = [&](std::int64_t size, void* data) {
    return make(cusparseCreateDnVec, cusparseDestroyDnVec, size, data, p.value_type);
  };
  const auto call = [&w, algorithm, a, type = sums_of(p), x = vector(p.columns, p.table),
                     y = vector(p.rows, p.out)](auto step, auto last) {
    return step(handle_on(w.stream()), as_stored, scalar<1>(type), a.get(), x.get(),
                scalar<0>(type), y.get(), type, algorithm, last);
  };
  return analysed(w, call, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV);
}

std::function<void()> by_matrix(workload& w, const sparse_product& p, cusparseSpMMAlg_t algorithm) {
  const auto call = [&w, algorithm, type = sums_of(p), a = matrix_of(p),
                     x = dense(p, p.columns, p.table),
                     y = dense(p, p.rows, p.out)](auto step, auto last) {
    return step(handle_on(w.stream()), as_stored, as_stored, scalar<1>(type), a.get(), x.get(),
                scalar<0>(type), y.get(), type, algorithm, last);
  };
  return analysed(w, call, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM);
}

}  // namespace

std::function<void()> best_sparse_product(workload& w, const sparse_product& product) {
  std::function<void()> best;
  double least = 0;
  const auto consider = [&](const char* name, const std::function<void()>& run) {
    if (!run) return;
    const double seconds = quick_median(true, run);
    if (best && seconds >= least) return;
    best = run;
    least = seconds;
    w.remark = std::string{"cusparse is "} + name;
  };
  if (product.width == 1) {
    consider("SPMV_CSR_ALG1", by_vector(w, product, matrix_of(product), CUSPARSE_SPMV_CSR_ALG1));
    consider("SPMV_CSR_ALG2", by_vector(w, product, matrix_of(product), CUSPARSE_SPMV_CSR_ALG2));
  } else {
    consider("SPMM_CSR_ALG1", by_matrix(w, product, CUSPARSE_SPMM_CSR_ALG1));
    consider("SPMM_CSR_ALG2", by_matrix(w, product, CUSPARSE_SPMM_CSR_ALG2));
    consider("SPMM_CSR_ALG3", by_matrix(w, product, CUSPARSE_SPMM_CSR_ALG3));
  }
  if (!best) throw std::runtime_error{"cuSPARSE has no algorithm for this product"};
  return best;
}

std::function<void()> sliced_product(workload& w, const sparse_product& p, std::int64_t stored) {
  return by_vector(w, p,
                   make(cusparseCreateSlicedEll, cusparseDestroySpMat, p.rows, p.columns, p.entries,
                        stored, slice_rows, p.offsets, p.indices, p.weights, index_of(p),
                        index_of(p), CUSPARSE_INDEX_BASE_ZERO, p.value_type),
                   CUSPARSE_SPMV_SELL_ALG1);
}

std::function<void()> sampled_product(workload& w, const sparse_product& p) {
  const auto call = [&w, type = sums_of(p), a = dense(p, p.rows, p.out),
                     b = dense(p, p.columns, p.table), c = matrix_of(p)](auto step, auto last) {
    return step(handle_on(w.stream()), as_stored, CUSPARSE_OPERATION_TRANSPOSE, scalar<1>(type),
                a.get(), b.get(), scalar<0>(type), c.get(), type, CUSPARSE_SDDMM_ALG_DEFAULT, last);
  };
  return analysed(w, call, cusparseSDDMM_bufferSize, cusparseSDDMM_preprocess, cusparseSDDMM);
}

}  // namespace bench
