// A user's program with its own functor. It runs on the GPU if there is one.
#include <iostream>

#include <warpfit/warpfit.hpp>

namespace wf = warpfit;

struct square {
  __host__ __device__ int operator()(short x) const { return x * x; }
};

template <class Policy>
std::int64_t sum_of_squares(const Policy& policy) {
  wf::buffer<short> values{policy, 1000};
  wf::buffer<int> squares{policy, 1000};
  wf::fill(policy, values, 3);
  wf::transform(policy, values, squares, square{});
  return wf::reduce(policy, squares, wf::sum{});
}

int main() try {
  const bool has_gpu = wf::device_count() > 0;
  const std::int64_t total = has_gpu ? sum_of_squares(wf::context{}) : sum_of_squares(wf::host);
  std::cout << total << (has_gpu ? " on the GPU\n" : " on the host\n");
  return total == 9000 ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
