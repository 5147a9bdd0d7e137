// factorize on wf::host: one thread, and a hash table with linear probing.
#include <vector>

#include "indexed/detail/factorize/call.hpp"

namespace warpfit::detail {
namespace {

/// Numbers keys in the order in which they arrive. A slot holds its key, so a lookup is one miss of
/// the cache. Keys of up to 8 bytes need no high word.
template <bool Wide>
class key_numbers {
 public:
  std::int64_t size() const { return size_; }

  void prefetch(std::uint64_t hash) const {
    __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
  }

  std::int64_t id_of(const key_bits& key, std::uint64_t hash) {
    slot& found = find(key, hash);
    if (found.id >= 0) return found.id;
    found.id = size_++;
    found.words[0] = key.low;
    if constexpr (Wide) found.words[1] = key.high;
    // A table in the cache is kept sparse, since each second probe is a mispredicted branch.
    constexpr std::int64_t cached_slots = 1 << 15;
    const auto slots = static_cast<std::int64_t>(slots_.size());
    if ((slots < cached_slots ? 16 : 2) * size_ > slots) grow();
    return size_ - 1;
  }

 private:
  struct slot {
    std::uint64_t words[Wide ? 2 : 1] = {};
    std::int64_t id = -1;

    key_bits key() const { return {words[0], Wide ? words[Wide ? 1 : 0] : 0}; }
  };

  slot& find(const key_bits& key, std::uint64_t hash) {
    for (;; ++hash) {
      slot& next = slots_[hash & (slots_.size() - 1)];
      if (next.id < 0 || next.key() == key) return next;
    }
  }

  void grow() {
    const std::vector<slot> old = std::exchange(slots_, std::vector<slot>(2 * slots_.size()));
    for (const slot& held : old) {
      if (held.id >= 0) find(held.key(), hash_of<Wide>(held.key())) = held;
    }
  }

  std::vector<slot> slots_{256};
  std::int64_t size_ = 0;
};

template <bool Wide>
void number_keys(const factorize_call& call) {
  constexpr int batch = 32;  // whose slots are fetched together
  key_numbers<Wide> numbers;
  const std::int64_t size = call.size();
  for (std::int64_t first = 0; first < size; first += batch) {
    key_bits keys[batch];
    std::uint64_t hashes[batch];
    call.keys.read<Wide>(keys, [&](int k) { return std::min(first + k, size - 1); });
    for (int k = 0; k < batch; ++k) numbers.prefetch(hashes[k] = hash_of<Wide>(keys[k]));
    for (int k = 0; k < batch && first + k < size; ++k) {
      const std::int64_t next = numbers.size();
      const std::int64_t id = numbers.id_of(keys[k], hashes[k]);
      if (id == next) call.keep(first + k, id);
      call.ids.store(first + k, id);
    }
  }
  call.found.store(0, numbers.size());
}

}  // namespace

void factorize_on_host(const factorize_call& call) {
  call.keys.bytes > 8 ? number_keys<true>(call) : number_keys<false>(call);
}

}  // namespace warpfit::detail
