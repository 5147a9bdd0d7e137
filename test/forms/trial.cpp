#include "forms/trial.hpp"

#include "support/scratch.hpp"

namespace test::forms {

const char* name_of(form_set kind) {
  constexpr const char* names[] = {
      "stored",         "counted",          "iota",          "repeated",  "counted_repeated",
      "matrix",         "counted_matrix",   "zip",           "mixed_zip", "counted_zip",
      "equal_segments", "counted_segments", "plan",          "computed",  "mapped",
      "gathered",       "iterated",         "gathered_rows", "nested",    "counted_nested"};
  return names[wf::detail::bits_of(kind) - 1];
}

trial::trial(policy_test& test, const char* operation) : t{test}, random{test.random} {
  note(operation);
}

form_set trial::pick(form_set allowed) {
  for (;;) {
    const form_set kind = 1U << random.between(0, wf::detail::bits_of(allowed) - 1);
    if ((kind & allowed) != 0) return kind;
  }
}

int64_t trial::width_for(form_set kind) {
  if ((kind & form::with_rows) != 0) return random.pick({1, 1, 2, 3, 4, 8, 33});
  return (kind & form::zips) != 0 ? 2 : 1;
}

void trial::note(const std::string& line) { notes_.emplace_back("draw", 0, line); }

bool trial::call_erased(callable<wf::host_policy> on_host, callable<wf::gpu_policy> on_gpu) {
  std::string attempt = "on the host";
  const auto run = [&](auto p) {
    for (const auto& reset : resets_) reset();
    if constexpr (std::is_same_v<decltype(p), wf::host_policy>) {
      on_host(p);
    } else {
      const char* route = wf::detail::forced_route(p);
      const wf::tiling& shape = p.tiling();
      attempt = wf::detail::concat("route ", route != nullptr ? route : "not forced", ", tiling ",
                                   shape.block_threads, ' ', shape.items_per_thread, ' ',
                                   shape.grid_blocks, ' ', static_cast<int>(shape.loop));
      on_gpu(p);
    }
  };
  try {
    const bool has_result = had_scratch([&] { t.call(run); });
    note(attempt);
    return has_result;
  } catch (const std::exception& failure) {
    ADD_FAILURE() << attempt << ": " << failure.what();
    return false;
  }
}

}  // namespace test::forms
