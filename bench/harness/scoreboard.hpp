// The summary that ends a run of the map.
#pragma once

#include "harness/report.hpp"

namespace bench {

/// For each family: the automatic policy against the best peer and against each one, and the worst
/// points. `flags` are the options that, with a filter, run a point again.
void print_scoreboard(std::ostream& out, const std::vector<case_result>& results,
                      const std::string& flags);

}  // namespace bench
