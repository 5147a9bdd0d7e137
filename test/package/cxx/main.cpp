// A user's program in plain C++. It runs on the GPU if there is one.
#include <iostream>
#include <vector>

#include <warpfit/warpfit.hpp>

namespace wf = warpfit;

template <class Policy>
float gather_and_sum(const Policy& policy) {
  wf::buffer<float> table{policy, 4};
  wf::buffer<int> indices{policy, 3};
  wf::buffer<float> out{policy, 3};
  wf::copy(policy, std::vector<float>{10, 20, 30, 40}, table);
  wf::copy(policy, std::vector{3, 0, 3}, indices);
  wf::gather(policy, table, indices, out);
  return wf::reduce(policy, out, wf::sum{});
}

int main() try {
  const bool has_gpu = wf::device_count() > 0;
  const float total = has_gpu ? gather_and_sum(wf::context{}) : gather_and_sum(wf::host);
  std::cout << total << (has_gpu ? " on the GPU\n" : " on the host\n");
  return total == 90 ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
