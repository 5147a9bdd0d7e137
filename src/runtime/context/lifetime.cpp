// The beginning and the end of a context's state.
#include <list>
#include <mutex>

#include "runtime/context/state.hpp"
#include "runtime/errors/driver.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit::detail {
namespace {

/// A state, and the CUDA context that its handles belong to.
class ending_state {
 public:
  explicit ending_state(context_state* state) : state_{state} {
    driver().current_context(&owner_);
    driver().context_id(owner_, &owner_id_);
  }

  bool has_graphs() const { return state_->storage.has_graphs(); }

  /// Frees all that no graph uses, and the state itself if no graph is left. Returns false if it
  /// has to be called again later. The state is leaked on purpose if freeing would wait for ever,
  /// or if cudaDeviceReset has invalidated its handles, which may now name other objects.
  bool try_to_end() const noexcept {  // NOLINT(bugprone-exception-escape): the driver is known
    unsigned long long id = 0;
    if (driver().context_id(owner_, &id) != CUDA_SUCCESS || id != owner_id_) return true;
    const device_guard guard{state_->device.ordinal};
    const relaxed_capture relaxed;
    if (state_->is_stuck()) return true;
    if (state_->storage.close()) {
      state_->print_any_fault();
      if (has_graphs()) return false;
      state_->storage.close();  // CUDA may have let go of the last graph meanwhile
    }
    delete state_;
    return true;
  }

 private:
  context_state* state_;
  CUcontext owner_ = nullptr;
  unsigned long long owner_id_ = 0;
};

/// The states of destroyed contexts whose graphs still exist. The callback that reports a graph's
/// end may not call CUDA, so it cannot free them. They are checked instead whenever a context is
/// created or destroyed.
class outlived_states {
 public:
  /// The list is never destroyed, because a static context could outlive it.
  static outlived_states& all() {
    static auto* const states = new outlived_states;
    return *states;
  }

  void add(const ending_state& state) {
    const std::lock_guard lock{mutex_};
    states_.push_back(state);
  }

  void sweep() {
    const std::lock_guard lock{mutex_};
    states_.remove_if([](const ending_state& s) { return !s.has_graphs() && s.try_to_end(); });
  }

 private:
  std::mutex mutex_;
  std::list<ending_state> states_;
};

}  // namespace

std::shared_ptr<context_state> make_context_state(cudaStream_t stream) {
  const relaxed_capture relaxed;
  outlived_states::all().sweep();
  auto* state = new context_state{stream};
  return {state, [ending = ending_state{state}](context_state* /*the same*/) {
            outlived_states::all().sweep();
            if (!ending.try_to_end()) outlived_states::all().add(ending);
          }};
}

}  // namespace warpfit::detail
