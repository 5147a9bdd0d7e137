#include <warpfit/indexed/detail/plan/index_argument.hpp>

namespace warpfit::detail {
namespace {

void check_plan_on(int device, const char* operation, const plan_view* plan, const char* table,
                   std::int64_t table_size, use_option needed) {
  if (plan == nullptr) return;
  const auto side = [](int d) {
    return d == plan_view::on_host ? "wf::host" : concat("device ", d);
  };
  if (plan->device != device) {
    refuse(operation, "the plan was built for ", side(plan->device), ", but this call is for ",
           side(device));
  }
  if ((needed.gathers && !plan->use.gathers) || (needed.scatters && !plan->use.scatters)) {
    refuse(
        operation, "the plan was built with wf::", plan->use.gathers ? "for_gather" : "for_scatter",
        "; build it with wf::", needed.gathers ? "for_gather" : "for_scatter", ", or with neither");
  }
  check_size(operation, table, table_size, "the plan", plan->table_size, "entries");
}

}  // namespace

void check_plan(gpu_policy policy, const char* operation, const plan_view* plan, const char* table,
                std::int64_t table_size, use_option needed) {
  check_plan_on(policy.device().ordinal, operation, plan, table, table_size, needed);
}

void check_plan(host_policy /*policy*/, const char* operation, const plan_view* plan,
                const char* table, std::int64_t table_size, use_option needed) {
  check_plan_on(plan_view::on_host, operation, plan, table, table_size, needed);
}

}  // namespace warpfit::detail
