// A quick guess of how many keys differ, from a few thousand that are drawn at random.
#pragma once

#include "indexed/detail/factorize/call.hpp"

namespace warpfit::detail {

/// Chao's estimate, which comes from the keys that the sample has once and twice. It errs low where
/// some keys are far more frequent than others. A whole block calls it, and thread 0 gets the
/// result.
__device__ inline float guess_distinct(const factorize_call& call) {
  constexpr int samples = 8192;
  constexpr unsigned slots = 11 * samples / 8;
  constexpr int batch = 8;
  // A slot has 30 bits of a hash, and below those a bit for each of a second and a third sighting.
  constexpr unsigned second = 1;
  constexpr unsigned third = 2;
  __shared__ unsigned seen[slots];
  __shared__ int sightings[3];  // the keys with at least one, two and three
  for (unsigned slot = threadIdx.x; slot < slots; slot += blockDim.x) seen[slot] = 0;
  if (threadIdx.x < 3) sightings[threadIdx.x] = 0;
  __syncthreads();

  const std::int64_t size = call.size();
  for (unsigned first = threadIdx.x * batch; first < samples && size != 0;
       first += blockDim.x * batch) {
    key_bits keys[batch];
    call.keys.read<true>(keys, [&](int k) { return __umul64hi(mixed(first + k + 1), size); });
#pragma unroll
    for (const key_bits& key : keys) {
      const std::uint64_t hash = hash_of(key);
      const unsigned tag = static_cast<unsigned>(hash) << 2 | 1U << 31;
      unsigned slot = __umulhi(hash >> 32, slots);
      unsigned held = 0;
      while ((held = atomicCAS(seen + slot, 0, tag)) != 0 && (held ^ tag) > (second | third))
        slot = slot + 1 == slots ? 0 : slot + 1;
      const auto is_first_with = [&](unsigned bit) {
        return (held & bit) == 0 && (atomicOr(seen + slot, bit) & bit) == 0;
      };
      const int sighting = held == 0               ? 0
                           : is_first_with(second) ? 1
                           : is_first_with(third)  ? 2
                                                   : -1;
      if (sighting >= 0) atomicAdd(sightings + sighting, 1);
    }
  }
  __syncthreads();
  const auto once = static_cast<float>(sightings[0] - sightings[1]);
  const auto twice = static_cast<float>(sightings[1] - sightings[2]);
  return fminf(static_cast<float>(sightings[0]) + once * once / (2 * (twice + 1)),
               static_cast<float>(size));
}

}  // namespace warpfit::detail
