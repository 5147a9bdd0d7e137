#include "harness/runner.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include <warpfit/runtime/tune.hpp>
#include <warpfit/runtime/tuning/route.hpp>
#include <warpfit/sizing/tiling_rules.hpp>

#include "harness/npy.hpp"
#include "harness/recording.hpp"
#include "harness/stopwatch.hpp"

namespace bench {
namespace {

using wf::detail::concat;

/// A call shorter than this is largely its launches, which a graph makes cheaper.
constexpr double short_call_microseconds = 50;

/// Otherwise the pool hands its memory back at each wait, and mapping it again takes longer than
/// most cases run.
void keep_freed_memory(int device) {
  cudaMemPool_t pool = nullptr;
  std::uint64_t all = UINT64_MAX;
  if (cudaDeviceGetDefaultMemPool(&pool, device) == cudaSuccess)
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all);
}

double measure_copy_rate(const wf::context& gpu, std::int64_t free_bytes) {
  const std::int64_t bytes = std::min(std::int64_t{1} << 30, free_bytes / 4);
  wf::buffer<std::uint8_t> from{gpu, bytes};
  wf::buffer<std::uint8_t> to{gpu, bytes};
  wf::fill(gpu, from, 0x5a);
  stopwatch watch{true};
  for (int run = 0; run < 31; ++run) watch.time([&] { wf::copy(gpu.library(), from, to); });
  return 2 * static_cast<double>(bytes) / watch.median();
}

std::vector<std::string> every_route() {
  std::vector<std::string> names;
  for (const auto* route : wf::detail::routes::all) names.emplace_back(route->name);
  return names;
}

int one_wave(const wf::device_info& device, int block_threads) {
  return device.multiprocessors * (device.threads_per_multiprocessor / block_threads);
}

}  // namespace

runner::runner(options given) : options_{std::move(given)} {
  const int count = wf::device_count();
  if (options_.device.value_or(-1) >= count) {
    throw input_error{
        concat("--device is ", options_.device.value_or(0), ", but the number of GPUs is ", count)};
  }
  if (count == 0) {
    if (options_.forms || options_.sweep || options_.save_tuning || options_.load_tuning) {
      throw input_error{
          "--forms, --sweep, --save-tuning and --load-tuning need a GPU, and there is none"};
    }
    free_bytes_ = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE) / 2;
    return;
  }
  wf::detail::check_cuda(cudaSetDevice(options_.device.value_or(0)), "bench", "cudaSetDevice");
  wf::context& gpu = gpu_.emplace();
  keep_freed_memory(gpu.device().ordinal);
  if (options_.load_tuning) gpu.load_tuning(*options_.load_tuning);
  if (options_.save_tuning) tuned_.emplace();
  if (tuned_ && options_.load_tuning) tuned_->load_tuning(*options_.load_tuning);
  std::size_t available = 0;
  std::size_t total = 0;
  wf::detail::check_cuda(cudaMemGetInfo(&available, &total), "bench", "cudaMemGetInfo");
  free_bytes_ = static_cast<std::int64_t>(available);
  device_ = {gpu.device().peak_bytes_per_second, measure_copy_rate(gpu, free_bytes_),
             static_cast<double>(gpu.device().l2_cache.value())};
}

runner::variant runner::on_policy(std::string name, role is, wf::gpu_policy policy) const {
  return {std::move(name), is, [policy](workload& w) { w.on_gpu(policy); }};
}

void runner::add_sizings(std::vector<variant>& list) const {
  constexpr int block = 1024;
  const int wave = one_wave(gpu_->device(), block);
  for (const auto& [name, tiling] :
       {std::pair<const char*, wf::tiling>{"thread_per_element", {block, 1}},
        {"wave_grid_stride", {block, 1, wave}},
        {"wave_block_stride", {block, 1, wave, wf::loop::block_stride}}}) {
    list.push_back(on_policy(name, role::sizing, gpu_->custom(tiling)));
  }
}

void runner::add_routes(std::vector<variant>& list, const std::vector<std::string>& names) const {
  for (const std::string& name : names)
    list.push_back(on_policy("route:" + name, role::route, gpu_->route(name)));
}

void runner::add_sweep(std::vector<variant>& list) const {
  for (const int waves : {0, 1, 4}) {
    for (const int block : {64, 128, 256, 512, 1024}) {
      for (const int items : {1, 2, 4, 8, 16, 32, 64}) {
        const wf::tiling tiling{block, items, waves * one_wave(gpu_->device(), block)};
        list.push_back(on_policy(concat("block:", block, ",items:", items, ",waves:", waves),
                                 role::swept, gpu_->custom(tiling)));
      }
    }
  }
}

std::vector<runner::variant> runner::variants_of(const bench_case& added) {
  if (!gpu_) {
    if (added.needs_gpu) return {};
    return {{"host", role::path, [](workload& w) { w.on_host(wf::host); }}};
  }
  std::vector<variant> list;
  list.reserve(added.peers.size());
  for (const std::string& peer : added.peers) {
    list.push_back({peer, role::peer, [peer](workload& w) { w.peers.at(peer)(); }});
  }
  const bool has_paths = added.kind != variants::single && added.kind != variants::automatic;
  if (has_paths) list.push_back(on_policy("library", role::path, gpu_->library()));
  if (has_paths) list.push_back(on_policy("custom", role::path, gpu_->custom()));
  list.push_back(on_policy("automatic", role::path, *gpu_));
  if (added.kind == variants::paths_and_sizings) add_sizings(list);
  if (added.kind != variants::single)
    add_routes(list, options_.sweep ? every_route() : added.routes);
  if (has_paths && options_.sweep) add_sweep(list);
  if (has_paths && tuned_) {
    const wf::gpu_policy tuned = *tuned_;
    list.push_back(on_policy("tuned", role::other, tuned));
    list.back().set_up = [tuned](workload& w) { wf::tune(tuned, w.on_gpu); };
  }
  return list;
}

