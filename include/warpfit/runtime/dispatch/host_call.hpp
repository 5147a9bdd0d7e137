// What an operation's host path works with.
#pragma once

#include <cstdint>
#include <functional>
#include <typeinfo>

#include <warpfit/core/count.hpp>
#include <warpfit/runtime/errors/fault.hpp>

namespace warpfit::detail {

class host_call {
 public:
  explicit host_call(const char* operation) : operation_{operation} {}
  host_call(const host_call&) = delete;
  host_call& operator=(const host_call&) = delete;
  host_call(host_call&&) = delete;
  host_call& operator=(host_call&&) = delete;
  ~host_call() = default;

  fault_reporter faults() { return {&log_, operation_}; }

  void throw_any_fault() const {
    if (log_.priority != 0) throw_fault(mailbox_.found);
  }

 private:
  const char* operation_;
  fault_mailbox mailbox_{};
  fault_log log_{0, 0, 0, 0, &mailbox_};
};

/// Runs task(i) for every i below `count`, on Thrust's OpenMP system. It is defined in the library,
/// because Thrust's headers are slow to compile.
void run_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& task);

/// The threads that run_in_parallel has.
int parallel_threads();

/// Throws if the type's mangled name shows that it holds a __device__ lambda. nvcc lets the host
/// call such a lambda, but the call does nothing.
void refuse_device_lambdas(const char* operation, const std::type_info& type);

inline namespace WARPFIT_ABI {

template <class T>
void require_callable_on_host([[maybe_unused]] const char* operation) {
#ifdef __CUDACC__
  refuse_device_lambdas(operation, typeid(T));
#endif
}

/// The fewest elements that are worth handing to another thread.
inline constexpr std::int64_t host_grain = 16384;

inline int host_threads() {
#ifdef _OPENMP
  return parallel_threads();
#else
  return 1;
#endif
}

/// Calls f(begin, end) for ranges of `grain` indices that cover [0, count), in parallel.
template <class F>
void for_each_range(std::int64_t count, std::int64_t grain, F f) {
  if (count <= grain) return f(std::int64_t{0}, count);
  const auto task = [&](std::int64_t range) {
    f(range * grain, cuda::std::min<std::int64_t>((range + 1) * grain, count));
  };
#ifdef _OPENMP
  run_in_parallel(cuda::ceil_div(count, grain), std::ref(task));
#else
  for (std::int64_t range = 0; range * grain < count; ++range) task(range);
#endif
}

/// Calls f(i) for every i below `count`, in parallel.
template <class F>
void for_each(host_call& /*call*/, std::int64_t count, F f) {
  detail::for_each_range(count, host_grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) f(i);
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
