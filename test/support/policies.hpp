// The fixture of tests that run on every policy.
#pragma once

#include <map>

#include "support/dice.hpp"
#include "support/guarded.hpp"

#define ON_EVERY_POLICY(suite)                                                   \
  INSTANTIATE_TEST_SUITE_P(on, suite, ::testing::ValuesIn(::test::every_policy), \
                           ::test::policy_name)

namespace test {

enum class runs_on : std::uint8_t {
  host,
  library,
  custom,
  automatic,
  any_tiling,
  any_route,
  small_l2,
  small_caches,
  no_scratch
};

inline constexpr runs_on every_policy[] = {
    runs_on::host,      runs_on::library,      runs_on::custom,
    runs_on::automatic, runs_on::any_tiling,   runs_on::any_route,
    runs_on::small_l2,  runs_on::small_caches, runs_on::no_scratch};

std::string policy_name(const ::testing::TestParamInfo<runs_on>& info);

class policy_test : public ::testing::TestWithParam<runs_on> {
 public:
  bool on_host() const { return GetParam() == runs_on::host; }

  // Calls f with the policy, and waits. It may call f again if a tiling or a route is refused.
  template <class F>
  void call(F f) {
    if (on_host()) {
      f(wf::host);
    } else {
      call_on_gpu(f);
    }
  }

  template <class T>
  guarded<T> put(const std::vector<T>& values, int64_t shift = 0) const {
    return {!on_host(), values.data(), static_cast<int64_t>(values.size()), shift};
  }

  template <class T>
  guarded<T> room(int64_t size, int64_t shift = 0) const {
    return {!on_host(), nullptr, size, shift};
  }

  // Calls f with the values as a range of int32_t or of int64_t.
  template <class F>
  void with_either_width(const std::vector<int64_t>& values, F f) {
    if (random.one_in(2)) return f(put(values, random.shift()));
    f(put(as<int32_t>(values), random.shift()));
  }

  // Runs one of the draws, WARPFIT_DRAWS times, with seeds from WARPFIT_SEED on.
  void repeat(std::initializer_list<void (*)(policy_test&)> draws);

  dice random{1};

 protected:
  void SetUp() override;

 private:
  void call_on_gpu(callable<wf::gpu_policy> f);

  void call_on_any_route(callable<wf::gpu_policy> f);

  std::optional<wf::context> gpu_;
  std::map<std::string, int> route_uses_;  // counted in the draws of repeat()
  bool is_drawing_ = false;
};

// The largest array of a random draw.
inline constexpr int64_t most_drawn = 150000;

}  // namespace test
