#include "harness/report.hpp"

#include <algorithm>
#include <iomanip>
#include <utility>

#include <warpfit/core/error.hpp>

namespace bench {
namespace {

using warpfit::detail::concat;

constexpr std::size_t page_width = 100;

void print_row(std::ostream& out, const std::vector<std::string>& cells) {
  constexpr int widths[] = {26, 8, 8, 8, 6, 5, 5, 9};
  out << std::left << std::setw(widths[0]) << cells[0] << std::right;
  for (std::size_t i = 1; i < std::size(widths); ++i) out << std::setw(widths[i]) << cells[i];
  out << (cells.back().empty() ? "" : "  ") << cells.back() << '\n';
}

/// Peers, hand sizings and the best of a sweep, wrapped under their case.
void print_others(std::ostream& out, const case_result& result) {
  std::vector<std::string> notes;
  const measurement* best_swept = nullptr;
  for (const measurement& m : result.measurements) {
    if (m.is == role::swept && (best_swept == nullptr || m.microseconds < best_swept->microseconds))
      best_swept = &m;
    if (m.is != role::path && m.is != role::swept)
      notes.push_back(m.variant + ' ' + time_text(m.microseconds));
  }
  if (best_swept != nullptr) {
    notes.push_back(concat("best of the sweep: ", best_swept->variant, ' ',
                           time_text(best_swept->microseconds)));
  }
  if (const measurement* ours = result.find("automatic"); ours && ours->graph_microseconds > 0)
    notes.push_back("auto in a graph " + time_text(ours->graph_microseconds));
  for (const measurement& m : result.measurements) {
    if (m.is == role::peer && m.graph_microseconds > 0)
      notes.push_back(concat(m.variant, " in a graph ", time_text(m.graph_microseconds)));
  }
  if (!result.remark.empty()) notes.push_back(result.remark);
  std::string line;
  for (const std::string& note : notes) {
    if (!line.empty() && line.size() + note.size() + 3 > page_width)
      out << std::exchange(line, "") << ",\n";
    line += (line.empty() ? "    " : ", ") + note;
  }
  if (!line.empty()) out << line << '\n';
}

void print_case(std::ostream& out, const case_result& result, const yardsticks& device) {
  const auto time_of = [](const measurement* m) {
    return m != nullptr ? time_text(m->microseconds) : "-";
  };
  const measurement* chosen = result.find("automatic");
  if (chosen == nullptr) chosen = result.find("host");
  const double rate = chosen != nullptr ? 1e6 * result.bytes / chosen->microseconds : 0;
  const auto share_of = [&](double whole) {
    return rate > 0 && whole > 0 ? fixed(100 * rate / whole, 0) + '%' : "-";
  };
  double best_peer = 0;
  for (const measurement& m : result.measurements) {
    const bool competes = m.is == role::peer || m.variant == "library";
    if (competes && (best_peer == 0 || m.microseconds < best_peer)) best_peer = m.microseconds;
  }
  const bool is_warm = result.bytes > 0 && result.bytes < 2 * device.cache_bytes;
  print_row(
      out,
      {result.name + (is_warm ? "*" : ""), time_of(result.find("library")),
       time_of(result.find("custom")), time_of(chosen),
       rate > 0 ? fixed(rate / 1e9, rate < 1e10 ? 1 : 0) : "-",
       share_of(device.peak_bytes_per_second), share_of(device.copy_bytes_per_second),
       chosen != nullptr && best_peer > 0 ? fixed(best_peer / chosen->microseconds, 2) + 'x' : "-",
       chosen != nullptr ? chosen->launch : ""});
  print_others(out, result);
}

}  // namespace

std::string fixed(double value, int decimals) {
  return concat(std::fixed, std::setprecision(decimals), value);
}

std::string time_text(double microseconds) {
  return fixed(microseconds, microseconds < 10 ? 2 : microseconds < 1000 ? 1 : 0);
}

const measurement* case_result::find(const std::string& variant) const {
  const auto found = std::find_if(measurements.begin(), measurements.end(),
                                  [&](const measurement& m) { return m.variant == variant; });
  return found == measurements.end() ? nullptr : &*found;
}

void print_table(std::ostream& out, const std::vector<case_result>& results,
                 const yardsticks& device) {
  const bool on_gpu = device.peak_bytes_per_second > 0;
  std::int64_t elements = -1;
  for (const case_result& result : results) {
    if (result.elements != elements) {
      elements = result.elements;
      out << "\nMedian microseconds, for " << elements << " elements\n";
      print_row(out, {"case", "library", "custom", on_gpu ? "auto" : "host", "GB/s", "peak", "copy",
                      "speed-up", "launch"});
    }
    print_case(out, result, device);
  }
  if (results.empty() || !on_gpu) return;
  out << "\nGB/s, the shares of the peak and of a copy's rate, the route and the launch (blocks x\n"
         "threads x items) are the automatic policy's. The speed-up is over the best of the "
         "library\n"
         "path and the peers.\n"
         "* The data can stay in L2 between runs, so the row is warm.\n";
}

}  // namespace bench
