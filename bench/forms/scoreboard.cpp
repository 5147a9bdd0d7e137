#include "forms/scoreboard.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>

namespace bench::forms {
namespace {

struct timed_point {
  const case_result* result;
  double own;
  double usual;
  double plain;

  bool is_behind_usual() const { return own > 1.25 * usual + 4; }
  /// Above 1 for a cliff.
  double over_plain() const { return own / (1.5 * plain + 5); }
};

using timed_points = std::vector<timed_point>;

/// A call that is too long to have been timed in a graph stands there with its usual time.
timed_points times_of(const std::vector<const case_result*>& results, bool in_graph) {
  timed_points points;
  for (const case_result* result : results) {
    const measurement* all[] = {result->find("automatic"), result->find("usual"),
                                result->find("plain")};
    if (std::count(std::begin(all), std::end(all), nullptr) != 0) continue;
    const auto time = [&](int k) {
      return in_graph && all[k]->graph_microseconds > 0 ? all[k]->graph_microseconds
                                                        : all[k]->microseconds;
    };
    points.push_back({result, time(0), time(1), time(2)});
  }
  return points;
}

void print_totals(std::ostream& out, const timed_points& points) {
  const auto print_against = [&](double timed_point::* peer, auto is_behind) {
    double logarithms = 0;
    for (const timed_point& at : points) logarithms += std::log(at.*peer / at.own);
    out << std::setw(8) << fixed(std::exp(logarithms / static_cast<double>(points.size())), 2)
        << std::setw(8) << std::count_if(points.begin(), points.end(), is_behind);
  };
  print_against(&timed_point::usual, [](const timed_point& at) { return at.is_behind_usual(); });
  print_against(&timed_point::plain, [](const timed_point& at) { return at.over_plain() > 1; });
}

void print_kind(std::ostream& out, const std::string& kind,
                const std::vector<const case_result*>& results) {
  const timed_points on_stream = times_of(results, false);
  if (on_stream.empty()) return;
  out << std::left << std::setw(18) << kind << std::right << std::setw(7) << on_stream.size();
  print_totals(out, on_stream);
  print_totals(out, times_of(results, true));
  out << '\n';
}

}  // namespace

void print_scoreboard(std::ostream& out, const std::vector<case_result>& results, int seed) {
  std::vector<const case_result*> every;
  std::map<std::string, std::vector<const case_result*>> kinds;
  for (const case_result& result : results)
    kinds[result.family].push_back(every.emplace_back(&result));

  out << '\n'
      << std::setw(57) << "on a stream, beside" << std::setw(32) << "in a graph, beside" << '\n'
      << std::setw(89) << "the usual form  a plain kernel  the usual form  a plain kernel" << '\n'
      << std::setw(89) << "points    mean  behind    mean  behind    mean  behind    mean  behind"
      << '\n';
  for (const auto& [kind, points] : kinds) print_kind(out, kind, points);
  print_kind(out, "all", every);

  timed_points all = times_of(every, false);
  std::sort(all.begin(), all.end(), [](const timed_point& a, const timed_point& b) {
    return a.over_plain() > b.over_plain();
  });
  all.resize(std::min<std::size_t>(all.size(), 10));
  out << "\n  warpfit    usual    plain\n";
  for (const timed_point& at : all) {
    for (const double time : {at.own, at.usual, at.plain}) out << std::setw(9) << time_text(time);
    out << "  ^" << at.result->name << '/' << at.result->elements << "/\n";
  }
  out << "\nA mean is geometric, of the other's time over warpfit's. A point is behind if it takes "
         "over\n"
         "1.25 times the usual form plus 4 us, or over 1.5 times the plain kernel plus 5 us.\n"
         "The worst points on a stream are in microseconds, each with a filter. To run one again:\n"
         "  warpfit_bench --forms --seed="
      << seed << " --benchmark_filter=FILTER\n";
}

}  // namespace bench::forms
