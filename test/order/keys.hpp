// Keys for the tests of order/, and their order, written without the library's codes.
#pragma once

#include <cmath>
#include <numeric>

#include "support/counts.hpp"
#include "support/scratch.hpp"

namespace test {

template <class T>
bool is_below(T a, T b) {
  if constexpr (wf::detail::is_real<T>) {
    const auto x = wf::detail::convert<double>(a);
    const auto y = wf::detail::convert<double>(b);
    return !std::isnan(x) && (std::isnan(y) || x < y);
  } else {
    return a < b;
  }
}

// Any bits, few different keys or close ones; shuffled or sorted either way; often with the keys
// that are equal but differ in their bits.
template <class T>
std::vector<T> draw_keys(dice& random, int64_t size) {
  std::vector<uint64_t> pool(random.one_in(2) ? size + 1 : 1 + random.size(size));
  const uint64_t base = random.engine()();
  const bool are_close = random.one_in(4);
  for (uint64_t& bits : pool) bits = are_close ? base + random.between(0, size) : random.engine()();
  const uint64_t sign = uint64_t{1} << (8 * sizeof(T) - 1);
  const uint64_t infinity = wf::detail::infinity_bits<T>;
  const uint64_t edges[] = {0,           sign, sign - 1, ~uint64_t{0}, infinity, infinity | sign,
                            infinity + 1};
  const bool has_edges = random.one_in(2);
  std::vector<T> keys(size);
  for (T& key : keys) {
    const uint64_t dealt = random.engine()();
    const uint64_t bits = has_edges && dealt % 8 == 0 ? edges[dealt / 8 % std::size(edges)]
                                                      : pool[dealt / 8 % pool.size()];
    std::memcpy(static_cast<void*>(&key), &bits, sizeof key);
  }
  if (random.one_in(4)) std::stable_sort(keys.begin(), keys.end(), is_below<T>);
  if (random.one_in(2)) std::reverse(keys.begin(), keys.end());
  return keys;
}

// The positions, sorted stably within each segment.
inline std::vector<int64_t> order_by(int64_t size, const std::vector<int64_t>& offsets,
                                     const std::function<bool(int64_t, int64_t)>& is_before) {
  std::vector<int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t s = 1; s < offsets.size(); ++s)
    std::stable_sort(order.begin() + offsets[s - 1], order.begin() + offsets[s], is_before);
  return order;
}

template <class T>
std::vector<int64_t> order_of(const std::vector<T>& keys, const std::vector<int64_t>& offsets,
                              bool is_descending) {
  return order_by(static_cast<int64_t>(keys.size()), offsets, [&](int64_t a, int64_t b) {
    return is_descending ? is_below(keys[b], keys[a]) : is_below(keys[a], keys[b]);
  });
}

inline auto direction(bool is_descending) { return is_descending ? wf::descending : wf::ascending; }

}  // namespace test
