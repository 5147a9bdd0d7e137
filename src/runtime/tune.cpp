#include <warpfit/runtime/tune.hpp>

#include <algorithm>
#include <iomanip>
#include <utility>

#include "runtime/context/state.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit {
namespace {

constexpr int most_rounds = 21;
constexpr double least_gain = 0.02;  // of the default's time
constexpr double hopeless = 1.5;     // times the best, after which a candidate is not run again

struct trial {
  detail::tuning_choice choice;
  std::vector<double> times = {};  // sorted
  const char* taken = "";          // the route
  bool refused = false;

  double at(double share) const {
    return times[static_cast<std::size_t>(share * static_cast<double>(times.size() - 1))];
  }
  double median() const { return at(0.5); }
  double spread() const { return at(0.75) - at(0.25); }
  tune_candidate summary() const { return {choice.path, choice.tiling, median(), taken}; }
};

/// The routes and tilings to time. The most promising come first, in case the budget runs out.
/// Tilings that the kernel refuses are dropped when they are first run.
std::vector<trial> candidates_around(const tiling& usual,
                                     const std::vector<const detail::route*>& routes,
                                     const device_info& device) {
  std::vector<trial> trials{{{path::automatic}}, {{path::library}}};
  // The two trials above already cover the first route and the first library route.
  bool has_library = false;
  for (const detail::route* way : routes) {
    const bool is_first_library = way->path == path::library && !std::exchange(has_library, true);
    if (way != routes.front() && !is_first_library) trials.push_back({{way->path, {}, way->name}});
  }
  const int items = usual.items_per_thread;
  if (items == 0) return trials;
  for (const int waves : {0, 1, 4}) {
    for (const int block : {256, 128, 512, 1024}) {
      const int grid = waves * device.multiprocessors * (device.threads_per_multiprocessor / block);
      for (const int each : {items, items * 2, items / 2, items * 4}) {
        if (each != 0) trials.push_back({{path::custom, {block, each, grid}}});
      }
      if (waves == 1) trials.push_back({{path::custom, {block, items, grid, loop::block_stride}}});
    }
  }
  return trials;
}

class tuner {
 public:
  tuner(gpu_policy gpu, const std::function<void(gpu_policy)>& call)
      : state_{detail::state_of(gpu)}, call_{call} {
    state_.survey = &survey_;
  }
  tuner(const tuner&) = delete;
  tuner& operator=(const tuner&) = delete;
  tuner(tuner&&) = delete;
  tuner& operator=(tuner&&) = delete;
  ~tuner() { state_.survey = nullptr; }

  tune_result run(std::chrono::duration<double> budget) {
    const auto start = std::chrono::steady_clock::now();
    const auto spent = [&] { return std::chrono::steady_clock::now() - start >= budget; };
    const tiling usual = usual_tiling();
    std::vector<trial> trials = candidates_around(usual, survey_.routes, state_.device);
    measure(trials.front());
    double best = trials.front().median();
    for (int round = 0; round < most_rounds && !spent(); ++round) {
      for (trial& t : trials) {
        if (t.refused || (!t.times.empty() && t.median() > hopeless * best) || spent()) continue;
        measure(t);
        if (!t.refused) best = std::min(best, t.median());
      }
    }
    return conclude(trials);
  }

 private:
  /// Runs the default once, which also shows which operations the call makes.
  tiling usual_tiling() {
    time(detail::policy_for(state_));
    if (survey_.defaults.empty()) {
      detail::refuse("tune", "the call ran no operation on the policy that it was given");
    }
    if (state_.last_call.path == path::library) {
      trial custom{{path::custom}};
      measure(custom);
    }
    return state_.last_call.tiling;
  }

  double time(gpu_policy policy) {
    const auto check = [](cudaError_t code) { detail::check_cuda(code, "tune", "timing"); };
    check(cudaEventRecord(start_.get(), state_.queue()));
    call_(policy);
    check(cudaEventRecord(stop_.get(), state_.queue()));
    policy.synchronize();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
    return 1e3 * milliseconds;
  }

  void measure(trial& t) {
    const gpu_policy policy = t.choice.applied_to(detail::policy_for(state_));
    try {
      if (t.times.empty() && t.choice.path != path::automatic) time(policy);  // loads and allocates
      const double microseconds = time(policy);
      t.times.insert(std::upper_bound(t.times.begin(), t.times.end(), microseconds), microseconds);
      t.taken = state_.report().route;
    } catch (const detail::path_refused&) {
      t.refused = true;
    } catch (const detail::scratch_exhausted&) {
      t.refused = true;
    }
  }

  tune_result conclude(std::vector<trial>& trials) {
    const trial usual = trials.front();
    const auto unranked = [](const trial& t) { return t.refused || t.times.empty(); };
    trials.erase(std::remove_if(trials.begin(), trials.end(), unranked), trials.end());
    std::stable_sort(trials.begin(), trials.end(),
                     [](const trial& a, const trial& b) { return a.median() < b.median(); });
    const trial& fastest = trials.front();
    const double noise = std::max(least_gain * usual.median(), usual.spread() + fastest.spread());
    const bool gains = usual.median() - fastest.median() > noise;
    for (const auto& [key, choice] : survey_.defaults) {
      state_.tuning[key] = gains ? fastest.choice : choice;
    }
    tune_result result{{}, (gains ? fastest : usual).summary()};
    for (const trial& t : trials) result.ranking.push_back(t.summary());
    return result;
  }

  detail::context_state& state_;
  const std::function<void(gpu_policy)>& call_;
  detail::tuning_survey survey_;
  detail::owned_event start_ = detail::make_event("tune", cudaEventDefault);
  detail::owned_event stop_ = detail::make_event("tune", cudaEventDefault);
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const tune_result& result) {
  for (const tune_candidate& c : result.ranking) {
    const bool won = c.path == result.winner.path && c.tiling == result.winner.tiling &&
                     std::string_view{c.route} == result.winner.route;
    out << detail::concat(won ? "* " : "  ", std::fixed, std::setprecision(1), std::setw(10),
                          c.microseconds, " us  ", c.path, " (", c.route, ')');
    if (c.tiling != tiling{}) out << ' ' << c.tiling;
    out << '\n';
  }
  return out;
}

tune_result tune(gpu_policy gpu, const std::function<void(gpu_policy)>& call,
                 std::chrono::duration<double> budget) {
  if (!(budget.count() >= 0)) {
    detail::refuse("tune", "the budget is ", budget.count(), " s; it must not be negative");
  }
  const detail::device_guard guard{gpu.device().ordinal};
  detail::state_of(gpu).require_not_capturing("tune");
  return tuner{gpu, call}.run(budget);
}

}  // namespace warpfit
