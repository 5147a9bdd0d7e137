// gather_reduce, against the plain kernel, Thrust/CUB and cuSPARSE; and group.
#include <warpfit/indexed/gather_reduce.hpp>

#include "cases/shapes.cuh"
#include "peers/bare_bags.cuh"
#include "peers/sparse.hpp"

namespace bench {
namespace {

/// The same values in another type. cuSPARSE takes no float weights beside 16-bit rows.
template <class To, class From>
wf::span<To> converted(workload& w, wf::span<From> values) {
  if constexpr (std::is_same_v<To, From>) {
    return values;
  } else {
    const auto copy = w.array<To>(values.size());
    each(w, values.size(), [=] __host__ __device__(int64_t i) { copy[i] = values[i]; });
    return copy;
  }
}

/// A product whose rows have one length, in cuSPARSE's sliced ELL format.
void add_sliced_peer(workload& w, sparse_product csr) {
  const int64_t rows = csr.rows;
  const int64_t length = cuda::ceil_div(csr.entries, rows);
  const int64_t slices = cuda::ceil_div(rows, slice_rows);
  const auto starts = w.array<int32_t>(slices + 1);
  const auto indices = w.array<int32_t>(slices * slice_rows * length);
  const auto weights = w.array<float>(indices.size());
  each(w, starts.size(), [=] __host__ __device__(int64_t slice) {
    starts[slice] = static_cast<int32_t>(slice * slice_rows * length);
  });
  each(w, indices.size(), [=] __host__ __device__(int64_t i) {
    const int64_t row = i / (slice_rows * length) * slice_rows + i % slice_rows;
    const int64_t entry = row * length + i / slice_rows % length;
    indices[i] = entry < csr.entries ? static_cast<const int32_t*>(csr.indices)[entry] : -1;
    weights[i] = entry < csr.entries ? static_cast<const float*>(csr.weights)[entry] : 0;
  });
  csr.offsets = starts.data();
  csr.indices = indices.data();
  csr.weights = weights.data();
  w.peers["sliced_ell"] = sliced_product(w, csr, indices.size());
}

/// Which of cuSPARSE's products stand beside weighted bags.
enum class sparse_peers { none, csr, csr_and_sliced };

template <class T, class Index>
void prepare_bags(workload& w, wf::span<int32_t> entries, wf::span<int32_t> bounds,
                  int64_t table_rows, row_type row, bool is_weighted, sparse_peers sparse) {
  const int64_t width = row.width;
  const int64_t size = entries.size();
  const int64_t count = bounds.size() - 1;
  const int64_t covered = covered_by(w, bounds);
  const auto indices = as_indices<Index>(w, entries);
  const auto offsets = as_indices<Index>(w, bounds);
  // Repeated indices can make a bag longer than the table. cuSPARSE then refuses the matrix, or
  // in CSR_ALG3 goes out of bounds, so the table gets rows that nothing reads.
  const int64_t rows = std::max(table_rows, is_weighted ? longest_segment(w, bounds) : 0);
  // cuSPARSE keeps the parts of a long row in the output's type, where only small sums are exact.
  const bool needs_small_sums = sparse != sparse_peers::none && sizeof(T) == 2;
  const auto table = whole_values<T>(w, rows * width, 1, needs_small_sums ? 1 : largest_term<T>);
  const auto weights = whole_values<wf::detail::arithmetic_t<T>>(w, is_weighted ? size : 0, 2,
                                                                 needs_small_sums ? 1 : 3);
  const auto out = w.array<T>(count * width);
  w.bytes =
      bytes_held(touched(indices, covered), weights, offsets, out, touched(table, covered * width));
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) {
    as_rows(width, table, out, [&](auto from, auto to) {
      if (!is_weighted) return wf::gather_reduce(policy, from, indices, offsets, to, wf::sum{});
      wf::gather_reduce(policy, from, indices, offsets, to, wf::sum{}, wf::weights(weights));
    });
  });
  const auto bag_of = segment_numbers(w, bounds, size);
  expect_exact_sums(w, out, size * width, [=] __host__ __device__(int64_t i) {
    const int64_t entry = i % size;
    const auto value = wf::detail::convert<double>(table[indices[entry] * width + i / size]);
    return term{bag_of[entry] < 0 ? -1 : bag_of[entry] * width + i / size,
                is_weighted ? value * weights[entry] : value};
  });
  if (!w.gpu) return;

