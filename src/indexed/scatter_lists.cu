#include <warpfit/indexed/scatter_lists.hpp>

#include <warpfit/runtime/dispatch/library_call.cuh>
#include <warpfit/sizing/divider.hpp>

#include "indexed/detail/move/words.cuh"
#include "parts/write/words.hpp"

namespace warpfit::detail {
namespace {

struct spread_call {
  const char* name;
  move_column column;
  std::int64_t rows;
  checked_indices lists;
  std::int64_t slots;
  std::int64_t list_stride;  // in indices
  std::int64_t slot_stride;
  late_count count;  // of words

  std::int64_t work() const { return rows * column.words; }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::direct).then(routes::cub_for);
  }
  std::string signature() const {
    return concat('b', column.row_bytes(), ",k", slots, ",t", bits_of(lists.limit));
  }
};

/// The Move of scatter_lists; see kernel.cuh. A thread loads one word of the input, and stores it
/// in every row of its list. The threads of a wide row read the same indices, which L1 serves.
template <class Word>
struct spread_word {
  using position = std::int64_t;
  static constexpr bool repeats_for_tails = false;
  static constexpr int in_flight = 4;  // of a list's indices

  spread_call call;
  divider<std::int64_t> by_words{call.column.words};

  WARPFIT_CALLS_EITHER_SIDE
  template <int Batch, class Where>
  WARPFIT_HOST_DEVICE void take(Where item, const fault_reporter& faults) const {
    static_assert(Batch == 1);
    const auto place = by_words.divide(item(0));
    const Word value = call.column.from.template at<Word>(place.quotient, place.remainder);
    const auto store = [&](std::int64_t row) {
      call.column.to.template at<Word>(row, place.remainder) = value;
    };
    const auto index_at = [&](std::int64_t slot) {
      return place.quotient * call.list_stride + slot * call.slot_stride;
    };

    bool all_are_good = true;
    WARPFIT_KEEP_ROLLED
    for (std::int64_t first = 0; first < call.slots; first += in_flight) {
      std::int64_t rows[in_flight];
      call.lists.values.read(rows, [&](int k) {
        return index_at(cuda::std::min<std::int64_t>(first + k, call.slots - 1));
      });
      WARPFIT_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        all_are_good &= !is_too_large(rows[k]);
        if (first + k < call.slots && call.lists.in_range(rows[k])) store(rows[k]);
      }
    }
    if (all_are_good) return;

    WARPFIT_KEEP_ROLLED
    for (std::int64_t slot = 0; slot < call.slots; ++slot) {
      const std::int64_t raw = call.lists.values[index_at(slot)];
      if (!is_too_large(raw)) continue;
      const std::int64_t row = call.lists.resolve(raw, place.quotient * call.slots + slot, faults);
      if (row != absent) store(row);
    }
  }

  WARPFIT_HOST_DEVICE bool is_too_large(std::int64_t raw) const {
    return raw >= call.lists.limit || (raw < 0 && !call.lists.values.is_signed);
  }
};

}  // namespace

template <>
struct runner<spread_call> {
  static void on_host(host_call& host, const spread_call& call) {
    with_word(call.column.word, [&](auto word) {
      const spread_word<decltype(word)> move{call};
      for_each(host, call.count.cut(call.work()), [&, faults = host.faults()](std::int64_t i) {
        move.template take<1>(whole_at<std::int64_t>{i, 0}, faults);
      });
    });
  }

  static void on_gpu(gpu_call& gpu, const spread_call& call) {
    with_word(call.column.word, [&](auto word) {
      using move = spread_word<decltype(word)>;
      if (gpu.takes(routes::cub_for))
        return for_each(gpu, call.work(), call.count, move_one<move>{{call}, gpu.faults()});
      launch_move<1>(gpu, move{call}, call.work(), fitted::moves::spread, call.count);
    });
  }
};

namespace {

spread_call spread_call_for(const spread_request& request) {
  constexpr const char* name = "scatter_lists";
  const auto& [in, lists, lists_are_signed, out, mode, count] = request;
  const move_column column = move_column_of(name, in, out, nullptr);
  const integer_array indices{lists.data, lists.rows * lists.columns,
                              static_cast<int>(lists.element_bytes), lists_are_signed};
  return {name,
          column,
          in.rows,
          {indices, out.rows, mode},
          lists.columns,
          lists.row_stride,
          lists.column_stride,
          count.of_items(in.rows, column.words)};
}

}  // namespace

void scatter_lists_erased(gpu_policy policy, const spread_request& request) {
  dispatch(policy, spread_call_for(request));
}

void scatter_lists_erased(host_policy policy, const spread_request& request) {
  dispatch(policy, spread_call_for(request));
}

}  // namespace warpfit::detail
