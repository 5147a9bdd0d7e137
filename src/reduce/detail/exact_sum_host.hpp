#pragma once

#include <mutex>

#include "reduce/detail/exact_sum_call.hpp"

namespace warpfit::detail {

template <class T>
void sum_exactly_on_host(const exact_sum_call<T>& call) {
  exact_accumulator total{};
  std::mutex total_mutex;
  for_each_range(
      call.count.cut(call.in.size()), host_grain, [&](std::int64_t begin, std::int64_t end) {
        exact_accumulator own{};
        for (std::int64_t i = begin; i < end; ++i) {
          exact_accumulator::split(
              call.in[i], [&](int limb, std::int64_t amount) { own.limbs[limb] += amount; });
        }
        const std::lock_guard lock{total_mutex};
        total.add(own);
      });
  call.out.store(total);
}

}  // namespace warpfit::detail
