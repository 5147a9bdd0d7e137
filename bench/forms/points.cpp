// A point differs from the usual call in one respect, so that a loss shows its own cause.
#include <algorithm>
#include <cmath>
#include <random>

#include <warpfit/core/error.hpp>

#include "forms/form.hpp"

namespace bench::forms {
namespace {

constexpr int64_t usual_width = 64;

struct named_index {
  const char* name;
  index_type type;
  int64_t most_rows;
};

constexpr named_index other_indices[] = {
    {"int8", index_type::int8, 128},           {"uint8", index_type::uint8, 256},
    {"int16", index_type::int16, 32768},       {"uint16", index_type::uint16, 65536},
    {"uint32", index_type::uint32, INT32_MAX}, {"int64", index_type::int64, INT32_MAX},
    {"uint64", index_type::uint64, INT32_MAX}};

/// The usual form, after change(form).
template <class Change>
form usual_but(Change change) {
  form how;
  change(how);
  return how;
}

class point_maker {
 public:
  explicit point_maker(int seed) : seed_{seed}, engine_(seed) {}

  void cover(const operation& next) {
    operation_ = next;
    for (const int bits : {16, 21, 25}) {
      for (const int64_t width : {int64_t{1}, usual_width}) {
        if (!takes(width == 1 ? has::elements : has::rows)) continue;
        const auto draw = [&] { return draw_shape(int64_t{1} << bits, width); };
        add_counts(draw);
        add_parts(draw);
        add_index_types(draw);
        add_options(draw);
        add_layouts(draw);
      }
      if (takes(has::rows)) add_widths(int64_t{1} << bits);
      if (takes(has::view)) add_views(int64_t{1} << bits);
    }
    for (const int bits : {22, 24, 26}) {
      if (takes(has::verdict)) add_histories(int64_t{1} << bits);
      if (takes(has::atomics)) add_ranked(int64_t{1} << (bits - 1));
    }
  }

  std::vector<point> take() { return std::move(points_); }

 private:
  bool takes(unsigned arguments) const { return (operation_.arguments & arguments) != 0; }

  /// Within a factor of 1.5 of the usual value.
  int64_t near(int64_t usual) {
    const double exponent = static_cast<double>(engine_() % 2001) / 1000 - 1;
    return std::max<int64_t>(std::llround(static_cast<double>(usual) * std::pow(1.5, exponent)), 1);
  }

  int64_t one_of(std::initializer_list<int64_t> choices) {
    return choices.begin()[engine_() % choices.size()];
  }

  shape draw_shape(int64_t values, int64_t width) {
    const int64_t entries = near(values / width);
    const int64_t table_rows = near(one_of({200, entries / 16, entries}));
    const int64_t length = near(one_of({4, 32, 256}));
    return {entries, width, table_rows, std::min(length, entries / 16 + 1), spread::uniform, seed_};
  }

  void add(const char* kind, const std::string& label, const shape& work, const form& how,
           const shape& usual) {
    using warpfit::detail::concat;
    points_.push_back({operation_.name, kind,
                       concat(operation_.name, '-', label, "-w", work.width,
                              takes(has::indices) ? concat("-t", work.table_rows) : "",
                              takes(has::offsets) ? concat("-l", work.length) : ""),
                       work, how, usual});
  }

  template <class Change>
  void add(const char* kind, const std::string& label, const shape& work, Change change) {
    add(kind, label, work, usual_but(change), work);
  }

  /// Entries for arrays that are far larger than the work; 0 if the work is too large for that.
  int64_t far_above(const shape& work) {
    const int64_t bound = near(1 << 27) / work.width;
    return bound >= 16 * work.entries ? bound : 0;
  }

  template <class Draw>
  void add_counts(Draw draw) {
    const auto add_count = [&](const char* label, const shape& work, int64_t bound, int64_t spare) {
      if (bound == 0) return;
      add("count", label, work, [&](form& how) {
        how.is_counted = true;
        how.bound = bound;
        how.spare_segments = spare;
      });
    };
    shape work = draw();
    add_count("count_near", work, work.entries + work.entries / 20, 0);
    work = draw();
    add_count("count_far", work, far_above(work), 0);
    if (!takes(has::offsets)) return;
    work = draw();
    const int64_t bound = far_above(work);
    add_count("count_of_segments", work, bound, bound / work.entries - 1);
  }

