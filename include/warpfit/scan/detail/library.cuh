// The scans through cub::DeviceScan.
//
// A plain sum of an array is a direct call of CUB. Every other scan, inclusive or exclusive, runs
// as CUB's exclusive scan, and the output iterator takes the position's own value once more to get
// the inclusive result. For segments, an earlier pass sets a flag at each one's first position.
#pragma once

#include <cub/device/device_scan.cuh>

#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/parts/reducers/cub_adaptors.hpp>
#include <warpfit/runtime/dispatch/library_call.cuh>
#include <warpfit/scan/detail/call.hpp>
#include <warpfit/scan/detail/restarting.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

struct flag_head {
  segment_offsets offsets;
  bool* heads;
  fault_reporter faults;

  __device__ void operator()(std::int64_t segment) const {
    const auto [begin, end] = offsets.cut().checked_ends(segment, faults);
    if (begin < end) heads[begin] = true;
  }
};

/// Stores the range of positions that the segments cover. Working that out at every position would
/// take many instructions.
struct find_covered {
  segment_offsets offsets;
  segment_offsets::ends* covered;

  __device__ void operator()(int /*only*/) const {
    const segment_offsets known = offsets.cut();
    *covered = {known[0], known[known.count]};
  }
};

/// The functor behind both of CUB's iterators. With a position alone it gives the input state, and
/// with a position and a prefix it stores the result.
template <class Reader, class Reducer, class Output, bool Segmented>
struct scanned_position {
  using plain_state = state_t<Reducer>;
  using state = std::conditional_t<Segmented, restarted<plain_state>, plain_state>;

  scan_call<Reader, Reducer, Output, Segmented> call;
  segment_offsets::ends* covered;
  const bool* heads;
  fault_reporter faults;

  __device__ state operator()(std::int64_t position) const {
    const plain_state own = after(call.reducer.identity(), position, [](auto&&...) {});
    if constexpr (Segmented) {
      return {own, heads[position] ? 1U : 0U};
    } else {
      return own;
    }
  }

  __device__ void operator()(std::int64_t position, const state& earlier) const {
    plain_state before;
    if constexpr (Segmented) {
      before = heads[position] ? call.reducer.identity() : earlier.open;
    } else {
      before = earlier;
      if (call.has_total() && position == covered->end)
        call.put(position, call.result(before, before));
    }
    after(before, position, [&](const plain_state& next, [[maybe_unused]] const auto& value) {
      call.put(position, call.result(before, next));
      if constexpr (checks_lengths<Reducer>) {
        if (Reducer::fails(before, next)) Reducer::report(before, value, position, faults);
      }
    });
  }

 private:
  /// Takes the position's value, and calls visit(state, value), if it lies in a segment.
  template <class Visit>
  __device__ __forceinline__ plain_state after(const plain_state& before, std::int64_t position,
                                               Visit visit) const {
    if ((Segmented && position < __ldg(&covered->begin)) || position >= __ldg(&covered->end))
      return before;
    const auto value = detail::load<1>(call.in, aligned_at{position}, faults);
    std::int64_t start = 0;
    if constexpr (Segmented && uses_index<Reducer>) {
      const segment_offsets offsets = call.offsets.cut();
      start = offsets[offsets.segment_at(position)];
    }
    const plain_state next = call.reducer.take(before, value.at[0], position - start);
    visit(next, value.at[0]);
    return next;
  }
};

/// Gives an output iterator a value type. CUB's tuning takes the size of that type, which is void
/// in Thrust's iterator.
template <class Value, class Iterator>
struct output_of_type : Iterator {
  using value_type = Value;
};

template <class R, class Position>
void scan_positions(gpu_call& gpu, const R& reducer, Position each, std::int64_t size) {
  each.covered = std::get<0>(gpu.scratch(room_for<segment_offsets::ends>{1}));
  const output_of_type<state_t<R>, decltype(detail::output_through(each))> out{
      detail::output_through(each)};
  const auto scan = [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveScan(storage, bytes, detail::input_through(each), out,
                                          merge_operator<R>{reducer}, lazy_identity<R>{reducer},
                                          size, gpu.stream());
  };
  detail::for_each(gpu, 1, find_covered{each.call.offsets, each.covered});
  detail::run_cub(gpu, scan);
}

template <class Call>
inline constexpr bool sums_array = false;
template <class T>
inline constexpr bool sums_array<scan_call<memory_reader<T>, sum_reducer<T>, span<T>, false>> =
    std::is_arithmetic_v<T> && sizeof(T) >= 4;

template <class T>
void sum_up_array(gpu_call& gpu, const T* in, span<T> out, bool is_exclusive) {
  detail::run_cub(gpu, [&](void* storage, std::size_t& bytes) {
    return is_exclusive ? cub::DeviceScan::ExclusiveSum(storage, bytes, in, out.data(), out.size(),
                                                        gpu.stream())
                        : cub::DeviceScan::InclusiveSum(storage, bytes, in, out.data(), out.size(),
                                                        gpu.stream());
  });
}

template <class Reader, class Reducer, class Output, bool Segmented>
void scan_with_cub(gpu_call& gpu, const scan_call<Reader, Reducer, Output, Segmented>& call) {
  using position = scanned_position<Reader, Reducer, Output, Segmented>;
  constexpr std::size_t largest = 256;  // its tiles must fit static shared memory
  detail::require_commuting<Reducer>(call.name);
  if constexpr (sizeof(state_t<Reducer>) > largest) {
    refuse<path_refused>(call.name, "CUB scans states of up to ", largest, " bytes, not ",
                         sizeof(state_t<Reducer>), "; use the automatic policy or custom()");
  } else if constexpr (commutes<Reducer> && Segmented) {
    const segment_offsets& offsets = call.offsets;
    if (offsets.count == 0) return check_offsets(gpu, offsets);
    const auto [heads] = gpu.scratch(room_for<bool>{offsets.limit});
    gpu.zero(heads, bytes_of<bool>(offsets.limit));
    detail::for_each(gpu, offsets.count, offsets.late_segments,
                     flag_head{offsets, heads, gpu.faults()});
    detail::scan_positions(gpu, restarting<Reducer>{call.reducer},
                           position{call, nullptr, heads, gpu.faults()}, offsets.limit);
  } else if constexpr (commutes<Reducer>) {
    if constexpr (sums_array<scan_call<Reader, Reducer, Output, false>>) {
      if (!call.offsets.is_late() && !call.has_total())
        return detail::sum_up_array(gpu, call.in.data(), call.out, call.is_exclusive);
    }
    detail::scan_positions(gpu, call.reducer, position{call, nullptr, nullptr, gpu.faults()},
                           call.out.size());
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
