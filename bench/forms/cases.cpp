// From a point to the calls that are timed.
#include <algorithm>
#include <memory>

#include "forms/operations.hpp"
#include "harness/integers.hpp"
#include "harness/recording.hpp"

namespace bench::forms {
namespace {

/// Makes the trial's call follow calls on sorted indices in the same buffer.
void add_history(workload& w, trial& own, const shape& work, history after) {
  const wf::gpu_policy gpu = w.gpu.value();
  const auto sorted = drawn(work.entries, work.table_rows, spread::sorted)(w);
  const auto given = w.array<int32_t>(work.entries);
  wf::copy(gpu, own.indices, given);
  const auto run_on_sorted = [=](int calls, const std::function<void()>& then) {
    wf::copy(gpu, sorted, own.indices);
    for (int k = 0; k < calls; ++k) {
      own.call(gpu);
      gpu.synchronize();
    }
    then();
    wf::copy(gpu, given, own.indices);
    own.reset();
  };
  if (after != history::in_graph) {
    w.before = [=] { run_on_sorted(after == history::queued ? 3 : 1, [] {}); };
    return;
  }
  run_on_sorted(3, [&] {
    own.call = [graph = recording{*w.context, 1, [&] { own.call(gpu); }}](wf::gpu_policy) {
      graph();
    };
  });
}

void prepare(workload& w, const tried_operation& operation, const point& at) {
  // A costly functor is the work itself, so the usual call stores nothing less.
  form usual_form;
  usual_form.functor_rounds = at.how.functor_rounds;
  trial own = operation.set_up(w, at.work, at.how);
  const trial usual = operation.set_up(w, at.usual, usual_form);
  if (at.how.after != history::none) add_history(w, own, at.work, at.how.after);

  const int calls = at.how.after == history::queued ? 10 : 1;
  const auto ran_usual = std::make_shared<bool>();
  const auto timed = [=](bool is_usual, const auto& run) {
    return [=](auto... policy) {
      *ran_usual = is_usual;
      for (int k = 0; k < calls; ++k) run(policy...);
    };
  };
  w.on_gpu = timed(false, own.call);
  w.peers["plain"] = timed(false, own.plain);
  w.peers["usual"] = timed(true, [&w, usual] { usual.call(w.gpu.value()); });
  w.reset = [=] {
    own.reset();
    usual.reset();
  };
  w.is_right = [=] { return (*ran_usual ? usual : own).is_right(); };
  w.accumulates = own.accumulates;
  w.bytes = 4 * static_cast<double>(at.work.entries * at.work.width * calls);
  w.runs_per_graph = at.how.after == history::none ? 8 : 0;
}

}  // namespace

std::vector<form_case> form_cases(int seed) {
  std::vector<tried_operation> all;
  for (const auto family :
       {indexed_operations, key_operations, segment_operations, stream_operations}) {
    for (const tried_operation& next : family()) all.push_back(next);
  }
  std::vector<form_case> cases;
  for (const point& at : points_of({all.begin(), all.end()}, seed)) {
    const tried_operation operation = *std::find_if(
        all.begin(), all.end(), [&](const auto& next) { return next.name == at.operation; });
    bench_case what{at.name, [=](workload& w) { prepare(w, operation, at); }, {"plain", "usual"}};
    what.kind = variants::automatic;
    what.needs_gpu = true;
    what.family = at.kind;
    // Bags have no row for each entry, and only they have rows beside 2^31 entries.
    const int64_t bound_values = at.how.bound * (at.how.bound > INT32_MAX ? 1 : at.work.width);
    const int64_t values = std::max(at.work.entries, at.work.table_rows) * at.work.width;
    cases.push_back({what, at.work.entries, values, 96 * values + 20 * bound_values});
  }
  return cases;
}

}  // namespace bench::forms
