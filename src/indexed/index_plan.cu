#include <warpfit/indexed/index_plan.hpp>

#include <atomic>
#include <vector>

#include "indexed/detail/plan/call.cuh"

namespace warpfit {
namespace detail {

struct plan_storage {
  std::vector<buffer<std::byte>> memory;
  plan_arrays arrays;
  plan_view view;

  template <class T, class Policy>
  T* allocate(Policy policy, std::int64_t count) {
    return reinterpret_cast<T*>(memory.emplace_back(policy, bytes_of<T>(count).value()).data());
  }

  /// Integers of 32 bits if they hold `largest`, else of 64.
  template <class Policy>
  integer_output integers(Policy policy, std::int64_t count, std::int64_t largest) {
    if (largest <= INT32_MAX) return {allocate<std::int32_t>(policy, count), count, 4};
    return {allocate<std::int64_t>(policy, count), count, 8};
  }

  template <class Policy>
  void lay_out(Policy policy, int device, const checked_indices& indices, plan_fills fills,
               use_option use) {
    const std::int64_t size = indices.values.size;
    const std::int64_t limit = indices.limit;
    const std::int64_t groups = cuda::std::min<std::int64_t>(size, limit);
    if (use.gathers) arrays.indices = integers(policy, size, limit);
    if (use.scatters) {
      arrays.winners = integers(policy, size, limit);
      arrays.order = integers(policy, size, size);
      arrays.offsets = integers(policy, groups + 1, size);
      if (groups != limit) arrays.destinations = integers(policy, groups, limit);
    }
    view = {device,
            limit,
            indices.mode,
            std::move(fills),
            use,
            size,
            0,
            arrays.indices.values(),
            {},
            arrays.winners.values(),
            arrays.order.values(),
            arrays.offsets.values(),
            arrays.destinations.values()};
  }

  template <class Policy>
  void fill(Policy policy, const integer_array& indices) {
    constexpr const char* name = "index_plan";
    check_plan(policy, name, &view, "the table", view.table_size, {});
    check_size(name, "indices", indices.size, "the plan", view.size);
    static std::atomic<std::uint64_t> fillings{0};
    view.filling = ++fillings;
    dispatch(policy, plan_call{name, {indices, view.table_size, view.mode}, arrays, view.bins});
  }
};

}  // namespace detail

void index_plan::release::operator()(detail::plan_storage* storage) const noexcept {
  delete storage;
}

void index_plan::build(gpu_policy policy, const detail::checked_indices& indices,
                       detail::plan_fills fills, detail::use_option use) {
  storage_.reset(new detail::plan_storage{});
  detail::plan_storage& s = *storage_;
  s.lay_out(policy, policy.device().ordinal, indices, std::move(fills), use);
  const detail::window_request request{detail::window_use::gather, detail::planned_word,
                                       detail::planned_word};
  const auto& architectures = detail::compiled_architectures;
  const auto card =
      detail::thresholds_for(policy.device(), {architectures, std::size(architectures)});
  if (const auto [is_possible, pays, shape] = detail::choose_windows(card, indices, request);
      pays && use.gathers) {
    s.view.bins =
        detail::bins_in(s.allocate<std::byte>(policy, room_for_bins(*shape).count), *shape);
  }
  s.fill(policy, indices.values);
}

void index_plan::build(host_policy policy, const detail::checked_indices& indices,
                       detail::plan_fills fills, detail::use_option use) {
  storage_.reset(new detail::plan_storage{});
  storage_->lay_out(policy, detail::plan_view::on_host, indices, std::move(fills), use);
  storage_->fill(policy, indices.values);
}

void index_plan::refill(gpu_policy policy, const detail::integer_array& indices) {
  storage().fill(policy, indices);
}

void index_plan::refill(host_policy policy, const detail::integer_array& indices) {
  storage().fill(policy, indices);
}

detail::plan_storage& index_plan::storage() const {
  if (!storage_) detail::refuse("index_plan", "this plan has been moved from");
  return *storage_;
}

const detail::plan_view& detail::view_of(const index_plan& plan) { return plan.storage().view; }

std::int64_t index_plan::size() const { return storage().view.size; }

std::int64_t index_plan::table_size() const { return storage().view.table_size; }

byte_count index_plan::size_bytes() const {
  byte_count total;
  for (const auto& block : storage().memory) total = total + block.size_bytes();
  return total;
}

}  // namespace warpfit
