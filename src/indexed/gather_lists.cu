#include <warpfit/indexed/gather_lists.hpp>

#include <warpfit/runtime/dispatch/arguments.hpp>
#include <warpfit/runtime/dispatch/library_call.cuh>
#include <warpfit/sizing/divider.hpp>

#include "indexed/detail/move/words.cuh"
#include "parts/write/words.hpp"

namespace warpfit::detail {
namespace {

struct lists_call {
  const char* name;
  const std::byte* table;
  checked_indices lists;
  std::int64_t list_stride;  // in indices
  std::int64_t slot_stride;
  checked_indices order;
  bool has_order;
  std::byte* out;
  std::int64_t out_row_stride;  // in bytes
  std::int64_t out_slot_stride;
  std::int64_t element_bytes;
  int word;
  std::int64_t words;  // in the whole output
  std::int64_t slots;
  fill_pattern empty;
  fill_pattern fill;
  late_count count;  // of words

  std::int64_t work() const { return words; }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::direct).then(routes::cub_for);
  }
  std::string signature() const {
    return concat('b', element_bytes, ",k", slots, ",t", bits_of(lists.limit));
  }
};

/// The Move of gather_lists; see kernel.cuh. It takes the output's words as one sequence, so
/// neither the length of the lists nor their number has any bearing on the launch.
template <class Word, class Position>
struct list_words {
  using position = Position;
  using word = Word;
  static constexpr bool repeats_for_tails = false;
  static constexpr std::int64_t empty_slot = -2;

  struct place {
    Position row, slot, word;
  };

  lists_call call;
  divider<Position> by_element_words{call.element_bytes / call.word};
  divider<Position> by_slots{call.slots};

  WARPFIT_HOST_DEVICE place locate(Position i) const {
    const auto [element, word] = by_element_words.divide(i);
    const auto [row, slot] = by_slots.divide(element);
    return {row, slot, word};
  }

  template <int N, class Where>
  WARPFIT_HOST_DEVICE fragment<std::int64_t, N> rows_at(Where item,
                                                        const fault_reporter& faults) const {
    fragment<std::int64_t, N> chosen{};
    fragment<std::int64_t, N> found{};
    std::int64_t (&lists)[N] = chosen.at;
    std::int64_t (&rows)[N] = found.at;
    const auto output_row = [&](int k) { return locate(item(k)).row; };
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) lists[k] = output_row(k);
    if (call.has_order) chosen = detail::load<N>(call.order, output_row, faults);
    if (call.order.limit != 0) {
      call.lists.values.read(rows, [&](int k) {
        return cuda::std::max<std::int64_t>(lists[k], 0) * call.list_stride +
               locate(item(k)).slot * call.slot_stride;
      });
    }
    bool all_in_range = true;
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) {
      const bool is_empty = rows[k] < 0 && call.lists.values.is_signed;
      all_in_range &= lists[k] != absent && (is_empty || call.lists.in_range(rows[k]));
      if (is_empty) rows[k] = empty_slot;
    }
    if (all_in_range) return found;
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) {
      if (lists[k] == absent) {
        rows[k] = absent;
      } else if (rows[k] != empty_slot || !call.lists.values.is_signed) {
        rows[k] = call.lists.resolve(rows[k], lists[k] * call.slots + locate(item(k)).slot, faults);
      }
    }
    return found;
  }

  WARPFIT_CALLS_EITHER_SIDE
  template <int Batch, class Where>
  WARPFIT_HOST_DEVICE void take(Where item, const fault_reporter& faults) const {
    const auto rows = rows_at<Batch>(item, faults);
    Word words[Batch];
    WARPFIT_UNROLL
    for (int k = 0; k < Batch; ++k) words[k] = load(locate(item(k)), rows.at[k]);
    WARPFIT_UNROLL
    for (int k = 0; k < Batch; ++k) {
      if (item.has(k)) store(locate(item(k)), words[k]);
    }
  }

  WARPFIT_HOST_DEVICE Word load(place at, std::int64_t row) const {
    if (row == empty_slot) return call.empty.at<Word>(at.word);
    if (row == absent) return call.fill.at<Word>(at.word);
    return reinterpret_cast<const Word*>(call.table + row * call.element_bytes)[at.word];
  }

  WARPFIT_HOST_DEVICE void store(place at, Word value) const {
    std::byte* element = call.out + at.row * call.out_row_stride + at.slot * call.out_slot_stride;
    reinterpret_cast<Word*>(element)[at.word] = value;
  }
};

template <class F>
void with_list_words(const lists_call& call, F f) {
  with_word(call.word, [&](auto word) {
    with_position_for(
        call.words, [&](auto size) { f(list_words<decltype(word), decltype(size)>{call}, size); });
  });
}

lists_call with_patterns_uploaded(gpu_call& gpu, lists_call call) {
  const std::array patterns{&call.empty, &call.fill};
  upload_patterns(gpu, span_of(patterns));
  return call;
}

}  // namespace

template <>
struct runner<lists_call> {
  static void on_host(host_call& host, const lists_call& call) {
    with_list_words(call, [&](auto move, auto size) {
      using position = decltype(size);
      for_each(host, call.count.cut(size), [&, faults = host.faults()](std::int64_t i) {
        move.template take<1>(whole_at<position>{static_cast<position>(i), 0}, faults);
      });
    });
  }

  static void on_gpu(gpu_call& gpu, const lists_call& call) {
    with_list_words(with_patterns_uploaded(gpu, call), [&](auto move, auto size) {
      if (gpu.takes(routes::cub_for))
        return for_each(gpu, size, call.count, move_one<decltype(move)>{move, gpu.faults()});
      launch_rows<typename decltype(move)::word>(gpu, move, size, call.count);
    });
  }
};

namespace {

template <class Policy>
void checked_lists(Policy policy, const lists_request& request) {
  constexpr const char* name = "gather_lists";
  const auto& [table, lists, lists_are_signed, order, out, empty, fill, mode, count] = request;
  check_size(name, "out", out.rows, order ? "the order" : "lists", order ? order->size : lists.rows,
             "rows");
  check_size(name, "out", out.columns, "lists", lists.columns, "columns");
  check_arguments(policy, name,
                  {table, lists, reads("the order", order.value_or(integer_array{})), out});

  const std::int64_t bytes = out.element_bytes;
  const int word = common_word(bytes, table.data, out.data);
  const integer_array indices{lists.data, lists.rows * lists.columns,
                              static_cast<int>(lists.element_bytes), lists_are_signed};
  dispatch(policy,
           lists_call{name,
                      static_cast<const std::byte*>(table.data),
                      {indices, table.rows, mode},
                      lists.row_stride,
                      lists.column_stride,
                      {order.value_or(integer_array{}), lists.rows, mode, fault_kind::order},
                      order.has_value(),
                      static_cast<std::byte*>(const_cast<void*>(out.data)),
                      out.row_stride * bytes,
                      out.column_stride * bytes,
                      bytes,
                      word,
                      out.rows * out.columns * (bytes / word),
                      out.columns,
                      fill_pattern::of(empty, bytes, word),
                      fill_pattern::of(fill, bytes, word),
                      count.of_items(out.rows, out.columns * (bytes / word))});
}

}  // namespace

void gather_lists_erased(gpu_policy policy, const lists_request& request) {
  checked_lists(policy, request);
}

void gather_lists_erased(host_policy policy, const lists_request& request) {
  checked_lists(policy, request);
}

}  // namespace warpfit::detail
