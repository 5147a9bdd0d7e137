// Calls that can be repeated in any order, each with what wf::host makes of the same arguments.
#pragma once

#include "support/dice.hpp"
#include "support/guarded.hpp"

namespace test {

struct step {
  struct array {
    guarded_bytes on_host;
    guarded_bytes on_gpu;
    int64_t bytes;
    bool is_output;
    bool has_floats;
  };

  std::string name;
  std::function<void(wf::gpu_policy)> run;
  std::vector<array> arrays;
  std::optional<wf::index_error> error;  // if one of its indices is bad

  // Both are in the order of the stream.
  void spoil_outputs(cudaStream_t stream) const;
  ::testing::AssertionResult is_right(cudaStream_t stream) const;
};

// A call of any operation. With `may_fail`, one that takes indices gets a bad one.
step draw_step(dice& random, bool may_fail);

}  // namespace test
