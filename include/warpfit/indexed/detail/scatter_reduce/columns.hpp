// The routes of scatter_reduce, which do not depend on types. A zip's columns share one read of the
// indices where those are sorted or binned.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/drain_list.hpp>
#include <warpfit/parts/sort/sorted_positions.hpp>
#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {

/// How the route `cub_sort` cuts the sorted entries. Stretches grow with the input.
struct sorted_stretches {
  static constexpr int batch = 4;
  static constexpr int cluster = 128;  // of stretches

  sorted_positions sorted;
  bool has_values;  // in place of the positions
  std::int64_t length;
  void* totals;  // for each column of each stretch in a whole cluster
};

/// What the direct kernel is launched with.
struct direct_scatter {
  window_gate gate;
  drain_list list;
};

/// The kernels of one scatter_reduce_call, which each take as their second argument.
struct scatter_steps {
  bool (*needs_list)(const gpu_call&, const void*);
  void (*direct)(gpu_call&, const void*, const direct_scatter&);
  void (*walk)(gpu_call&, const void*, const binned_indices&, unsigned* next, const void* values);
  void (*fold)(gpu_call&, const void*, const sorted_stretches&);  // null without the library path
};

struct scatter_column {
  const void* call;
  const void* in;
  int in_bytes;
  int out_bytes;
  std::int64_t width;
  bool is_repeated;
  bool has_elements;
  bool drifts;
  scatter_steps steps = {};
};

struct scatter_columns {
  checked_indices indices;
  late_count count;
  std::uint64_t identity;  // see sample_memo
  scatter_column at[most_columns];
  int size;

  const scatter_column* begin() const { return at; }
  const scatter_column* end() const { return at + size; }

  window_choice windows(const thresholds& card) const;

  /// Runs the route that gpu.takes().
  void run(gpu_call& gpu) const;
};

/// The routes that all scatters have, after those that are ranked `first`.
ranking rank_scatters(ranking first, const window_choice& windowed);

/// signature(columns) is for tuning.
void dispatch_columns(gpu_policy policy, const char* name, const scatter_columns& columns,
                      std::string (*signature)(const scatter_columns&));

/// Defined in src/indexed/detail/scatter_reduce/archive.cu, and instantiated there.
template <class Call>
scatter_steps precompiled_steps();

}  // namespace warpfit::detail
