// Streaming, reductions and scans, on every form that needs no nvcc.
#include "forms/streams.hpp"

namespace test::forms {
namespace {

using namespace form;  // NOLINT(google-build-using-namespace)

using forms_of_streams = policy_test;
ON_EVERY_POLICY(forms_of_streams);

TEST_P(forms_of_streams, differential_streaming) {
  repeat({draw_streaming<elements, stored>, draw_streaming<iota, counted | repeated>});
}

TEST_P(forms_of_streams, differential_reductions) {
  repeat({draw_reduce_and_dot<elements, stored>, draw_reduce_and_dot<iota, counted | repeated>,
          draw_lines<matrices, matrices>});
}

TEST_P(forms_of_streams, differential_scans) { repeat({draw_scans<elements | counted_repeated>}); }

}  // namespace
}  // namespace test::forms
