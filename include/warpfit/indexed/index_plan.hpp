#pragma once

#include <cstdint>
#include <memory>

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/plan/fill.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {

class index_plan;

namespace detail {

struct plan_storage;
struct plan_view;

const plan_view& view_of(const index_plan& plan);

inline namespace WARPFIT_ABI {

/// Calls use(integers), with the indices in memory.
template <class Policy, class Indices, class Use>
void with_planned_indices(Policy policy, Indices&& indices, Use use) {
  if constexpr (detail::are_accepted<argument::indices<Indices, takes::views>>()) {
    static_assert(!has_count<std::decay_t<Indices>>,
                  "warpfit: a plan holds all of its entries, so it does not go with wf::first");
    constexpr const char* name = "index_plan";
    const auto input = detail::input_of(indices);
    detail::check_arguments(policy, name, detail::regions_of("indices", input));
    view_store store{policy, name};
    use(detail::integers_of(store.stored(input, {})));
  }
}

}  // namespace WARPFIT_ABI
}  // namespace detail

/// One index array, prepared for many calls. It stands for `indices` in gather, scatter,
/// scatter_reduce and reduce_by_index, on the side where it was built: large gathers get faster,
/// the highest position wins in scatter, and the reductions repeat to the bit. It owns what it
/// needs, so the indices may be freed once the stream has got this far.
class index_plan {
 public:
  /// Checks the indices against `table_size`, with wf::skip, wf::clamp or wf::fill_with if given.
  /// With wf::for_gather or wf::for_scatter it holds only that part.
  template <class Policy, class Indices, class Size, class... Options,
            detail::if_integers<Size> = 0>
  index_plan(const Policy& policy, Indices&& indices, Size table_size, const Options&... options) {
    const auto option = detail::bounds_option(options...);
    detail::accepted_options<detail::bounds_kind, detail::use_kind>::check<Options...>();
    const auto where = detail::policy_of(policy);
    detail::with_planned_indices(where, indices, [&](const detail::integer_array& values) {
      build(where,
            {values, detail::checked_count("index_plan", "table_size", table_size),
             detail::mode_of(option)},
            detail::plan_fills_of(option),
            detail::option_or<detail::use_kind>(detail::use_option{true, true}, options...));
    });
  }

  /// Refills the plan from as many indices as before, in place. It can be captured in a graph.
  template <class Policy, class Indices>
  void assign(const Policy& policy, Indices&& indices) {
    const auto where = detail::policy_of(policy);
    detail::with_planned_indices(
        where, indices, [&](const detail::integer_array& values) { refill(where, values); });
  }

  std::int64_t size() const;
  std::int64_t table_size() const;

  /// The memory that the plan holds.
  byte_count size_bytes() const;

 private:
  struct release {
    void operator()(detail::plan_storage* storage) const noexcept;
  };

  void build(gpu_policy policy, const detail::checked_indices& indices, detail::plan_fills fills,
             detail::use_option use);
  void build(host_policy policy, const detail::checked_indices& indices, detail::plan_fills fills,
             detail::use_option use);
  void refill(gpu_policy policy, const detail::integer_array& indices);
  void refill(host_policy policy, const detail::integer_array& indices);
  detail::plan_storage& storage() const;
  friend const detail::plan_view& detail::view_of(const index_plan& plan);

  std::unique_ptr<detail::plan_storage, release> storage_;
};

}  // namespace warpfit
