// STREAM, with BabelStream's formulas, start values and byte counts.
#include <memory>

#include <warpfit/elementwise/stream.hpp>
#include <warpfit/reduce/reduce.hpp>

#include "cases/cases.hpp"
#include "harness/data.cuh"
#include "harness/npy.hpp"

namespace bench {
namespace {

enum step : std::uint8_t { copy, mul, add, triad, dot, nstream };

constexpr const char* step_names[] = {"copy", "mul", "add", "triad", "dot", "nstream"};
constexpr int arrays_moved[] = {2, 2, 3, 3, 2, 4};

/// The three arrays, and beside them the one value that each of their elements should have.
template <class T>
struct stream_state {
  static constexpr T scalar = T(0.4);

  wf::span<T> a, b, c, sum;
  T gold_a = 0, gold_b = 0, gold_c = 0;
  double gold_sum = 0;
  int steps = 0;

  void restart(const workload& w) {
    w.fill(a, gold_a = T(0.1));
    w.fill(b, gold_b = T(0.2));
    w.fill(c, gold_c = 0);
    w.fill(sum, T{0});
    gold_sum = 0;
    steps = 0;
  }

  template <class Policy>
  void run(Policy policy, int which) {
    ++steps;
    switch (which) {
      case copy:
        gold_c = gold_a;
        return wf::copy(policy, a, c);
      case mul:
        gold_b = scalar * gold_c;
        return wf::scale(policy, T{scalar}, c, b);
      case add:
        gold_c = gold_a + gold_b;
        return wf::add(policy, a, b, c);
      case triad:
        gold_a = gold_b + scalar * gold_c;
        return wf::triad(policy, b, T{scalar}, c, a);
      case dot:
        gold_sum = double{gold_a} * gold_b * static_cast<double>(a.size());
        return wf::dot(policy, a, b, sum);
      default:
        gold_a += gold_b + scalar * gold_c;
        return wf::nstream(policy, b, T{scalar}, c, a);
    }
  }
};

template <class T>
bool all_close(workload& w, wf::span<T> values, double gold, double tolerance) {
  return for_all(w, values.size(), [=] __host__ __device__(int64_t i) {
    return is_close(values[i], gold, tolerance);
  })();
}

/// In the classic order Copy, Mul, Add, Triad and Dot take turns, and a case times one of them.
/// Nstream, and every step in the isolated order, repeats by itself.
template <class T>
void prepare_stream(workload& w, const stream_settings& settings, int64_t n, step timed) {
  constexpr int most_steps = 500;  // then the values restart, before they can underflow
  const auto array = [&] { return w.array<T>(n, settings.memory); };
  const auto s =
      std::make_shared<stream_state<T>>(stream_state<T>{array(), array(), array(), w.array<T>(1)});
  const bool takes_turns = settings.is_classic && timed != nstream;
  const auto run_untimed = [&w, s, takes_turns](int first, int end) {
    for (int other = first; takes_turns && other < end; ++other) {
      w.on_either([&](auto policy) { s->run(policy, other); });
    }
  };
  w.bytes = static_cast<double>(arrays_moved[timed] * n) * sizeof(T);
  w.measure([s, timed](auto policy) { s->run(policy, timed); });
  w.reset = [&w, s] { s->restart(w); };
  w.before = [&w, s, run_untimed, timed] {
    if (s->steps >= most_steps) s->restart(w);
    run_untimed(copy, timed);
    if (w.gpu) w.gpu->synchronize();
  };
  w.after = [run_untimed, timed] { run_untimed(timed + 1, nstream); };
  w.is_right = [&w, s, n] {
    const double tolerance = tolerance_after<T>(s->steps);
    return all_close(w, s->a, s->gold_a, tolerance) && all_close(w, s->b, s->gold_b, tolerance) &&
           all_close(w, s->c, s->gold_c, tolerance) &&
           all_close(w, s->sum, s->gold_sum, 2 * tolerance + sum_tolerance<T>(n));
  };
}

}  // namespace

stream_settings stream_settings_for(const options& given, const std::optional<wf::context>& gpu) {
  const std::string order = given.order.value_or("classic");
  const std::string type = given.type.value_or("double");
  const std::string memory = given.memory.value_or(gpu ? "device" : "system");
  const wf::memory kind = memory == "device"    ? wf::memory::device
                          : memory == "managed" ? wf::memory::managed
                          : memory == "pinned"  ? wf::memory::pinned
                                                : wf::memory::host;
  if (!gpu && kind != wf::memory::host)
    throw input_error{"--memory=" + memory + " needs a GPU, and there is none"};
  if (gpu && ((kind == wf::memory::managed && !gpu->device().has_managed_memory) ||
              (kind == wf::memory::host && !gpu->device().reaches_host_memory))) {
    throw input_error{gpu->device().name + " cannot use --memory=" + memory + " on this system"};
  }
  return {order == "classic", type == "double", kind,
          order + " order, " + type + ", " + memory + " memory"};
}

case_list stream_suite(const stream_settings& settings, int64_t n) {
  case_list cases;
  for (const step timed : {copy, mul, add, triad, dot, nstream}) {
    cases.push_back({std::string{"stream_"} + step_names[timed], [=](workload& w) {
                       (settings.is_double ? prepare_stream<double>
                                           : prepare_stream<float>)(w, settings, n, timed);
                     }});
  }
  return cases;
}

}  // namespace bench
