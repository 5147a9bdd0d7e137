#include "indexed/detail/move_call.hpp"

namespace warpfit::detail {

void run_host(host_call& host, const move_call& call) {
  with_direction(call.way, [&](auto way) {
    const move_entry<decltype(way)::value> move{call.indices, call.columns, host.faults()};
    const std::int64_t grain = divide_up(host_grain, greater(call.columns.at[0].words, 1));
    for_each_run(call.entries(), grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t entry = begin; entry < end; ++entry) move(entry);
    });
  });
}

}  // namespace warpfit::detail
