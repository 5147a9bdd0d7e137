// The patterns of indices that the benchmark and the tests use. Each is a pure function of the
// position, for any number of entries and any table below 2^31 rows.
#pragma once

#include <cmath>
#include <cstdint>

#include <warpfit/core/count.hpp>

#include "patterns/random.hpp"

namespace bench {

enum class spread {
  uniform,
  zipf,         ///< a frequency of 1 / rank, with the ranks spread over the table
  ranked_zipf,  ///< the same, where the index is the rank
  equal,        ///< one index throughout
  consecutive,  ///< 0, 1, 2 and so on, again from 0 at the table's end
  sorted,       ///< rising, with random repeats and gaps
  banded,       ///< within `parameter` rows of the diagonal
  runs,         ///< `parameter` consecutive rows from each random start
  stride,       ///< `parameter` rows apart
  transpose,    ///< column by column through a square table
  streams,      ///< `parameter` sorted streams take turns, each in its own part of the table
  active,       ///< uniform over `parameter` rows that are spread over the table
  warm_key,     ///< one index has a share of 1 / `parameter`, and the rest are uniform
  then_sorted,  ///< uniform for `parameter` per cent of the entries, then sorted
  permutation,  ///< each row once, if the table has as many rows as there are entries
  triangles,    ///< the corners of a square mesh's triangles: 6 entries for each row
  hexahedra,    ///< the corners of a cubic mesh's elements: 8 entries for each row
  stencil,      ///< the 27 neighbours of each cell of a periodic cube
  rmat,         ///< the ends of an R-MAT graph's edges, with Graph500's skew
};

inline constexpr int spread_count = static_cast<int>(spread::rmat) + 1;

/// The share of an R-MAT graph's edges that fall in the upper half of any range of vertices.
inline constexpr double rmat_upper_share = 0.24;

class index_pattern {
 public:
  index_pattern(spread kind, int64_t size, int64_t table_rows, int64_t parameter = 1, int seed = 0)
      : kind_{kind},
        size_{size},
        rows_{table_rows},
        parameter_{parameter},
        seed_{seed},
        square_{side(std::sqrt(static_cast<double>(table_rows)))},
        cube_{side(std::cbrt(static_cast<double>(table_rows)))} {}

  int64_t size() const { return size_; }

  WARPFIT_HOST_DEVICE int64_t operator()(int64_t i) const {
    return static_cast<int64_t>(unwrapped(i) % static_cast<std::uint64_t>(rows_));
  }

 private:
  static int64_t side(double root) {
    return cuda::std::max<std::int64_t>(std::llround(root - 0.49), 1);
  }

  WARPFIT_HOST_DEVICE std::uint64_t unwrapped(int64_t i) const {
    const std::uint64_t bits = random_bits(i, seed_);
    switch (kind_) {
      case spread::uniform:
        return bits;
      case spread::zipf:
        return scramble(static_cast<int64_t>(pow(static_cast<double>(rows_), uniform(i, seed_))));
      case spread::ranked_zipf:
        return static_cast<int64_t>(pow(static_cast<double>(rows_), uniform(i, seed_))) - 1;
      case spread::equal:
        return rows_ / 2 + seed_;
      case spread::consecutive:
        return i;
      case spread::sorted:
        return rising(i, size_, rows_);
      case spread::banded:
        return warpfit::detail::within(
            i * rows_ / size_ + static_cast<int64_t>(bits % (2 * parameter_ + 1)) - parameter_, 0,
            rows_ - 1);
      case spread::runs:
        return random_bits(i / parameter_, seed_) % rows_ + i % parameter_;
      case spread::stride:
        return i * parameter_;
      case spread::transpose:
        return i % square_ * square_ + i / square_ % square_;
      case spread::streams:
        return (i % parameter_ * rows_ + rising(i, size_, rows_)) / parameter_;
      case spread::active:
        return random_bits(static_cast<int64_t>(bits % parameter_), seed_);
      case spread::warm_key:
        return scramble(bits) % parameter_ == 0 ? rows_ / 2 : bits;
      case spread::then_sorted:
        return then_sorted(i, bits);
      case spread::permutation:
        return permuted(i);
      case spread::triangles:
        return triangle_corner(i / 6, i % 6);
      case spread::hexahedra:
        return cell(i / 8, cube_ - 1, i & 1, i >> 1 & 1, i >> 2 & 1);
      case spread::stencil:
        return cell(i / 27, cube_, i % 3 - 1, i / 3 % 3 - 1, i / 9 % 3 - 1);
      case spread::rmat:
        return rmat_vertex(bits);
    }
    return 0;
  }

