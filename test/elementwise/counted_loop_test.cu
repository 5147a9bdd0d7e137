#include "support/noted.cuh"

namespace test {
namespace {

struct note_index {
  note_result note;

  __host__ __device__ void operator()(int64_t i) const { note(i, 0); }
};

using counted_loop = policy_test;
ON_EVERY_POLICY(counted_loop);

TEST_P(counted_loop, visits_each_index_below_the_count_once) {
  for (const auto& [bound, given] :
       {std::pair{0, 0}, {5, -3}, {5, 5}, {700000, 513}, {700000, 1000}, {700000, 699999}}) {
    const auto count = put<int>({given});
    noted out{*this, bound};
    for (int i = 0; i < given; ++i) out.expect(i, 0, 0);
    out.check([&, size = bound](auto p) {
      wf::for_each_index(p, wf::first(wf::domain{size}, count), note_index{out.elements().f});
    });
  }
}

TEST_P(counted_loop, a_count_above_the_domain_is_an_error_or_is_cut) {
  const auto count = put<int64_t>({3});
  const auto run = [&](auto p, const noted& out, auto... option) {
    wf::for_each_index(p, wf::first(wf::domain{2}, count, option...), note_index{out.elements().f});
  };
  const noted spoilt{*this, 2};
  EXPECT_THAT([&] { call([&](auto p) { run(p, spoilt); }); }, throws_saying<wf::index_error>("3"));
  noted out{*this, 2};
  out.expect(0, 0, 0);
  out.expect(1, 0, 0);
  out.check([&](auto p) { run(p, out, wf::truncate); });
}

}  // namespace
}  // namespace test
