#include <warpfit/runtime/dispatch/gpu_call.hpp>

#include <algorithm>
#include <memory>
#include <optional>

#include <warpfit/runtime/dispatch/arguments.hpp>

#include "runtime/context/state.hpp"
#include "runtime/dispatch/loaded_kernel.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit::detail {

gpu_call::gpu_call(gpu_policy policy, const char* operation, const route& way,
                   const thresholds& card)
    : policy_{policy},
      operation_{operation},
      way_{&way},
      card_{card},
      graph_{state_of(policy).storage.serve(operation, state_of(policy).queue())},
      faults_{&state_of(policy).on_device->faults, operation, ++state_of(policy).calls},
      workspace_used_{state_of(policy).kept_workspace} {
  start_keeping_scratch(policy);
}

gpu_call::gpu_call(gpu_policy policy, const char* operation)
    : gpu_call{policy, operation, routes::tiles, thresholds_for(policy.device(), {})} {}

gpu_call::~gpu_call() { release_kept_scratch(policy_); }

void gpu_call::keep_scratch() {
  state_of(policy_).kept_workspace = workspace_used_;
  state_of(policy_).storage.keep(faults_.call);
}

void start_keeping_scratch(gpu_policy policy) noexcept { ++state_of(policy).keepers; }

void release_kept_scratch(gpu_policy policy) noexcept {
  context_state& state = state_of(policy);
  if (--state.keepers != 0) return;
  state.kept_workspace = 0;
  std::optional<device_guard> guard;
  if (state.storage.has_taken()) guard.emplace(state.device.ordinal);
  state.storage.end_operation();
}

void run_ahead(gpu_policy policy, const char* operation,
               const std::function<void(gpu_call&)>& work) {
  const device_guard guard{policy.device().ordinal};
  gpu_call gpu{policy.automatic(), operation};
  work(gpu);
  gpu.keep_scratch();
}

void run_aside(gpu_policy policy, const std::function<void(gpu_policy)>& work) {
  const auto restore = [report = state_of(policy).last_call, choice = state_of(policy).open_choice,
                        survey =
                            std::exchange(state_of(policy).survey, nullptr)](context_state* state) {
    state->last_call = report;
    state->open_choice = choice;
    state->survey = survey;
  };
  const std::unique_ptr<context_state, decltype(restore)> at_end{&state_of(policy), restore};
  work(policy.path() == path::library ? policy.library() : policy.automatic());
}

cudaStream_t gpu_call::stream() {
  follows_kernel_ = false;
  return state_of(policy_).queue();
}

std::byte* gpu_call::scratch_block(byte_count bytes) {
  context_memory& storage = state_of(policy_).storage;
  if (bytes.value() > fixed_workspace_bytes - workspace_used_)
    return storage.take(operation_, faults_.call, bytes);
  return storage.workspace(operation_) +
         std::exchange(workspace_used_, workspace_used_ + bytes.value());
}

const std::byte* gpu_call::source_of_copy(span<const std::byte> in, const std::byte* out) {
  if (graph_ == nullptr || in.empty() || in.data() == out) return in.data();
  const std::byte* source = is_pageable(policy_, in.data()) ? graph_->source_for(in) : in.data();
  if (is_pageable(policy_, out)) graph_->note_written({out, in.size()});
  return source;
}

// The function is looked up at each launch, because the shared library that held it may have been
// unloaded. warpfit's own configurations are known to be valid, so the checks of wf::launch run
// beforehand only for a caller's tiling. They also run after a failed launch, to explain it.
void gpu_call::launch_own(kernel_ref kernel, const launch_config& config, void** arguments) {
  const bool may_overlap = std::exchange(overlaps_, false);
  if (config.empty()) {
    carried_ = {};
    return;
  }
  const loaded_kernel loaded{operation_, device(), kernel};
  if (policy_.tiling() != tiling{}) loaded.prepare(config);
  loaded.allow_shared(config.shared);
  const CUresult result = try_launch(loaded.function(), config, state_of(policy_).queue(),
                                     arguments, may_overlap && loaded.can_await());
  follows_kernel_ = true;
  if (result == CUDA_SUCCESS) return;
  loaded.prepare(config);
  loaded.check(result, concat("the launch with ", config).c_str());
}

std::uint64_t* gpu_call::zeroed_words(std::int64_t count) {
  if (count <= context_memory::zeroed_count - zeroed_used_)
    return state_of(policy_).storage.zeroed_words(operation_) +
           std::exchange(zeroed_used_, zeroed_used_ + count);
  const auto [words] = scratch(room_for<std::uint64_t>{count});
  zero(words, bytes_of<std::uint64_t>(count));
  return words;
}

tiling gpu_call::choose_tiling(const tiling_rules& rules) {
  return state_of(policy_).last_call.tiling = complete_tiling(operation_, policy_.tiling(), rules);
}

accepted_values gpu_call::blocks_of(kernel_ref kernel) const {
  const loaded_kernel loaded{operation_, device(), kernel};
  return {1, static_cast<int>(loaded.limits().max_block_threads)};
}

std::int64_t gpu_call::resident_blocks(kernel_ref kernel, int block_threads, byte_count shared) {
  std::int64_t& known =
      state_of(policy_).resident_blocks[{kernel.handle, block_threads, shared.value()}];
  if (known == 0) {
    const loaded_kernel loaded{operation_, device(), kernel};
    known = std::max<std::int64_t>(loaded.resident_blocks(block_threads, shared), 1) *
            device().multiprocessors;
  }
  return known;
}

tiled_launch gpu_call::size_launch(const tiling& chosen, std::int64_t tiles,
                                   std::int64_t most_blocks, byte_count shared) {
  const std::int64_t usual = std::min<std::int64_t>(std::min<std::int64_t>(tiles, most_blocks),
                                                    device().limits.max_grid.x);
  const grid_dims grid{chosen.grid_blocks != 0 && tiles != 0 ? chosen.grid_blocks : usual};
  const launch_config config{grid, block_dims{chosen.block_threads}, shared};
  state_of(policy_).last_call.launch = config;
  return {config, {tiles, config.grid.x, chosen.loop}};
}

const launch_config& gpu_call::as_main(const launch_config& config) {
  context_state& state = state_of(policy_);
  if (state.open_choice.call == 0) state.last_call.launch = config;
  return state.open_choice.second_launch = config;
}

void gpu_call::hand_to(const route& way) {
  way_ = &way;
  state_of(policy_).last_call.route = way.name;
}

void gpu_call::hand_to_recalled(const route& way) {
  hand_to(way);
  state_of(policy_).last_call.reason =
      "the device chose the route, from an earlier call's sample of these indices";
}

verdict_slot gpu_call::let_device_choose(const route& first, const route& second) {
  context_state& state = state_of(policy_);
  state.open_choice = {faults_.call, first.name, second.name};
  return {&state.mailbox->verdict, &state.on_device->latest_verdict, faults_.call};
}

launch_config gpu_call::one_thread_each(std::int64_t count, int block_threads) const {
  fit_options options;
  options.block = block_dims{block_threads};
  return fit(domain{count}, device().limits, options);
}

}  // namespace warpfit::detail
