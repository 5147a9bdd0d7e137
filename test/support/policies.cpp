#include "support/policies.hpp"

#include <algorithm>

namespace test {

std::string policy_name(const ::testing::TestParamInfo<runs_on>& info) {
  constexpr const char* names[] = {"host",          "gpu_library",      "gpu_custom",
                                   "gpu_automatic", "gpu_any_tiling",   "gpu_any_route",
                                   "gpu_small_l2",  "gpu_small_caches", "gpu_no_scratch"};
  return names[static_cast<int>(info.param)];
}

void policy_test::SetUp() {
  if (on_host()) return;
  need_gpu();
  if (wf::device_count() == 0) return;
  gpu_.emplace();
  if (GetParam() >= runs_on::small_l2) shrink_l2(*gpu_);
  if (GetParam() == runs_on::no_scratch) gpu_->limit_scratch(wf::byte_count{0});
}

// It takes the route that has had the fewest turns, so every one that fits some draws gets its
// share.
void policy_test::call_on_any_route(callable<wf::gpu_policy> f) {
  wf::context& gpu = gpu_.value();
  const std::string test = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  if (test.rfind("large", 0) == 0) return f(gpu);  // where a thread for each segment takes minutes
  std::vector<std::string> names;
  for (const auto* route : wf::detail::routes::all) names.emplace_back(route->name);
  std::shuffle(names.begin(), names.end(), random.engine());
  std::stable_sort(names.begin(), names.end(),
                   [&](const auto& a, const auto& b) { return route_uses_[a] < route_uses_[b]; });
  for (const std::string& name : names) {
    try {
      f(gpu.route(name));
    } catch (const wf::detail::path_refused&) {
      continue;
    }
    route_uses_[name] += is_drawing_ ? 1 : 0;
    return;
  }
  f(gpu);  // several operations, with no route in common
}

void policy_test::call_on_gpu(callable<wf::gpu_policy> f) {
  wf::context& gpu = gpu_.value();
  if (GetParam() == runs_on::any_tiling) {
    const wf::tiling t = random.tiling();
    for (const wf::tiling& request :
         {t, wf::tiling{0, t.items_per_thread, t.grid_blocks, t.loop},
          wf::tiling{0, 0, t.grid_blocks, t.loop}, wf::tiling{0, 0, t.grid_blocks}, wf::tiling{}}) {
      try {
        f(gpu.custom(request));
        break;
      } catch (const wf::detail::path_refused&) {
        if (request == wf::tiling{}) throw;
      }
    }
  } else if (GetParam() == runs_on::any_route) {
    call_on_any_route(f);
  } else {
    f(GetParam() == runs_on::library  ? gpu.library()
      : GetParam() == runs_on::custom ? gpu.custom()
                                      : gpu);
  }
  gpu.synchronize();
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

void policy_test::repeat(std::initializer_list<void (*)(policy_test&)> draws) {
  const int64_t first = setting("WARPFIT_SEED", 0);
  const int64_t count = setting("WARPFIT_DRAWS", 60);
  is_drawing_ = true;
  for (int64_t seed = first; seed < first + count && !HasFailure(); ++seed) {
    SCOPED_TRACE("WARPFIT_SEED=" + std::to_string(seed));
    random = dice{static_cast<std::uint64_t>(seed) * 16 + static_cast<int>(GetParam())};
    // Exact sums show a lost entry, and whole ranges show lost precision.
    if (random.one_in(2)) random.keep_values_small();
    if (GetParam() >= runs_on::small_l2 && !random.one_in(4)) random.favour_windows();
    if (GetParam() == runs_on::any_route) {
      if (random.one_in(3)) random.favour_windows();
      shrink_shared(gpu_.value(), random.pick({28, 99, 227}));
    }
    if (GetParam() == runs_on::small_caches)
      shrink_shared(gpu_.value(), random.pick({28, 28, 44, 64, 99, 163}));
    random.pick(draws)(*this);
  }
}

}  // namespace test
