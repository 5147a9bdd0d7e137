#pragma once

#include "support/rows.hpp"

namespace test {

// Runs operation(policy, indices, option...) for a draw of indices, directly or through a plan
// whose indices have been freed. True if there is a result to compare.
template <class Skip, class Operation>
bool run_indexed(policy_test& t, const index_draw& draw, bool planned, Skip skip,
                 Operation operation) {
  if (!planned) {
    const auto narrow = t.put(as<int32_t>(draw.values), t.random.shift());
    const auto wide = t.put(draw.values, t.random.shift());
    const bool is_wide = t.random.one_in(3);
    return draw.run(skip, [&](auto... option) {
      t.call([&](auto p) {
        is_wide ? operation(p, wide, option...) : operation(p, narrow, option...);
      });
    });
  }
  std::optional<wf::index_plan> plan;
  const bool built = draw.run(skip, [&](auto... option) {
    const auto indices = t.put(as<int32_t>(draw.values), t.random.shift());
    t.call([&](auto p) { plan.emplace(p, indices, draw.table_size, option...); });
  });
  if (built) t.call([&](auto p) { operation(p, plan.value()); });
  return built;
}

}  // namespace test
