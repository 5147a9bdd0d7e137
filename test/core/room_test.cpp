// Results that do not fit are never dropped in silence, even where the host cannot see their count.
#include "support/policies.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

class room_for_results : public policy_test {
 protected:
  // write(policy, out, options...) has the five results 1 to 5, and puts their number in `count`.
  template <class Write>
  void expect_five_results(const guarded<int>& count, Write write) {
    const auto two = room<int>(2);
    EXPECT_THAT([&] { call([&](auto p) { write(p, two); }); },
                throws_saying<wf::index_error>("room for 2", "5; pass wf::truncate"));
    expect_index_error([&] { call([&](auto p) { write(p, two); }); }, 0, 5);
    call([&](auto p) { write(p, two, wf::truncate); });
    EXPECT_THAT(two.get(), ElementsAre(1, 2));
    for (const int size : {0, 5}) {
      count.set(std::vector<int>(count.size()));
      call([&](auto p) { write(p, room<int>(size)); });
      EXPECT_EQ(count.get().back(), 5);
    }
  }
};
ON_EVERY_POLICY(room_for_results);

TEST_P(room_for_results, of_select) {
  const auto in = put<int>({1, 2, 0, 3, 4, 5});
  const auto count = room<int>(1);
  expect_five_results(count, [&](auto p, const auto& out, auto... option) {
    wf::select(p, in, out, count, wf::where(in), option...);
  });
  call([&](auto p) { EXPECT_EQ(wf::select(p, in, room<int>(2), wf::where(in)), 5); });
}

TEST_P(room_for_results, of_factorize) {
  const auto keys = put<int>({1, 2, 1, 3, 4, 5});
  const auto ids = room<int>(6);
  const auto count = room<int>(1);
  expect_five_results(count, [&](auto p, const auto& out, auto... option) {
    wf::factorize(p, keys, ids, out, count, option...);
  });
  call([&](auto p) { EXPECT_EQ(wf::factorize(p, keys, ids, room<int>(2)), 5); });
}

TEST_P(room_for_results, of_gather_segments) {
  const auto in = put<int>({4, 5, 1, 2, 3});
  const auto offsets = put<int>({0, 2, 5});
  const auto indices = put<int>({1, 0});
  const auto made = room<int>(3);
  expect_five_results(made, [&](auto p, const auto& out, auto... option) {
    wf::gather_segments(p, in, offsets, indices, out, made, option...);
  });

  // The total lies at the count. What follows it is old.
  const auto one = put<int>({1});
  const auto take_one = [&](int size) {
    call([&](auto p) {
      wf::gather_segments(p, in, offsets, wf::first(indices, one), room<int>(size), made);
    });
  };
  EXPECT_NO_THROW(take_one(3));
  expect_index_error([&] { take_one(2); }, 0, 3);
}

TEST_P(room_for_results, of_a_count_in_every_operation) {
  const auto in = put<int>({0, 1, 2, 3});
  const auto offsets = put<int>({0, 1, 2, 3, 4});
  const auto reals = put<float>({1, 2, 3, 4});
  const auto out = room<int>(4);
  const auto more = room<int>(5);
  const auto shares = room<float>(4);
  const auto one = room<int>(1);
  const auto count = room<int>(1);
  const auto some = wf::first(in, count);
  const auto segments = wf::first(offsets, count);
  const auto column = [](const auto& range) { return wf::matrix(range, 4, 1); };
  const auto expect_bound_of_four = [&](const char* name, auto f) {
    SCOPED_TRACE(name);
    count.set({4});
    EXPECT_NO_THROW(call(f));
    count.set({5});
    EXPECT_THAT([&] { call(f); }, throws_saying<wf::index_error>(name, "is 5", "bound is 4"));
  };
  const wf::sum sum;
  expect_bound_of_four("copy", [&](auto p) { wf::copy(p, some, out); });
  expect_bound_of_four("add", [&](auto p) { wf::add(p, reals, wf::first(reals, count), shares); });
  expect_bound_of_four("reduce", [&](auto p) { wf::reduce(p, some, sum); });
  expect_bound_of_four(
      "reduce", [&](auto p) { wf::reduce(p, wf::first(wf::iota<int>(4), count), one, sum); });
  expect_bound_of_four("dot", [&](auto p) { wf::dot(p, some, in, one); });
  expect_bound_of_four("reduce_segments",
                       [&](auto p) { wf::reduce_segments(p, in, segments, out, sum); });
  expect_bound_of_four("reduce_each_row", [&](auto p) {
    wf::reduce_each_row(p, wf::first(column(in), count), out, sum);
  });
  expect_bound_of_four("reduce_each_column", [&](auto p) {
    wf::reduce_each_column(p, wf::first(column(in), count), one, sum);
  });
  expect_bound_of_four("scan", [&](auto p) { wf::scan(p, some, out, sum); });
  expect_bound_of_four("scan_segments",
                       [&](auto p) { wf::scan_segments(p, in, segments, out, sum); });
  expect_bound_of_four("make_offsets", [&](auto p) { wf::make_offsets(p, some, more); });
  expect_bound_of_four("select", [&](auto p) { wf::select(p, in, out, one, wf::where(some)); });
  expect_bound_of_four("gather", [&](auto p) { wf::gather(p, in, some, out); });
  expect_bound_of_four("scatter", [&](auto p) { wf::scatter(p, some, in, out); });
  expect_bound_of_four("gather_lists", [&](auto p) {
    wf::gather_lists(p, in, wf::first(column(in), count), column(out), 0);
  });
  expect_bound_of_four("gather_reduce",
                       [&](auto p) { wf::gather_reduce(p, in, in, segments, out, sum); });
  expect_bound_of_four("scatter_reduce",
                       [&](auto p) { wf::scatter_reduce(p, in, some, out, sum); });
  expect_bound_of_four("reduce_by_index",
                       [&](auto p) { wf::reduce_by_index(p, some, in, out, sum); });
  expect_bound_of_four("histogram", [&](auto p) { wf::histogram(p, some, out); });
  expect_bound_of_four("group", [&](auto p) { wf::group(p, some, out, more); });
  expect_bound_of_four("factorize", [&](auto p) { wf::factorize(p, some, out, more, one); });
  expect_bound_of_four("expand", [&](auto p) { wf::expand(p, in, segments, out); });
  expect_bound_of_four("gather_segments",
                       [&](auto p) { wf::gather_segments(p, in, offsets, some, out, more); });
  expect_bound_of_four("softmax_segments",
                       [&](auto p) { wf::softmax_segments(p, reals, segments, shares); });
}

TEST_P(room_for_results, of_a_count_whose_bound_is_nothing) {
  const auto count = put<uint64_t>({~uint64_t{0}});
  const wf::span<int> none;
  const auto expect_error = [&](auto f) {
    EXPECT_THAT([&] { call(f); }, throws_saying<wf::index_error>("is 18446744073709551615"));
  };
  expect_error([&](auto p) { wf::copy(p, wf::first(none, count), none); });
  expect_error([&](auto p) { wf::gather(p, none, wf::first(none, count), none); });
  expect_error([&](auto p) { wf::histogram(p, wf::first(none, count), none); });
  expect_error(
      [&](auto p) { wf::scatter_reduce(p, none, wf::first(none, count), none, wf::sum{}); });
}

TEST(room_for_results_on_the_host, a_known_count_truncates_too) {
  const std::vector<int> values(3);
  EXPECT_EQ(wf::first(values, 4, wf::truncate).size(), 3);
  EXPECT_EQ(wf::first(values, 2, wf::truncate).size(), 2);
}

}  // namespace
}  // namespace test
