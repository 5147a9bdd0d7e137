// Bags and scatters of the types and reducers that are not precompiled.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

#include "support/own_reducers.cuh"

namespace test {
namespace {

using ::testing::ElementsAre;

void draw_ordered_bags(policy_test& t) {
  const shape_draw shape{t.random};
  const layout from = shape.of(1 + shape.count());
  auto indices = t.random.indices(shape.count(), from.rows);
  t.random.spoil(indices, from.rows);
  const auto offsets =
      t.random.offsets(static_cast<int64_t>(indices.size()), most_drawn / shape.columns);
  const layout to = shape.of(static_cast<int64_t>(offsets.size()) - 1);
  const auto values = t.random.values<int>(from.size());
  const auto table = t.put(values);
  const auto entries = t.put(indices, t.random.shift());
  const auto bounds = t.put(offsets);
  const auto out = t.room<matrix_2x2>(to.size());
  auto expected = out.get();
  const auto run = [&](auto p) {
    shape.view(from, table, to, out, [&](const auto& a, const auto& b) {
      wf::gather_reduce(p, a, entries, bounds, b, ordered_product{}, wf::skip);
    });
  };
  if (!call_unless_refused<ordered_product>(t, run)) return;
  for (int64_t cell = 0; cell < to.rows * to.columns; ++cell) {
    const int64_t bag = cell / to.columns;
    expected[to.at(bag, cell % to.columns)] =
        serial_fold(ordered_product{}, offsets[bag + 1] - offsets[bag], [&](int64_t i) {
          const int64_t row = indices[offsets[bag] + i];
          return row < 0 || row >= from.rows
                     ? std::nullopt
                     : std::optional{values[from.at(row, cell % to.columns)]};
        });
  }
  EXPECT_TRUE(same_bits(out.get(), expected));
}

using own_types = policy_test;
ON_EVERY_POLICY(own_types);

TEST_P(own_types, differential_bags_in_order) { repeat({draw_ordered_bags}); }

TEST_P(own_types, half_rows_accumulate_in_float_with_float_weights) {
  const auto table = put(as<__half>(std::vector<float>(16, 32000)));
  const auto indices = put<int>({0, 1, 0, 1});
  const auto offsets = put<int>({0, 4});
  const auto weights = put<float>({4, 4, -8, 0.5F});
  const auto out = room<__half>(8);
  call([&](auto p) {
    wf::gather_reduce(p, wf::matrix(table, 2, 8), indices, offsets, wf::matrix(out, 1, 8),
                      wf::sum{}, wf::weights(weights));
  });
  EXPECT_THAT(as<float>(out.get()), ::testing::Each(16000));
}

TEST_P(own_types, skipped_entries_do_not_count_in_a_mean) {
  const auto table = put<float>({2, 4});
  const auto indices = put<int>({0, 9, 1, -1});
  const auto offsets = put<int>({0, 3, 4});
  const auto out = room<float>(2);
  call([&](auto p) { wf::gather_reduce(p, table, indices, offsets, out, wf::mean{}, wf::skip); });
  EXPECT_THAT(out.get(), ElementsAre(3, ::testing::IsNan()));
}

TEST_P(own_types, a_scatter_keeps_what_the_inputs_type_cannot_hold) {
  const auto in = put<std::uint32_t>({5, 5});
  const auto indices = put<int>({0, 1});
  const auto out = put<int32_t>({-1, 9});
  call([&](auto p) {
    wf::scatter_reduce(p, in, wf::index_plan{p, indices, 2}, out, wf::maximum{});
  });
  EXPECT_THAT(out.get(), ElementsAre(5, 9));
}

TEST_P(own_types, bfloat16_scatters_into_float) {
  const auto in = put(as<__nv_bfloat16>(std::vector<float>(4000, 1)));
  const auto indices = put(std::vector<int>(1000, 1));
  const auto out = put(std::vector<float>(8, 0.5F));
  call([&](auto p) {
    wf::scatter_reduce(p, wf::matrix(in, 1000, 4), indices, wf::matrix(out, 2, 4), wf::sum{});
  });
  EXPECT_THAT(out.get(), ElementsAre(0.5, 0.5, 0.5, 0.5, 1000.5, 1000.5, 1000.5, 1000.5));
}

}  // namespace
}  // namespace test
