#pragma once

#include "support/policies.hpp"

namespace test {

// Every asynchronous operation of the archive, with each result going into the next.
class pipeline {
 public:
  // A multiple of 1,000.
  pipeline(wf::context& gpu, int size);

  void draw(int seed);
  void run(wf::gpu_policy p, const std::function<void()>& before_each = [] {});
  void check() const;

 private:
  static constexpr int bags = 1000;

  int size_;
  guarded<int> keys_;
  wf::index_plan plan_;
  guarded<float> values_ = gpu_room<float>(size_);
  guarded<float> a_ = gpu_room<float>(size_);
  guarded<float> b_ = gpu_room<float>(size_);
  guarded<float> c_ = gpu_room<float>(size_);
  guarded<float> d_ = gpu_room<float>(size_);
  guarded<int> order_ = gpu_room<int>(size_);
  guarded<int> offsets_ = gpu_room<int>(bags + 1);
  guarded<float> sums_ = gpu_room<float>(4 * bags);
  guarded<float> totals_ = gpu_room<float>(7);
  guarded<blob<12>> filled_ = gpu_room<blob<12>>(5);
  std::vector<float> host_values_;
  std::vector<int> host_keys_;
};

}  // namespace test
