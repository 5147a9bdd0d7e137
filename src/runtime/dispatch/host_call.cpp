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

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <mutex>

#include <warpfit/core/error.hpp>

namespace warpfit::detail {
namespace {

/// Whether the process has come from a fork, with no exec since. Linux has a flag for that in the
/// seventh field after the program's name.
bool has_been_forked() noexcept {
  constexpr unsigned forked_without_exec = 0x40;
  char line[512] = {};
  if (std::FILE* file = std::fopen("/proc/self/stat", "r")) {
    line[std::fread(line, 1, sizeof line - 1, file)] = 0;
    std::fclose(file);
  }
  const char* field = std::strrchr(line, ')');
  for (int k = 0; k < 7 && field != nullptr; ++k) field = std::strchr(field + 1, ' ');
  return field != nullptr && (std::strtoul(field, nullptr, 10) & forked_without_exec) != 0;
}

// OpenMP's threads do not survive a fork, but GNU's runtime would still wait for them, so a forked
// child runs its loops serially. The program's own loops may have started those threads, so the
// handler is registered at startup rather than on first use. A shared library may even be loaded
// after the fork.
bool is_forked_child = has_been_forked();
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
