// A filter in front of a hash table that is too large for L2.
//
// Each key sets three bits in one word. The words fit L2, so most keys that the table lacks are
// turned away without a fetch from DRAM. With 16 bits for each key, about 1 in 100 gets through.
#pragma once

#include <cstdint>

#include <warpfit/core/config.hpp>

namespace warpfit::detail {

struct key_filter {
  std::uint32_t* words = nullptr;
  std::uint32_t size = 0;  // 0 for no filter

  // They use the lower bits of the hash, and the table the higher ones.

  WARPFIT_HOST_DEVICE std::uint32_t& word_for(std::uint64_t hash) const {
    return words[(hash & UINT32_MAX) * size >> 32];
  }
  WARPFIT_HOST_DEVICE static std::uint32_t bits_for(std::uint64_t hash) {
    return 1U << (hash & 31) | 1U << (hash >> 5 & 31) | 1U << (hash >> 32 & 31);
  }

  WARPFIT_HOST_DEVICE bool may_hold(std::uint64_t hash) const {
    return size == 0 || (~word_for(hash) & bits_for(hash)) == 0;
  }
};

}  // namespace warpfit::detail
