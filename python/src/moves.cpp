#include "moves.hpp"

#include <cstring>

#include <warpfit/warpfit.hpp>

#include "numbers.hpp"

namespace binding {
namespace {

/// The only column of a matrix.
template <class T>
wf::span<T> column(const wf::matrix_view<T>& m) {
  return {m.data_handle(), m.extent(0)};
}

/// The bits of `value` as an element of `like`.
template <class Word>
Word word_for(const number& value, const char* name, const array& like,
              wf::matrix_view<Word> /*words*/) {
  Word word{};
  with_type<float, double, __half, __nv_bfloat16, i32, i64, std::int16_t, std::int8_t, Word, bool>(
      like, [&](auto type) {
        if constexpr (sizeof(+type) == sizeof word) {
          const auto element = number_as<decltype(+type)>(value, name);
          std::memcpy(&word, &element, sizeof word);
        }
      });
  return word;
}

}  // namespace

void fill(policy where, cells_out out, number value) {
  with_words(where, out, out, [&](auto p, auto to, auto /*the same*/) {
    wf::fill(p, column(to), word_for(value, "value", out, to));
  });
}

void copy(policy where, cells_in values, cells_out out) {
  with_words(where, values, out,
             [](auto p, auto from, auto to) { wf::copy(p, column(from), column(to)); });
}

void gather(policy where, rows_in table, indices_or_plan indices, rows_out out,
            std::optional<number> fill_with, out_of_range mode) {
  if (mode == out_of_range::skip || (fill_with && mode != out_of_range::raise))
    throw std::invalid_argument{"out_of_range must be 'raise', or 'clamp' without fill_with"};
  with_words(where, table, out, [&](auto p, auto from, auto to) {
    with_indices(indices, mode, [&](const auto& entries, auto... option) {
      if constexpr (sizeof...(option) == 0) {
        if (fill_with)
          return wf::gather(p, from, entries, to,
                            wf::fill_with(word_for(*fill_with, "fill_with", table, from)));
        wf::gather(p, from, entries, to);
      } else {
        wf::gather(p, from, entries, to, wf::clamp);
      }
    });
  });
}

void gather_lists(policy where, flat_in table, rows_in lists, rows_out out, number empty) {
  with_words(where, table, out, [&](auto p, auto from, auto to) {
    with_type<i32, i64>(lists, [&](auto type) {
      wf::gather_lists(p, column(from), lists.matrix<decltype(+type)>(), to,
                       word_for(empty, "empty", table, from));
    });
  });
}

void scatter(policy where, rows_in values, indices_or_plan indices, rows_out out,
             out_of_range mode) {
  with_words(where, values, out, [&](auto p, auto from, auto to) {
    with_indices(indices, mode, [&](const auto& entries, auto... option) {
      wf::scatter(p, from, entries, to, option...);
    });
  });
}

void scatter_lists(policy where, rows_in values, rows_in lists, rows_out out, out_of_range mode) {
  with_words(where, values, out, [&](auto p, auto from, auto to) {
    with_type<i32, i64>(lists, [&](auto type) {
      const auto places = lists.matrix<decltype(+type)>();
      with_option(mode, [&](auto... option) { wf::scatter_lists(p, from, places, to, option...); });
    });
  });
}

void expand(policy where, rows_in values, flat_in offsets, rows_out out) {
  with_words(where, values, out, [&](auto p, auto from, auto to) {
    with_integers(offsets, [&](auto ends) { wf::expand(p, from, ends, to); });
  });
}

void gather_segments(policy where, flat_in values, flat_in offsets, flat_in indices, flat_out out,
                     flat_out out_offsets, out_of_range mode) {
  with_words(where, values, out, [&](auto p, auto from, auto to) {
    with_integers(indices, [&](auto chosen) {
      with_integers(offsets, [&](auto ends) {
        with_option(mode, [&](auto... option) {
          wf::gather_segments(p, column(from), ends, chosen, column(to),
                              out_offsets.elements<i64>(), option...);
        });
      });
    });
  });
}

i64 select(policy where, rows_in values, flat_in mask, rows_out out) {
  const auto kept = wf::where(mask.elements<bool>());
  i64 count = 0;
  with_words(where, values, out, [&](auto p, auto from, auto to) {
    count = values.columns == 1 && out.columns == 1 ? wf::select(p, column(from), column(to), kept)
                                                    : wf::select(p, from, to, kept);
  });
  return count;
}

std::unique_ptr<wf::index_plan> make_plan(policy where, flat_in indices, i64 table_size,
                                          bool gathers, bool scatters, out_of_range mode) {
  const decltype(wf::for_gather) use{gathers, scatters};
  std::unique_ptr<wf::index_plan> plan;
  with_integers(indices, [&](auto entries) {
    with_option(mode, [&](auto... option) {
      std::visit(
          [&](auto p) { plan.reset(new wf::index_plan{p, entries, table_size, use, option...}); },
          where);
    });
  });
  return plan;
}

}  // namespace binding
