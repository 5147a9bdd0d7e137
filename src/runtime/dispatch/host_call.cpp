#include <warpfit/runtime/dispatch/host_call.hpp>

#include <pthread.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#ifdef _OPENMP
#include <omp.h>
#include <thrust/system/omp/execution_policy.h>
#else
#include <thrust/system/cpp/execution_policy.h>
#endif

#include <cstring>
#include <exception>
#include <mutex>

#include <warpfit/core/error.hpp>

namespace warpfit::detail {
namespace {

// OpenMP's threads do not survive a fork, but GNU's runtime would still wait for them, so a forked
// child runs its loops serially. The program's own loops may have started those threads, so the
// handler is registered at startup rather than on first use.
bool is_forked_child = false;
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });

}  // namespace

void refuse_device_lambdas(const char* operation, const std::type_info& type) {
  if (std::strstr(type.name(), "__nv_dl_wrapper_t") != nullptr)
    refuse(operation, "a __device__ lambda cannot run on wf::host; make it __host__ __device__");
}

int parallel_threads() {
#ifdef _OPENMP
  return is_forked_child ? 1 : omp_get_max_threads();
#else
  return 1;
#endif
}

void run_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  if (is_forked_child) {
    for (std::int64_t i = 0; i < count; ++i) task(i);
    return;
  }
#ifdef _OPENMP
  const auto& system = thrust::omp::par;
#else
  const auto& system = thrust::cpp::par;
#endif
  // An exception that left an OpenMP thread would end the program.
  std::exception_ptr failure;
  std::once_flag first_failure;
  thrust::for_each_n(system, thrust::counting_iterator<std::int64_t>{0}, count,
                     [&](std::int64_t i) {
                       try {
                         task(i);
                       } catch (...) {
                         std::call_once(first_failure, [&] { failure = std::current_exception(); });
                       }
                     });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace warpfit::detail
