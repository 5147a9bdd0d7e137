// A selection by a mask in memory only moves bytes, so one set of kernels serves all element types.
#include <warpfit/append/select.hpp>
#include <warpfit/sizing/divider.hpp>

#include "append/take_rows.hpp"

namespace warpfit::detail {
namespace {

// A warp moves at most this many rows of this many words at a time, so its count fits an int.
constexpr int most_rows = 1 << 10;
constexpr std::int64_t most_words = 1 << 20;

struct kept_words : kept_positions {
  move_columns columns;
  divider<int> by_words[most_columns];
  std::int64_t rows;
  std::int64_t* positions;  // if not null, the kernel writes these, and moves nothing

  std::string signature() const {
    std::string text = "mask";
    for (const move_column& column : columns) text += concat(',', column.words, 'w', column.word);
    return text;
  }
  WARPFIT_HOST_DEVICE std::int64_t room() const { return rows; }
  std::int64_t row_bytes() const { return positions != nullptr ? 1 : columns.row_bytes(); }

  WARPFIT_HOST_DEVICE void copy(std::int64_t position, std::int64_t place,
                                const fault_reporter& /*faults*/) const {
    // The loop is unrolled because a run-time index into `columns` would make each of CUB's threads
    // copy all the columns to local memory.
    WARPFIT_UNROLL
    for (int c = 0; c < most_columns; ++c) {
      if (c == columns.count) return;
      const move_column& column = columns.at[c];
      with_word(column.word, [&](auto type) {
        using word = decltype(type);
        WARPFIT_KEEP_ROLLED
        for (std::int64_t w = 0; w < column.words; ++w)
          column.to.at<word>(place, w) = column.from.at<word>(position, w);
      });
    }
  }
  void copy_on_host(std::int64_t position, std::int64_t place, const fault_reporter& faults) const {
    copy(position, place, faults);
  }

  __device__ void emit(const staged* list, int count, std::int64_t first_position,
                       std::int64_t first_place, const fault_reporter& /*faults*/) const {
    if (positions != nullptr) {
      for (int i = lane_in_warp(); i < count; i += warp_lanes)
        positions[first_place + i] = first_position + list[i];
      return;
    }
#pragma unroll 1
    for (int c = 0; c < columns.count; ++c) {
      const move_column& column = columns.at[c];
      with_word(column.word, [&](auto type) {
        using word = decltype(type);
        const auto* from = &column.from.at<word>(first_position, 0);
        auto* to = &column.to.at<word>(first_place, 0);
        if (column.is_flat())
          return move_words<word>(
              count, [&](int i) { return from[list[i]]; }, [&](int i) { return to + i; });
#pragma unroll 1
        for (int done = 0; done < count; done += most_rows) {
          move_words<word>(
              min(count - done, most_rows) * static_cast<int>(column.words),
              [&](int i) {
                const auto [row, w] = by_words[c].divide(i);
                return column.from.at<word>(first_position + list[done + row], w);
              },
              [&](int i) {
                const auto [row, w] = by_words[c].divide(i);
                return &column.to.at<word>(first_place + done + row, w);
              });
        }
      });
    }
  }

 private:
  /// Neighbouring lanes take neighbouring words, across the ends of rows, and keep several in
  /// flight.
  template <class Word, class Load, class Target>
  __device__ __forceinline__ static void move_words(int count, Load load, Target target) {
    constexpr int batch = sizeof(Word) <= 8 ? 8 : 4;
#pragma unroll 1
    for (int own = lane_in_warp(); own < count; own += batch * warp_lanes) {
      Word words[batch] = {};
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (own + k * warp_lanes < count) words[k] = load(own + k * warp_lanes);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (own + k * warp_lanes < count) *target(own + k * warp_lanes) = words[k];
      }
    }
  }
};

/// A tile has at least a thousand entries, so wide rows would leave most of the device idle. Their
/// positions are selected first, and then the rows are moved. False, with nothing done, if they are
/// narrow or there is no scratch for that.
template <class Flag>
bool select_positions_first(gpu_call& gpu, select_call<memory_reader<Flag>, kept_words> call) {
  const move_columns& columns = call.choice.columns;
  const bool is_wide =
      columns.row_bytes() >= fitted::select::wide_row_bytes ||
      std::any_of(columns.begin(), columns.end(), std::mem_fn(&move_column::is_column_major));
  if (!is_wide || columns.row_bytes() * call.work() < fitted::select::wide_bytes) return false;
  const std::int64_t room = std::min(call.choice.rows, call.work());
  std::int64_t* count = nullptr;
  try {
    std::tie(call.choice.positions, count) =
        gpu.scratch(room_for<std::int64_t>{room}, room_for<std::int64_t>{1});
  } catch (const scratch_exhausted&) {
    return false;
  }
  const integer_output matched = std::exchange(call.matched, {count, 1, sizeof *count});
  select_in_tiles(gpu, call);
  take_rows(gpu, columns, {call.choice.positions, room}, count, matched);
  return true;
}

}  // namespace

template <class Flag>
struct runner<select_call<memory_reader<Flag>, kept_words>> {
  using call_type = select_call<memory_reader<Flag>, kept_words>;

  static void on_host(host_call& host, const call_type& call) { select_on_host(host, call); }

  static void on_gpu(gpu_call& gpu, const call_type& call) {
    if (gpu.takes(routes::cub_select)) return select_with_cub(gpu, call);
    if (!select_positions_first(gpu, call)) select_in_tiles(gpu, call);
  }
};

namespace {

template <class Policy>
void select_columns(Policy policy, span<const selected_column> columns, const integer_array& mask,
                    const late_count& count, const integer_output& matched, bool is_ordered) {
  constexpr const char* name = "select";
  kept_words kept{};
  kept.rows = columns[0].to.rows;
  for (const selected_column& each : columns) {
    const move_column column = move_column_of(name, each.from, each.to, nullptr);
    if (column.words > most_words)
      refuse(name, "a row has ", column.words, " words of ", column.word, " bytes; the limit is ",
             most_words);
    kept.by_words[kept.columns.count] = divider<int>{column.words};
    kept.columns.at[kept.columns.count++] = column;
    if (kept.columns.count < most_columns && &each + 1 != columns.end()) continue;
    with_word(mask.width, [&](auto type) {
      using flag = decltype(type);
      // With more columns than one launch takes, the selection is made ordered, so that all
      // launches put a row in the same place.
      if constexpr (sizeof type <= 8) {
        dispatch(policy, select_call<memory_reader<flag>, kept_words>{
                             name, memory_reader<flag>{mask.as<flag>(), mask.size}, kept, count,
                             matched, is_ordered || columns.size() > most_columns});
      }
    });
    kept.columns.count = 0;
  }
}

}  // namespace

void select_erased(gpu_policy policy, span<const selected_column> columns,
                   const integer_array& mask, const late_count& count,
                   const integer_output& matched, bool is_ordered) {
  select_columns(policy, columns, mask, count, matched, is_ordered);
}

void select_erased(host_policy policy, span<const selected_column> columns,
                   const integer_array& mask, const late_count& count,
                   const integer_output& matched, bool is_ordered) {
  select_columns(policy, columns, mask, count, matched, is_ordered);
}

}  // namespace warpfit::detail
