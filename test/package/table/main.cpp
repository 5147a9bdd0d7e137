// A user's scan, ragged take and group-by, in plain C++. They run on the GPU if there is one.
#include <iostream>
#include <string>
#include <vector>

#include <warpfit/warpfit.hpp>

namespace wf = warpfit;

template <class Policy, class Range>
auto stored(const Policy& policy, const Range& values) {
  wf::buffer<typename Range::value_type> copy{policy, static_cast<std::int64_t>(values.size())};
  wf::copy(policy, values, copy);
  policy.synchronize();
  return copy;
}

template <class Policy, class T>
bool holds(const Policy& policy, const wf::buffer<T>& actual, const std::vector<T>& expected) {
  std::vector<T> copy(expected.size());
  wf::copy(policy, actual, copy);
  policy.synchronize();
  return copy == expected;
}

template <class Policy>
bool is_right(const Policy& policy) {
  const auto lengths = stored(policy, std::vector{3, 5, 4});
  wf::buffer<int> offsets{policy, 4};
  wf::scan(policy, lengths, offsets, wf::sum{}, wf::exclusive);

  const auto text = stored(policy, std::string{"redgreenblue"});
  const auto rows = stored(policy, std::vector{2, 0});
  wf::buffer<char> taken{policy, 7};
  wf::buffer<int> taken_offsets{policy, 3};
  wf::gather_segments(policy, text, offsets, rows, taken, taken_offsets);

  const auto keys = stored(policy, std::vector<std::int64_t>{71, -5, 71});
  wf::buffer<int> ids{policy, 3};
  wf::buffer<std::int64_t> distinct{policy, 3};
  wf::buffer<int> totals{policy, wf::factorize(policy, keys, ids, distinct)};
  wf::reduce_by_index(policy, lengths, ids, totals, wf::sum{});

  return holds(policy, offsets, {0, 3, 8, 12}) &&
         holds(policy, taken, {'b', 'l', 'u', 'e', 'r', 'e', 'd'}) && holds(policy, totals, {7, 5});
}

int main() try {
  const bool has_gpu = wf::device_count() > 0;
  const bool passed = has_gpu ? is_right(wf::context{}) : is_right(wf::host);
  std::cout << (passed ? "right" : "wrong") << (has_gpu ? " on the GPU\n" : " on the host\n");
  return passed ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
