#include <warpfit/sizing/tiling_rules.hpp>

#include <string>

namespace warpfit::detail {
namespace {

bool accepts(accepted_values accepted, int value) {
  return value == 0 || (value > 0 && value <= accepted.most && value % accepted.step == 0);
}

std::string describe(accepted_values accepted) {
  if (accepted.step == accepted.most) return concat(accepted.most);
  if (accepted.step == 1) return concat("1 to ", accepted.most);
  return concat("a multiple of ", accepted.step, " up to ", accepted.most);
}

}  // namespace

tiling complete_tiling(const char* operation, const tiling& request, const tiling_rules& rules) {
  if (!accepts(rules.block_threads, request.block_threads) ||
      !accepts(rules.items_per_thread, request.items_per_thread) || request.grid_blocks < 0) {
    refuse<path_refused>(operation, "the kernel cannot run the tiling ", request,
                         "; it accepts block_threads of ", describe(rules.block_threads),
                         ", items_per_thread of ", describe(rules.items_per_thread),
                         ", any positive grid_blocks, and 0 for each default");
  }
  tiling result = request;
  if (result.block_threads == 0) result.block_threads = rules.defaults.block_threads;
  if (result.items_per_thread == 0) result.items_per_thread = rules.defaults.items_per_thread;
  return result;
}

}  // namespace warpfit::detail
