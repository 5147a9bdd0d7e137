#include <warpfit/runtime/detail/dispatch.hpp>

#include <nvtx3/nvToolsExt.h>

#include "runtime/context_state.hpp"
#include "runtime/guards.hpp"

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

void run_path(gpu_policy policy, const erased_call& call, const char* reason) {
  state_of(policy).last_call = {call.name, policy.path(), {}, {grid_dims{0}, block_dims{}}, reason};
  gpu_call gpu{policy, call.name};
  cudaGetLastError();  // CUB would report another caller's stale error as its own
  try {
    (policy.path() == path::library ? call.library : call.custom)(gpu, call.call);
  } catch (const cuda_error& failure) {
    if (failure.code() == cudaErrorNoKernelImageForDevice ||
        failure.code() == cudaErrorInvalidDeviceFunction) {
      throw_wrong_architecture(call, policy.device(), failure.code());
    }
    throw;
  }
}

bool try_path(gpu_policy policy, const erased_call& call, const char* reason) {
  return is_taken([&] { run_path(policy, call, reason); });
}

tuning_key key_of(const context_state& state, const erased_call& call) {
  return {state.device.name, call.name, call.signature(call.call), bits_of(call.work)};
}

void run_automatic(gpu_policy policy, const erased_call& call) {
  context_state& state = state_of(policy);
  const gpu_policy first = call.prefers_library ? policy.library() : policy.custom();
  const gpu_policy second = call.prefers_library ? policy.custom() : policy.library();
  const char* reason = "the default for these types and sizes";
  if (state.defaults_seen != nullptr) {
    (*state.defaults_seen)[key_of(state, call)] = {first.path(), {}};
  } else if (!state.tuning.empty()) {
    if (const auto tuned = state.tuning.find(key_of(state, call)); tuned != state.tuning.end()) {
      if (try_path(tuned->second.applied_to(policy), call,
                   "tuned for these types and this size class"))
        return;
      reason = "the default, since the tuned choice cannot run this call";
    }
  }
  if (try_path(first, call, reason)) return;
  if (try_path(second, call, "the default path lacks scratch or cannot run this call")) return;
  run_path(first, call, reason);  // to throw the default path's own error
}

}  // namespace

void dispatch_erased(gpu_policy policy, const erased_call& call) {
  const nsight_range range{call.name};
  const device_guard guard{policy.device().ordinal};
  if (policy.path() == path::automatic) return run_automatic(policy, call);
  run_path(policy, call, "the caller's choice");
}

}  // namespace warpfit::detail
