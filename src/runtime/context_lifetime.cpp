// The beginning and the end of a context's state.
#include <list>
#include <mutex>

#include "runtime/context_state.hpp"
#include "runtime/guards.hpp"

namespace warpfit::detail {
namespace {

/// Frees all of the state that no graph uses, and if that is all of it, the state itself.
bool try_to_end(context_state* state) noexcept {
  const device_guard guard{state->device.ordinal};
  const relaxed_capture relaxed;
  if (state->is_stuck()) return true;  // freeing would wait for ever, so it is leaked
  const bool is_usable = state->storage.close();
  if (is_usable) state->print_any_fault();
  if (is_usable && state->storage.has_graphs()) return false;
  if (is_usable) state->storage.close();  // CUDA may have let go of the last graph meanwhile
  delete state;
  return true;
}

/// The states of contexts that their graphs have outlived. CUDA forbids its own calls where it says
/// that a graph is gone, so they are looked at whenever a context begins or ends.
class outlived_states {
 public:
  /// It is never destroyed, since a context may be a static object too.
  static outlived_states& all() {
    static auto* const states = new outlived_states;
    return *states;
  }

  void add(context_state* state) {
    const std::lock_guard lock{mutex_};
    states_.push_back(state);
  }

  void sweep() {
    const std::lock_guard lock{mutex_};
    states_.remove_if([](context_state* s) { return !s->storage.has_graphs() && try_to_end(s); });
  }

 private:
  std::mutex mutex_;
  std::list<context_state*> states_;
};

}  // namespace

std::shared_ptr<context_state> make_context_state(cudaStream_t stream) {
  const relaxed_capture relaxed;
  outlived_states::all().sweep();
  return {new context_state{stream}, [](context_state* state) {
            outlived_states::all().sweep();
            if (!try_to_end(state)) outlived_states::all().add(state);
          }};
}

}  // namespace warpfit::detail
