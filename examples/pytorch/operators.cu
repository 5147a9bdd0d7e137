// The operators behind warpfit_torch.py. Values are float or double, and indices int64.
#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <torch/library.h>

#include <warpfit/warpfit.hpp>

#include "tensors.hpp"

namespace warpfit_torch {
namespace {

using at::Tensor;
using std::int64_t;

Tensor new_rows(const Tensor& like, int64_t rows) {
  return at::empty({rows, like.size(1)}, like.options());
}

wf::span<int64_t> integers(const Tensor& tensor) { return span_of<int64_t>(tensor); }

Tensor bags(const Tensor& table, const Tensor& ids, const Tensor& offsets,
            const std::optional<Tensor>& weights) {
  Tensor out = new_rows(table, offsets.numel() - 1);
  on_values_of(table, [&](auto policy, auto zero) {
    using T = decltype(zero);
    const auto sum = [&](const auto&... option) {
      wf::gather_reduce(policy, rows_of<T>(table), integers(ids), integers(offsets),
                        rows_of<T>(out), wf::sum{}, option...);
    };
    weights ? sum(wf::weights(span_of<T>(*weights))) : sum();
  });
  return out;
}

/// The segment of each of `size` positions, or -1 outside them all.
Tensor segment_numbers(const Tensor& offsets, int64_t size) {
  Tensor out = at::empty({size}, offsets.options());
  on_device_of(offsets, [&](auto policy) {
    wf::fill(policy, integers(out), -1);
    wf::expand(policy, wf::iota(offsets.numel() - 1), integers(offsets), integers(out));
  });
  return out;
}

/// The positions in the order of their keys, and where each key starts.
std::tuple<Tensor, Tensor> group(const Tensor& keys, int64_t groups) {
  Tensor order = at::empty({keys.numel()}, keys.options());
  Tensor offsets = at::empty({groups + 1}, keys.options());
  on_device_of(keys, [&](auto policy) {
    wf::group(policy, integers(keys), integers(order), integers(offsets), wf::skip);
  });
  return {order, offsets};
}

/// The dot products of the rows a[i[k]] and b[j[k]]. A row out of range counts as zeros.
Tensor row_dots(const Tensor& a, const Tensor& i, const Tensor& b, const Tensor& j) {
  Tensor out = at::empty({i.numel()}, a.options());
  on_values_of(a, [&](auto policy, auto zero) {
    using T = decltype(zero);
    wf::dot_each_row(policy, wf::gathered(rows_of<T>(a), integers(i), wf::fill_with(zero)),
                     wf::gathered(rows_of<T>(b), integers(j), wf::fill_with(zero)),
                     span_of<T>(out));
  });
  return out;
}

Tensor gather(const Tensor& table, const Tensor& index) {
  Tensor out = new_rows(table, index.numel());
  on_values_of(table, [&](auto policy, auto zero) {
    using T = decltype(zero);
    wf::gather(policy, rows_of<T>(table), integers(index), rows_of<T>(out));
  });
  return out;
}

template <class Reducer>
Tensor by_index(const Tensor& values, const Tensor& index, int64_t size) {
  Tensor out = new_rows(values, size);
  on_values_of(values, [&](auto policy, auto zero) {
    using T = decltype(zero);
    const auto reduce = [&](const auto& indices) {
      wf::reduce_by_index(policy, rows_of<T>(values), indices, rows_of<T>(out), Reducer{});
    };
    // Atomics merge in any order, and a plan in a fixed one.
    if (!at::globalContext().deterministicAlgorithms()) return reduce(integers(index));
    reduce(wf::index_plan{policy, integers(index), size, wf::for_scatter});
  });
  return out;
}

Tensor histogram(const Tensor& index, int64_t size) {
  Tensor out = at::empty({size}, index.options());
  on_device_of(index, [&](auto policy) { wf::histogram(policy, integers(index), integers(out)); });
  return out;
}

/// Rows outside all segments are zeros.
Tensor softmax(const Tensor& scores, const Tensor& offsets) {
  Tensor out = new_rows(scores, scores.size(0)).zero_();
  on_values_of(scores, [&](auto policy, auto zero) {
    using T = decltype(zero);
    wf::softmax_segments(policy, rows_of<T>(scores), integers(offsets), rows_of<T>(out));
  });
  return out;
}

/// Each row becomes the sum of its segment's rows, or zeros.
Tensor segment_totals(const Tensor& values, const Tensor& offsets) {
  const Tensor sums = new_rows(values, offsets.numel() - 1);
  Tensor out = new_rows(values, values.size(0)).zero_();
  on_values_of(values, [&](auto policy, auto zero) {
    using T = decltype(zero);
    wf::reduce_segments(policy, rows_of<T>(values), integers(offsets), rows_of<T>(sums), wf::sum{});
    wf::expand(policy, rows_of<T>(sums), integers(offsets), rows_of<T>(out));
  });
  return out;
}

void synchronize(at::Device device) {
  on_current_stream(device, [](const wf::context& gpu) { gpu.synchronize(); });
}

}  // namespace

TORCH_LIBRARY(warpfit, library) {
  library.def("bags", bags);
  library.def("segment_numbers", segment_numbers);
  library.def("group", group);
  library.def("row_dots", row_dots);
  library.def("gather", gather);
  library.def("sum_by_index", by_index<wf::sum>);
  library.def("max_by_index", by_index<wf::maximum>);
  library.def("histogram", histogram);
  library.def("softmax", softmax);
  library.def("segment_totals", segment_totals);
  library.def("synchronize", synchronize);
}

}  // namespace warpfit_torch
