// Each view that holds a functor or a table, in each operation, on the host.
#include "forms/keys.hpp"
#include "forms/merges.hpp"
#include "forms/segments.hpp"
#include "forms/streams.hpp"

namespace test::forms {
namespace {

using namespace form;  // NOLINT(google-build-using-namespace)

using forms_of_host_views = policy_test;
INSTANTIATE_TEST_SUITE_P(on, forms_of_host_views, ::testing::Values(runs_on::host), policy_name);

TEST_P(forms_of_host_views, differential_streams) {
  repeat({draw_streaming<mapped | gathered, stored>, draw_functors<host_views | counted | zips>,
          draw_reduce_and_dot<host_views, counted>, draw_scans<host_views>});
}

TEST_P(forms_of_host_views, differential_moves) {
  repeat({draw_gather<matrix, host_views>, draw_scatter<host_views | gathered_rows, plan | counted>,
          draw_lists<gathered_rows, computed>});
}

TEST_P(forms_of_host_views, differential_merges) {
  repeat({draw_scatter_reduce<gathered | gathered_rows, plan | mapped>,
          draw_scatter_reduce<repeated | mixed_zip, plan | iterated, matrix | repeated>,
          draw_reduce_by_index<iterated | gathered_rows, plan | computed>,
          draw_bags<matrix, gathered, mapped, gathered_rows | computed>,
          draw_histogram<host_views>});
}

TEST_P(forms_of_host_views, differential_keys) {
  repeat({draw_group<gathered_rows | iterated, mapped>, draw_factorize<host_views>,
          draw_select<gathered_rows | computed, mapped | gathered>});
}

TEST_P(forms_of_host_views, differential_segments) {
  repeat({draw_reduce_segments<mapped | gathered | gathered_rows, iterated>,
          draw_scan_segments<gathered, computed>,
          draw_softmax_segments<iterated | gathered_rows, mapped>,
          draw_expand<computed | gathered_rows, gathered>,
          draw_gather_segments<mapped, iterated, gathered>,
          draw_segment_loop<computed | counted_segments, counted | iota>});
}

}  // namespace
}  // namespace test::forms
