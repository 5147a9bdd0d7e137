// Sums of segments, rows and columns.
#include <cub/device/device_reduce.cuh>

#include <warpfit/reduce/segments.hpp>

#include "cases/shapes.cuh"
#include "peers/bare_bags.cuh"

namespace bench {
namespace {

/// ReduceByKey is handed a key for every element, whose making is not timed. It leaves out empty
/// segments, so its sums are put in their places afterwards, also untimed.
template <class T>
void add_by_key_peer(workload& w, wf::span<T> in, wf::span<int32_t> keys, wf::span<T> out) {
  const auto found = w.array<int32_t>(out.size() + 2);
  const auto sums = w.array<T>(out.size() + 2);
  const auto runs = w.array<int32_t>(1);
  const auto by_key = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(storage, bytes, keys.data(), found.data(), in.data(),
                                          sums.data(), runs.data(), cuda::std::plus<>{},
                                          static_cast<int>(in.size()), w.stream());
  });
  const auto place = [=] __host__ __device__(int64_t run) {
    if (run < runs[0] && found[run] >= 0) out[found[run]] = sums[run];
  };
  const auto has_run = std::make_shared<bool>(false);
  w.peers["cub_by_key"] = [=] {
    by_key();
    *has_run = true;
  };
  w.is_right = [=, &w, is_right = w.is_right] {
    if (std::exchange(*has_run, false)) {
      w.fill(out, T{0});
      each(w, found.size(), place);
    }
    return is_right();
  };
}

/// ReduceByKey would add 16-bit values in 16 bits.
bool has_by_key_peer(row_type row) { return row.width == 1 && row.are != types::f16; }

template <class T, class Index>
void prepare_segments(workload& w, wf::span<int32_t> bounds, int64_t size, row_type row) {
  const int64_t width = row.width;
  const int64_t count = bounds.size() - 1;
  const int64_t covered = covered_by(w, bounds);
  const auto offsets = as_indices<Index>(w, bounds);
  const auto in = whole_values<T>(w, size * width, 1, largest_term<T>);
  const auto out = w.array<T>(count * width);
  w.bytes = bytes_held(touched(in, covered * width), out, offsets);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) {
    as_rows(width, in, out,
            [&](auto from, auto to) { wf::reduce_segments(policy, from, offsets, to, wf::sum{}); });
  });
  const auto keys = segment_numbers(w, bounds, size);
  expect_exact_sums(w, out, in.size(), [=] __host__ __device__(int64_t i) {
    const int64_t segment = keys[i % size];
    return term{segment < 0 ? -1 : segment * width + i / size,
                wf::detail::convert<double>(in[i % size * width + i / size])};
  });
  if (!w.gpu) return;
  add_bag_peers<plain::entries::in_place>(
      w,
      plain::bags<T, Index>{in.data(), nullptr, nullptr, offsets.data(), count, width, out.data()},
      covered);
  if constexpr (!wf::detail::is_narrow_float<T>) {
    if (has_by_key_peer(row)) add_by_key_peer(w, in, keys, out);
  }
}

/// Segments whose reducer has a larger state than a sum's.
template <class Out, class Reducer>
auto prepare_wide_state(workload& w, wf::span<int32_t> offsets, wf::span<float> in,
                        Reducer reducer) {
  const auto out = w.array<Out>(offsets.size() - 1);
  w.bytes = bytes_held(in, out, offsets);
  w.measure([=](auto policy) { wf::reduce_segments(policy, in, offsets, out, reducer); });
  w.poison_before_check(out);
  return out;
}

void prepare_averages(workload& w, wf::span<int32_t> offsets, int64_t size) {
  const auto in = whole_values<float>(w, size, 1, 7);
  const auto out = prepare_wide_state<float>(w, offsets, in, wf::mean{});
  w.is_right = for_all(w, out.size(), [=] __host__ __device__(int64_t s) {
    float total = 0;
    for (int32_t i = offsets[s]; i < offsets[s + 1]; ++i) total += in[i];
    const auto length = static_cast<float>(offsets[s + 1] - offsets[s]);
    return length == 0 ? cuda::std::isnan(out[s]) : out[s] == total / length;
  });
}

