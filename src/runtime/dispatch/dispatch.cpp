#include <warpfit/runtime/dispatch/dispatch.hpp>
#include <warpfit/runtime/dispatch/views.hpp>

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <exception>

#include <warpfit/runtime/dispatch/room_check.hpp>

#include "runtime/context/state.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit::detail {
namespace {

class nsight_range {
 public:
  explicit nsight_range(const char* name) {
    static nvtxDomainRegistration* const warpfit_domain = nvtxDomainCreateA("warpfit");
    domain_ = warpfit_domain;
    nvtxEventAttributes_t attributes{};
    attributes.version = NVTX_VERSION;
    attributes.size = sizeof attributes;
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = name;
    nvtxDomainRangePushEx(domain_, &attributes);
  }
  nsight_range(const nsight_range&) = delete;
  nsight_range& operator=(const nsight_range&) = delete;
  nsight_range(nsight_range&&) = delete;
  nsight_range& operator=(nsight_range&&) = delete;
  ~nsight_range() { nvtxDomainRangePop(domain_); }

 private:
  nvtxDomainHandle_t domain_;
};

[[noreturn]] void throw_wrong_architecture(const erased_call& call, const device_info& device,
                                           cudaError_t code) {
  std::string built;
  for (const int architecture : call.architectures) {
    built += concat(built.empty() ? "" : ", ", architecture / 10);
  }
  throw cuda_error{concat("wf::", call.name, ": the code was built for architecture ", built,
                          ", but ", device.name, " has architecture ", device.compute_capability,
                          "; rebuild with -DCMAKE_CUDA_ARCHITECTURES=", device.compute_capability),
                   code};
}

/// Tries one call's routes in order, until one of them runs.
class dispatcher {
 public:
  dispatcher(gpu_policy policy, const erased_call& call)
      : state_{state_of(policy)},
        call_{call},
        card_{thresholds_for(state_.device, call.architectures)},
        ranked_{call.rank(call.call, card_)} {
    ranked_.rule_out([&](const route& way) {
      return (way.path == path::library && !call.has_library_path) ||
             (call.has_views && !way.reads_views);
    });
  }

  void run_automatic(gpu_policy policy) {
    const char* reason = "the default for these types and sizes";
    is_request_ = false;
    if (state_.survey != nullptr) {
      note_defaults(*state_.survey);
    } else if (const tuning_choice* tuned = find_tuned()) {
      if (try_routes(tuned->applied_to(policy), "tuned for these types and this size class"))
        return;
      first_refusal_ = nullptr;
      reason = "the default, since the tuned choice cannot run this call";
    }
    run(policy, reason);
  }

  void run(gpu_policy policy, const char* reason) {
    if (try_routes(policy, reason)) return;
    if (first_refusal_) std::rethrow_exception(first_refusal_);
    if (!call_.has_library_path && asks_for_library(policy)) refuse_library_path(call_.name);
    std::string names;
    for (const auto& [way, can_run] : ranked_) {
      if (can_run) names += concat(names.empty() ? "" : ", ", way->name);
    }
    const char* forced = forced_route(policy);
    refuse<path_refused>(call_.name,
                         forced == nullptr ? concat("no route of the ", policy.path(), " path fits")
                         : ranked_.find(forced) == nullptr
                             ? concat("there is no route \"", forced, '"')
                             : concat("the route \"", forced, "\" does not fit these arguments"),
                         "; this call can take ", names);
  }

 private:
  bool asks_for_library(gpu_policy policy) const {
    const char* forced = forced_route(policy);
    const ranking::entry* named = forced != nullptr ? ranked_.find(forced) : nullptr;
    return (named != nullptr ? named->way->path : policy.path()) == path::library;
  }

  bool allows(gpu_policy policy, const route& way) const {
    if (way.is_on_request && !is_request_) return false;
    if (const char* forced = forced_route(policy)) return way.is(forced);
    return policy.path() == path::automatic ||
           (policy.path() == way.path && (way.takes_tiling || policy.tiling() == tiling{}));
  }

  /// A route turns a call down before it writes anything, so the next can be tried.
  bool try_routes(gpu_policy policy, const char* reason) {
    const auto note_refusal = [&](const char* why) {
      if (first_refusal_) return;
      first_refusal_ = std::current_exception();
      reason = why;
    };
    for (const auto& [way, can_run] : ranked_) {
      if (!can_run || !allows(policy, *way)) continue;
      try {
        take(policy, *way, reason);
        return true;
      } catch (const path_refused&) {
        note_refusal("the preferred route cannot run this call");
      } catch (const scratch_exhausted&) {
        note_refusal("the preferred route lacks scratch: memory is full, or the limit is too low");
      }
    }
    return false;
  }

  void take(gpu_policy policy, const route& way, const char* reason) {
    state_.last_call = {call_.name, way.path, {}, {grid_dims{0}, block_dims{}}, reason, way.name};
    state_.open_choice = {};
    gpu_call gpu{policy, call_.name, way, card_};
    try {
      call_.on_gpu(gpu, call_.call);
      launch_pending_checks(gpu);
    } catch (const cuda_error& failure) {
      if (failure.code() == cudaErrorNoKernelImageForDevice ||
          failure.code() == cudaErrorInvalidDeviceFunction) {
        throw_wrong_architecture(call_, state_.device, failure.code());
      }
      throw;
    }
  }

  tuning_key key() const {
    return {state_.device.name, call_.name, call_.signature(call_.call), bits_of(call_.work)};
  }

  const tuning_choice* find_tuned() const {
    if (state_.tuning.empty()) return nullptr;
    const auto found = state_.tuning.find(key());
    return found == state_.tuning.end() ? nullptr : &found->second;
  }

  void note_defaults(tuning_survey& survey) const {
    for (const auto& [way, can_run] : ranked_) {
      if (!can_run || way->is_on_request) continue;
      survey.defaults.try_emplace(key(), tuning_choice{way->path});
      const auto is_same = [name = way->name](const route* seen) { return seen->is(name); };
      if (std::none_of(survey.routes.begin(), survey.routes.end(), is_same))
        survey.routes.push_back(way);
    }
  }

  context_state& state_;
  const erased_call& call_;
  thresholds card_;
  ranking ranked_;
  std::exception_ptr first_refusal_;
  bool is_request_ = state_.survey == nullptr;  // whether the caller chose the policy
};

}  // namespace

void refuse_library_path(const char* operation) {
  refuse<path_refused>(operation,
                       "this call was compiled with WARPFIT_NO_LIBRARY_PATH, which leaves out its "
                       "Thrust/CUB routes; pass the context itself or custom()");
}

view_use choose_view_use(gpu_policy policy, const ranking& ranked, bool prefers_memory) {
  const char* forced = forced_route(policy);
  const auto serves = [&](const ranking::entry& entry) {
    return entry.can_run && entry.way->reads_views &&
           (forced != nullptr ? entry.way->is(forced) : policy.path() != path::library);
  };
  if (std::none_of(ranked.begin(), ranked.end(), serves)) return view_use::stored;
  const bool is_free = forced == nullptr && policy.tiling() == tiling{};
  return prefers_memory && is_free ? view_use::stored_if_room : view_use::in_kernel;
}

void dispatch_erased(gpu_policy policy, const erased_call& call) {
  const nsight_range range{call.name};
  const device_guard guard{policy.device().ordinal};
  dispatcher way{policy, call};
  if (policy.path() == path::automatic && forced_route(policy) == nullptr)
    return way.run_automatic(policy);
  way.run(policy, "the caller's choice");
}

}  // namespace warpfit::detail
