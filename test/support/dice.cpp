#include "support/dice.hpp"

#include <algorithm>
#include <cmath>

#include "patterns/indices.hpp"

namespace test {

int64_t dice::between(int64_t least, int64_t most) {
  return least + static_cast<int64_t>(engine_() % (static_cast<std::uint64_t>(most - least) + 1));
}

int64_t dice::width() {
  if (favours_windows_) return between(1, 4);
  return pick<int64_t>({1, 2, 3, 4, 8, 16, 33, 128, between(1, 1300)});
}

int64_t dice::size(int64_t most) {
  if (favours_windows_) return between(most / 2, most);
  const int64_t power = int64_t{1} << between(0, std::min(wf::detail::bits_of(most), 62));
  return std::clamp<int64_t>(one_in(3) ? power + between(-2, 2) : between(power / 2, power), 0,
                             most);
}

std::vector<int64_t> dice::indices(int64_t size, int64_t table_size) {
  using bench::spread;
  const bool is_scattered = favours_windows_ || one_in(4);
  const auto kind =
      is_scattered ? spread::uniform : static_cast<spread>(between(0, bench::spread_count - 1));
  const bench::index_pattern pattern{kind, size, table_size, between(1, 99),
                                     static_cast<int>(between(0, bench::largest_seed))};
  const int64_t stretch = one_in(3) ? between(0, size) : size;
  const int64_t home = between(0, table_size - 1);
  std::vector<int64_t> drawn(size);
  for (int64_t i = 0; i < size; ++i)
    drawn[i] = i >= stretch && i < stretch + size / 4 ? (home + i % 3) % table_size : pattern(i);
  return drawn;
}

int64_t dice::spoil(std::vector<int64_t>& indices, int64_t table_size) {
  const auto count = static_cast<int64_t>(indices.size());
  int64_t first = -1;
  for (int64_t left = count == 0 ? 0 : 1 + size(count / (favours_windows_ ? 16 : 2)); left > 0;
       --left) {
    const int64_t position = between(0, count - 1);
    indices[position] = pick<int64_t>({-1, table_size, INT32_MAX, INT32_MIN, table_size + 77});
    first = first < 0 ? position : std::min(first, position);
  }
  return first;
}

std::vector<int64_t> dice::offsets(int64_t total, int64_t most_segments) {
  std::vector<int64_t> drawn(size(most_segments) + 1);
  const int64_t kind = between(0, 3);
  const int64_t begin = one_in(3) ? between(0, total) : 0;
  const int64_t end = one_in(3) ? between(begin, total) : total;
  const int64_t spot = between(begin, end);
  for (int64_t& offset : drawn) {
    offset = between(begin, end);
    if (kind == 0) offset = begin + size(end - begin);
    if (kind == 1 && !one_in(100)) offset = pick({begin, spot, end});
  }
  drawn.front() = begin;
  drawn.back() = end;
  std::sort(drawn.begin(), drawn.end());
  return drawn;
}

wf::tiling dice::tiling() {
  return {pick({0, 7, 32, 64, 96, 256, 343, 1024}), pick({0, 0, 1, 2, 3, 4, 8, 16, 48}),
          pick({0, 0, 1, 2, 7, 37, 1000}), pick({wf::loop::grid_stride, wf::loop::block_stride})};
}

double dice::floating(int digits, int64_t least_exponent, int64_t most_exponent) {
  const std::uint64_t bits = engine_();
  const auto significand = static_cast<double>((bits | uint64_t{1} << 63) >> (64 - digits));
  return std::ldexp((bits & 1) != 0 ? significand : -significand,
                    static_cast<int>(between(least_exponent, most_exponent)) - digits);
}

void dice::fill_bytes(void* to, int64_t bytes) {
  std::generate_n(static_cast<unsigned char*>(to), bytes,
                  [&] { return static_cast<unsigned char>(engine_()); });
}

}  // namespace test
