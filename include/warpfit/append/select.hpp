// Copies the elements that `keep` accepts, in order, or faster in any order with wf::unordered. An
// output that is too small gets what fits, and the count still says how many matched.
#pragma once

#include <warpfit/append/detail/select_host.hpp>
#include <warpfit/core/options.hpp>
#include <warpfit/runtime/detail/arguments.hpp>
#include <warpfit/runtime/detail/read_back.hpp>
#ifdef __CUDACC__
#include <warpfit/append/detail/select_custom.cuh>
#include <warpfit/append/detail/select_library.cuh>
#endif

namespace warpfit {
namespace detail {

struct ordering_kind;
struct unordered_option {
  using kind = ordering_kind;
};

inline namespace WARPFIT_ABI {

template <class T, class Keep, bool Ordered>
struct runner<select_call<T, Keep, Ordered>> {
  static void on_host(host_call& /*host*/, const select_call<T, Keep, Ordered>& call) {
    detail::select_on_host(call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const select_call<T, Keep, Ordered>& call) {
    if (gpu.takes(routes::cub_select)) return detail::select_with_cub(gpu, call);
    detail::select_in_tiles(gpu, call);
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace detail

inline constexpr detail::unordered_option unordered{};

inline namespace WARPFIT_ABI {

/// Writes the count to `count`, a range of one integer of 32 or 64 bits, and does not wait.
template <class Policy, class In, class Out, class Count, class Keep, class... Options,
          std::enable_if_t<detail::is_range<Count>, int> = 0>
void select(const Policy& policy, In&& in, Out&& out, Count&& count, Keep keep,
            const Options&... /*options*/) {
  using value = detail::value_of<In>;
  static_assert(std::is_same_v<value, detail::value_of<Out>>,
                "warpfit: select needs one element type on both sides");
  detail::accepted_options<detail::ordering_kind>::check<Options...>();

  const detail::memory_source<value> from{detail::input_span(in)};
  const auto to = detail::output_span(out);
  const auto matched = detail::integer_output_of("select", "count", count, from.size());
  detail::check_size("select", "count", matched.size, "the result", 1);
  detail::check_arguments(detail::policy_of(policy), "select", from.regions("in"),
                          detail::writes("out", to), detail::writes("count", matched.values()));
  detail::dispatch(
      detail::policy_of(policy),
      detail::select_call<value, Keep, sizeof...(Options) == 0>{"select", from, to, matched, keep});
}

/// Waits, and returns the count.
template <class Policy, class In, class Out, class Keep, class... Options,
          std::enable_if_t<!detail::is_range<Keep>, int> = 0>
std::int64_t select(const Policy& policy, In&& in, Out&& out, Keep keep,
                    const Options&... options) {
  return detail::wait_for_value<std::int64_t>(detail::policy_of(policy), "select", [&](auto count) {
    warpfit::select(policy, in, out, count, keep, options...);
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
