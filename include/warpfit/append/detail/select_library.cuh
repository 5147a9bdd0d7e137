#pragma once

#include <cub/device/device_select.cuh>

#include <warpfit/append/detail/select_call.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// CUB constructs its elements, so it sees a type that has no trivial constructor as a pack of one.
template <class T>
using as_cub_sees = std::conditional_t<std::is_trivially_default_constructible_v<T>, T, pack<T, 1>>;

/// The predicate with a result type that the host can see, which a __device__ lambda lacks.
template <class T, class Keep>
struct typed_predicate {
  mutable Keep keep;

  __device__ bool operator()(const as_cub_sees<T>& value) const {
    return static_cast<bool>(keep(reinterpret_cast<const T&>(value)));
  }
};

/// Until CCCL 3.1, CUB counts the padding of its last tile as kept, in 32 bits, and writes 8 GiB
/// before its output when that wraps. So it is never handed more than this.
inline constexpr std::int64_t most_selected_at_once = 1 << 30;

/// Where CUB cannot move the values itself, it selects their positions.
template <class Call>
struct judge_position {
  Call call;
  fault_reporter faults;

  __device__ bool operator()(std::int64_t position) const {
    return position < call.count.cut(call.judged.size()) &&
           call.choice.keep(detail::load<1>(call.judged, aligned_at{position}, faults).at[0]);
  }
};

template <class Source, class Choice>
struct copy_position_out {
  select_call<Source, Choice> call;
  const std::int64_t* earlier;  // what the parts before this one kept; null for the first
  fault_reporter faults;

  __device__ void operator()(std::int64_t place, std::int64_t position) const {
    if (earlier != nullptr) place += *earlier;
    if (place >= call.choice.room()) return;
    if constexpr (Choice::stages_values) {
      detail::overwrite(call.choice.out[place],
                        detail::load<1>(call.judged, aligned_at{position}, faults).at[0]);
    } else {
      call.choice.copy(position, place, faults);
    }
  }
};

/// Takes one part's count, and leaves the total so far for the caller and for the next part.
struct add_count {
  const std::int64_t* earlier;
  std::int64_t* total;
  integer_output count;

  __device__ void operator()(std::int64_t /*only*/, std::int64_t kept) const {
    *total = earlier != nullptr ? *earlier + kept : kept;
    count.store(0, *total);
  }
};

/// output_after(earlier) is the iterator that one part is written to.
template <class In, class OutputAfter, class Keep>
void select_in_parts(gpu_call& gpu, In in, std::int64_t size, OutputAfter output_after,
                     const integer_output& matched, const Keep& keep) {
  const std::int64_t parts = greater(divide_up(size, most_selected_at_once), 1);
  std::int64_t* totals = std::get<0>(gpu.scratch(room_for<std::int64_t>{parts}));
  const auto select_part = [&](std::int64_t part) {
    return [&, part](void* storage, std::size_t& bytes) {
      const std::int64_t first = part * most_selected_at_once;
      const std::int64_t* earlier = part == 0 ? nullptr : totals + part - 1;
      return cub::DeviceSelect::If(storage, bytes, in + first, output_after(earlier),
                                   output_through(add_count{earlier, totals + part, matched}),
                                   lesser(size - first, most_selected_at_once), keep, gpu.stream());
    };
  };
  const auto room = detail::storage_for(gpu, select_part(0));
  const auto [storage] = gpu.scratch(room);
  for (std::int64_t part = 0; part < parts; ++part)
    detail::run_cub(gpu, select_part(part), storage, room);
}

// CUB has no unordered form, so the ordered one serves for both.
template <class Source, class Choice>
void select_with_cub(gpu_call& gpu, const select_call<Source, Choice>& call) {
  const std::int64_t size = call.judged.size();
  if constexpr (Choice::stages_values && is_memory<Source>) {
    using value = typename Source::value;
    if (size <= lesser(call.choice.room(), most_selected_at_once) && !call.count.is_set()) {
      auto* out = reinterpret_cast<as_cub_sees<value>*>(call.choice.out.data());
      return detail::select_in_parts(
          gpu, reinterpret_cast<const as_cub_sees<value>*>(call.judged.data()), size,
          [&](const std::int64_t* /*none*/) { return out; }, call.matched,
          typed_predicate<value, decltype(Choice::keep)>{call.choice.keep});
    }
  }
  detail::select_in_parts(
      gpu, thrust::counting_iterator<std::int64_t>{0}, size,
      [&](const std::int64_t* earlier) {
        return detail::output_through(
            copy_position_out<Source, Choice>{call, earlier, gpu.faults()});
      },
      call.matched, judge_position<select_call<Source, Choice>>{call, gpu.faults()});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
