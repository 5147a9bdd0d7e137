// What a run of the forms ends with.
#pragma once

#include <ostream>

#include "harness/report.hpp"

namespace bench::forms {

/// For each kind of form, how many points are far behind the usual call and the plain kernel. Then
/// the ten worst points.
void print_scoreboard(std::ostream& out, const std::vector<case_result>& results, int seed);

}  // namespace bench::forms
