// The archive's gather_reduce and scatter_reduce. Each element type has a file, so that they
// compile in parallel.
#pragma once

#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/indexed/scatter_reduce.hpp>

#include "runtime/precompile.cuh"

// An explicit instantiation cannot be written as a template.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define WARPFIT_PRECOMPILE_INDEXED(T, Tag, Out)                                                    \
  template void run_precompiled(gpu_policy, const bags_call_t<T, Tag, Out, false>&);               \
  template void run_precompiled(gpu_policy, const bags_call_t<T, Tag, Out, true>&);                \
  template void run_precompiled(gpu_policy, const planned_call<bags_call_t<T, Tag, Out, false>>&); \
  template void run_precompiled(gpu_policy, const planned_call<bags_call_t<T, Tag, Out, true>>&);  \
  template void run_precompiled(gpu_policy, const scatter_reduce_call<T, Tag, Out>&)

#define WARPFIT_PRECOMPILE_ALL_INDEXED(T)    \
  WARPFIT_PRECOMPILE_INDEXED(T, sum, T);     \
  WARPFIT_PRECOMPILE_INDEXED(T, minimum, T); \
  WARPFIT_PRECOMPILE_INDEXED(T, maximum, T)
// NOLINTEND(bugprone-macro-parentheses)
