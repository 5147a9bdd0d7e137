// The points of `warpfit_bench --forms`.
#include <set>

#include "forms/form.hpp"
#include "support/gpu.hpp"

namespace test {
namespace {

namespace forms = bench::forms;

std::set<std::string> kinds_of(unsigned arguments) {
  std::set<std::string> kinds;
  for (const forms::point& at : forms::points_of({{"operation", arguments}}, 1))
    kinds.insert(at.kind);
  return kinds;
}

TEST(forms_sweep, gives_an_operation_only_the_forms_of_its_arguments) {
  const auto plain = kinds_of(forms::has::elements);
  for (const unsigned more : {forms::has::indices, forms::has::offsets, forms::has::rows,
                              forms::has::view, forms::has::verdict, forms::has::atomics}) {
    const auto kinds = kinds_of(forms::has::elements | more);
    EXPECT_THAT(plain, ::testing::IsSubsetOf(kinds)) << more;
    EXPECT_GT(kinds.size(), plain.size()) << more;
  }
}

TEST(forms_sweep, draws_its_sizes_from_the_seed) {
  const auto sizes = [](int seed) {
    std::vector<int64_t> entries;
    for (const forms::point& at : forms::points_of({{"operation", ~0U}}, seed)) {
      EXPECT_TRUE(at.how.bound == 0 || at.how.bound >= at.work.entries) << at.name;
      entries.push_back(at.work.entries);
    }
    return entries;
  };
  EXPECT_EQ(sizes(1), sizes(1));
  EXPECT_NE(sizes(1), sizes(2));
}

}  // namespace
}  // namespace test
