// Scans, against cub::DeviceScan.
#include <cub/device/device_scan.cuh>

#include <warpfit/scan/scan.hpp>

#include "cases/shapes.cuh"

namespace bench {
namespace {

void prepare_scan(workload& w, int64_t size) {
  const auto in = whole_values<float>(w, size, 1, 7);
  const auto out = w.array<float>(size);
  w.bytes = bytes_held(in, out);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) { wf::scan(policy, in, out, wf::sum{}); });
  w.peers["cub"] = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(storage, bytes, in.data(), out.data(),
                                         static_cast<int>(size), w.stream());
  });
  w.poison_before_check(out);
  w.is_right = for_all(w, size, [=] __host__ __device__(int64_t i) {
    return out[i] == in[i] + (i == 0 ? 0 : out[i - 1]);
  });
}

/// CUB is handed a key for every element, whose making is not timed.
void prepare_segmented(workload& w, const length_pattern& pattern, int64_t size) {
  const auto offsets = laid_out(pattern, size)(w);
  const auto keys = segment_numbers(w, offsets, size);
  const auto in = whole_values<float>(w, size, 1, 7);
  const auto out = w.array<float>(size);
  w.bytes = bytes_held(in, out, offsets);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) { wf::scan_segments(policy, in, offsets, out, wf::sum{}); });
  w.peers["cub_by_key"] = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSumByKey(storage, bytes, keys.data(), in.data(), out.data(),
                                              static_cast<int>(size), cuda::std::equal_to<>{},
                                              w.stream());
  });
  w.poison_before_check(out);
  w.is_right = for_all(w, size, [=] __host__ __device__(int64_t i) {
    return out[i] == in[i] + (i == 0 || keys[i] != keys[i - 1] ? 0 : out[i - 1]);
  });
}

/// The lengths have a last 0, which lets CUB write the total too.
void prepare_offsets(workload& w, int64_t size) {
  const auto lengths = w.array<int32_t>(size + 1);
  const auto offsets = w.array<int32_t>(size + 1);
  each(w, size + 1, [=] __host__ __device__(int64_t i) {
    lengths[i] = i < size ? static_cast<int32_t>(4 * uniform(i, 1)) : 0;
  });
  w.bytes = bytes_held(lengths, offsets);
  w.measure(
      [=](auto policy) { wf::make_offsets(policy, wf::span{lengths.data(), size}, offsets); });
  w.peers["cub"] = cub_peer(w, [=](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, lengths.data(), offsets.data(),
                                         static_cast<int>(size + 1));
  });
  w.poison_before_check(offsets);
  w.is_right = for_all(w, size + 1, [=] __host__ __device__(int64_t i) {
    return offsets[i] == (i == 0 ? 0 : offsets[i - 1] + lengths[i - 1]);
  });
}

}  // namespace

case_list scan_cases(int64_t n) {
  case_list cases{
      {"scan_f32", [=](workload& w) { prepare_scan(w, n); }, {"cub"}},
      {"scan_f32_small", [=](workload& w) { prepare_scan(w, at_least_one(n >> 8)); }, {"cub"}},
      {"make_offsets", [=](workload& w) { prepare_offsets(w, at_least_one(n / 4)); }, {"cub"}}};
  const auto add = [&](const char* name, const length_pattern& pattern, int64_t size) {
    cases.push_back({concat("scan_segments_", name),
                     [=](workload& w) { prepare_segmented(w, pattern, at_least_one(size)); },
                     {"cub_by_key"}});
  };
  add("of_4", {lengths::uniform, 8}, n / 2);
  add("of_32", {lengths::uniform, 64}, n / 2);
  add("of_1024", {lengths::uniform, 2048}, n / 2);
  add("power_law", {lengths::power_law, 1 << 22}, n / 2);
  add("mostly_empty", {lengths::mostly_empty, 2000}, n / 2);
  add("small", {lengths::uniform, 64}, n >> 8);
  return cases;
}

}  // namespace bench
