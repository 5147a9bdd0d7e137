// The kernels that read views, with counts, plans, options and strided outputs. A count or a plan
// adds no kernel, so each operation here compiles few.
#include "forms/keys.hpp"
#include "forms/merges.hpp"
#include "forms/segments.hpp"

namespace test::forms {
namespace {

using namespace form;  // NOLINT(google-build-using-namespace)

using forms_in_kernels = policy_test;
ON_EVERY_POLICY(forms_in_kernels);

constexpr form_set nested_views = nested | counted_nested;

TEST_P(forms_in_kernels, differential_moves) {
  repeat({draw_gather<stored | matrix, nested_views>,
          draw_scatter<nested | gathered_rows, counted | plan>});
}

TEST_P(forms_in_kernels, differential_scatter_reduce) {
  repeat({draw_scatter_reduce<nested, counted | plan>, draw_reduce_by_index<nested, counted | plan>,
          draw_scatter_reduce<gathered_rows, counted | plan, repeated | matrix>});
}

TEST_P(forms_in_kernels, differential_histogram) { repeat({draw_histogram<nested_views>}); }

TEST_P(forms_in_kernels, differential_segments) {
  repeat({draw_bags<stored, nested_views, counted>, draw_expand<nested_views, counted>,
          draw_softmax_segments<nested_views, counted>});
}

TEST_P(forms_in_kernels, differential_select) { repeat({draw_select<stored, nested_views>}); }

TEST_P(forms_in_kernels, select_by_a_view_leaves_the_other_columns_alone) {
  const auto in = put<int>({7, 8, 9});
  const auto mask = put<int>({1, 0, 1});
  const auto order = put<int>({0, 1, 2});
  const auto out = put<int>({0, 0, 0, 0, 0, 0});
  const auto count = put<int>({0});
  const auto view =
      wf::mapped(wf::zip(wf::gathered(mask, order), wf::computed(3, read_from<int>{mask.data()})),
                 either_value{});
  call([&](auto p) { wf::select(p, in, wf::matrix(out, 3, 1, 2), count, wf::where(view)); });
  EXPECT_THAT(out.get(), ::testing::ElementsAre(7, 0, 9, 0, 0, 0));
}

}  // namespace
}  // namespace test::forms