  const plain::bags<T, Index> bags{table.data(), indices.data(), weights.data(), offsets.data(),
                                   count,        width,          out.data()};
  if (is_weighted) {
    add_bag_peers<plain::entries::weighted>(w, bags, covered);
  } else {
    add_bag_peers<plain::entries::indexed>(w, bags, covered);
  }
  if (sparse == sparse_peers::none) return;
  // cuSPARSE multiplies the old output by 0, which would keep a NaN.
  w.reset = [&w, out] { w.fill(out, wf::detail::convert<T>(0.5)); };
  w.reset();
  constexpr auto type = sizeof(T) == 8 ? CUDA_R_64F : sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_16F;
  const sparse_product csr{type,
                           sizeof(Index) == 8,
                           count,
                           rows,
                           size,
                           width,
                           offsets.data(),
                           indices.data(),
                           converted<T>(w, weights).data(),
                           table.data(),
                           out.data()};
  w.peers["cusparse"] = best_sparse_product(w, csr);
  if (sparse == sparse_peers::csr_and_sliced) add_sliced_peer(w, csr);
}

/// A team for each bag, whose threads each have four columns of one head.
__global__ void plain_heads(const float4* table, const int32_t* indices, const float* weights,
                            const int32_t* offsets, float4* out, int bags, unsigned heads) {
  const int bag = static_cast<int>(blockIdx.x * blockDim.y + threadIdx.y);
  if (bag >= bags) return;
  const unsigned head = threadIdx.x * heads / blockDim.x;
  float4 sum{};
#pragma unroll 4
  for (int64_t i = offsets[bag]; i < offsets[bag + 1]; ++i) {
    const float4 row = __ldg(table + int64_t{__ldg(indices + i)} * blockDim.x + threadIdx.x);
    const float weight = __ldg(weights + i * heads + head);
    sum = {sum.x + weight * row.x, sum.y + weight * row.y, sum.z + weight * row.z,
           sum.w + weight * row.w};
  }
  out[int64_t{bag} * blockDim.x + threadIdx.x] = sum;
}

/// An attention layer's aggregation.
void prepare_heads(workload& w, int64_t edges, int64_t nodes) {
  constexpr int heads = 8;
  constexpr int width = heads * 16;
  const auto indices = drawn(edges, nodes)(w);
  const auto offsets = laid_out({lengths::uniform, 32}, edges)(w);
  const int64_t count = offsets.size() - 1;
  const auto table = whole_values<float>(w, nodes * width, 1, 7);
  const auto weights = whole_values<float>(w, edges * heads, 2, 3);
  const auto out = w.array<float>(count * width);
  w.bytes = bytes_held(indices, weights, offsets, out, touched(table, edges * width));
  w.measure([=](auto policy) {
    wf::gather_reduce(policy, wf::matrix(table, nodes, width), indices, offsets,
                      wf::matrix(out, count, width), wf::sum{},
                      wf::weights(wf::matrix(weights, edges, heads)));
  });
  w.poison_before_check(out);
  w.is_right = for_all(w, out.size(), [=] __host__ __device__(int64_t cell) {
    const int64_t column = cell % width;
    float sum = 0;
    for (int64_t i = offsets[cell / width]; i < offsets[cell / width + 1]; ++i)
      sum +=
          weights[i * heads + column * heads / width] * table[int64_t{indices[i]} * width + column];
    return out[cell] == sum;
  });
  w.peers["plain"] = [=, &w] {
    const dim3 block{width / 4, plain::block / (width / 4)};
    plain_heads<<<plain::blocks_for(count, block.y), block, 0, w.stream()>>>(
        reinterpret_cast<const float4*>(table.data()), indices.data(), weights.data(),
        offsets.data(), reinterpret_cast<float4*>(out.data()), static_cast<int>(count), heads);
  };
}

