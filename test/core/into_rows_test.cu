// wf::into_rows gets each row exactly once, and its team agrees on what it finds there.
#include "support/counts.hpp"
#include "support/noted.cuh"
#include "support/own_reducers.cuh"

namespace test {
namespace {

// Notes each value plus what the row's ordered product and the position of its maximum give.
struct note_row {
  note_result note;
  int* visits;

  __host__ __device__ static int mix(const matrix_2x2& product, int64_t best, int visit) {
    return static_cast<int>(product.a % 1000 + 1000 * best) + visit;
  }

  template <class Row>
  __host__ __device__ void operator()(int64_t i, const Row& row) const {
    const auto value = [](int64_t /*j*/, float given) { return static_cast<int>(given); };
    const matrix_2x2 product = row.reduce(value, ordered_product{});
    const int64_t best = row.reduce(value, wf::argmax{}).index;
    row.once([&] { visits[i] += 10; });
    const int visit = row.once([&] { return ++visits[i]; });
    row.each(
        [&](int64_t j, float given) { note(i, j, value(j, given) + mix(product, best, visit)); });
  }
};

class noted_rows {
 public:
  noted_rows(policy_test& t, int64_t rows, int64_t columns)
      : cells_{t, rows, columns}, visits_{t.put(std::vector<int>(rows))} {}

  auto out() const {
    const auto cells = cells_.rows();
    return wf::into_rows<float>(cells.rows, cells.columns, note_row{cells.f, visits_.data()});
  }

  void expect(int64_t i, const std::vector<int>& row) {
    const auto size = static_cast<int64_t>(row.size());
    const int mixed =
        note_row::mix(serial_fold(ordered_product{}, size, [&](int64_t j) { return row[j]; }),
                      std::max_element(row.begin(), row.end()) - row.begin(), 11);
    for (int64_t j = 0; j < size; ++j) cells_.expect(i, j, row[j] + mixed);
  }

  template <class F>
  void check(F call) const {
    cells_.check(call);
  }

 private:
  noted cells_;
  guarded<int> visits_;
};

// Teams of every size, rows that leave lanes over, and rows too wide for registers.
int64_t whole_row_width(dice& random) {
  return random.pick<int64_t>(
      {1, 3, 4, 12, 33, 64, 128, 132, 255, 256, 300, 512, 1024, 1028, 2500});
}

void draw_bags_into_rows(policy_test& t) {
  const int64_t columns = whole_row_width(t.random);
  const layout from = layout::draw(t.random, 1 + t.random.size(most_drawn / columns), columns);
  const auto values = t.random.small_values<float>(from.size());
  const auto indices = t.random.indices(t.random.size(20 * most_drawn / (columns + 20)), from.rows);
  const auto offsets = t.random.offsets(static_cast<int64_t>(indices.size()), most_drawn / columns);
  const auto table = t.put(values, t.random.one_in(4) ? 1 : 0);
  const auto entries = t.put(indices);
  const auto bounds = t.put(offsets);
  const drawn_count count{t, bounds.size() - 1};
  const bool is_counted = t.random.one_in(3);
  noted_rows rows{t, bounds.size() - 1, columns};
  for (int64_t bag = 0; bag < (is_counted ? count.value() : bounds.size() - 1); ++bag) {
    std::vector<int> sums(columns);
    for (int64_t i = offsets[bag]; i < offsets[bag + 1]; ++i) {
      for (int64_t j = 0; j < columns; ++j)
        sums[j] += static_cast<int>(values[from.at(indices[i], j)]);
    }
    rows.expect(bag, sums);
  }
  rows.check([&](auto p) {
    const auto reduce = [&](const auto& out) {
      wf::gather_reduce(p, from.view(table), entries, bounds, out, wf::sum{});
    };
    is_counted ? reduce(count.first(rows.out())) : reduce(rows.out());
  });
}

using into_rows = policy_test;
ON_EVERY_POLICY(into_rows);

TEST_P(into_rows, differential) { repeat({draw_bags_into_rows}); }

TEST_P(into_rows, in_scratch_stay_apart_from_the_states_of_a_shared_bag) {
  constexpr int columns = 301;
  const auto table = put(std::vector<float>(columns, 1));
  const auto indices = put(std::vector<int64_t>(20002));
  const auto offsets = put<int64_t>({0, 20000, 20001, 20002});
  noted_rows rows{*this, 3, columns};
  for (int bag = 0; bag < 3; ++bag)
    rows.expect(bag, std::vector<int>(columns, bag == 0 ? 20000 : 1));
  rows.check([&](auto p) {
    wf::gather_reduce(p, wf::matrix(table, 1, columns), indices, offsets, rows.out(), wf::sum{});
  });
}

TEST_P(into_rows, takes_a_gather_and_a_reduction_by_index) {
  const auto cells = put<float>({1, 5, 2, 7, 0, 3});
  const auto indices = put<int>({1, 1});
  noted_rows taken{*this, 2, 3};
  taken.expect(0, {7, 0, 3});
  taken.expect(1, {7, 0, 3});
  taken.check([&](auto p) { wf::gather(p, wf::matrix(cells, 2, 3), indices, taken.out()); });
  noted_rows sums{*this, 2, 3};
  sums.expect(0, {0, 0, 0});
  sums.expect(1, {8, 5, 5});
  sums.check([&](auto p) {
    wf::reduce_by_index(p, wf::matrix(cells, 2, 3), indices, sums.out(), wf::sum{});
  });
}

// Attention, with each row divided by its sum.
void attend_and_scale(wf::gpu_policy gpu, wf::matrix_view<const float> table,
                      wf::span<const int> indices, wf::span<const int> offsets, float* out) {
  const auto scale = [=] __device__(int64_t bag, auto row) {
    const float sum = row.reduce([](int64_t /*j*/, float value) { return value; }, wf::sum{});
    row.each([&](int64_t j, float value) { out[bag * row.size() + j] = value / sum; });
  };
  const auto same = [] __device__(int64_t /*bag*/, int64_t /*position*/, int64_t /*head*/) {
    return 2.0F;
  };
  wf::gather_reduce(gpu, table, indices, offsets, wf::into_rows<float>(1, table.extent(1), scale),
                    wf::sum{}, wf::softmax_weights(1, same));
}

using into_rows_on_gpu = gpu_test;

TEST_F(into_rows_on_gpu, follows_attention_with_device_lambdas_in_a_graph) {
  stream_context own;
  std::vector<float> cells(24, 1);
  cells[0] = cells[23] = 5;
  const auto table = on_gpu(cells);
  const auto numbers = on_gpu<int>({0, 1, 0, 2});
  const auto out = on_gpu(std::vector<float>(12));
  const graph recorded{own.stream, [&] {
                         attend_and_scale(own.gpu, wf::matrix(table, 2, 12), {numbers.data(), 2},
                                          {numbers.data() + 2, 2}, out.data());
                       }};
  recorded.replay();
  own.gpu.synchronize();
  std::vector<float> expected(12, 1 / 16.0F);
  expected[0] = expected[11] = 3 / 16.0F;
  EXPECT_THAT(out.get(), ::testing::Pointwise(::testing::FloatEq(), expected));
}

}  // namespace
}  // namespace test
