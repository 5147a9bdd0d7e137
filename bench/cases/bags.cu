// gather_reduce, with cuSPARSE as the peer of weighted bags, and group.
#include <cusparse.h>

#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/indexed/group.hpp>

#include "cases/shapes.cuh"

namespace bench {
namespace {

void check_sparse(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error{cusparseGetErrorString(status)};
}

/// A cuSPARSE object from create(&object, arguments...).
template <class T, class... Parameters, class Destroy, class... Arguments>
std::shared_ptr<T> sparse_object(cusparseStatus_t (*create)(T**, Parameters...), Destroy destroy,
                                 Arguments... arguments) {
  T* object = nullptr;
  check_sparse(create(&object, arguments...));
  return {object, destroy};
}

struct bag_arrays {
  wf::span<float> table;
  wf::span<int32_t> indices;
  wf::span<int32_t> offsets;
  wf::span<float> weights;
  wf::span<float> out;
  int64_t width;
};

/// SpMV for elements and SpMM for rows, with the analysis done beforehand.
std::function<void()> sparse_peer(workload& w, const bag_arrays& a) {
  static constexpr float one = 1;
  static constexpr float zero = 0;
  constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  const int64_t bags = a.offsets.size() - 1;
  const int64_t rows = a.table.size() / a.width;
  const auto handle = sparse_object(cusparseCreate, cusparseDestroy);
  const auto matrix =
      sparse_object(cusparseCreateCsr, cusparseDestroySpMat, bags, rows, a.indices.size(),
                    a.offsets.data(), a.indices.data(), a.weights.data(), CUSPARSE_INDEX_32I,
                    CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  const auto prepared = [&](const auto& call, auto size, auto analyse,
                            auto multiply) -> std::function<void()> {
    std::size_t bytes = 0;
    call(size, &bytes);
    std::byte* storage = w.array<std::byte>(static_cast<int64_t>(bytes) + 1).data();
    call(analyse, storage);
    return [=] { call(multiply, storage); };
  };
  if (a.width == 1) {
    const auto x =
        sparse_object(cusparseCreateDnVec, cusparseDestroyDnVec, rows, a.table.data(), CUDA_R_32F);
    const auto y =
        sparse_object(cusparseCreateDnVec, cusparseDestroyDnVec, bags, a.out.data(), CUDA_R_32F);
    const auto call = [=](auto step, auto last) {
      check_sparse(step(handle.get(), plain, &one, matrix.get(), x.get(), &zero, y.get(),
                        CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, last));
    };
    return prepared(call, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV);
  }
  const auto dense = [&](int64_t height, float* data) {
    return sparse_object(cusparseCreateDnMat, cusparseDestroyDnMat, height, a.width, a.width, data,
                         CUDA_R_32F, CUSPARSE_ORDER_ROW);
  };
  const auto call = [=, x = dense(rows, a.table.data()), y = dense(bags, a.out.data())](auto step,
                                                                                        auto last) {
    check_sparse(step(handle.get(), plain, plain, &one, matrix.get(), x.get(), &zero, y.get(),
                      CUDA_R_32F, CUSPARSE_SPMM_CSR_ALG2, last));
  };
  return prepared(call, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM);
}

void prepare_bags(workload& w, wf::span<int32_t> indices, wf::span<int32_t> offsets,
                  int64_t table_rows, int64_t width, bool is_weighted) {
  const int64_t size = indices.size();
  // cuSPARSE refuses more entries than its matrix has cells, which repeated indices can give.
  const int64_t least_rows = wf::detail::divide_up(size, offsets.size() - 1);
  const auto table = random_values<float>(w, std::max(table_rows, least_rows) * width, 1);
  const auto weights = random_values<float>(w, is_weighted ? size : 0, 2);
  const auto out = w.array<float>((offsets.size() - 1) * width);
  w.bytes = bytes_in(size + weights.size() + offsets.size() + out.size() +
                     std::min(table.size(), size * width));
  w.measure([=](auto policy) {
    as_rows(width, table, out, [&](auto from, auto to) {
      if (!is_weighted) return wf::gather_reduce(policy, from, indices, offsets, to, wf::sum{});
      wf::gather_reduce(policy, from, indices, offsets, to, wf::sum{}, wf::weights(weights));
    });
  });
  expect_sums(w, out, size * width, [=] __host__ __device__(int64_t i) {
    const int64_t entry = i % size;
    const int64_t bag = segment_of(offsets, entry);
    const double value = table[indices[entry] * width + i / size];
    return term{bag < 0 ? -1 : bag * width + i / size,
                is_weighted ? value * weights[entry] : value};
  });
  if (!is_weighted || !w.gpu) return;
  w.peers["cusparse"] = sparse_peer(w, {table, indices, offsets, weights, out, width});
  w.reset = [&w, out] {
    w.fill(out, -1.0F);
  };  // cuSPARSE multiplies the old output by 0, which keeps NaN
}

void prepare_group(workload& w, int64_t size, int64_t groups) {
  const auto keys = random_indices(w, size, groups, spread::uniform);
  const auto order = w.array<int32_t>(size);
  const auto offsets = w.array<int32_t>(groups + 1);
  w.bytes = bytes_in(2 * size + groups);
  w.measure([=](auto policy) { wf::group(policy, keys, order, offsets); });
  w.poison_before_check(order);
  w.poison_before_check(offsets);
  w.is_right = for_all(w, size, [=] __host__ __device__(int64_t i) {
    if (order[i] < 0 || order[i] >= size || segment_of(offsets, i) != keys[order[i]]) return false;
    return i == offsets[keys[order[i]]] || order[i - 1] < order[i];
  });
}

}  // namespace

bench_case bags_case(std::string name, const integers& indices, const integers& offsets,
                     int64_t table_rows, int64_t width, bool is_weighted) {
  bench_case made{std::move(name), [=](workload& w) {
                    prepare_bags(w, indices(w), offsets(w), table_rows, width, is_weighted);
                  }};
  if (is_weighted) made.peers = {"cusparse"};
  return made;
}

case_list bag_cases(int64_t n) {
  case_list cases;
  for (const int64_t width : {16, 128}) {
    const int64_t size = at_least_one(n / width);
    const int64_t rows = 2 * size;
    cases.push_back(bags_case(concat("bags_rows_", width), drawn(size, rows),
                              equal_lengths(size, 32), rows, width, false));
    cases.push_back(bags_case(concat("bags_rows_", width, "_weighted"), drawn(size, rows),
                              equal_lengths(size, 32), rows, width, true));
  }
  const int64_t size = at_least_one(n / 4);
  const int64_t rows = at_least_one(n / 128);
  cases.push_back(
      bags_case("bags_weighted", drawn(size, rows), lengths_of_mean(size, 32), rows, 1, true));
  cases.push_back(bags_case("bags_weighted_power_law", drawn(size, size / 4),
                            power_law_lengths(size), at_least_one(size / 4), 1, true));
  cases.push_back({"group_200", [=](workload& w) { prepare_group(w, size, 200); }});
  cases.push_back(
      {"group_many", [=](workload& w) { prepare_group(w, size, at_least_one(n / 256)); }});
  return cases;
}

}  // namespace bench
