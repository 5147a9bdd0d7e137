// Operations that cannot do without scratch.
#pragma once

#include "support/rows.hpp"

namespace test {

// False if f was refused its scratch, which only the policy without any may do.
template <class F>
bool had_scratch(F f) {
  try {
    f();
    return true;
  } catch (const wf::detail::scratch_exhausted&) {
    EXPECT_EQ(policy_test::GetParam(), runs_on::no_scratch);
    return false;
  }
}

// The largest array of a draw. Without scratch, the fixed workspace must be enough for it.
inline int64_t most_for_workspace() {
  return policy_test::GetParam() == runs_on::no_scratch ? 4000 : most_drawn;
}

}  // namespace test
