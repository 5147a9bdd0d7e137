// How the samplers' choice between `windows` and `direct` reaches the kernels, and later calls.
//
// The device decides in time for the call itself: the kernels of both routes are launched, and
// those that were not chosen leave. That costs local indices some microseconds. So where that
// matters, the device grants the host a lease, under which the next call on the same indices
// launches only the direct kernel. That kernel looks at a few indices, and renews the lease or ends
// it.
//
// - A lease covers one call, and a few more after many were right. Calls that are queued beyond it
//   decide for themselves.
// - After a wrong lease or a verdict of `windows`, the next lease takes 16 verdicts of `direct` in
//   a row. So local and scattered indices that take turns in one buffer get none.
// - A large call gets none, and a captured call uses none.
#pragma once

#include <warpfit/core/detail/late_count.hpp>
#include <warpfit/parts/windows/shape.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>
#include <warpfit/runtime/tuning/sample_record.hpp>

namespace warpfit::detail {

/// One call's access to what is remembered of its indices. A wrong memo costs only time.
struct sample_memo {
  static constexpr int calls_to_regain_trust = 16;

  sample_record* record = nullptr;
  sample_notice* notice = nullptr;
  unsigned tag = 0;
  unsigned number = 0;  // of this call, among those with its record
  int near_rows = 0;
  std::int64_t least_entries = 0;  // for which windows can pay
  std::int64_t most_leased = 0;    // in entries

  /// An `identity` stands in for the indices' address, for those of a plan or a view.
  static sample_memo of(gpu_policy policy, const checked_indices& indices,
                        const window_shape& shape, std::uint64_t identity = 0);

  /// Whether the latest verdict on these indices, however old, was `direct`.
  bool were_local() const { return __atomic_load_n(&notice->local_tag, __ATOMIC_RELAXED) == tag; }

#ifdef __CUDACC__
  struct glance {
    unsigned fingerprint;
    bool is_settled;  // the verdict is known without a sample
    bool has_windows;
  };

  /// Looks at 32 pairs of neighbours among the first `entries` indices. The recorded verdict holds
  /// if they are the same as before, or if it was `direct` and each pair lies close together. A
  /// whole warp calls it.
  __device__ __forceinline__ glance look(const integer_array& indices, std::int64_t entries) const {
    if (entries < least_entries) return {0, true, false};
    const int lane = lane_in_warp();
    const std::int64_t position = (entries - 2) / warp_lanes * lane;
    unsigned index = 0;
    unsigned distance = 0;
#pragma unroll 1
    for (int k = 0; k < 2; ++k) {
      distance = index;
      index = static_cast<unsigned>(indices[position + k]);
    }
    const bool are_near = __all_sync(all_lanes, index - distance + near_rows <= 2U * near_rows);
    const unsigned fingerprint = __ballot_sync(all_lanes, (index + lane) * golden_ratio >> 31 != 0);
    const sample_record known = *record;
    const bool holds = known.fingerprint == fingerprint || (are_near && known.has_windows == 0);
    return {fingerprint, known.tag == tag && holds, known.has_windows != 0};
  }

  /// Renews the lease after a call that was right to go directly, and ends it after any other. One
  /// thread calls it.
  __device__ __forceinline__ void settle_lease(bool was_right, std::int64_t entries) const {
    constexpr int most_ahead = 32;
    const int streak = record->streak =
        was_right ? min(record->streak + 1, most_ahead * calls_to_regain_trust)
                  : 1 - calls_to_regain_trust;
    const unsigned last = number + 1 + streak / calls_to_regain_trust;
    notice->lease = streak > 0 && entries <= most_leased ? std::uint64_t{tag} << 32 | last : 0;
  }
#endif
};

/// What stands before a direct kernel. By default it is open.
struct window_gate {
  const unsigned* verdict = nullptr;  // of this call's samplers: whether windows do the work
  sample_memo leased = {};            // if a lease stands in for them
  late_count count = {};              // of the indices, for that lease

  bool is_always_open() const { return verdict == nullptr && leased.record == nullptr; }

#ifdef __CUDACC__
  /// Every thread of the direct kernel calls it first.
  __device__ bool is_closed(const integer_array& indices) const {
    if (verdict != nullptr) return *verdict != 0;
    if (leased.record != nullptr && blockIdx.x + blockIdx.y == 0 && threadIdx.x < warp_lanes) {
      const std::int64_t entries = count.cut(indices.size);
      const sample_memo::glance seen = leased.look(indices, entries);
      if (threadIdx.x == 0) leased.settle_lease(seen.is_settled && !seen.has_windows, entries);
    }
    return false;
  }
#endif
};

}  // namespace warpfit::detail
