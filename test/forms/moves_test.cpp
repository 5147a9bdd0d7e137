// Gather and scatter, on every form that needs no nvcc.
#include "forms/moves.hpp"

namespace test::forms {
namespace {

using namespace form;  // NOLINT(google-build-using-namespace)

using forms_of_moves = policy_test;
ON_EVERY_POLICY(forms_of_moves);

TEST_P(forms_of_moves, differential_gather) {
  repeat({draw_gather<stored | matrix | zip, elements | plan>});
}

TEST_P(forms_of_moves, differential_scatter) {
  repeat({draw_scatter<elements | matrices | mixed_zip | counted_zip, stored | plan>,
          draw_scatter<stored | repeated | matrix, counted | iota | repeated>});
}

TEST_P(forms_of_moves, differential_lists) {
  repeat({draw_lists<matrices, 0>, draw_lists<matrix, elements>});
}

}  // namespace
}  // namespace test::forms
