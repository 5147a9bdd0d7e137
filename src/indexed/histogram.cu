// Few bins are counted in shared memory. Many are a scatter_reduce of ones, with all of its routes.
#include <cub/device/device_histogram.cuh>

#include <warpfit/indexed/detail/histogram/request.hpp>
#include <warpfit/indexed/detail/scatter_reduce/runner.hpp>

#include "runtime/context/state.hpp"

namespace warpfit::detail {
namespace {

bool fits_shared(std::int64_t shared_bytes, std::int64_t bins) {
  return bins * std::int64_t{sizeof(unsigned)} <= shared_bytes - 1024;
}

struct histogram_call {
  const char* name;
  checked_indices indices;
  late_count count;
  integer_output counts;
  late_count slots;
  std::uint64_t identity;

  /// Calls use(call) with the scatter_reduce that adds `one` for each index. It clears the bins
  /// too, unless they have a count.
  template <class Use>
  auto as_scatter(const std::int32_t* one, Use use) const {
    const auto into = [&](auto* bins) {
      return use(stored_scatter_call<std::int32_t, sum, std::decay_t<decltype(*bins)>>{
          name,
          memory_reader<std::int32_t, true>{{one, indices.size(), 1, 0, 1}},
          indices,
          {{bins, counts.size, 1, 1, 1}},
          count,
          identity,
          true,
          !slots.is_set()});
    };
    return counts.width == 8 ? into(static_cast<std::int64_t*>(counts.data))
                             : into(static_cast<std::int32_t*>(counts.data));
  }

  std::int64_t work() const { return indices.size(); }

  /// CUB keeps all bins for each of its blocks, in global memory if there are more than 256.
  ranking rank(const thresholds& card) const {
    const window_choice windowed =
        as_scatter(nullptr, [&](const auto& call) { return call.windows(card); });
    const bool fits = fits_shared(card.shared_bytes, counts.size);
    const bool suits_cub = counts.width == 4 && counts.size != 0 && counts.size <= 1 << 16 &&
                           work() != 0 && work() <= INT32_MAX / 2 && !slots.is_set();
    return ranking{}
        .prefer(routes::one_block,
                !slots.is_set() && divide_output(card, work(), counts.size, 1).has_value())
        .prefer(routes::tiles, counts_in_shared(card.shared_bytes, work(), counts.size))
        .prefer(routes::sampled, windowed.pays)
        .then(routes::direct)
        .then(routes::cub_histogram, suits_cub)
        .then(routes::cub_sort)
        .then(routes::tiles, fits)
        .then(routes::windows, windowed.is_possible)
        .then(routes::sampled, windowed.is_possible);
  }

  std::string signature() const {
    return concat('i', 8 * indices.values.width, ",t", bits_of(counts.size), ",i",
                  8 * counts.width);
  }
};

/// CUB drops what lies outside its bins.
struct checked_sample {
  checked_indices indices;
  late_count count;
  fault_reporter faults;

  __device__ __noinline__ int checked(std::int64_t i) const {
    return static_cast<int>(i < count.cut(indices.size()) ? indices.at(i, faults) : absent);
  }

  __device__ int operator()(std::int64_t i) const {
    if (!indices.values.is_int32() || count.is_set()) return checked_sample{*this}.checked(i);
    const int raw = indices.values.as<int>()[i];
    return indices.in_range(raw) ? raw : checked_sample{*this}.checked(i);
  }
};

void count_with_cub(gpu_call& gpu, const histogram_call& call) {
  const auto bins = static_cast<int>(call.counts.size);
  run_cub(gpu, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(
        storage, bytes, input_through(checked_sample{call.indices, call.count, gpu.faults()}),
        static_cast<unsigned*>(call.counts.data), bins + 1, 0, bins, static_cast<int>(call.work()),
        gpu.stream());
  });
}

constexpr std::int32_t one = 1;

template <class Policy>
void clear_first_bins(Policy policy, const char* name, const integer_output& counts,
                      const late_count& slots) {
  const auto clear = [&](auto zero) {
    fill_cells(policy, name, rows_of(span{static_cast<decltype(zero)*>(counts.data), counts.size}),
               zero, slots);
  };
  counts.width == 8 ? clear(std::int64_t{}) : clear(std::int32_t{});
}

}  // namespace

template <>
struct runner<histogram_call> {
  static void on_host(host_call& host, const histogram_call& call) {
    if (call.slots.is_set()) clear_first_bins(host_policy{}, call.name, call.counts, call.slots);
    call.as_scatter(&one, [&](const auto& scatter) {
      runner<std::decay_t<decltype(scatter)>>::on_host(host, scatter);
    });
  }

  static void on_gpu(gpu_call& gpu, const histogram_call& call) {
    if (gpu.takes(routes::tiles))
      return count_in_shared(gpu, call.indices, call.count, call.counts, call.slots);
    if (gpu.takes(routes::cub_histogram)) return count_with_cub(gpu, call);
    if (call.slots.is_set()) clear_bins(gpu, call.counts, call.slots);
    call.as_scatter(&state_of(gpu.policy()).on_device->one, [&](const auto& scatter) {
      runner<std::decay_t<decltype(scatter)>>::on_gpu(gpu, scatter);
    });
  }
};

void clear_bins(gpu_call& gpu, const integer_output& counts, const late_count& slots) {
  if (slots.is_set()) return clear_first_bins(gpu.policy(), gpu.operation(), counts, slots);
  gpu.zero(counts.data, byte_count{counts.size * counts.width});
}

bool counts_in_shared(std::int64_t shared_bytes, std::int64_t entries, std::int64_t bins) {
  return fits_shared(shared_bytes, bins) && (bins <= 2048 || entries >= 32 * bins);
}

void histogram_request::run(gpu_policy policy) const {
  dispatch(policy, histogram_call{name, indices, count, counts, slots, identity});
}
void histogram_request::run(host_policy policy) const {
  dispatch(policy, histogram_call{name, indices, count, counts, slots, identity});
}

}  // namespace warpfit::detail
