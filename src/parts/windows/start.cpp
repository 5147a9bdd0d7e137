#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {

window_start start_windows(gpu_call& gpu, const windowed_call& call) {
  if (!call.shape) {
    if (gpu.takes(routes::sampled)) gpu.hand_to(routes::direct);
    return {window_gate{}};
  }
  const bool is_sampled = gpu.takes(routes::sampled);
  sample_memo memo = sample_memo::of(gpu.policy(), call.indices, *call.shape, call.identity);
  if (is_sampled && call.planned == nullptr && take_lease(gpu, memo)) {
    gpu.hand_to_recalled(routes::direct);
    return {window_gate{nullptr, memo, call.count}};
  }

  const auto [memory, extra] =
      gpu.scratch(call.planned != nullptr ? room_for<std::byte>{sizeof(work_counters)}
                                          : room_for_bins(*call.shape),
                  room_for<std::byte>{call.extra_bytes});
  binned_indices bins = call.planned != nullptr ? *call.planned : bins_in(memory, *call.shape);
  if (is_sampled) bins.verdict = gpu.let_device_choose(routes::direct, routes::windows);
  if (call.planned != nullptr) {
    // Other streams may be using the plan.
    bins.counters = reinterpret_cast<work_counters*>(memory);
    gpu.zero(bins.counters, bytes_of<work_counters>(1));
  } else if (is_sampled) {
    sample_locality(gpu, call.indices, call.count, bins, memo);
  } else {
    prepare_bins(gpu, call.count, bins);
  }
  return {is_sampled ? std::optional{window_gate{&bins.state->is_chosen}} : std::nullopt, bins,
          extra};
}

}  // namespace warpfit::detail
