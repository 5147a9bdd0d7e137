// A point is named family-pattern-...-table, which plot.py relies on. The families over segments
// have no table, and their names end in the row type or in k.
#include "cases/map.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <random>
#include <set>

namespace bench {
namespace {

using wf::detail::concat;

constexpr int64_t most_values = int64_t{1} << 28;
constexpr int64_t largest_table = 2000000000;

/// A point costs about its values, so the largest sizes are used sparingly.
constexpr int64_t many_values = 30000000;

/// Beyond this many rows for each entry, a larger table only takes longer to set up.
constexpr int64_t sparsest = 4096;

constexpr row_type other_rows[] = {{1, types::f16},
                                   {1, types::f64},
                                   {1, types::f32_i64},
                                   {3},
                                   {16},
                                   {33},
                                   {64},
                                   {128},
                                   {256},
                                   {64, types::f16},
                                   {3, types::f64},
                                   {128, types::f16},
                                   {16, types::f32_i64}};

std::string label(row_type row) {
  const char* value = row.are == types::f16 ? "f16" : row.are == types::f64 ? "f64" : "f32";
  return concat(value, row.width == 1 ? "" : concat('x', row.width),
                row.are == types::f32_i64 ? "_i64" : "");
}

/// To two digits, as in 4.1KB or 80MB.
std::string size_label(int64_t bytes) {
  const double step = std::pow(10, std::floor(std::log10(static_cast<double>(bytes))) - 1);
  const double rounded = std::round(static_cast<double>(bytes) / step) * step;
  const int unit = rounded >= 1e9 ? 3 : rounded >= 1e6 ? 2 : 1;
  return concat(rounded / std::pow(1000, unit), " KMG"[unit], 'B');
}

/// The routes that library() and custom() may not take.
std::vector<std::string> other_routes(const std::string& family, row_type row) {
  if (family == "sort_segments" || family == "top_k") return {};
  if (family == "segments" || family == "bags") {
    if (row.width == 1) return {"cub_for"};
  } else if (row.width == 1 || (family != "scatter_reduce" && row.bytes() <= 12)) {
    return {"direct", "windows"};
  }
  return {};
}

/// What every family is given: the indices, and the rows of their table.
struct indexed_input {
  std::string pattern;
  integers indices;
  int64_t entries;
  int64_t table_rows;
  row_type row;
};

struct bag_layout {
  std::string name;
  integers offsets;
  bool covers_all = true;
};

class point_list {
 public:
  /// The scatters take the same indices, unless they are given `targets`.
  void add_moves_and_sums(const indexed_input& in, const integers& targets = {}) {
    const integers& to = targets ? targets : in.indices;
    add("gather", in, "", gather_case("", in.indices, in.table_rows, in.row));
    add("scatter", in, "", scatter_case("", to, in.table_rows, in.row));
    add("scatter_reduce", in, "", scatter_add_case("", to, in.table_rows, in.row));
  }

  void add_maximum(const indexed_input& in) {
    add("scatter_reduce", in, "-max",
        scatter_max_case("", in.indices, in.table_rows, in.row.width));
  }

  void add_bags(const indexed_input& in, const bag_layout& bags, bool wants_weights) {
    const bool is_weighted = wants_weights && bags.covers_all;
    add("bags", in, concat('-', bags.name, is_weighted ? "-weighted" : ""),
        bags_case("", in.indices, bags.offsets, in.table_rows, in.row, is_weighted));
  }

  void add_segments(const bag_layout& segments, int64_t entries, row_type row) {
    add("segments", concat(segments.name, '-', label(row)), row,
        {segments_case("", segments.offsets, entries, row), entries, entries * row.width, 0});
  }

  void add_sorts(const bag_layout& segments, int64_t entries) {
    add("sort_segments", concat(segments.name, "-i32"), {},
        {sort_segments_case("", segments.offsets, entries), entries, entries, 0});
  }

  void add_top_k(const bag_layout& segments, int64_t entries, int64_t k, int64_t outputs) {
    add("top_k", concat(segments.name, "-k", k), {},
        {top_k_case("", segments.offsets, entries, k), entries, std::max(entries, outputs), 0});
  }

  /// Family by family.
  std::vector<map_point> take() {
    std::stable_sort(points_.begin(), points_.end(), [](const map_point& a, const map_point& b) {
      return a.what.family < b.what.family;
    });
    return std::move(points_);
  }

 private:
  void add(const char* family, const indexed_input& in, const std::string& more, bench_case what) {
    const int64_t table = in.table_rows * in.row.bytes();
    add(family, concat(in.pattern, '-', label(in.row), more, '-', size_label(table)), in.row,
        {std::move(what), in.entries, in.entries * in.row.width, table});
  }

