#include <set>

#include "support/policies.hpp"

namespace test {
namespace {

static_assert(!std::is_convertible_v<wf::byte_count, int64_t>);
static_assert(!std::is_convertible_v<int64_t, wf::byte_count>);
static_assert(!std::is_constructible_v<wf::span<float>, float*, wf::byte_count>);
static_assert(!std::is_constructible_v<wf::buffer<float>, wf::host_policy, wf::byte_count>);
static_assert(!std::is_constructible_v<wf::domain<1>, wf::byte_count>);
static_assert(std::is_base_of_v<std::runtime_error, wf::error> &&
              std::is_base_of_v<wf::error, wf::index_error>);

TEST(byte_count, counts_bytes_and_refuses_overflow) {
  EXPECT_EQ(wf::bytes_of<double>(3), wf::byte_count{24});
  EXPECT_EQ(wf::detail::concat(wf::byte_count{24} + wf::byte_count{1}), "25 bytes");
  EXPECT_THAT([] { wf::bytes_of<double>(INT64_MAX / 4); }, throws_saying("past the largest count"));
  EXPECT_THAT([] { wf::bytes_of<char>(-1); }, throws_saying("is -1"));
  EXPECT_THAT([] { wf::byte_count{UINT64_MAX}.value(); }, throws_saying("18446744073709551615"));
}

TEST(matrix, views_a_range_or_a_pointer) {
  std::vector<int> values{0, 1, 2, 3, 4, 5, 6};
  EXPECT_EQ(wf::matrix(values, 2, 3)(1, 2), 5);
  EXPECT_EQ(wf::matrix(values.data(), 2, 3, 4)(1, 2), 6);
  EXPECT_EQ(wf::matrix(values, 2, 3, 4).stride(0), 4);
  EXPECT_EQ(wf::matrix(values, 100, 0).extent(0), 100);
}

TEST(matrix, refuses_a_shape_that_does_not_fit) {
  std::vector<int> values(7);
  EXPECT_THAT([&] { wf::matrix(values, 2, 4); }, throws_saying("need 8", "has 7"));
  EXPECT_THAT([&] { wf::matrix(values, 2, 3, 2); }, throws_saying("row_stride is 2"));
  EXPECT_THAT([&] { wf::matrix(values, -2, 3); }, throws_saying("rows is -2"));
  EXPECT_THAT([&] { wf::matrix(values.data(), INT64_MAX, 3); }, throws_saying("past the largest"));
}

TEST(overlap, agrees_with_the_sets_of_elements) {
  dice random{3};
  std::vector<int> memory(400);
  for (int draw = 0; draw < 20000; ++draw) {
    std::set<int64_t> seen;
    bool shared = false;
    const auto any_view = [&] {
      const int64_t columns = random.between(1, 6);
      const int64_t first = random.between(0, 40);
      const wf::detail::strided<int> m{memory.data() + first, random.between(1, 12), columns,
                                       columns + random.between(0, 9), 1};
      for (int64_t i = 0; i < m.rows * columns; ++i)
        shared |= !seen.insert(&m(i / columns, i % columns) - memory.data()).second;
      return random.one_in(2) ? m : m.transposed();
    };
    const wf::detail::region regions[] = {wf::detail::reads("in", any_view()),
                                          wf::detail::writes("out", any_view())};
    bool refused = false;
    try {
      wf::detail::check_layout("test", {regions, 2});
    } catch (const wf::argument_error&) {
      refused = true;
    }
    ASSERT_EQ(refused, shared) << "draw " << draw;
  }
}

TEST(arguments, bad_pointers_and_sizes_are_named) {
  std::vector<float> values(8);
  auto* odd = reinterpret_cast<float*>(reinterpret_cast<char*>(values.data()) + 1);
  EXPECT_THAT([] { wf::fill(wf::host, wf::span<float>(nullptr, 3), 0); },
              throws_saying("fill", "out", "null"));
  EXPECT_THAT([&] { wf::fill(wf::host, wf::span(odd, 3), 0); }, throws_saying("not aligned"));
  EXPECT_THAT([&] { wf::fill(wf::host, wf::span(values.data(), -3), 0); },
              throws_saying("negative size -3"));
  EXPECT_THAT([&] { wf::fill(wf::host, wf::span(values.data(), INT64_MAX), 0); },
              throws_saying("past the limit"));
}

TEST(arguments, an_output_whose_rows_share_memory_is_refused) {
  std::vector<float> in(6);
  std::vector<float> out(6);
  using extents = cuda::std::dextents<int64_t, 2>;
  const wf::matrix_view<float> folded{out.data(),
                                      {extents{2, 3}, cuda::std::array<int64_t, 2>{2, 1}}};
  EXPECT_THAT([&] { wf::gather(wf::host, wf::matrix(in, 2, 3), std::vector{0, 1}, folded); },
              throws_saying("overlaps itself"));
}

}  // namespace
}  // namespace test
