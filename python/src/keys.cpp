#include "keys.hpp"

#include <warpfit/warpfit.hpp>

#include "moves.hpp"

namespace binding {
namespace {

/// Calls f with the policy and the tag of the keys' type.
template <class F>
void with_keys(const policy& where, const array& keys, F f) {
  with_value_type(keys, [&](auto type) { std::visit([&](auto p) { f(p, type); }, where); });
}

/// Calls f(policy, in, out) on spans of integers.
template <class F>
void with_integers(const policy& where, const array& in, const array& out, F f) {
  binding::with_integers(in, [&](auto from) {
    binding::with_integers(out,
                           [&](auto to) { std::visit([&](auto p) { f(p, from, to); }, where); });
  });
}

}  // namespace

std::unique_ptr<key_table> make_key_table(policy where, flat_in keys) {
  auto erased = std::make_unique<key_table>();
  with_keys(where, keys, [&](auto builder, auto type) {
    using key = decltype(+type);
    const auto table = std::make_shared<wf::key_table<key>>(builder, keys.elements<key>());
    erased->lookup = [table](policy asker, const array& probes, const array& positions) {
      with_integers(positions, [&](auto to) {
        std::visit([&](auto p) { wf::lookup(p, *table, probes.elements<key>(), to); }, asker);
      });
    };
  });
  return erased;
}

void lookup(policy where, flat_in probes, const key_table* table, flat_out positions) {
  table->lookup(where, probes, positions);
}

i64 factorize(policy where, flat_in keys, flat_out ids, flat_out distinct, bool ordered) {
  i64 count = 0;
  with_keys(where, keys, [&](auto p, auto type) {
    const auto from = keys.elements<decltype(+type)>();
    const auto to = distinct.elements<decltype(+type)>();
    with_integers(ids, [&](auto numbers) {
      count = ordered ? wf::factorize(p, from, numbers, to)
                      : wf::factorize(p, from, numbers, to, wf::unordered);
    });
  });
  return count;
}

void histogram(policy where, flat_in indices, flat_out counts, out_of_range mode) {
  with_integers(where, indices, counts, [&](auto p, auto from, auto to) {
    with_option(mode, [&](auto... option) { wf::histogram(p, from, to, option...); });
  });
}

void make_offsets(policy where, flat_in lengths, flat_out offsets) {
  with_integers(where, lengths, offsets,
                [](auto p, auto from, auto to) { wf::make_offsets(p, from, to); });
}

void exact_sum(policy where, cells_in values, cells_out out) {
  with_type<float, double>(values, [&](auto type) {
    const auto from = values.elements<decltype(+type)>();
    const auto to = out.elements<decltype(+type)>();
    std::visit([&](auto p) { wf::reduce(p, from, to, wf::exact_sum{}); }, where);
  });
}

void group(policy where, flat_in keys, flat_out result, flat_out offsets, std::optional<i64> pad_to,
           out_of_range mode) {
  with_integers(where, keys, offsets, [&](auto p, auto from, auto ends) {
    const auto to = result.elements<std::decay_t<decltype(ends[0])>>();
    with_option(mode, [&](auto... option) {
      pad_to ? wf::group(p, from, ends, wf::places(to), wf::pad_to(*pad_to), option...)
             : wf::group(p, from, to, ends, option...);
    });
  });
}

void group_carried(policy where, flat_in keys, rows_in carry, rows_out carried, flat_out offsets,
                   out_of_range mode) {
  with_integers(where, keys, offsets, [&](auto p, auto from, auto ends) {
    with_word(carry, carried, [&](auto type) {
      using word = decltype(+type);
      const auto moved = wf::carry(carry.words<word>(), carried.words<word>());
      with_option(mode, [&](auto... option) { wf::group(p, from, ends, moved, option...); });
    });
  });
}

void sort(policy where, flat_in keys, std::optional<flat_in> offsets, flat_out sorted,
          std::optional<rows_in> carry, std::optional<rows_out> carried, bool descending) {
  with_keys(where, keys, [&](auto p, auto type) {
    const auto from = keys.elements<decltype(+type)>();
    const auto to = sorted.elements<decltype(+type)>();
    const auto direction = descending ? wf::descending : wf::ascending;
    const auto run = [&](auto... moved) {
      if (!offsets) return wf::sort(p, from, to, direction, moved...);
      with_integers(*offsets,
                    [&](auto ends) { wf::sort_segments(p, from, ends, to, direction, moved...); });
    };
    if (!carry) return run();
    with_word(*carry, carried.value(), [&](auto size) {
      using word = decltype(+size);
      run(wf::carry(carry->words<word>(), carried->words<word>()));
    });
  });
}

void top_k(policy where, rows_in keys, std::optional<flat_in> offsets, rows_out best,
           rows_out positions, bool ascending) {
  const auto direction = ascending ? wf::ascending : wf::descending;
  with_keys(where, keys, [&](auto p, auto type) {
    with_type<i32, i64>(positions, [&](auto integer) {
      using key = decltype(+type);
      using position = decltype(+integer);
      if (offsets) {
        with_integers(*offsets, [&](auto ends) {
          wf::top_k_segments(p, keys.elements<key>(), ends, best.matrix<key>(),
                             positions.matrix<position>(), direction);
        });
      } else if (keys.rank == 1) {
        wf::top_k(p, keys.elements<key>(), best.elements<key>(), positions.elements<position>(),
                  direction);
      } else {
        wf::top_k(p, keys.matrix<key>(), best.matrix<key>(), positions.matrix<position>(),
                  direction);
      }
    });
  });
}

void search_sorted(policy where, flat_in sorted, cells_in values, cells_out positions, bool after) {
  with_keys(where, sorted, [&](auto p, auto type) {
    const auto among = sorted.elements<decltype(+type)>();
    const auto sought = values.elements<decltype(+type)>();
    with_integers(positions, [&](auto to) {
      after ? wf::search_sorted(p, among, sought, to, wf::after)
            : wf::search_sorted(p, among, sought, to);
    });
  });
}

i64 find_runs(policy where, flat_in keys, flat_out distinct, flat_out offsets) {
  i64 count = 0;
  with_keys(where, keys, [&](auto p, auto type) {
    using key = decltype(+type);
    with_integers(offsets, [&](auto ends) {
      count = wf::find_runs(p, keys.elements<key>(), distinct.elements<key>(), ends);
    });
  });
  return count;
}

}  // namespace binding
