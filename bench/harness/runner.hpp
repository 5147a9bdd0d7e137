// Registers the cases with Google Benchmark, and times and checks each of their variants.
#pragma once

#include <benchmark/benchmark.h>

#include <memory>
#include <optional>

#include <warpfit/runtime/context.hpp>

#include "harness/options.hpp"
#include "harness/report.hpp"
#include "harness/workload.hpp"

namespace bench {

class runner {
 public:
  /// Without a GPU everything runs on wf::host.
  explicit runner(options given);

  const std::optional<wf::context>& gpu() const { return gpu_; }
  const yardsticks& device() const { return device_; }

  /// On the GPU, or on the host if there is none.
  std::int64_t free_bytes() const { return free_bytes_; }

  void add(const bench_case& added, std::int64_t elements);

  /// Saves the tuning if that was asked for, and frees the last case.
  void finish();

  const std::vector<case_result>& results() const { return results_; }
  const std::vector<std::string>& failures() const { return failures_; }

 private:
  struct variant {
    std::string name;
    role is;
    std::function<void(workload&)> run;
    std::function<void(workload&)> set_up = [](workload& /*w*/) {};
  };

  std::vector<variant> variants_of(const bench_case& added);
  void add_sizings(std::vector<variant>& list) const;
  void add_routes(std::vector<variant>& list, const std::vector<std::string>& names) const;
  void add_sweep(std::vector<variant>& list) const;
  variant on_policy(std::string name, role is, wf::gpu_policy policy) const;

  void run_variant(benchmark::State& state, const std::shared_ptr<bench_case>& which,
                   std::int64_t elements, const variant& chosen);
  workload& prepared(const std::shared_ptr<bench_case>& which);
  void check_once(workload& w, const std::function<void()>& run) const;
  void require_right(workload& w) const;
  double time_in_graph(workload& w, const std::function<void()>& run);
  void keep(const bench_case& which, std::int64_t elements, const workload& w, measurement taken);
  std::string describe_launch(const variant& chosen) const;

  options options_;
  std::optional<wf::context> gpu_;
  std::optional<wf::context> tuned_;  // apart, so that tuning does not change "automatic"
  yardsticks device_;
  std::int64_t free_bytes_ = 0;

  std::shared_ptr<bench_case> current_;
  std::unique_ptr<workload> workload_;
  std::string checked_variant_;
  std::vector<case_result> results_;
  std::vector<std::string> failures_;
};

}  // namespace bench
