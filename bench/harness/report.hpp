// The table that ends a run.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace bench {

enum class role { path, peer, route, sizing, swept, other };

struct measurement {
  std::string variant;
  role is;
  double microseconds;  // the median
  std::string launch;
  double graph_microseconds = 0;  // 0 if it was not timed in a graph
};

struct case_result {
  std::string name;
  std::int64_t elements;
  double bytes;
  std::string remark;
  std::vector<measurement> measurements;
  std::string family = {};

  /// Null if there is no such variant.
  const measurement* find(const std::string& variant) const;
};

/// All 0 on the host.
struct yardsticks {
  double peak_bytes_per_second = 0;
  double copy_bytes_per_second = 0;
  double cache_bytes = 0;
};

std::string fixed(double value, int decimals);
std::string time_text(double microseconds);

void print_table(std::ostream& out, const std::vector<case_result>& results,
                 const yardsticks& device);

}  // namespace bench
