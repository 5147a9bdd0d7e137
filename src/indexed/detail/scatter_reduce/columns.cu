#include <warpfit/indexed/detail/scatter_reduce/columns.hpp>

#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {
namespace {

// Sorting first makes hot keys no slower than others.
void scatter_by_sorting(gpu_call& gpu, const scatter_columns& all) {
  for (const scatter_column& column : all) {
    if (column.steps.fold == nullptr) refuse_library_path(gpu.operation());
  }
  const scatter_column& first = all.at[0];
  const std::int64_t entries = all.indices.size();
  const bool sorts_values = all.size == 1 && first.in_bytes == sizeof(std::uint32_t) &&
                            first.has_elements && !first.is_repeated;
  const std::int64_t length =
      cuda::round_up(cuda::std::max<std::int64_t>(8, entries >> 19), sorted_stretches::batch);
  const std::int64_t clustered =
      entries / (sorted_stretches::cluster * length) * sorted_stretches::cluster;
  const auto [totals] = gpu.scratch(room_for<std::uint64_t>{clustered * first.width});
  const bool may_lack = all.indices.mode == bounds_mode::skip || all.count.is_set();
  const sorted_positions sorted = sort_with_cub(
      gpu, all.indices, may_lack ? absent_keys::last : absent_keys::anywhere, all.count,
      sorts_values ? static_cast<const std::uint32_t*>(first.in) : nullptr);
  for (const scatter_column& column : all)
    column.steps.fold(gpu, column.call, {sorted, sorts_values, length, totals});
}

std::int64_t binned_bytes(const scatter_column& column, const window_shape& shape) {
  return column.is_repeated ? 0 : shape.padded_entries() * column.in_bytes;
}

void scatter_by_window(gpu_call& gpu, const scatter_columns& all, const binned_indices& bins,
                       std::byte* next) {
  binned_columns binned{};
  const void* values[most_columns] = {};
  for (int c = 0; c < all.size; ++c) {
    const scatter_column& column = all.at[c];
    values[c] = column.is_repeated ? column.in : next;
    if (column.is_repeated) continue;
    binned.at[binned.count++] = {
        static_cast<const std::byte*>(column.in), next, column.in_bytes, {}};
    next += binned_bytes(column, bins.shape);
  }
  bin_by_window(gpu, all.indices, bins, binned);
  for (int c = 0; c < all.size; ++c)
    all.at[c].steps.walk(gpu, all.at[c].call, bins, bins.counters->walk + c, values[c]);
}

/// The columns use it one after another.
drain_list drain_list_for(gpu_call& gpu, const scatter_columns& all) {
  if (gpu.takes(routes::windows)) return {};
  for (const scatter_column& column : all) {
    if (column.steps.needs_list(gpu, column.call))
      return take_drain_list(gpu, all.indices.size(), column.width, all.indices.limit);
  }
  return {};
}

struct zip_call {
  const char* name;
  const scatter_columns& columns;
  std::string (*signature_of)(const scatter_columns&);

  std::int64_t work() const { return columns.indices.size(); }
  ranking rank(const thresholds& card) const { return rank_scatters({}, columns.windows(card)); }
  std::string signature() const { return signature_of(columns); }
};

}  // namespace

template <>
struct runner<zip_call> {
  static void on_gpu(gpu_call& gpu, const zip_call& call) { call.columns.run(gpu); }
};

window_choice scatter_columns::windows(const thresholds& card) const {
  window_request request{window_use::merge, 0, 0};
  bool drifts = false;
  for (const scatter_column& column : *this) {
    if (!column.has_elements) return {indices.size() * column.width == 0};
    request.table_row_bytes =
        cuda::std::max<std::int64_t>(request.table_row_bytes, column.out_bytes);
    request.entry_bytes = cuda::std::max<std::int64_t>(request.entry_bytes, column.in_bytes);
    drifts |= column.drifts;
  }
  const window_choice choice = choose_windows(card, indices, request);
  // A window in L2 gives nearly every entry an atomic of its own, however hot its key.
  return drifts && choice.shape && !choice.shape->in_shared ? window_choice{} : choice;
}

void scatter_columns::run(gpu_call& gpu) const {
  if (indices.size() * at[0].width == 0)
    return void(start_windows(gpu, {indices, count, identity, {}}));
  if (gpu.takes(routes::cub_sort)) return scatter_by_sorting(gpu, *this);
  // All scratch is taken before any value is merged.
  const drain_list list = drain_list_for(gpu, *this);
  windowed_call windowed{indices, count, identity, {}};
  if (takes_windows(gpu)) windowed.shape = windows(gpu.card()).shape;
  for (const scatter_column& column : *this)
    windowed.extra_bytes += windowed.shape ? binned_bytes(column, *windowed.shape) : 0;
  const auto [gate, bins, binned] = start_windows(gpu, windowed);
  for (const scatter_column& column : *this) {
    if (gate) column.steps.direct(gpu, column.call, {*gate, list});
  }
  if (bins) scatter_by_window(gpu, *this, *bins, binned);
}

ranking rank_scatters(ranking first, const window_choice& windowed) {
  return first.prefer(routes::sampled, windowed.pays)
      .then(routes::direct)
      .then(routes::cub_sort)
      .then(routes::windows, windowed.is_possible)
      .then(routes::sampled, windowed.is_possible);
}

void dispatch_columns(gpu_policy policy, const char* name, const scatter_columns& columns,
                      std::string (*signature)(const scatter_columns&)) {
  dispatch(policy, zip_call{name, columns, signature});
}

}  // namespace warpfit::detail