  template <class Draw>
  void add_parts(Draw draw) {
    if (!takes(has::offsets)) return;
    for (int k = 0; k < 2; ++k) {
      const shape work = draw();
      if (const int64_t bound = far_above(work))
        add("part", "part", work, [&](form& how) { how.bound = bound; });
    }
    const shape work = draw();
    if (work.width != 1 && !takes(has::indices)) return;
    add("part", "part_of_2G", work, [&](form& how) {
      how.bound = int64_t{INT32_MAX} + 2;
      how.index = takes(has::indices) ? index_type::uint32 : index_type::int64;
    });
  }

  template <class Draw>
  void add_index_types(Draw draw) {
    for (const named_index& index : other_indices) {
      const bool suits_offsets =
          index.type == index_type::uint32 || index.type == index_type::int64;
      if (!takes(has::indices) && !(takes(has::offsets) && suits_offsets)) continue;
      shape work = draw();
      work.table_rows = std::min(work.table_rows, index.most_rows);
      add("index type", index.name, work, [&](form& how) { how.index = index.type; });
    }
  }

  template <class Draw>
  void add_options(Draw draw) {
    if (takes(has::bounds_options)) {
      add("option", "skip", draw(), [](form& how) { how.with = option::skip; });
      add("option", "clamp", draw(), [](form& how) { how.with = option::clamp; });
    }
    if (takes(has::own_option))
      add("option", "own_option", draw(), [](form& how) { how.with = option::own; });
  }

  template <class Draw>
  void add_layouts(Draw draw) {
    const auto add_layout = [&](const char* kind, const char* label, layout in, layout out) {
      add(kind, label, draw(), [&](form& how) {
        how.in = in;
        how.out = out;
      });
    };
    add_layout("layout", "unaligned", layout::unaligned, layout::unaligned);
    if (draw().width == 1) return;
    add_layout("layout", "padded", layout::padded, layout::padded);
    add_layout("column-major", "column_major", layout::column_major, layout::column_major);
    add_layout("column-major", "column_major_in", layout::column_major, layout::dense);
    add_layout("column-major", "column_major_out", layout::dense, layout::column_major);
  }

  /// The usual call has as many values, and a table of as many bytes.
  void add_widths(int64_t values) {
    for (const int64_t width :
         {int64_t{2}, int64_t{3}, near(7), near(16) / 4 * 4, int64_t{33}, near(100) | 1,
          int64_t{128}, near(700), near(4096) / 4 * 4, int64_t{16384}}) {
      if (values / width < 16) continue;
      const shape work = draw_shape(values, width);
      const auto scaled = [&](int64_t rows) { return rows * width / usual_width + 1; };
      add("width", "width", work, {},
          {scaled(work.entries), usual_width, scaled(work.table_rows), work.length, work.pattern,
           seed_});
    }
  }

  void add_views(int64_t values) {
    add("view", "view", draw_shape(values, 1), [](form& how) { how.is_view = true; });
    if (values > 1 << 21) return;
    add("costly functor", "costly", draw_shape(values / 2, 1), [&](form& how) {
      how.is_view = true;
      how.functor_rounds = static_cast<int>(near(2000));
    });
  }

  void add_histories(int64_t values) {
    for (const auto& [label, after] : {std::pair{"in_turns", history::in_turns},
                                       {"queued", history::queued},
                                       {"in_graph", history::in_graph}}) {
      shape work = draw_shape(values, 1);
      work.table_rows = near(1 << 26);
      add("other data before", label, work, [after = after](form& how) { how.after = after; });
    }
  }

  void add_ranked(int64_t values) {
    shape usual = draw_shape(values, 1);
    usual.table_rows = near(1 << 20);
    usual.pattern = spread::zipf;
    shape work = usual;
    work.pattern = spread::ranked_zipf;
    add("ranked ids", "ranked", work, {}, usual);
  }

  int seed_;
  std::mt19937_64 engine_;
  operation operation_{};
  std::vector<point> points_;
};

}  // namespace

std::vector<point> points_of(const std::vector<operation>& operations, int seed) {
  point_maker maker{seed};
  for (const operation& next : operations) maker.cover(next);
  return maker.take();
}

}  // namespace bench::forms