void prepare_argmax(workload& w, wf::span<int32_t> offsets, int64_t size) {
  const auto in = random_values<float>(w, size, 1);
  const auto out = prepare_wide_state<wf::indexed_value<float>>(w, offsets, in, wf::argmax{});
  w.is_right = for_all(w, out.size(), [=] __host__ __device__(int64_t s) {
    int32_t best = offsets[s];
    for (int32_t i = best; i < offsets[s + 1]; ++i) best = in[i] > in[best] ? i : best;
    return best == offsets[s + 1] ||
           (out[s].index == best - offsets[s] && out[s].value == in[best]);
  });
}

void prepare_lines(workload& w, int64_t n, int64_t width, bool by_row) {
  const int64_t rows = at_least_one(n / width);
  const auto in = random_values<float>(w, rows * width, 1);
  const auto out = w.array<float>(by_row ? rows : width);
  w.bytes = bytes_held(in, out);
  w.measure([=](auto policy) {
    if (by_row) return wf::reduce_each_row(policy, wf::matrix(in, rows, width), out, wf::sum{});
    wf::reduce_each_column(policy, wf::matrix(in, rows, width), out, wf::sum{});
  });
  expect_sums(w, out, in.size(), [=] __host__ __device__(int64_t i) {
    return by_row ? term{i / width, in[i]} : term{i / rows, in[i % rows * width + i / rows]};
  });
}

}  // namespace

bench_case segments_case(std::string name, const integers& offsets, int64_t size, row_type row) {
  const auto prepare = [=](workload& w) {
    with_types(row.are, [&](auto value, auto index) {
      prepare_segments<decltype(value), decltype(index)>(w, offsets(w), size, row);
    });
  };
  bench_case made{std::move(name), prepare, bag_peers(row.width)};
  if (has_by_key_peer(row)) made.peers.emplace_back("cub_by_key");
  return made;
}

case_list segment_cases(int64_t n) {
  case_list cases;
  const auto add = [&](const std::string& name, const length_pattern& lengths, int64_t size,
                       int64_t width = 1) {
    cases.push_back(segments_case(name, laid_out(lengths, size), size, {width}));
  };
  const int64_t size = at_least_one(n / 2);
  for (const int64_t length : {4, 32, 1024}) {
    add(concat("segments_sum_of_", length), {lengths::uniform, 2 * length}, size);
  }
  add("segments_power_law", {lengths::power_law, size}, size);
  add("segments_sum_in_8_parts", {lengths::equal, at_least_one(size / 8)}, size);
  add("segments_mostly_empty", {lengths::mostly_empty, 65536}, size);
  add("segments_few_of_4096", {lengths::equal, 4096}, at_least_one(n / 27));
  add("segments_of_rows_32", {lengths::uniform, 64}, at_least_one(n / 32), 32);
  // The segments take the first of 1,024 parts of the input.
  cases.push_back(segments_case("segments_part",
                                laid_out({lengths::uniform, 32}, at_least_one(n / 1024)), n, {1}));
  for (const int64_t length : {4, 32, 1024}) {
    const integers offsets = laid_out({lengths::uniform, 2 * length}, size);
    cases.push_back({concat("segments_average_of_", length),
                     [=](workload& w) { prepare_averages(w, offsets(w), size); }});
    cases.push_back({concat("segments_argmax_of_", length),
                     [=](workload& w) { prepare_argmax(w, offsets(w), size); }});
  }
  for (const bool by_row : {true, false}) {
    for (const int64_t width : {4, 33, 1024, 0}) {
      cases.push_back(
          {concat(by_row ? "row_sums_" : "column_sums_", width == 0 ? "wide" : concat(width)),
           [=](workload& w) {
             prepare_lines(w, n, width == 0 ? at_least_one(n / 16) : width, by_row);
           }});
    }
  }
  return cases;
}

}  // namespace bench
