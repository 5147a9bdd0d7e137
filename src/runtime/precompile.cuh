// Included by the files that put calls into the archive.
#pragma once

#include <warpfit/runtime/detail/dispatch.hpp>

namespace warpfit::detail {

template <class Call>
void run_precompiled(gpu_policy policy, const Call& call) {
  static_assert(is_precompiled<Call>, "the header does not list this call as precompiled");
  dispatch(policy, call);
}

}  // namespace warpfit::detail
