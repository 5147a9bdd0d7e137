// select and append_buffer, against cub::DeviceSelect::If and an atomic for each item.
#include <cub/device/device_select.cuh>

#include <warpfit/append/append_buffer.hpp>
#include <warpfit/append/select.hpp>

#include "cases/shapes.cuh"

namespace bench {
namespace {

struct below {
  float limit;

  __host__ __device__ bool operator()(float value) const { return value < limit; }
};

/// The slot is drawn as written: the compiler may still merge a warp's atomics, as it does for
/// users.
__global__ void keep_each(wf::span<float> in, below keep, float* out, int64_t* count) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < in.size() && keep(in[i]))
    out[atomicAdd(reinterpret_cast<unsigned long long*>(count), 1)] = in[i];
}

/// A whole number that stands for a value, so that sums of them are exact and show any change.
__host__ __device__ double fingerprint(float value) {
  return static_cast<double>(scramble(static_cast<std::uint64_t>(value * 0x1p40)) >> 44);
}

struct selection {
  wf::span<float> in;
  wf::span<float> out;
  wf::span<int64_t> count;
  below keep;
};

/// Checks that `out` has the kept values, in any order.
std::function<bool()> expect_kept(workload& w, const selection& s) {
  const auto expected = reference_sums(w, 2, 2 * s.in.size(), [=] __host__ __device__(int64_t i) {
    const float value = s.in[i % s.in.size()];
    const int64_t cell = i / s.in.size();
    return term{cell, !s.keep(value) ? 0 : cell == 0 ? 1 : fingerprint(value)};
  });
  const auto count = static_cast<int64_t>(w.read(expected.data()));
  w.bytes = bytes_in(s.in.size() + count);
  const auto term_of = [=] __host__ __device__(int64_t i) {
    return term{0, s.keep(s.out[i]) ? fingerprint(s.out[i]) : -1e18};
  };
  return [=, &w] {
    return w.read(s.count.data()) == count &&
           w.read(reference_sums(w, 1, count, term_of).data()) == w.read(expected.data() + 1);
  };
}

/// Checks `out` against a serial loop on the host.
std::function<bool()> expect_in_order(workload& w, const selection& s) {
  std::vector<float> values(static_cast<std::size_t>(s.in.size()));
  w.on_either([&](auto policy) { wf::copy(policy, s.in, values); });
  if (w.gpu) w.gpu->synchronize();
  values.erase(std::remove_if(values.begin(), values.end(), std::not_fn(s.keep)), values.end());
  const auto expected = w.upload(values);
  w.bytes = bytes_in(s.in.size() + expected.size());
  const auto same = for_all(w, expected.size(),
                            [=] __host__ __device__(int64_t i) { return s.out[i] == expected[i]; });
  return [=, &w] { return w.read(s.count.data()) == expected.size() && same(); };
}

void add_peers(workload& w, const selection& s) {
  w.poison_before_check(s.out);
  w.poison_before_check(s.count);
  w.peers["cub"] = cub_peer(w, [=](void* storage, std::size_t& bytes) {
    return cub::DeviceSelect::If(storage, bytes, s.in.data(), s.out.data(), s.count.data(),
                                 s.in.size(), s.keep);
  });
  w.peers["atomic_each"] = [=] {
    check(cudaMemsetAsync(s.count.data(), 0, sizeof(int64_t)));
    keep_each<<<static_cast<unsigned>((s.in.size() + 255) / 256), 256>>>(s.in, s.keep, s.out.data(),
                                                                         s.count.data());
  };
}

void prepare_select(workload& w, int64_t n, float share, bool ordered) {
  const selection s{random_values<float>(w, n, 1), w.array<float>(n), w.array<int64_t>(1), {share}};
  w.measure([=](auto policy) {
    if (ordered) return wf::select(policy, s.in, s.out, s.count, s.keep);
    wf::select(policy, s.in, s.out, s.count, s.keep, wf::unordered);
  });
  add_peers(w, s);
  w.is_right = ordered ? expect_in_order(w, s) : expect_kept(w, s);
}

constexpr int masked_columns = 4;

/// The columns lie one after another, `pitch` apart.
__global__ void gather_columns(const float* __restrict__ in, wf::span<int32_t> positions,
                               int64_t pitch, float* __restrict__ out) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= positions.size()) return;
  const int32_t position = positions[i];
  for (int c = 0; c < masked_columns; ++c) out[c * pitch + i] = in[c * pitch + position];
}