void runner::add(const bench_case& added, std::int64_t elements) {
  const auto shared = std::make_shared<bench_case>(added);
  for (const variant& chosen : variants_of(added)) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it
    auto* registered = benchmark::RegisterBenchmark(
        concat(added.name, '/', elements, '/', chosen.name).c_str(),
        [this, shared, elements, chosen](benchmark::State& state) {
          try {
            run_variant(state, shared, elements, chosen);
          } catch (const std::exception& failure) {
            const bool is_refusal =
                (chosen.is == role::swept || chosen.is == role::route) &&
                dynamic_cast<const wf::detail::path_refused*>(&failure) != nullptr;
            if (!is_refusal)
              failures_.push_back(
                  concat(shared->name, '/', elements, '/', chosen.name, ": ", failure.what()));
            state.SkipWithError(is_refusal ? "the call does not take this route or tiling"
                                           : failure.what());
          }
        });
    registered->UseManualTime()->Unit(benchmark::kMicrosecond);
    if (!added.family.empty()) registered->Iterations(1);
  }
}

/// A case's variants run one after another, so only one case's data exists at a time.
workload& runner::prepared(const std::shared_ptr<bench_case>& which) {
  if (which == current_) return *workload_;
  current_.reset();
  workload_.reset();
  checked_variant_.clear();
  workload_ =
      std::make_unique<workload>(gpu_ ? std::optional<wf::gpu_policy>{*gpu_} : std::nullopt);
  if (gpu_) workload_->context = &*gpu_;
  which->prepare(*workload_);
  current_ = which;
  return *workload_;
}

void runner::require_right(workload& w) const {
  if (gpu_) gpu_->synchronize();
  if (!w.is_right()) throw std::runtime_error{"WRONG RESULT"};
}

void runner::check_once(workload& w, const std::function<void()>& run) const {
  w.reset();
  w.before();
  run();
  w.after();
  require_right(w);
}

double runner::time_in_graph(workload& w, const std::function<void()>& run) {
  check_once(w, recording{*gpu_, 1, run});
  const recording runs{*gpu_, w.runs_per_graph, run};
  runs();
  stopwatch watch{true};
  while (!watch.has_enough()) {
    w.before();
    watch.time(runs);
  }
  if (!w.accumulates) require_right(w);
  return 1e6 * watch.median() / w.runs_per_graph;
}

std::string runner::describe_launch(const variant& chosen) const {
  if (!gpu_ || chosen.is == role::peer || current_->kind == variants::single) return {};
  const wf::call_report report = (chosen.is == role::other ? tuned_ : gpu_)->last_call();
  if (report.tiling.items_per_thread == 0) return report.route;
  return concat(report.route, ' ', report.launch.grid, 'x', report.launch.block, 'x',
                report.tiling.items_per_thread);
}

void runner::run_variant(benchmark::State& state, const std::shared_ptr<bench_case>& which,
                         std::int64_t elements, const variant& chosen) {
  workload& w = prepared(which);
  const std::function<void()> run = [&] { chosen.run(w); };
  std::string launch;
  if (checked_variant_ != chosen.name) {  // also the warm-up
    if (gpu_) gpu_->release_scratch();
    chosen.set_up(w);
    check_once(w, run);
    checked_variant_ = chosen.name;
  }

  const int calls = std::max(w.host_timed_calls, 1);
  const bool is_quick = !which->family.empty();
  stopwatch watch{gpu_ && w.host_timed_calls == 0};
  for ([[maybe_unused]] auto iteration : state) {
    double seconds = 0;
    do {
      w.before();
      seconds = watch.time(run);
      if (launch.empty()) launch = describe_launch(chosen);
      w.after();
    } while (is_quick && !watch.has_enough());
    state.SetIterationTime(is_quick ? watch.median() : seconds);
  }
  if (!w.accumulates) require_right(w);

  const double microseconds = 1e6 * watch.median() / calls;
  state.counters["median_us"] = microseconds;
  state.counters["GBps"] = w.bytes / microseconds / 1e3;
  if (gpu_) state.counters["scratch_MB"] = static_cast<double>(gpu_->scratch_bytes().value()) / 1e6;
  state.SetLabel(launch);

  measurement taken{chosen.name, chosen.is, microseconds, launch};
  const bool is_compared = chosen.is == role::path || chosen.is == role::peer;
  if (gpu_ && is_compared && w.runs_per_graph > 0 && microseconds < short_call_microseconds)
    taken.graph_microseconds = time_in_graph(w, run);
  // It is 0 if it was not timed, since CSV needs the same counters in every row.
  if (gpu_) state.counters["graph_us"] = taken.graph_microseconds;
  keep(*which, elements, w, std::move(taken));
}

/// Google Benchmark runs a variant several times, and the last one counts.
void runner::keep(const bench_case& which, std::int64_t elements, const workload& w,
                  measurement taken) {
  auto result = std::find_if(results_.begin(), results_.end(), [&](const case_result& r) {
    return r.elements == elements && r.name == which.name;
  });
  if (result == results_.end())
    result = results_.insert(result, {which.name, elements, w.bytes, w.remark, {}, which.family});
  auto& all = result->measurements;
  all.erase(std::remove_if(all.begin(), all.end(),
                           [&](const measurement& m) { return m.variant == taken.variant; }),
            all.end());
  all.push_back(std::move(taken));
}

void runner::finish() {
  current_.reset();
  workload_.reset();
  if (tuned_ && options_.save_tuning) tuned_->save_tuning(*options_.save_tuning);
}

}  // namespace bench
