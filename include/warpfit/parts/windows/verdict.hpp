// How the samplers' choice between `windows` and `direct` reaches the kernels, and later calls.
#pragma once

#include <optional>

#include <warpfit/parts/windows/shape.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {

/// A word in pinned memory, which says that some indices were found better off on the direct route.
/// The next call on them then launches that kernel alone. The word has a hash of the call, and a
/// fingerprint of the indices. A direct kernel that finds another fingerprint clears it, so the
/// call after that samples again. A wrong memo costs only time.
struct sample_memo {
  std::uint64_t* word = nullptr;
  std::uint64_t tag = 0;  // the word's upper half; never 0

  /// An `identity` stands in for the indices' address, for those of a plan or a view.
  static sample_memo of(gpu_policy policy, const checked_indices& indices,
                        const window_shape& shape, std::uint64_t identity = 0);

  /// The word if it is about this call, and else 0.
  std::uint64_t recall() const {
    const std::uint64_t found = __atomic_load_n(word, __ATOMIC_RELAXED);
    return (found ^ tag) >> 32 == 0 ? found : 0;
  }

#ifdef __CUDACC__
  /// A whole warp calls it.
  __device__ std::uint64_t word_for(const integer_array& indices) const {
    const int lane = lane_in_warp();
    const auto index = static_cast<unsigned>(indices[(indices.size - 1) * lane / (warp_lanes - 1)]);
    return tag | __ballot_sync(all_lanes, (index + lane) * golden_ratio >> 31 != 0);
  }
#endif
};

/// What stands before a direct kernel. By default it is open.
struct window_gate {
  const unsigned* verdict = nullptr;  // of this call's samplers: whether windows do the work
  sample_memo memo = {};              // if it stands in for them: its tag is the whole word

  bool is_always_open() const { return verdict == nullptr && memo.word == nullptr; }

#ifdef __CUDACC__
  /// Every thread of the direct kernel calls it first.
  __device__ bool is_closed(const integer_array& indices) const {
    if (verdict != nullptr) return *verdict != 0;
    if (memo.word != nullptr && blockIdx.x == 0 && threadIdx.x < warp_lanes) {
      const sample_memo bare{memo.word, memo.tag >> 32 << 32};
      if (bare.word_for(indices) != memo.tag) *memo.word = 0;
    }
    return false;
  }
#endif
};

/// On the route `sampled`, the gate for the direct kernel alone, if a memo calls for that.
inline std::optional<window_gate> recall_direct(gpu_call& gpu, const sample_memo& memo) {
  const std::uint64_t found = gpu.takes(routes::sampled) ? memo.recall() : 0;
  if (found == 0) return std::nullopt;
  gpu.hand_to_recalled(routes::direct);
  return window_gate{nullptr, {memo.word, found}};
}

}  // namespace warpfit::detail
