// The operations on segments, on every form that needs no nvcc.
#include "forms/segments.hpp"

namespace test::forms {
namespace {

using namespace form;  // NOLINT(google-build-using-namespace)

using forms_of_segments = policy_test;
ON_EVERY_POLICY(forms_of_segments);

TEST_P(forms_of_segments, differential_reduce) {
  repeat({draw_reduce_segments<elements | matrices, stored>,
          draw_reduce_segments<counted | matrix, offsets & ~stored>});
}

TEST_P(forms_of_segments, differential_scan) {
  repeat({draw_scan_segments<elements, stored>, draw_scan_segments<counted, offsets & ~stored>});
}

TEST_P(forms_of_segments, differential_softmax) {
  repeat({draw_softmax_segments<elements | matrices, stored>,
          draw_softmax_segments<counted | matrix, offsets & ~stored>});
}

TEST_P(forms_of_segments, differential_expand) {
  repeat(
      {draw_expand<elements | matrices, stored>, draw_expand<counted | matrix, offsets & ~stored>});
}

TEST_P(forms_of_segments, differential_gather) {
  repeat({draw_gather_segments<elements, stored, stored>,
          draw_gather_segments<stored, offsets & ~stored, counted>,
          draw_gather_segments<stored, stored, iota | repeated>});
}

}  // namespace
}  // namespace test::forms
