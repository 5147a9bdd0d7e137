// A zip that is merged by index in one pass. Its totals are words in scratch; see words.hpp.
#pragma once

#include <warpfit/indexed/detail/by_index/zips/words.hpp>

namespace warpfit::detail {

/// Makes an entry's words from its values. A count follows those of the arrays, if any needs it.
template <class... Words>
struct entry_words {
  static constexpr int arrays = sizeof...(Words);
  static constexpr int size = arrays + ((Words::needs_count || ...) ? 1 : 0);
  /// From one slot to the next in scratch. Up to four words then lie in one sector.
  static constexpr int stride = size == 3 ? 4 : size;

  struct words {
    total_word at[size];
  };

  /// A bit for each word that is merged in this way.
  WARPFIT_HOST_DEVICE static constexpr std::uint64_t merged_by(word_merge how) {
    const word_merge all[] = {Words::how..., count_word::how};
    std::uint64_t bits = 0;
    for (int k = 0; k < size; ++k) bits |= std::uint64_t{all[k] == how} << k;
    return bits;
  }

  WARPFIT_HOST_DEVICE static word_merge how(int word) {
    constexpr std::uint64_t reals = merged_by(word_merge::real_sum);
    constexpr std::uint64_t extremes = merged_by(word_merge::greatest);
    return (reals >> word & 1) != 0      ? word_merge::real_sum
           : (extremes >> word & 1) != 0 ? word_merge::greatest
                                         : word_merge::integer_sum;
  }

  WARPFIT_HOST_DEVICE words operator()(const typename Words::value&... values) const {
    if constexpr (size == arrays) {
      return {{Words::word_of(values)...}};
    } else {
      return {{Words::word_of(values)..., count_word::one()}};
    }
  }
};

/// `Entries` is a reader of entry_words.
template <class Indices, class Entries>
struct zip_by_index_call {
  using layout = decltype(Entries::f);
  static constexpr bool has_views = true;

  const char* name;
  Indices indices;
  Entries entries;
  late_count count;
  late_count slots;
  total_word* totals;

  std::int64_t work() const { return indices.size(); }
  static ranking rank(const thresholds& /*card*/) { return ranking{}.then(routes::direct); }
  std::string signature() const {
    return concat(type_names<Indices, Entries>(), ",t", bits_of(indices.limit));
  }
};

/// Finishes one slot, in every output.
template <class Layout, class Words, class Outputs>
struct finish_words {
  const total_word* totals;
  Words words;
  Outputs out;
  bool combines;  // with what the outputs hold

  WARPFIT_HOST_DEVICE void operator()(std::int64_t slot, std::int64_t /*column*/,
                                      const fault_reporter& /*faults*/) const {
    finish(slot, std::make_index_sequence<Layout::arrays>{});
  }

 private:
  template <std::size_t... K>
  WARPFIT_HOST_DEVICE void finish(std::int64_t slot, std::index_sequence<K...> /*arrays*/) const {
    const total_word* own = totals + slot * Layout::stride;
    const total_word merged[] = {own[K]...};
    const std::int64_t count =
        Layout::size > Layout::arrays ? count_word::count_in(own[Layout::size - 1]) : 0;
    (store(cuda::std::get<K>(words), merged[K], count, slot, cuda::std::get<K>(out)), ...);
  }

  template <class Word, class Out>
  WARPFIT_HOST_DEVICE void store(const Word& word, total_word merged, std::int64_t count,
                                 std::int64_t slot, const strided<Out>& to) const {
    if (combines && merged == 0) return;
    memory_sink<Out>{to, combines}.store(
        word.reducer, slot, 0, detail::counted_state(word.reducer, word.total_in(merged), count));
  }
};

}  // namespace warpfit::detail
