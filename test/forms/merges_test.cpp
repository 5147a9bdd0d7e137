// The reductions by index, on every form that needs no nvcc.
#include "forms/merges.hpp"

namespace test::forms {
namespace {

using namespace form;  // NOLINT(google-build-using-namespace)

using forms_of_merges = policy_test;
ON_EVERY_POLICY(forms_of_merges);

TEST_P(forms_of_merges, differential_scatter_reduce) {
  repeat({draw_scatter_reduce<elements | counted_repeated | matrices | mixed_zip | counted_zip,
                              stored | plan>,
          draw_scatter_reduce<stored | repeated | matrix | mixed_zip, counted | iota | repeated>});
}

TEST_P(forms_of_merges, differential_reduce_by_index) {
  repeat({draw_reduce_by_index<elements | matrices, stored | plan>,
          draw_reduce_by_index<repeated | matrix, counted | iota>});
}

TEST_P(forms_of_merges, differential_gather_reduce) {
  repeat({draw_bags<stored | matrix, elements, stored>,
          draw_bags<stored | matrix, counted, offsets & ~stored>,
          draw_bags<stored | matrix, stored, stored, elements | matrices>});
}

TEST_P(forms_of_merges, differential_histogram) { repeat({draw_histogram<elements>}); }

}  // namespace
}  // namespace test::forms