  void add(const char* family, const std::string& rest, row_type row, map_point point) {
    point.what.family = family;
    point.what.routes = other_routes(family, row);
    point.what.name = concat(family, '-', rest);
    if (seen_.emplace(point.what.name, point.entries).second) points_.push_back(std::move(point));
  }

  std::vector<map_point> points_;
  std::set<std::pair<std::string, int64_t>> seen_;
};

struct named_spread {
  const char* name;
  spread kind;
  int64_t parameter = 1;
};

/// A mesh or a graph, whose table and bags follow from its entries.
struct structure {
  named_spread indices;
  int64_t entries_per_row;
  int64_t bag_length;  // 0 for the degrees of a graph
};

struct named_lengths {
  std::string name;
  length_pattern pattern;
  int64_t part = 1;  // the offsets cover one entry in so many
};

class map_maker {
 public:
  map_maker(int seed, int64_t cache) : seed_{seed}, engine_(seed) {
    for (const int64_t usual : {1000, 23000, 310000, 2630000, 11000000, 53000000})
      sizes_.push_back(near(usual));
    sizes_.push_back(std::min(near(most_values), most_values));
    for (const int64_t usual : {int64_t{4096}, int64_t{400000}, cache / 6, cache * 6 / 10,
                                cache * 11 / 10, cache * 16 / 10, cache * 7, largest_table}) {
      tables_.push_back(std::min(near(usual, 1.25), largest_table));
    }
    for (const int64_t length : {int64_t{1}, near(16), near(64), near(4096)})
      lengths_.push_back({concat("all_", length), {lengths::equal, length}});
    const int64_t longest = near(63);
    lengths_.push_back({concat("0_to_", longest), {lengths::uniform, longest, seed}});
    lengths_.push_back({"power_law", {lengths::power_law, near(200000), seed}});
    lengths_.push_back({"mostly_empty", {lengths::mostly_empty, near(2000), seed}});
    lengths_.push_back({"slice", {lengths::uniform, longest, seed}, near(1000)});
  }

  std::vector<map_point> make() {
    const named_spread spreads[] = {{"uniform", spread::uniform},
                                    {"zipf", spread::zipf},
                                    {"equal", spread::equal},
                                    {"consecutive", spread::consecutive},
                                    {"sorted", spread::sorted},
                                    {"banded", spread::banded, near(1000, 4)},
                                    {"short_runs", spread::runs, near(8, 2)},
                                    {"long_runs", spread::runs, near(256, 2)},
                                    {"short_stride", spread::stride, near(4, 2)},
                                    {"long_stride", spread::stride, near(33, 2)},
                                    {"transpose", spread::transpose},
                                    {"streams", spread::streams, near(8, 2)},
                                    {"active_rows", spread::active, near(131072, 3)},
                                    {"warm_key", spread::warm_key, near(600, 3)},
                                    {"then_sorted", spread::then_sorted, near(60)}};
    const structure structures[] = {{{"triangles", spread::triangles}, 6, 3},
                                    {{"hexahedra", spread::hexahedra}, 8, 8},
                                    {{"stencil", spread::stencil}, 27, 27},
                                    {{"rmat", spread::rmat}, 16, 0}};
    for (const named_spread& pattern : spreads) cover(pattern);
    for (const structure& mesh : structures) cover(mesh);
    for (const named_lengths& layout : lengths_) cover(layout);
    for (const named_lengths& layout : lengths_) cover_order(layout);
    return list_.take();
  }

 private:
  int64_t below(std::size_t count) { return static_cast<int64_t>(engine_() % count); }

  template <class Choices>
  const auto& pick(const Choices& choices) {
    return choices[below(std::size(choices))];
  }

  /// The usual value for seed 0, and for any other one within that factor of it.
  int64_t near(int64_t usual, double factor = 1.5) {
    const double exponent = seed_ == 0 ? 0 : static_cast<double>(below(2001)) / 1000 - 1;
    return std::llround(static_cast<double>(usual) * std::pow(factor, exponent));
  }

  /// A size at which rows of this type stay affordable.
  int64_t size_for(row_type row) {
    const int64_t most = below(8) == 0 ? most_values : 4 * many_values;
    const auto end = std::upper_bound(sizes_.begin(), sizes_.end(), most / row.width);
    return sizes_[below(end - sizes_.begin())];
  }

  indexed_input input(const named_spread& p, int64_t entries, int64_t rows, row_type row) const {
    const int64_t table_rows = std::max<std::int64_t>(rows, 1);
    return {p.name, drawn({p.kind, entries, table_rows, p.parameter, seed_}), entries, table_rows,
            row};
  }

  indexed_input any_input(const named_spread& pattern, row_type row) {
    const int64_t entries = size_for(row);
    return input(pattern, entries, std::min(pick(tables_) / row.bytes(), sparsest * entries), row);
  }

