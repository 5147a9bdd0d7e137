// A user's program with its own functor. It runs on the GPU if there is one.
#include <iostream>
#include <vector>

#include <warpfit/warpfit.hpp>

namespace wf = warpfit;

struct square {
  __host__ __device__ int operator()(short x) const { return x * x; }
};

struct is_odd {
  __host__ __device__ bool operator()(int x) const { return x % 2 != 0; }
};

// It compiles a kernel of each family in place.
template <class Policy>
std::int64_t sum_of_squares(const Policy& policy) {
  wf::buffer<short> values{policy, 1000};
  wf::buffer<int> squares{policy, 1000};
  wf::fill(policy, values, 3);
  wf::transform(policy, values, squares, square{});
  wf::buffer<int> odd{policy, 1000};
  wf::buffer<int> offsets{policy, 2};
  wf::buffer<int> totals{policy, 10};
  const std::vector<int> all{0, static_cast<int>(wf::select(policy, squares, odd, is_odd{}))};
  wf::copy(policy, all, offsets);
  wf::fill(policy, totals, 0);
  wf::scatter_reduce(policy, values, odd, totals, wf::sum{});  // 3,000 at index 9
  wf::gather_reduce(policy, totals, odd, offsets, wf::span{squares.data(), 1}, wf::sum{});
  return wf::reduce(policy, squares, wf::sum{});
}

// The known product that has sold the most, by a lookup, a fused reduction and a top-k.
template <class Policy>
std::int64_t best_seller(const Policy& policy) {
  const auto stored = [&](const std::vector<int>& values) {
    wf::buffer<int> copy{policy, values.size()};
    wf::copy(policy, values, copy);
    return copy;
  };
  const wf::key_table<int> known{policy, stored({70, 50, 90})};
  wf::buffer<int> products{policy, 5};
  wf::lookup(policy, known, stored({90, 11, 50, 70, 50}), products);
  wf::buffer<int> totals{policy, 3};
  wf::buffer<int> highest{policy, 3};
  const auto amounts = stored({4, 99, 3, 5, 3});
  wf::reduce_by_index(policy, wf::zip(amounts, amounts), products, wf::zip(totals, highest),
                      wf::each(wf::sum{}, wf::maximum{}), wf::skip);
  wf::buffer<int> best{policy, 1};
  wf::buffer<int> position{policy, 1};
  wf::top_k(policy, totals, best, position);
  return wf::reduce(policy, position, wf::sum{});
}

int main() try {
  const bool has_gpu = wf::device_count() > 0;
  const std::int64_t total = has_gpu ? sum_of_squares(wf::context{}) : sum_of_squares(wf::host);
  std::cout << total << (has_gpu ? " on the GPU\n" : " on the host\n");
  const std::int64_t best = has_gpu ? best_seller(wf::context{}) : best_seller(wf::host);
  return total == 3000000 + 999 * 9 && best == 1 ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
