// The limits of wf::if_empty and of indices as results, and the calls that take them. They reach
// the kernels as any other reducer does, so the host shows enough.
#include <cuda/functional>
#include "support/rows.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

TEST(if_empty, goes_with_every_reduction_and_scan) {
  std::vector<float> in{4, 2, 6};
  const wf::span<float> none;
  std::vector<float> out(3);
  const auto seven = wf::if_empty(7);
  EXPECT_EQ(wf::reduce(wf::host, none, wf::mean{}, seven), 7);
  EXPECT_EQ(wf::reduce(wf::host, in, wf::mean{}, seven), 4);
  EXPECT_EQ(wf::transform_reduce(wf::host, none, std::negate<>{}, wf::minimum{}, seven), 7);
  wf::scan(wf::host, in, out, wf::minimum{}, seven, wf::exclusive);
  EXPECT_THAT(out, ElementsAre(7, 4, 2));
  wf::scan_segments(wf::host, in, std::vector{0, 2, 3}, out, wf::product{}, wf::exclusive, seven);
  EXPECT_THAT(out, ElementsAre(7, 4, 7));
  wf::reduce_each_column(wf::host, wf::matrix(none, 0, 3), out, wf::maximum{}, wf::if_empty(1));
  EXPECT_THAT(out, ElementsAre(1, 1, 1));
  wf::reduce_each_row(wf::host, wf::matrix(none, 3, 0), out, wf::maximum{}, wf::if_empty(2));
  EXPECT_THAT(out, ElementsAre(2, 2, 2));
  wf::gather_reduce(wf::host, wf::matrix(in, 3, 1), std::vector{0, 1, 9}, std::vector{0, 2, 2, 3},
                    wf::matrix(out, 3, 1), wf::sum{}, wf::skip, seven);
  EXPECT_THAT(out, ElementsAre(6, 7, 7));
}

TEST(if_empty, must_fit_the_output) {
  std::vector<std::uint8_t> out{9};
  EXPECT_THAT([&] { wf::reduce(wf::host, std::vector{1}, out, wf::maximum{}, wf::if_empty(-1)); },
              throws_saying("if_empty", "-1", "unsigned integer of 8 bits"));
  EXPECT_EQ(out[0], 9);
}

TEST(fold, converts_its_identity) {
  const std::vector<std::uint8_t> in{14, 7};
  EXPECT_EQ(wf::reduce(wf::host, in, wf::fold(-1, std::bit_and<>{})), 6U);
  std::vector<std::int16_t> narrow{5, 7}, least(1);
  EXPECT_THAT([&] { wf::reduce(wf::host, narrow, least, wf::fold(INT32_MAX, cuda::minimum<>{})); },
              throws_saying("the identity", "16 bits"));
  EXPECT_THAT([&] { wf::reduce(wf::host, in, wf::fold(0.5, std::plus<>{})); },
              throws_saying("the identity is 0.5"));
}

TEST(index_alone, is_refused_where_the_output_may_not_hold_it) {
  std::vector<float> in(129);
  in[127] = 1;
  std::vector<std::int8_t> one(1);
  std::vector<std::int8_t> each(129);
  const std::vector<int> zeros(129);
  const std::vector<int> whole{0, 129};
  const wf::argmax best;
  const auto is_refused = throws_saying("out has 8 bits", "up to 128");
  EXPECT_THAT([&] { wf::reduce(wf::host, in, one, best); }, is_refused);
  EXPECT_THAT([&] { wf::reduce_segments(wf::host, in, whole, one, best); }, is_refused);
  EXPECT_THAT([&] { wf::reduce_each_row(wf::host, wf::matrix(in, 1, 129), one, best); },
              is_refused);
  EXPECT_THAT([&] { wf::gather_reduce(wf::host, in, zeros, whole, one, best); }, is_refused);
  EXPECT_THAT([&] { wf::reduce_by_index(wf::host, in, zeros, one, best); }, is_refused);
  EXPECT_THAT([&] { wf::scan(wf::host, in, each, best); }, is_refused);
  EXPECT_THAT([&] { wf::scan_segments(wf::host, in, whole, each, best); }, is_refused);

  wf::reduce_segments(wf::host, in, wf::equal_segments(1, 128), one, best);
  EXPECT_EQ(one[0], 127);
}

}  // namespace
}  // namespace test
