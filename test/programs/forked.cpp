// Host calls before a fork leave the child both the GPU and wf::host.
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include <warpfit/elementwise/fill.hpp>
#include <warpfit/reduce/reduce.hpp>

namespace wf = warpfit;

namespace {

constexpr int million = 1000000;

bool sums_on_host() {
  return wf::reduce(wf::host, std::vector<int>(million, 1), wf::sum{}) == million;
}

bool sums_on_any_gpu() {
  int devices = 0;
  const cudaError_t code = cudaGetDeviceCount(&devices);
  if (code != cudaSuccess) return code != cudaErrorInitializationError;
  const wf::context gpu;
  wf::buffer<int> ones{gpu, million};
  wf::fill(gpu, ones, 1);
  return wf::reduce(gpu, ones, wf::sum{}) == million;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): any failure is the test's
  if (!sums_on_host()) return 1;
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);  // a child that hangs fails the test
    _exit(sums_on_any_gpu() && sums_on_host() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0 && sums_on_host() ? 0 : 1;
}
