#pragma once

#include <cub/device/device_select.cuh>

#include <warpfit/append/detail/select_call.hpp>
#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// CUB default-constructs its elements. A type without a trivial default constructor is therefore
/// passed as a pack of one, which is raw bytes.
template <class T>
using as_cub_sees = std::conditional_t<std::is_trivially_default_constructible_v<T>, T, pack<T, 1>>;

/// Wraps the predicate so that the host can see its result type, which a __device__ lambda hides.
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

/// The predicate for when CUB cannot move the values itself. CUB then selects their positions,
/// counted from `first`, and copy_listed moves the values.
template <class Reader, class Keep>
struct judge_position {
  Reader judged;
  mutable Keep keep;
  std::int64_t first;
  const std::int64_t* size;  // after the count has cut it
  fault_reporter faults;

  __device__ bool operator()(int position) const {
    return first + position < __ldg(size) &&
           keep(detail::load<1>(judged, aligned_at{first + position}, faults).at[0]);
  }
};

/// Stores a selected position, unless the output has no room for its value.
struct store_listed {
  int* list;
  int room;

  __device__ void operator()(std::int64_t place, int position) const {
    if (place < room) list[place] = position;
  }
};

/// Stands for what was judged where the choice copies other arrays, so that masks of all types
/// share one kernel.
struct unread {
  template <class Reader>
  explicit unread(const Reader& /*judged*/) {}
};

/// Copies the value or row at one listed position to the output. A part is the stretch of input
/// that one call of CUB takes.
template <class Reader, class Choice>
struct copy_listed {
  Reader judged;  // or `unread`
  Choice choice;
  const int* list;
  std::int64_t first;
  const std::int64_t* totals;  // of what was kept before the part, and after it
  fault_reporter faults;

  __device__ void operator()(int k) const {
    const std::int64_t place = totals[0] + k;
    if (place >= cuda::std::min<std::int64_t>(totals[1], choice.room())) return;
    if constexpr (Choice::stages_values) {
      detail::overwrite(choice.out[place],
                        detail::load<1>(judged, aligned_at{first + list[k]}, faults).at[0]);
    } else {
      choice.copy(first + list[k], place, faults);
    }
  }
};

/// Receives one part's count from CUB, and stores the running total for the caller and for the next
/// part.
struct add_count {
  std::int64_t* totals;
  bool is_first;
  integer_output count;

  __device__ void operator()(std::int64_t /*only*/, std::int64_t kept) const {
    if (is_first) totals[0] = 0;
    totals[1] = totals[0] + kept;
    count.store(0, totals[1]);
  }
};

template <class Reader, class Choice>
void select_positions(gpu_call& gpu, const select_call<Reader, Choice>& call) {
  using source = std::conditional_t<Choice::stages_values, Reader, unread>;
  const std::int64_t size = call.judged.size();
  const std::int64_t longest = cuda::std::min<std::int64_t>(size, most_selected_at_once);
  const std::int64_t parts =
      cuda::std::max<std::int64_t>(cuda::ceil_div(size, most_selected_at_once), 1);
  const auto listed = static_cast<int>(cuda::std::min<std::int64_t>(longest, call.choice.room()));
  std::int64_t* cut = nullptr;
  std::int64_t* totals = nullptr;
  int* list = nullptr;
  const auto select_part = [&](std::int64_t part) {
    return [&, part](void* storage, std::size_t& bytes) {
      const std::int64_t first = part * longest;
      return cub::DeviceSelect::If(
          storage, bytes, thrust::counting_iterator<int>{0},
          detail::output_through(store_listed{list, listed}),
          detail::output_through(add_count{totals + part, part == 0, call.matched}),
          cuda::std::min<std::int64_t>(size - first, longest),
          judge_position<Reader, decltype(Choice::keep)>{call.judged, call.choice.keep, first, cut,
                                                         gpu.faults()},
          gpu.stream());
    };
  };
  const auto room = detail::storage_for(gpu, select_part(0));
  std::byte* storage = nullptr;
  std::tie(storage, cut, totals, list) = gpu.scratch(
      room, room_for<std::int64_t>{1}, room_for<std::int64_t>{parts + 1}, room_for<int>{listed});
  detail::for_each(gpu, 1, store_cut{call.count, size, cut});
  for (std::int64_t part = 0; part < parts; ++part) {
    detail::run_cub(gpu, select_part(part), storage, room);
    detail::for_each(gpu, listed,
                     copy_listed<source, Choice>{source{call.judged}, call.choice, list,
                                                 part * longest, totals + part, gpu.faults()});
  }
}

// CUB has no unordered form, so the ordered one serves for both.
template <class Reader, class Choice>
void select_with_cub(gpu_call& gpu, const select_call<Reader, Choice>& call) {
  if constexpr (Choice::stages_values && is_memory<Reader>) {
    using value = typename Reader::value;
    const std::int64_t size = call.judged.size();
    if (size <= cuda::std::min<std::int64_t>(call.choice.room(), most_selected_at_once) &&
        !call.count.is_set()) {
      std::int64_t* totals = std::get<0>(gpu.scratch(room_for<std::int64_t>{2}));
      return detail::run_cub(gpu, [&](void* storage, std::size_t& bytes) {
        return cub::DeviceSelect::If(
            storage, bytes, reinterpret_cast<const as_cub_sees<value>*>(call.judged.data()),
            reinterpret_cast<as_cub_sees<value>*>(call.choice.out.data()),
            detail::output_through(add_count{totals, true, call.matched}), size,
            typed_predicate<value, decltype(Choice::keep)>{call.choice.keep}, gpu.stream());
      });
    }
  }
  detail::select_positions(gpu, call);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
