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

void print_kind(std::ostream& out, const std::string& kind,
                const std::vector<timed_point>& points) {
  const auto print_against = [&](double timed_point::* peer, auto is_behind) {
    double logarithms = 0;
    for (const timed_point& at : points) logarithms += std::log(at.*peer / at.own);
    out << std::setw(10) << fixed(std::exp(logarithms / static_cast<double>(points.size())), 2)
        << std::setw(8) << std::count_if(points.begin(), points.end(), is_behind);
  };
  out << std::left << std::setw(20) << kind << std::right << std::setw(7) << points.size();
  print_against(&timed_point::usual, [](const timed_point& at) { return at.is_behind_usual(); });
  print_against(&timed_point::plain, [](const timed_point& at) { return at.over_plain() > 1; });
  out << '\n';
}

}  // namespace

void print_scoreboard(std::ostream& out, const std::vector<case_result>& results, int seed) {
  std::vector<timed_point> all;
  std::map<std::string, std::vector<timed_point>> kinds;
  for (const case_result& result : results) {
    const measurement* own = result.find("automatic");
    const measurement* usual = result.find("usual");
    const measurement* plain = result.find("plain");
    if (own == nullptr || usual == nullptr || plain == nullptr) continue;
    all.push_back({&result, own->microseconds, usual->microseconds, plain->microseconds});
    kinds[result.family].push_back(all.back());
  }
  if (all.empty()) return;

  out << '\n'
      << std::setw(45) << "the usual form" << std::setw(18) << "a plain kernel" << '\n'
      << std::setw(63) << "points      mean  behind      mean  behind" << '\n';
  for (const auto& [kind, points] : kinds) print_kind(out, kind, points);
  print_kind(out, "all", all);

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
         "The worst points are in microseconds, each with a filter. To run one again:\n"
         "  warpfit_bench --forms --seed="
      << seed << " --benchmark_filter=FILTER\n";
}

}  // namespace bench::forms