/// CUB selects the positions, and one kernel gathers all columns. It is told how many there are.
void prepare_masked(workload& w, int64_t n, float share) {
  const auto in = random_values<float>(w, masked_columns * n, 1);
  const auto out = w.array<float>(in.size());
  const auto count = w.array<int64_t>(1);
  std::vector<std::uint8_t> flags(static_cast<std::size_t>(n));
  std::vector<int32_t> kept;
  for (int32_t i = 0; i < n; ++i) {
    if (uniform(i, 2) >= share) continue;
    flags[static_cast<std::size_t>(i)] = 1;
    kept.push_back(i);
  }
  const auto mask = w.upload(flags);
  const auto expected = w.upload(kept);
  const auto positions = w.array<int32_t>(expected.size());
  const auto columns = [n](wf::span<float> all) {
    const auto column = [&](int c) { return wf::span{all.data() + c * n, n}; };
    return wf::zip(column(0), column(1), column(2), column(3));
  };
  w.bytes = bytes_held(mask) + bytes_in(2 * expected.size() * masked_columns);
  w.measure(
      [=](auto policy) { wf::select(policy, columns(in), columns(out), count, wf::where(mask)); });
  const auto find_positions = cub_peer(w, [=](void* storage, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(storage, bytes, thrust::counting_iterator<int32_t>{0},
                                      mask.data(), positions.data(), count.data(), n);
  });
  w.peers["cub"] = [=] {
    find_positions();
    gather_columns<<<static_cast<unsigned>(positions.size() / 256 + 1), 256>>>(in.data(), positions,
                                                                               n, out.data());
  };
  w.poison_before_check(out);
  w.poison_before_check(count);
  const auto same =
      for_all(w, masked_columns * expected.size(), [=] __host__ __device__(int64_t i) {
        const int64_t first = i % masked_columns * n;
        return out[first + i / masked_columns] == in[first + expected[i / masked_columns]];
      });
  w.is_right = [=, &w] { return w.read(count.data()) == expected.size() && same(); };
}

template <bool ByBlock>
__global__ void append_kernel(wf::span<float> in, below keep, wf::append_view<float> found) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const float value = i < in.size() ? in[i] : keep.limit;
  if (ByBlock) found.append_block(keep(value), value);
  if (!ByBlock && keep(value)) found.append(value);
}

__global__ void publish_size(wf::append_view<float> found, int64_t* count) {
  *count = found.size();
}

template <bool ByBlock>
void prepare_append(workload& w, int64_t n, float share) {
  const auto found = std::make_shared<wf::append_buffer<float>>(w.gpu.value(), n);
  const selection s{
      random_values<float>(w, n, 1), found->column<0>(), w.array<int64_t>(1), {share}};
  const wf::launch_config config{wf::grid_dims{(n + 511) / 512}, wf::block_dims{512}};
  w.on_gpu = [=](wf::gpu_policy gpu) {
    found->clear();
    wf::launch(gpu, append_kernel<ByBlock>, config, s.in, s.keep, found->view());
    wf::launch(gpu, publish_size, {}, found->view(), s.count.data());
  };
  add_peers(w, s);
  w.is_right = expect_kept(w, s);
}

}  // namespace

case_list select_cases(int64_t n) {
  case_list cases;
  for (const int percent : {1, 50}) {
    const float share = static_cast<float>(percent) / 100;
    cases.push_back({concat("select_", percent, "_ordered"),
                     [=](workload& w) { prepare_select(w, n, share, true); },
                     {"cub"}});
    cases.push_back({concat("select_", percent, "_unordered"),
                     [=](workload& w) { prepare_select(w, n, share, false); },
                     {"cub", "atomic_each"}});
    cases.push_back(
        {concat("select_", percent, "_by_mask"),
         [=](workload& w) { prepare_masked(w, at_least_one(n / masked_columns), share); },
         {"cub"}});
  }
  cases.push_back({"append_50",
                   [=](workload& w) { prepare_append<false>(w, n, 0.5F); },
                   {"atomic_each"},
                   variants::single,
                   true});
  cases.push_back({"append_block_50",
                   [=](workload& w) { prepare_append<true>(w, n, 0.5F); },
                   {"atomic_each"},
                   variants::single,
                   true});
  return cases;
}

}  // namespace bench