  static bag_layout layout_of(const named_lengths& l, int64_t entries) {
    const int64_t covered = std::max<std::int64_t>(entries / l.part, 1);
    return {l.name, laid_out(l.pattern, covered, (entries - covered) / 2), l.part == 1};
  }

  /// Floats on alternate cells of the grid of sizes and tables; the other types at random cells.
  void cover(const named_spread& pattern) {
    int64_t cell = below(8);
    for (const int64_t entries : sizes_) {
      const int64_t every = entries > 3 * many_values ? 8 : entries > many_values ? 4 : 2;
      for (const int64_t table : tables_) {
        if (cell++ % every != 0 || table / 4 > sparsest * entries) continue;
        list_.add_moves_and_sums(input(pattern, entries, table / 4, {}));
      }
      ++cell;
    }
    for (const row_type row : other_rows) {
      if (below(3) != 0) list_.add_moves_and_sums(any_input(pattern, row));
    }
    for (const int64_t width : {1, 1, 16}) list_.add_maximum(any_input(pattern, {width}));

    // Most embedding lookups are uniform or Zipf.
    const bool is_lookup = pattern.kind == spread::uniform || pattern.kind == spread::zipf;
    for (int i = 0; i < (is_lookup ? 90 : 15); ++i) {
      const indexed_input in = any_input(pattern, i % 5 == 0 ? row_type{} : pick(other_rows));
      const bag_layout bags = layout_of(pick(lengths_), in.entries);
      list_.add_bags(in, bags, i % 2 == 0);
    }
  }

  void cover(const structure& mesh) {
    const auto add = [&](int64_t entries, row_type row) {
      const indexed_input in = input(mesh.indices, entries, entries / mesh.entries_per_row, row);
      const named_lengths bags =
          mesh.bag_length == 0
              ? named_lengths{"degrees", {lengths::rmat, in.table_rows, seed_}}
              : named_lengths{concat("all_", mesh.bag_length), {lengths::equal, mesh.bag_length}};
      list_.add_moves_and_sums(in);
      list_.add_bags(in, layout_of(bags, entries), true);
    };
    for (const int64_t entries : sizes_) {
      for (const row_type row : {row_type{}, {1, types::f64}, {16}, {64}}) {
        if (entries * row.bytes() <= (row.width == 1 ? 1 : 4) * most_values) add(entries, row);
      }
    }
    for (const row_type row : other_rows) add(size_for(row), row);
  }

  void cover(const named_lengths& layout) {
    for (const int64_t entries : sizes_) {
      list_.add_segments(layout_of(layout, entries), entries, {});
      for (const row_type row : other_rows) {
        const bool is_chosen = below(2) == 0 && entries * row.width <= 4 * many_values;
        if (is_chosen) list_.add_segments(layout_of(layout, entries), entries, row);
      }
    }
  }

  /// A k is left out where the outputs would be far larger than the input.
  void cover_order(const named_lengths& layout) {
    const int64_t mean = layout.pattern.kind == lengths::equal ? layout.pattern.parameter : 8;
    for (const int64_t entries : sizes_) {
      if (entries > 3 * many_values) continue;
      list_.add_sorts(layout_of(layout, entries), entries);
      for (const int64_t k : {1, 8, 64, 1000}) {
        if (k <= 2 * mean)
          list_.add_top_k(layout_of(layout, entries), entries, k, entries / mean * k);
      }
    }
  }

  int seed_;
  std::mt19937_64 engine_;
  std::vector<int64_t> sizes_;
  std::vector<int64_t> tables_;
  std::vector<named_lengths> lengths_;
  point_list list_;
};

}  // namespace

std::vector<map_point> map_points(int seed, int64_t cache_bytes) {
  return map_maker{seed, cache_bytes}.make();
}

std::vector<map_point> own_map_points(const real_input& input) {
  std::vector<row_type> rows{{}, {input.width}};
  rows.insert(rows.end(), std::begin(other_rows), std::end(other_rows));
  const integers indices = uploaded(input.indices);
  const integers targets = uploaded(input.scatter_indices());
  const bool has_indices = !input.indices.empty();
  const bool has_offsets = !input.offsets.empty();
  const bag_layout bags{"own", uploaded(input.offsets),
                        has_offsets && input.offsets_cover_indices()};
  point_list list;
  for (const row_type row : rows) {
    const indexed_input in{"own", indices, input.size(), input.table_rows, row};
    if (has_indices) list.add_moves_and_sums(in, targets);
    if (has_offsets) list.add_segments(bags, input.size(), row);
    for (const bool is_weighted : {false, true}) {
      if (has_indices && has_offsets) list.add_bags(in, bags, is_weighted);
    }
  }
  return list.take();
}

}  // namespace bench
