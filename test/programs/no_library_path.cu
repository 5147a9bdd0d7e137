// Built with WARPFIT_NO_LIBRARY_PATH. The calls that this file compiles are right on the automatic
// policy, and refuse library() in words.
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include <warpfit/warpfit.hpp>

namespace wf = warpfit;

namespace {

struct is_odd {
  __device__ bool operator()(unsigned value) const { return value % 2 != 0; }
};

struct number_positions {
  wf::span<unsigned> out;

  __device__ void operator()(std::int64_t i) const { out[i] = static_cast<unsigned>(i); }
  __device__ void operator()(std::int64_t segment, std::int64_t i) const {
    out[i] = static_cast<unsigned>(segment);
  }
};

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): any failure is the test's
  if (wf::device_count() == 0) return 77;
  const wf::context gpu;
  wf::buffer<unsigned> in{gpu, 3};  // a type that the archive does not have
  wf::buffer<unsigned> out{gpu, 3};
  wf::buffer<int> offsets{gpu, 4};
  wf::copy(gpu, std::vector<unsigned>{2, 1, 1}, in);
  wf::copy(gpu, std::vector<int>{0, 2, 2, 3}, offsets);

  const auto gives = [&](const std::vector<unsigned>& expected,
                         const std::function<void(wf::gpu_policy)>& call) {
    std::string refusal;
    try {
      call(gpu.library());
    } catch (const wf::argument_error& failure) {
      refusal = failure.what();
    }
    std::vector<unsigned> found(3);
    wf::fill(gpu, out, 0);
    call(gpu);
    const wf::call_report took = gpu.last_call();
    wf::copy(gpu, out, found);
    gpu.synchronize();
    std::cout << took << "; " << refusal << '\n';
    return found == expected && refusal.find("WARPFIT_NO_LIBRARY_PATH") != std::string::npos;
  };
  const wf::sum sum;
  const number_positions number{out};
  const bool is_right =
      gives({0, 1, 1}, [&](auto p) { wf::transform(p, in, out, is_odd{}); }) &&
      gives({0, 1, 2}, [&](auto p) { wf::for_each_index(p, wf::domain{3}, number); }) &&
      gives({0, 0, 2}, [&](auto p) { wf::for_each_in_segments(p, offsets, number); }) &&
      gives({1, 1, 0}, [&](auto p) { wf::select(p, in, out, is_odd{}); }) &&
      gives({4, 0, 0}, [&](auto p) { wf::reduce(p, in, wf::first(out, 1), sum); }) &&
      gives({2, 3, 4}, [&](auto p) { wf::scan(p, in, out, sum); }) &&
      gives({3, 0, 1}, [&](auto p) { wf::reduce_segments(p, in, offsets, out, sum); }) &&
      gives({0, 2, 2}, [&](auto p) { wf::scatter_reduce(p, in, in, out, sum); });
  return is_right ? 0 : 1;
}
