// Ragged data, against CUB's batched copies and a warp for each segment.
#include <cub/device/device_copy.cuh>

#include <warpfit/core/iterators.cuh>
#include <warpfit/ragged/expand.hpp>
#include <warpfit/ragged/for_each_in_segments.hpp>
#include <warpfit/ragged/gather_segments.hpp>
#include <warpfit/ragged/softmax_segments.hpp>

#include "cases/shapes.cuh"
#include "peers/segments.cuh"
#include "peers/take.hpp"

namespace bench {
namespace {

using plain::length_of;
using plain::through;

struct start_of {
  int32_t* base;
  const int32_t* offsets;

  __device__ int32_t* operator()(int32_t s) const { return base + offsets[s]; }
};

struct repeated {
  const int32_t* values;

  __device__ wf::detail::iterators::constant_iterator<int32_t> operator()(int32_t s) const {
    return wf::detail::iterators::make_constant_iterator(values[s]);
  }
};

struct copy_value {
  const int32_t* in;
  int32_t* out;

  __device__ void operator()(int32_t s, int32_t i) const { out[i] = in[s]; }
};

void prepare_expand(workload& w, const length_pattern& pattern, int64_t size, bool is_view) {
  const auto offsets = laid_out(pattern, size)(w);
  const int64_t segments = offsets.size() - 1;
  const auto in = w.array<int32_t>(segments);
  const auto out = w.array<int32_t>(size);
  each(w, segments, [=] __host__ __device__(int64_t s) { in[s] = static_cast<int32_t>(s); });
  w.bytes = bytes_held(offsets, in, out);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) {
    is_view ? wf::expand(policy, wf::iota<int32_t>(segments), offsets, out)
            : wf::expand(policy, in, offsets, out);
  });
  w.peers["stored"] = [=, &w] { wf::expand(*w.gpu, in, offsets, out); };
  w.peers["plain"] =
      plain::warp_each(w, segments, offsets.data(), nullptr, copy_value{in.data(), out.data()});
  w.peers["cub"] = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceCopy::Batched(
        storage, bytes, through(repeated{in.data()}), through(start_of{out.data(), offsets.data()}),
        through(length_of{offsets.data()}), static_cast<std::uint32_t>(segments), w.stream());
  });
  w.poison_before_check(out);
  w.is_right = for_all(
      w, size, [=] __host__ __device__(int64_t i) { return out[i] == segment_of(offsets, i); });
}

/// As many segments are drawn as there are. CUB makes its offsets too.
template <class T>
void prepare_take(workload& w, const length_pattern& pattern, int64_t size) {
  const auto offsets = laid_out(pattern, size)(w);
  const int64_t segments = offsets.size() - 1;
  const auto picks = drawn(segments, segments)(w);
  const length_of taken{offsets.data(), picks.data()};
  const auto total = static_cast<int64_t>(
      w.read(reference_sums(w, 1, segments, [=] __host__ __device__(int64_t k) {
               return term{0, 1.0 * taken(k)};
             }).data()));
  const auto in = random_values<T>(w, size, 1, 100);
  const auto out = w.array<T>(total);
  const auto made = w.array<int32_t>(segments + 1);
  w.bytes = bytes_held(picks, offsets, made, out, out);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) { wf::gather_segments(policy, in, offsets, picks, out, made); });
  const auto take =
      batched_take(w, in.data(), sizeof(T), offsets.data(), picks, out.data(), made.data());
  w.peers["cub"] = [=] { take(segments); };
  w.poison_before_check(out);
  w.poison_before_check(made);
  w.is_right = for_all(w, std::max(total, segments), [=] __host__ __device__(int64_t i) {
    if (made[0] != 0 || (i < segments && made[i + 1] - made[i] != taken(i))) return false;
    const int64_t k = segment_of(made, i);
    return i >= total || (k >= 0 && out[i] == in[offsets[picks[k]] + i - made[k]]);
  });
}

/// A warp for each segment, whose lanes lie over `width` columns. It reads three times.
__global__ void warp_softmax(int64_t segments, const int32_t* offsets, int width, const float* in,
                             float* out) {
  const int64_t s = (int64_t{blockIdx.x} * plain::block + threadIdx.x) / 32;
  if (s >= segments) return;
  const int64_t first = int64_t{offsets[s]} * width + threadIdx.x % 32;
  const int64_t end = int64_t{offsets[s + 1]} * width;
  float most = -INFINITY;
  for (int64_t i = first; i < end; i += 32) most = fmaxf(most, in[i]);
  for (int d = width; d < 32; d *= 2) most = fmaxf(most, __shfl_xor_sync(~0U, most, d));
  float sum = 0;
  for (int64_t i = first; i < end; i += 32) sum += expf(in[i] - most);
  for (int d = width; d < 32; d *= 2) sum += __shfl_xor_sync(~0U, sum, d);
  for (int64_t i = first; i < end; i += 32) out[i] = expf(in[i] - most) / sum;
}

