#include "forms/operand.hpp"

#include <numeric>

namespace test::forms {
namespace {

int64_t draw_count(dice& random, int64_t bound) {
  return random.one_in(4) ? random.pick<int64_t>({0, bound}) : random.between(0, bound);
}

// Overwrites the last column, if the form dictates it.
template <class T>
std::vector<T> dictated(form_set kind, int64_t columns, std::vector<T> dense) {
  for (int64_t i = columns - 1; i < static_cast<int64_t>(dense.size()); i += columns) {
    const int64_t row = i / columns;
    if ((kind & (form::iota | form::counted_zip)) != 0) dense[i] = static_cast<T>(row);
    if ((kind & (form::repeated | form::counted_repeated | form::mixed_zip)) != 0)
      dense[i] = dense[columns - 1];
  }
  return dense;
}

template <class T>
guarded<T> laid_out(trial& d, const std::vector<T>& dense, const layout& shape, bool is_reversed) {
  std::vector<T> cells(shape.size(), T{55});
  for (int64_t i = 0; i < shape.rows; ++i) {
    for (int64_t c = 0; c < shape.columns; ++c)
      cells[shape.at(is_reversed ? shape.rows - 1 - i : i, c)] = dense[i * shape.columns + c];
  }
  return d.t.put(cells, d.random.shift());
}

std::vector<int> falling_to_zero(int64_t size) {
  std::vector<int> positions(size);
  std::iota(positions.rbegin(), positions.rend(), 0);
  return positions;
}

// Some may be out of range. All past the count are, so that a read of one shows.
operand<int> draw_indices(trial& d, const char* name, form_set kind, int64_t size,
                          int64_t table_size) {
  auto drawn = d.random.indices(size, table_size);
  if (d.random.one_in(2)) d.random.spoil(drawn, table_size);
  const int64_t count = draw_count(d.random, size);
  if ((kind & (form::counted | form::counted_nested)) != 0)
    std::fill(drawn.begin() + count, drawn.end(), INT32_MAX);
  return {d, name, kind, 1, as<int>(drawn), count};
}

}  // namespace

layout layout_for(dice& random, form_set kind, int64_t rows, int64_t columns) {
  if ((kind & form::zips) != 0) return {rows, columns, 1, rows + random.between(1, 4)};
  return (kind & form::with_rows) != 0 ? layout::draw(random, rows, columns)
                                       : layout::elements(rows);
}

void not_compiled(form_set kind) { ADD_FAILURE() << "no call was compiled for " << name_of(kind); }

template <class T>
operand<T>::operand(trial& d, const char* name, form_set given, int64_t height, int64_t width)
    : operand{d,
              name,
              given,
              width,
              d.random.small_values<T>(height * width),
              draw_count(d.random, height)} {}

template <class T>
operand<T>::operand(trial& d, const char* name, form_set given, int64_t width, std::vector<T> dense,
                    int64_t count)
    : kind{given},
      columns{width},
      rows{static_cast<int64_t>(dense.size()) / width},
      kept{(kind & form::with_count) != 0 ? count : rows},
      shape{layout_for(d.random, kind, rows, columns)},
      values{dictated(kind, columns, std::move(dense))},
      repeated_{values.empty() ? T{} : values.back()},
      memory_{laid_out(d, values, shape, false)},
      reversed_{laid_out(d, values, shape, true)},
      backwards_{d.t.put(falling_to_zero(rows), d.random.shift())},
      count_{d.t.put<int>({static_cast<int>(count)})} {
  d.note(wf::detail::concat(name, ": ", name_of(kind), ", ", kept, " of ", rows, " by ", columns,
                            ", strides ", shape.row_stride, " and ", shape.column_stride));
}

template class operand<int>;
template class operand<float>;

operand<int> draw_offsets(trial& d, form_set allowed, int64_t entries, int64_t most_segments) {
  const form_set kind = d.pick(entries == 0 ? allowed & ~form::iota : allowed);
  auto drawn = as<int>(d.random.offsets(entries, most_segments));
  if (drawn.size() == 1) drawn.push_back(static_cast<int>(entries));
  if (kind == form::iota) drawn.resize(std::min<std::size_t>(drawn.size(), entries + 1));
  const auto segments = static_cast<int64_t>(drawn.size()) - 1;
  if ((kind & (form::equal_segments | form::counted_segments)) != 0) {
    const int64_t length = d.random.size(entries / segments);
    for (int64_t s = 0; s <= segments; ++s) drawn[s] = static_cast<int>(s * length);
  }
  operand<int> offsets{d, "offsets", kind, 1, drawn, draw_count(d.random, segments)};
  offsets.kept = std::min(offsets.kept, segments);
  return offsets;
}

index_operand::index_operand(trial& d, const char* name, form_set allowed, int64_t size,
                             int64_t table_size)
    : index_operand{(allowed & form::plan) != 0 && d.random.one_in(3)
                        ? form::plan
                        : d.pick(allowed & ~form::plan),
                    d, name, size, table_size} {}

index_operand::index_operand(form_set kind, trial& d, const char* name, int64_t size,
                             int64_t table_size)
    : entries{draw_indices(d, name,
                           kind == form::plan ? d.pick(form::elements & ~form::counted) : kind,
                           size, table_size)},
      table_size_{table_size},
      mode_{d.random.pick({spoiling::none, spoiling::none, spoiling::skip, spoiling::clamp})} {
  for (int64_t i = 0; i < entries.kept && mode_ == spoiling::none; ++i) {
    if (row(i) < 0) mode_ = d.random.pick({spoiling::skip, spoiling::clamp});
  }
  d.note(wf::detail::concat(name, kind == form::plan ? " in a plan" : "", ": into ", table_size,
                            " rows, with ",
                            mode_ == spoiling::none   ? "no option"
                            : mode_ == spoiling::skip ? "skip or fill_with"
                                                      : "clamp"));
  if (kind != form::plan) return;
  std::optional<wf::index_plan> built;
  d.call<form::plan>([&](auto p) {
    with<form::elements & ~form::counted>(wf::fill_with(filler),
                                          [&](const auto& indices, auto... option) {
                                            built.emplace(p, indices, table_size, option...);
                                          });
  });
  plan_ = std::move(built);
  lacks_plan_ = !plan_;
}

int64_t index_operand::row(int64_t i) const {
  const int64_t clamped = std::clamp<int64_t>(entries(i), 0, table_size_ - 1);
  return clamped == entries(i) || mode_ == spoiling::clamp ? clamped : -1;
}

}  // namespace test::forms
