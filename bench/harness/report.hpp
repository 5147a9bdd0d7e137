// The table that ends a run.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace bench {

enum class role { path, peer, sizing, swept, other };

struct measurement {
  std::string variant;
  role is;
  double microseconds;  // the median
  std::string launch;
};

struct case_result {
  std::string name;
  std::int64_t elements;
  double bytes;
  std::string remark;
  std::vector<measurement> measurements;
};

/// All 0 on the host.
struct yardsticks {
  double peak_bytes_per_second = 0;
  double copy_bytes_per_second = 0;
  double cache_bytes = 0;
};

void print_table(std::ostream& out, const std::vector<case_result>& results,
                 const yardsticks& device);

}  // namespace bench
