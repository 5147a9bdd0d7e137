// Sums of segments, rows and columns.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include <warpfit/reduce/segments.hpp>

#include "cases/shapes.cuh"

namespace bench {
namespace {

/// ReduceByKey is handed a key for every element, whose making is not timed. It leaves out empty
/// segments, so its sums are put in their places afterwards, also untimed.
void add_by_key_peer(workload& w, wf::span<float> in, wf::span<int32_t> offsets,
                     wf::span<float> out) {
  const auto keys = w.array<int32_t>(in.size());
  const auto found = w.array<int32_t>(out.size() + 2);
  const auto sums = w.array<float>(out.size() + 2);
  const auto runs = w.array<int32_t>(1);
  each(w, in.size(), [=] __host__ __device__(int64_t i) {
    keys[i] = static_cast<int32_t>(segment_of(offsets, i));
  });
  const auto by_key = cub_peer(w, [=](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(storage, bytes, keys.data(), found.data(), in.data(),
                                          sums.data(), runs.data(), cuda::std::plus<>{},
                                          static_cast<int>(in.size()));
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
      w.fill(out, 0.0F);
      each(w, found.size(), place);
    }
    return is_right();
  };
}

void prepare_segments(workload& w, wf::span<int32_t> offsets, int64_t size, int64_t width) {
  const int64_t count = offsets.size() - 1;
  const auto in = random_values<float>(w, size * width, 1);
  const auto out = w.array<float>(count * width);
  w.bytes = bytes_in(in.size() + out.size() + count);
  w.measure([=](auto policy) {
    as_rows(width, in, out,
            [&](auto from, auto to) { wf::reduce_segments(policy, from, offsets, to, wf::sum{}); });
  });
  expect_sums(w, out, in.size(), [=] __host__ __device__(int64_t i) {
    const int64_t segment = segment_of(offsets, i % size);
    return term{segment < 0 ? -1 : segment * width + i / size, in[i % size * width + i / size]};
  });
  if (width != 1 || !w.gpu) return;
  w.peers["cub"] = cub_peer(w, [=](void* storage, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(storage, bytes, in.data(), out.data(), count,
                                           offsets.data(), offsets.data() + 1);
  });
  add_by_key_peer(w, in, offsets, out);
}

void prepare_lines(workload& w, int64_t n, int64_t width, bool by_row) {
  const int64_t rows = at_least_one(n / width);
  const auto in = random_values<float>(w, rows * width, 1);
  const auto out = w.array<float>(by_row ? rows : width);
  w.bytes = bytes_in(in.size() + out.size());
  w.measure([=](auto policy) {
    if (by_row) return wf::reduce_each_row(policy, wf::matrix(in, rows, width), out, wf::sum{});
    wf::reduce_each_column(policy, wf::matrix(in, rows, width), out, wf::sum{});
  });
  expect_sums(w, out, in.size(), [=] __host__ __device__(int64_t i) {
    return by_row ? term{i / width, in[i]} : term{i / rows, in[i % rows * width + i / rows]};
  });
}

}  // namespace

bench_case segments_case(std::string name, const integers& offsets, int64_t size, int64_t width) {
  bench_case made{std::move(name),
                  [=](workload& w) { prepare_segments(w, offsets(w), size, width); }};
  if (width == 1) made.peers = {"cub", "cub_by_key"};
  return made;
}

case_list segment_cases(int64_t n) {
  const int64_t size = at_least_one(n / 2);
  const int64_t rows = at_least_one(n / 32);
  const integers mostly_empty = [=](workload& w) {
    return random_offsets(w, size, [=](double u) { return u < 1.0 / 8192 ? 65536 : 0; });
  };
  case_list cases{segments_case("segments_mean_4", lengths_of_mean(size, 4), size, 1),
                  segments_case("segments_mean_32", lengths_of_mean(size, 32), size, 1),
                  segments_case("segments_mean_1024", lengths_of_mean(size, 1024), size, 1),
                  segments_case("segments_power_law", power_law_lengths(size), size, 1),
                  segments_case("segments_8", equal_lengths(size, size / 8), size, 1),
                  segments_case("segments_mostly_empty", mostly_empty, size, 1),
                  segments_case("segments_of_rows_32", lengths_of_mean(rows, 32), rows, 32)};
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
