#include "harness/scoreboard.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iomanip>
#include <map>
#include <set>

#include <warpfit/core/error.hpp>

namespace bench {
namespace {

using warpfit::detail::concat;

constexpr std::size_t worst_shown = 5;
constexpr double far_behind = 0.7;

/// The automatic policy and one peer, at one point.
struct duel {
  const case_result* point;
  const measurement* peer;
  double ours;
  double theirs;

  double ratio() const { return theirs / ours; }
  bool is_level() const { return ours <= 1.1 * theirs + 3; }
};

using peer_filter = std::function<bool(const measurement&)>;

/// Each point against the fastest of the peers that count. In a graph, a call too long to have been
/// timed there stands with its usual time, and a point of only such calls is left out.
std::vector<duel> duels(const std::vector<const case_result*>& points, const peer_filter& counts,
                        bool in_graph) {
  const auto time = [&](const measurement& m) {
    return in_graph && m.graph_microseconds > 0 ? m.graph_microseconds : m.microseconds;
  };
  std::vector<duel> found;
  for (const case_result* point : points) {
    const measurement* ours = point->find("automatic");
    const measurement* best = nullptr;
    for (const measurement& m : point->measurements) {
      if (counts(m) && (best == nullptr || time(m) < time(*best))) best = &m;
    }
    if (ours == nullptr || best == nullptr) continue;
    if (in_graph && ours->graph_microseconds == 0 && best->graph_microseconds == 0) continue;
    found.push_back({point, best, time(*ours), time(*best)});
  }
  return found;
}

void print_totals(std::ostream& out, const std::vector<duel>& all) {
  double logarithms = 0;
  int level = 0;
  int behind = 0;
  for (const duel& d : all) {
    logarithms += std::log(d.ratio());
    level += d.is_level() ? 1 : 0;
    behind += d.ratio() < far_behind ? 1 : 0;
  }
  const auto count = static_cast<double>(all.size());
  out << std::setw(10) << all.size() << std::setw(7)
      << (all.empty() ? "-" : fixed(std::exp(logarithms / count), 2)) << std::setw(7)
      << (all.empty() ? "-" : fixed(std::floor(100 * level / count), 0) + '%') << std::setw(7)
      << behind;
}

void print_line(std::ostream& out, const std::string& title,
                const std::vector<const case_result*>& points, const peer_filter& counts) {
  out << std::left << std::setw(26) << title << std::right;
  print_totals(out, duels(points, counts, false));
  print_totals(out, duels(points, counts, true));
  out << '\n';
}

bool is_peer(const measurement& m) { return m.is == role::peer; }

bool is_ours(const measurement& m) {
  return m.is == role::route || (m.is == role::path && m.variant != "automatic");
}

void print_family(std::ostream& out, const std::string& family,
                  const std::vector<const case_result*>& points) {
  print_line(out, family, points, is_peer);
  std::set<std::string> peers;
  for (const case_result* point : points) {
    for (const measurement& m : point->measurements) {
      if (is_peer(m)) peers.insert(m.variant);
    }
  }
  for (const std::string& peer : peers) {
    print_line(out, "  against " + peer, points,
               [&](const measurement& m) { return m.variant == peer; });
  }
  print_line(out, "  against its best route", points, is_ours);
  std::vector<duel> worst = duels(points, is_peer, false);
  std::sort(worst.begin(), worst.end(),
            [](const duel& a, const duel& b) { return a.ratio() < b.ratio(); });
  worst.resize(std::min(worst.size(), worst_shown));
  for (const duel& d : worst) {
    const std::string times =
        concat(time_text(d.ours), " / ", time_text(d.theirs), ' ', d.peer->variant);
    out << "  " << fixed(d.ratio(), 2) << ' ' << std::left << std::setw(25) << times << std::right
        << " ^" << d.point->name << '/' << d.point->elements << "/\n";
  }
}

}  // namespace

void print_scoreboard(std::ostream& out, const std::vector<case_result>& results,
                      const std::string& flags) {
  std::map<std::string, std::vector<const case_result*>> families;
  for (const case_result& result : results) families[result.family].push_back(&result);
  out << '\n'
      << std::setw(57) << "on a stream" << std::setw(31) << "in a graph" << '\n'
      << std::setw(57) << "points   mean  level  < 0.7" << std::setw(31)
      << "points   mean  level  < 0.7" << '\n';
  for (const auto& [family, points] : families) print_family(out, family, points);
  out << "\nA ratio is the best peer's time over the automatic policy's, and a mean is geometric.\n"
         "Level is no more than 10% plus 3 us behind. Under each family are its worst points:\n"
         "the ratio, warpfit's and the peer's microseconds, and a filter. To run one again:\n"
         "  warpfit_bench "
      << flags << " --benchmark_filter=FILTER\n";
}

}  // namespace bench