  /// Entry i of `count` that rise from 0 to below `limit`. Each eight share an equal stretch, in
  /// which their gaps are random.
  WARPFIT_HOST_DEVICE int64_t rising(int64_t i, int64_t count, int64_t limit) const {
    constexpr int group = 8;
    const std::uint64_t gaps = random_bits(i / group, seed_);
    int64_t before = 0;
    int64_t all = 1;
    for (int k = 0; k < group; ++k) {
      const auto root = static_cast<int64_t>(gaps >> (8 * k) & 0xff);
      all += root * root;
      if (k < i % group) before += root * root;
    }
    const int64_t first = i / group * group;
    const int64_t from = first * limit / count;
    const int64_t to = cuda::std::min<std::int64_t>(first + group, count) * limit / count;
    return from + (to - from) * before / all;
  }

  WARPFIT_HOST_DEVICE std::uint64_t then_sorted(int64_t i, std::uint64_t bits) const {
    const int64_t turn = size_ * parameter_ / 100;
    return i < turn ? bits : rising(i - turn, size_ - turn, rows_);
  }

  /// A random bijection of the positions: a Feistel network, applied again while it lands outside.
  WARPFIT_HOST_DEVICE std::uint64_t permuted(int64_t i) const {
    int half = 1;
    while (int64_t{1} << (2 * half) < size_) ++half;
    const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
    auto x = static_cast<std::uint64_t>(i);
    do {
      for (std::uint64_t round = 0; round < 4; ++round) {
        const auto low = static_cast<int64_t>((x & mask) + (round << 40));
        x = (x & mask) << half | (x >> half ^ (random_bits(low, seed_) & mask));
      }
    } while (x >= static_cast<std::uint64_t>(size_));
    return x;
  }

  /// A square's two triangles share a diagonal: its corners are 0, 1, 2 and 2, 1, 3.
  WARPFIT_HOST_DEVICE int64_t triangle_corner(int64_t square, int64_t entry) const {
    const int64_t corner = 0x312210 >> (4 * entry) & 3;
    const int64_t across = cuda::std::max<std::int64_t>(square_ - 1, 1);
    return (square / across % across + corner / 2) * square_ + square % across + corner % 2;
  }

  /// A step away from one of across^3 places, in a periodic cube.
  WARPFIT_HOST_DEVICE int64_t cell(int64_t place, int64_t across, int64_t dx, int64_t dy,
                                   int64_t dz) const {
    const int64_t n = cuda::std::max<std::int64_t>(across, 1);
    const auto moved = [&](int64_t at, int64_t step) { return (at % n + step + cube_) % cube_; };
    return (moved(place / n / n, dz) * cube_ + moved(place / n, dy)) * cube_ + moved(place, dx);
  }

  WARPFIT_HOST_DEVICE std::uint64_t rmat_vertex(std::uint64_t bits) const {
    constexpr auto threshold = static_cast<unsigned>(rmat_upper_share * 256);
    std::uint64_t vertex = 0;
    for (int level = 0; int64_t{1} << level < rows_; ++level) {
      vertex = vertex << 1 | ((bits >> (level % 8 * 8) & 0xff) < threshold ? 1 : 0);
      if (level % 8 == 7) bits = scramble(bits);
    }
    return vertex;
  }

  spread kind_;
  int64_t size_;
  int64_t rows_;
  int64_t parameter_;
  int seed_;
  int64_t square_;  // the side of the largest square that the table holds
  int64_t cube_;    // likewise
};

}  // namespace bench
