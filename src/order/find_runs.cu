// find_runs is a selection of the positions whose key differs from the one before.
#include <warpfit/order/find_runs.hpp>

#include <warpfit/append/detail/select_custom.cuh>
#include <warpfit/append/detail/select_host.hpp>
#include <warpfit/append/detail/select_library.cuh>
#include <warpfit/runtime/dispatch/each_item.cuh>
#include <warpfit/runtime/dispatch/room_check.hpp>

#include "parts/hash/keys.hpp"

namespace warpfit::detail {
namespace {

/// The reader of a flag for each key, which says whether a run starts there.
struct run_heads : without_arrays {
  using value = bool;
  static constexpr int item_bytes = 16;
  static constexpr int pack_size = 4;

  key_columns keys;
  std::int64_t length;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return length; }
  bool at(std::int64_t i, const fault_reporter& /*faults*/) const {
    return i == 0 || !keys.are_equal(i - 1, i);
  }

  __device__ void prefetch(std::int64_t first, int count) const {
#pragma unroll 1
    for (int c = 0; c < keys.count; ++c) {
      const key_column& column = keys.at[c];
      prefetch_to_l2(static_cast<const char*>(column.keys) + first * column.bytes,
                     count * column.bytes);
    }
  }

  template <int N>
  __device__ fragment<bool, N> start(masked_at where, const fault_reporter& /*faults*/) const {
    fragment<bool, N> heads{{}, where.wanted & bits_between<N>(0, N)};
    if (heads.present == 0) return heads;
    const std::int64_t last = where(warp_lanes - 1 - __clz(static_cast<int>(heads.present)));
    key_bits around[N + 1];
    keys.read<true>(around, [&](int k) { return within(where(k - 1), 0, last); });
#pragma unroll
    for (int k = 0; k < N; ++k) heads.at[k] = where(k) == 0 || !(around[k] == around[k + 1]);
    return heads;
  }
};

/// The Choice that writes a run's start, and its key. The offsets have room for one more.
struct kept_runs : kept_positions {
  key_columns keys;
  integer_output offsets;

  WARPFIT_HOST_DEVICE std::int64_t room() const { return offsets.size; }
  std::int64_t row_bytes() const { return keys.bytes + offsets.width; }

  WARPFIT_HOST_DEVICE void copy(std::int64_t position, std::int64_t place,
                                const fault_reporter& /*faults*/) const {
    offsets.store(place, position);
    if (place + 1 < offsets.size) keys.copy(position, place);
  }
  void copy_on_host(std::int64_t position, std::int64_t place, const fault_reporter& faults) const {
    copy(position, place, faults);
  }

  __device__ void emit(const staged* list, int count, std::int64_t first_position,
                       std::int64_t first_place, const fault_reporter& /*faults*/) const {
    for (int i = lane_in_warp(); i < count; i += warp_lanes)
      offsets.store(first_place + i, first_position + list[i]);
    constexpr int batch = 8;
    const auto with_keys =
        static_cast<int>(cuda::std::min<std::int64_t>(count, offsets.size - 1 - first_place));
    for (int i = lane_in_warp(); i < with_keys; i += batch * warp_lanes) {
      keys.copy_each<batch>([&](int k) { return i + k * warp_lanes < with_keys; },
                            [&](int k) { return first_position + list[i + k * warp_lanes]; },
                            [&](int k) { return first_place + i + k * warp_lanes; });
    }
  }
};

struct runs_call : select_call<run_heads, kept_runs> {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): dispatch() knows the type
  std::string signature() const { return concat(choice.keys.count, 'b', choice.keys.bytes); }
};

struct end_last_run {
  std::int64_t size;
  late_count count;
  integer_array found;
  integer_output offsets;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t /*only*/) const {
    if (found[0] < offsets.size) offsets.store(found[0], count.cut(size));
  }
};

end_last_run ending_of(const runs_call& call) {
  return {call.work(), call.count, call.matched.values(), call.choice.offsets};
}

template <class Policy>
void find_runs_on(Policy policy, const runs_request& request) {
  const key_columns keys = key_columns::of(request.keys);
  const runs_call call{{request.name,
                        {{}, keys, request.size},
                        {{}, keys, request.offsets},
                        request.count,
                        request.found,
                        true}};
  run_checking_room(
      policy, request.name, {fault_kind::room, request.found.values(), request.offsets.size - 1},
      request.accepts_loss || request.offsets.size > request.size, [&] { dispatch(policy, call); });
}

}  // namespace

template <>
struct runner<runs_call> {
  static void on_host(host_call& host, const runs_call& call) {
    select_on_host(host, call);
    ending_of(call)(0);
  }

  static void on_gpu(gpu_call& gpu, const runs_call& call) {
    gpu.takes(routes::cub_select) ? select_with_cub(gpu, call) : select_in_tiles(gpu, call);
    for_each_item(gpu, 1, ending_of(call));
  }
};

void find_runs_erased(gpu_policy policy, const runs_request& request) {
  find_runs_on(policy, request);
}

void find_runs_erased(host_policy policy, const runs_request& request) {
  find_runs_on(policy, request);
}

}  // namespace warpfit::detail