void prepare_softmax(workload& w, const length_pattern& pattern, int64_t rows, int64_t width) {
  const auto offsets = laid_out(pattern, rows)(w);
  const int64_t segments = offsets.size() - 1;
  const auto in = random_values<float>(w, rows * width, 1, 8);
  const auto out = w.array<float>(rows * width);
  w.bytes = bytes_held(offsets, in, out);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) {
    as_rows(width, in, out,
            [&](auto from, auto to) { wf::softmax_segments(policy, from, offsets, to); });
  });
  w.peers["plain"] = [=, &w] {
    warp_softmax<<<plain::blocks_for(32 * segments), plain::block, 0, w.stream()>>>(
        segments, offsets.data(), static_cast<int>(width), in.data(), out.data());
  };
  const auto term_at = [=] __host__ __device__(int64_t i) {
    return term{segment_of(offsets, i / width) * width + i % width, exp(double{in[i]})};
  };
  const auto sums = reference_sums(w, segments * width, in.size(), term_at);
  w.poison_before_check(out);
  w.is_right = for_all(w, in.size(), [=] __host__ __device__(int64_t i) {
    return is_close(out[i], term_at(i).value / sums[term_at(i).cell], 1e-4);
  });
}

/// What a level of a search does for each edge: it reads the edge, and what lies at its end.
struct follow_edge {
  const int32_t* ends;
  const int32_t* labels;
  int32_t* out;

  __host__ __device__ void operator()(int64_t vertex, int64_t edge) const {
    out[edge] = labels[ends[edge]] + static_cast<int32_t>(vertex);
  }
};

/// Every `step`-th segment is named.
void prepare_loop(workload& w, const length_pattern& pattern, int64_t size, int64_t step) {
  const auto offsets = laid_out(pattern, size)(w);
  const int64_t table = at_least_one(size >> 10);
  const auto ends = drawn(size, table, spread::sorted)(w);
  const auto labels = drawn(table, table)(w);
  const auto order = w.array<int32_t>((offsets.size() - 2) / step + 1);
  const auto out = w.array<int32_t>(size);
  each(w, order.size(),
       [=] __host__ __device__(int64_t k) { order[k] = static_cast<int32_t>(k * step); });
  const follow_edge visit{ends.data(), labels.data(), out.data()};
  w.bytes = bytes_held(offsets, ends, out) / static_cast<double>(step);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) {
    step == 1 ? wf::for_each_in_segments(policy, offsets, visit)
              : wf::for_each_in_segments(policy, offsets, visit, wf::order(order));
  });
  w.peers["plain"] =
      plain::warp_each(w, order.size(), offsets.data(), step == 1 ? nullptr : order.data(), visit);
  w.poison_before_check(out);
  w.is_right = for_all(w, size, [=] __host__ __device__(int64_t i) {
    const int64_t s = segment_of(offsets, i);
    return out[i] == (s % step == 0 ? labels[ends[i]] + s : -1);
  });
}

}  // namespace

case_list ragged_cases(int64_t n) {
  const int64_t half = at_least_one(n / 2);
  const int64_t quarter = at_least_one(n / 4);
  const int64_t few = at_least_one(n >> 10);
  const auto of_mean = [](int64_t mean) { return length_pattern{lengths::uniform, 2 * mean}; };
  const length_pattern power_law{lengths::power_law, 1 << 22};
  const length_pattern mostly_empty{lengths::mostly_empty, 2000};
  case_list cases;
  const auto add = [&](const char* name, std::vector<std::string> peers, auto prepare,
                       auto... arguments) {
    cases.push_back({name, [=](workload& w) { prepare(w, arguments...); }, std::move(peers)});
  };
  add("expand_of_4", {"cub", "plain"}, prepare_expand, of_mean(4), half, false);
  add("expand_of_32", {"cub", "plain"}, prepare_expand, of_mean(32), half, false);
  add("expand_of_1024", {"cub", "plain"}, prepare_expand, of_mean(1024), half, false);
  add("expand_power_law", {"cub"}, prepare_expand, power_law, half, false);
  add("expand_mostly_empty", {"cub"}, prepare_expand, mostly_empty, half, false);
  add("expand_small", {"cub", "plain"}, prepare_expand, of_mean(32), few, false);
  add("view_expand_iota", {"stored"}, prepare_expand, of_mean(4), half, true);
  add("take_ints_of_8", {"cub"}, prepare_take<int32_t>, of_mean(8), half);
  add("take_ints_of_64", {"cub"}, prepare_take<int32_t>, of_mean(64), half);
  add("take_ints_power_law", {"cub"}, prepare_take<int32_t>, power_law, half);
  add("take_bytes_of_24", {"cub"}, prepare_take<std::uint8_t>, of_mean(24), n);
  add("take_bytes_of_300", {"cub"}, prepare_take<std::uint8_t>, of_mean(300), n);
  add("take_bytes_small", {"cub"}, prepare_take<std::uint8_t>, of_mean(24), few);
  add("softmax_of_32", {"plain"}, prepare_softmax, of_mean(32), quarter, 1);
  add("softmax_of_32_rows_8", {"plain"}, prepare_softmax, of_mean(32), at_least_one(n / 32), 8);
  add("softmax_of_1024", {"plain"}, prepare_softmax, of_mean(1024), quarter, 1);
  add("softmax_power_law", {}, prepare_softmax, power_law, quarter, 1);
  add("softmax_power_law_rows_8", {}, prepare_softmax, power_law, at_least_one(n / 32), 8);
  add("softmax_small", {"plain"}, prepare_softmax, of_mean(32), few, 1);
  add("loop_of_4", {"plain"}, prepare_loop, of_mean(4), quarter, 1);
  add("loop_of_256", {"plain"}, prepare_loop, of_mean(256), quarter, 1);
  add("loop_power_law_ordered", {"plain"}, prepare_loop, power_law, quarter, 4);
  add("loop_small_ordered", {"plain"}, prepare_loop, of_mean(32), few, 4);
  return cases;
}

}  // namespace bench
