// Bags and segments that leave the lean kernels of the route `teams`: narrow and unsigned integers,
// a count on the device, and a small part of a huge input.
#include "support/rows.hpp"

namespace test {
namespace {

constexpr int table_rows = 200;  // so that any type of index can name every row

// Bags of 0 to `longest` entries from `first` on. Every 5,000th is far longer.
std::vector<int64_t> uneven_offsets(dice& random, int64_t first, int count, int longest) {
  std::vector<int64_t> offsets{first};
  for (int bag = 0; bag < count; ++bag)
    offsets.push_back(offsets.back() + random.between(0, bag % 5000 == 77 ? 9000 : longest));
  return offsets;
}

// The first `count` bags, where entry i is term(i, column). The other bags keep the value -1.
template <class Term>
std::vector<float> serial_sums(const std::vector<int64_t>& offsets, int64_t count, int width,
                               Term term) {
  std::vector<float> sums((offsets.size() - 1) * width, -1);
  for (int64_t cell = 0; cell < count * width; ++cell) {
    sums[cell] = 0;
    for (int64_t i = offsets[cell / width]; i < offsets[cell / width + 1]; ++i)
      sums[cell] += term(i, cell % width);
  }
  return sums;
}

template <class Index, class Offset>
void check_counted_bags(policy_test& t, int bags, int longest, int width) {
  const auto offsets = uneven_offsets(t.random, 5, bags, longest);
  const auto indices = t.random.indices(offsets.back(), table_rows);
  const auto values = t.random.small_values<float>(int64_t{table_rows} * width);
  const auto factors = t.random.small_values<float>(offsets.back());
  const auto table = t.put(values);
  const auto entries = t.put(as<Index>(indices), 1);
  const auto bounds = t.put(as<Offset>(offsets));
  const auto weights = t.put(factors);
  for (const int count : {bags, bags / 50, 0}) {
    const auto held = t.put<int64_t>({count});
    const auto out = t.put(std::vector<float>(int64_t{bags} * width, -1));
    t.call([&](auto p) {
      const auto reduce = [&](const auto& from, const auto& to) {
        wf::gather_reduce(p, from, entries, wf::first(bounds, held), to, wf::sum{},
                          wf::weights(weights));
      };
      width == 1 ? reduce(table, out)
                 : reduce(wf::matrix(table, table_rows, width), wf::matrix(out, bags, width));
    });
    const auto term = [&](int64_t i, int64_t c) {
      return factors[i] * values[indices[i] * width + c];
    };
    EXPECT_TRUE(out.get() == serial_sums(offsets, count, width, term))
        << count << " of " << bags << " bags by " << width;
  }
}

using bag_forms = policy_test;
ON_EVERY_POLICY(bag_forms);

// So many that each block of an H100 takes several rounds.
TEST_P(bag_forms, take_any_integers_and_a_count) {
  check_counted_bags<std::uint8_t, int>(*this, 900001, 2, 1);
  check_counted_bags<std::uint8_t, int>(*this, 20001, 150, 1);
  check_counted_bags<std::int16_t, unsigned>(*this, 80001, 6, 64);
  check_counted_bags<std::int16_t, unsigned>(*this, 300, 700, 33);
  check_counted_bags<uint64_t, uint64_t>(*this, 30001, 20, 1);
  check_counted_bags<uint64_t, uint64_t>(*this, 30001, 20, 4);
}

TEST_P(bag_forms, report_a_bad_narrow_index) {
  const auto table = put(std::vector<float>(table_rows * 4, 1));
  std::vector<std::int16_t> indices(6000, 7);
  indices[4321] = -3;
  indices[5000] = table_rows;
  const auto entries = put(indices);
  const auto bounds = put<std::uint16_t>({0, 2, 5999, 6000});
  const auto out = room<float>(12);
  const auto reduce = [&](auto... option) {
    call([&](auto p) {
      wf::gather_reduce(p, wf::matrix(table, table_rows, 4), entries, bounds, wf::matrix(out, 3, 4),
                        wf::sum{}, option...);
    });
  };
  expect_index_error([&] { reduce(); }, 4321, -3);
  reduce(wf::skip);
  constexpr float n = 5995;
  EXPECT_THAT(out.get(), ::testing::ElementsAre(2, 2, 2, 2, n, n, n, n, 1, 1, 1, 1));
}

using gpu_small_part = gpu_test;

// The sizes suggest segments of thousands of entries, so the owners make their plan on the device.
TEST_F(gpu_small_part, of_a_huge_input_is_reduced) {
  constexpr int64_t size = int64_t{1} << 27;
  constexpr int count = 15001;
  constexpr int width = 32;
  if (!has_free_memory(6 * size)) GTEST_SKIP() << "too little memory";
  dice random{3};
  wf::buffer<std::uint8_t> indices{gpu(), size};
  wf::buffer<float> elements{gpu(), size};
  wf::fill(gpu(), indices, 255);  // out of range, and never read
  wf::fill(gpu(), elements, 1000);
  const auto values = random.small_values<float>(int64_t{table_rows} * width);
  const auto table = on_gpu(values);
  for (const int longest : {1, 12, 300}) {
    constexpr int64_t first = size / 2 + 3;
    const auto offsets = uneven_offsets(random, first, count, longest);
    const auto part = random.indices(offsets.back() - first, table_rows);
    const auto covered = static_cast<int64_t>(part.size());
    wf::copy(gpu(), on_gpu(as<std::uint8_t>(part)), wf::span{indices.data() + first, covered});
    wf::copy(gpu(), on_gpu(as<float>(part)), wf::span{elements.data() + first, covered});
    const auto bounds = on_gpu(offsets);
    const auto sums = gpu_room<float>(count);
    const auto rows = gpu_room<float>(int64_t{count} * width);
    const auto index = [&](int64_t i, int64_t /*column*/) { return part[i - first]; };
    const auto element = [&](int64_t i, int64_t /*column*/) { return values[part[i - first]]; };
    const auto cell = [&](int64_t i, int64_t c) { return values[part[i - first] * width + c]; };

    wf::reduce_segments(gpu(), elements, bounds, sums, wf::sum{});
    EXPECT_TRUE(sums.get() == serial_sums(offsets, count, 1, index)) << longest;
    wf::gather_reduce(gpu(), table, indices, bounds, sums, wf::sum{});
    EXPECT_TRUE(sums.get() == serial_sums(offsets, count, 1, element)) << longest;
    wf::gather_reduce(gpu(), wf::matrix(table, table_rows, width), indices, bounds,
                      wf::matrix(rows, count, width), wf::sum{});
    EXPECT_TRUE(rows.get() == serial_sums(offsets, count, width, cell)) << longest;
    gpu().synchronize();
  }
}

}  // namespace
}  // namespace test
