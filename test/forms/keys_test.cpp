// group, factorize and select, on every form that needs no nvcc.
#include "forms/keys.hpp"

namespace test::forms {
namespace {

using namespace form;  // NOLINT(google-build-using-namespace)

using forms_of_keys = policy_test;
ON_EVERY_POLICY(forms_of_keys);

TEST_P(forms_of_keys, differential_group) {
  repeat({draw_group<elements | matrices | mixed_zip, stored>,
          draw_group<matrix, elements & ~stored>});
}

TEST_P(forms_of_keys, differential_factorize) { repeat({draw_factorize<elements | zips>}); }

TEST_P(forms_of_keys, differential_select) {
  repeat({draw_select<elements | matrices | mixed_zip | counted_zip, stored>,
          draw_select<stored | matrix, elements & ~stored>});
}

}  // namespace
}  // namespace test::forms