bench_case bags_beside(sparse_peers sparse, std::string name, const integers& indices,
                       const integers& offsets, int64_t table_rows, row_type row,
                       bool is_weighted) {
  const auto prepare = [=](workload& w) {
    with_types(row.are, [&](auto value, auto index) {
      prepare_bags<decltype(value), decltype(index)>(w, indices(w), offsets(w), table_rows, row,
                                                     is_weighted, sparse);
    });
  };
  bench_case made{std::move(name), prepare, bag_peers(row.width)};
  if (sparse != sparse_peers::none) made.peers.emplace_back("cusparse");
  if (sparse == sparse_peers::csr_and_sliced) made.peers.emplace_back("sliced_ell");
  return made;
}

}  // namespace

// With 16 bits, cuSPARSE's rounding would fail the check on the longest bags that a caller may
// have.
bench_case bags_case(std::string name, const integers& indices, const integers& offsets,
                     int64_t table_rows, row_type row, bool is_weighted) {
  return bags_beside(is_weighted && row.are != types::f16 ? sparse_peers::csr : sparse_peers::none,
                     std::move(name), indices, offsets, table_rows, row, is_weighted);
}

case_list bag_cases(int64_t n) {
  case_list cases;
  const auto add = [&](const std::string& name, spread kind, int64_t size, int64_t rows,
                       const length_pattern& lengths, row_type row, bool is_weighted) {
    cases.push_back(bags_case(name, drawn(size, rows, kind), laid_out(lengths, at_least_one(size)),
                              at_least_one(rows), row, is_weighted));
  };
  for (const int64_t width : {16, 128}) {
    const int64_t size = at_least_one(n / width);
    for (const bool is_weighted : {false, true}) {
      add(concat("bags_rows_", width, is_weighted ? "_weighted" : ""), spread::uniform, size,
          2 * size, {lengths::equal, 32}, {width}, is_weighted);
    }
  }
  const int64_t nodes = at_least_one(n / 2000);
  add("bags_embedding_f16", spread::zipf, n / 500, n / 64, {lengths::equal, 16}, {128, types::f16},
      false);
  add("bags_stencil_rows_64", spread::stencil, 27 * nodes, nodes, {lengths::equal, 27}, {64}, true);
  add("bags_rmat_rows_64", spread::rmat, 16 * nodes, nodes, {lengths::rmat, nodes}, {64}, true);
  for (const int64_t width : {64, 128}) {
    cases.push_back(bags_beside(sparse_peers::csr, concat("bags_rmat_rows_", width, "_f16"),
                                drawn(16 * nodes, nodes, spread::rmat),
                                laid_out({lengths::rmat, nodes}, 16 * nodes), nodes,
                                {width, types::f16}, true));
  }
  const int64_t points = at_least_one(n / 128);
  cases.push_back(bags_beside(sparse_peers::csr_and_sliced, "bags_stencil",
                              drawn(27 * points, points, spread::stencil),
                              laid_out({lengths::equal, 27}, 27 * points), points, {}, true));
  cases.push_back(
      {"bags_8_heads_of_16",
       [=](workload& w) { prepare_heads(w, at_least_one(n / 16), at_least_one(n / 256)); },
       {"plain"}});
  const int64_t size = at_least_one(n / 4);
  add("bags_weighted", spread::uniform, size, n / 128, {lengths::uniform, 64}, {}, true);
  add("bags_weighted_power_law", spread::uniform, size, size / 4, {lengths::power_law, size}, {},
      true);
  // The bags take the first of 128 parts of the indices.
  cases.push_back(bags_case("bags_part", drawn(at_least_one(n / 2), nodes),
                            laid_out({lengths::equal, 8}, at_least_one(n / 256)), nodes, {16},
                            false));
  return cases;
}

}  // namespace bench
