// The one place that writes views to memory.
//
// A view is computed in the kernel that reads it, if the route can do that. Otherwise it is written
// to scratch first, and the call goes on as one on stored inputs. That happens for the library's
// routes and for windows, which need real memory, and in files that nvcc does not compile.
#pragma once

#include <vector>

#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/parts/write/limited.hpp>
#include <warpfit/runtime/dispatch/views.hpp>
#ifdef __CUDACC__
#include <warpfit/parts/write/tile_store.cuh>
#endif

namespace warpfit::detail {

/// What the core can write by itself: a repeated value, or the multiples of `step` in some type.
struct simple_view {
  enum class kind { repeat, integer, single, twice, half, bfloat16 } of;
  int element_bytes;
  std::int64_t step;
  const void* value;
};

template <class T>
simple_view simple(const iota_view<T>& /*view*/) {
  using kind = simple_view::kind;
  return {std::is_integral_v<T>       ? kind::integer
          : std::is_same_v<T, float>  ? kind::single
          : std::is_same_v<T, double> ? kind::twice
          : std::is_same_v<T, __half> ? kind::half
                                      : kind::bfloat16,
          sizeof(T), 1, nullptr};
}

template <class T>
simple_view simple(const repeat_view<T>& view) {
  return {simple_view::kind::repeat, sizeof(T), 0, &view.f.value};
}

inline simple_view simple(const equal_offsets& view) {
  return {simple_view::kind::integer, sizeof(std::int64_t), view.f.step, nullptr};
}

template <class View>
using simple_t = decltype(detail::simple(std::declval<const View&>()));

void store_simple(gpu_call& gpu, const simple_view& view, void* out, std::int64_t size,
                  const late_count& count);

/// A wf::repeat for a call that takes any stride. It is stored as one element, with a stride of 0.
template <class T>
struct stored_once : repeat_view<T> {};

template <class T>
inline constexpr bool is_view<stored_once<T>> = true;

template <class Input>
inline constexpr bool is_stored_once = false;
template <class T>
inline constexpr bool is_stored_once<stored_once<T>> = true;

inline namespace WARPFIT_ABI {

/// The first `count` cells of a view, which has no wf::first around it.
template <class View, class T>
void store_view(gpu_call& gpu, const View& view, span<T> out, const late_count& count) {
  if constexpr (is_valid<simple_t, View>) {
    store_simple(gpu, detail::simple(view), out.data(), out.size(), count);
  } else {
#ifdef __CUDACC__
    detail::store_in_tiles(gpu, detail::cells_reader_of(view), cuda::std::tuple<T*>{out.data()},
                           count);
#else
    static_assert(never<View>,
                  "warpfit: this view is computed in a kernel; compile this file with nvcc, or use "
                  "wf::host");
#endif
  }
}

/// Holds the stored views and the other temporary arrays of one operation. It must last until that
/// has been dispatched.
template <class Policy>
class view_store {
 public:
  view_store(Policy policy, const char* operation) : policy_{policy}, operation_{operation} {}
  view_store(const view_store&) = delete;
  view_store& operator=(const view_store&) = delete;
  view_store(view_store&&) = delete;
  view_store& operator=(view_store&&) = delete;
  ~view_store() {
    if constexpr (std::is_same_v<Policy, gpu_policy>) {
      if (holds_scratch_) release_kept_scratch(policy_);
    }
  }

  Policy policy() const { return policy_; }

  /// The input as a span or a strided. Of a view, only the entries within the count are written,
  /// and `extra` more.
  template <class Input>
  auto stored(const Input& input, [[maybe_unused]] const late_count& count,
              [[maybe_unused]] int extra = 0) {
    if constexpr (is_tuple<Input>) {
      return cuda::std::apply(
          [&](const auto&... each) { return cuda::std::make_tuple(stored(each, count)...); },
          input);
    } else if constexpr (is_stored<Input>) {
      return detail::uncounted(input);
    } else if constexpr (is_stored_once<Input>) {
      const auto one = stored(repeat_view<value_of<Input>>{input.f, 1}, {});
      return strided<const value_of<Input>>{one.data(), input.size(), 1, 0, 1};
    } else {
      const std::int64_t width = detail::width_of(input);
      const std::int64_t size = checked_product(operation_, input.size(), width);
      const auto* cells = write<value_of<Input>>(policy_, detail::uncounted(input), size,
                                                 count.of_items(input.size(), width, extra));
      if constexpr (has_rows<Input>) {
        return strided<const value_of<Input>>{cells, input.size(), width, width, 1};
      } else {
        return span<const value_of<Input>>{cells, size};
      }
    }
  }

  /// For the operations whose routes all read views: the input as it is, if this file can run on
  /// it.
  template <class Input>
  auto readable(const Input& input, [[maybe_unused]] const late_count& count) {
    if constexpr (can_launch_on_views<Policy> || std::is_same_v<Policy, host_policy>) {
      return input;
    } else {
      return stored(input, count);
    }
  }

  /// A copy of the indices, once they are checked against the first `slots` rows of `bounds`; see
  /// limited.hpp.
  template <class Indices>
  auto limited(const Indices& indices, const late_count& count, checked_indices bounds,
               const late_count& slots, std::int64_t otherwise) {
    using given = value_of<Indices>;
    using index = std::conditional_t<sizeof(given) < 4 || std::is_same_v<given, std::int32_t>,
                                     std::int32_t, std::int64_t>;
    bounds.values = detail::integers_of(stored(indices, count));
    const span<index> out = room<index>(indices.size());
    store_limited(
        policy_,
        {operation_, bounds, count, slots, otherwise, {out.data(), out.size(), sizeof(index)}});
    return span<const index>{out};
  }

  /// Memory for what one step of the operation hands to the next.
  template <class T>
  span<T> room(std::int64_t size) {
    T* cells = nullptr;
    if constexpr (std::is_same_v<Policy, gpu_policy>) {
      if (!std::exchange(holds_scratch_, true)) start_keeping_scratch(policy_);
      run_ahead(policy_, operation_,
                [&](gpu_call& gpu) { cells = std::get<0>(gpu.scratch(room_for<T>{size})); });
    } else {
      cells =
          reinterpret_cast<T*>(on_host_.emplace_back(policy_, bytes_of<T>(size).value()).data());
    }
    return {cells, size};
  }

 private:
  template <class T, class View>
  const T* write(gpu_policy policy, const View& view, std::int64_t size, const late_count& count) {
    const span<T> cells = room<T>(size);
    run_ahead(policy, operation_,
              [&](gpu_call& gpu) { detail::store_view(gpu, view, cells, count); });
    return cells.data();
  }

  template <class T, class View>
  const T* write(host_policy /*policy*/, const View& view, std::int64_t size,
                 const late_count& count) {
    detail::require_callable_on_host<View>(operation_);
    T* cells = room<T>(size).data();
    host_call host{operation_};
    detail::for_each_range(count.cut(size), host_grain, [&](std::int64_t begin, std::int64_t end) {
      const auto reader = detail::cells_reader_of(view);
      for (; begin < end; ++begin)
        detail::overwrite<T>(cells[begin], reader.at(begin, host.faults()));
    });
    host.throw_any_fault();
    return cells;
  }

  Policy policy_;
  const char* operation_;
  bool holds_scratch_ = false;
  std::vector<buffer<std::byte>> on_host_;
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
