// The archive's reductions. Each element type has a file, so that they compile in parallel.
#pragma once

#include <warpfit/reduce/reduce.hpp>
#include <warpfit/reduce/segments.hpp>

#include "runtime/precompile.cuh"

// An explicit instantiation cannot be written as a template.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define WARPFIT_PRECOMPILE_REDUCTION(T, Tag, Out)                                        \
  template void run_precompiled(gpu_policy,                                              \
                                const plain_reduce_call<T, bound_t<Tag, T, Out>, Out>&); \
  template void run_precompiled(                                                         \
      gpu_policy, const segments_call<element_source<T>, bound_t<Tag, T, Out>, Out>&);   \
  template void run_precompiled(gpu_policy,                                              \
                                const segments_call<row_source<T>, bound_t<Tag, T, Out>, Out>&)

#define WARPFIT_PRECOMPILE_REDUCTIONS(T)       \
  WARPFIT_PRECOMPILE_REDUCTION(T, sum, T);     \
  WARPFIT_PRECOMPILE_REDUCTION(T, minimum, T); \
  WARPFIT_PRECOMPILE_REDUCTION(T, maximum, T); \
  template void run_precompiled(gpu_policy, const dot_call<T, T>&)
// NOLINTEND(bugprone-macro-parentheses)
