// A zip that is merged by index in one pass. Its totals are words in scratch; see words.hpp.
#pragma once

#include <warpfit/indexed/detail/by_index/zips/words.hpp>

namespace warpfit::detail {

/// Makes an entry's words from its values. A count follows those of the arrays, if any needs it.
template <class... Words>
struct entry_words {
  static constexpr int arrays = sizeof...(Words);
  static constexpr int size = arrays + ((Words::needs_count || ...) ? 1 : 0);
  static constexpr int sums = size - ((Words::how == word_merge::greatest ? 1 : 0) + ...);
  static constexpr int threads = fitted::zip_by_index::threads(size);
  static constexpr int batch = fitted::zip_by_index::batch(size);

  using parts = cuda::std::tuple<Words...>;

  struct words {
    total_word at[size];
  };

  WARPFIT_HOST_DEVICE words operator()(const typename Words::value&... values) const {
    if constexpr (size == arrays) {
      return {{Words::word_of(values)...}};
    } else {
      return {{Words::word_of(values)..., 1}};
    }
  }

  WARPFIT_HOST_DEVICE static word_merge how(int word) {
    constexpr std::uint64_t codes = codes_of(true);
    return static_cast<word_merge>(codes >> 2 * word & 3);
  }

  // In scratch, the sums of 16 slots come first, and then their extremes. A slot's sums share a
  // sector. Its extremes are mostly only read, which would be slow in a line that keeps changing.

  static constexpr int group = 16;
  static constexpr int sum_stride = sums == 3 ? 4 : sums;
  static constexpr int stride = sum_stride + size - sums;

  static constexpr std::int64_t words_for(std::int64_t slots) {
    return cuda::round_up(slots, group) * stride;
  }

  /// A word's place among the sums, or among the extremes.
  WARPFIT_HOST_DEVICE static int rank_of(int word) {
    int extremes = 0;
    WARPFIT_UNROLL
    for (int k = 0; k < size; ++k) extremes += k < word && how(k) == word_merge::greatest ? 1 : 0;
    return how(word) == word_merge::greatest ? extremes : word - extremes;
  }

  WARPFIT_HOST_DEVICE static word_merge how_in_scratch(int rank_among_sums) {
    constexpr std::uint64_t codes = codes_of(false);
    constexpr bool has_integers = ((Words::how == word_merge::integer_sum) || ...);
    return has_integers && static_cast<word_merge>(codes >> 2 * rank_among_sums & 3) ==
                               word_merge::integer_sum
               ? word_merge::integer_sum
               : word_merge::real_sum;
  }

  WARPFIT_HOST_DEVICE static std::int64_t sums_of(unsigned slot) {
    return std::int64_t{slot / group} * (group * stride) + slot % group * sum_stride;
  }

  WARPFIT_HOST_DEVICE static std::int64_t place_of(unsigned slot, int word) {
    if (how(word) != word_merge::greatest) return sums_of(slot) + rank_of(word);
    return sums_of(slot / group * group) +
           (group * sum_stride + slot % group * (size - sums) + rank_of(word));
  }

 private:
  /// Two bits for each word, or for each sum, which say how it is merged.
  WARPFIT_HOST_DEVICE static constexpr std::uint64_t codes_of(bool with_extremes) {
    const word_merge all[] = {Words::how..., word_merge::count};
    std::uint64_t codes = 0;
    for (int k = size - 1; k >= 0; --k) {
      if (with_extremes || all[k] != word_merge::greatest)
        codes = codes << 2 | static_cast<unsigned>(all[k]);
    }
    return codes;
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
template <class Layout, class Outputs>
struct finish_words {
  const total_word* totals;
  typename Layout::parts words;
  Outputs out;
  bool combines;  // with what the outputs hold

  WARPFIT_HOST_DEVICE void operator()(std::int64_t slot, std::int64_t /*column*/,
                                      const fault_reporter& /*faults*/) const {
    finish(slot, std::make_index_sequence<Layout::arrays>{});
  }

 private:
  template <std::size_t... K>
  WARPFIT_HOST_DEVICE void finish(std::int64_t slot, std::index_sequence<K...> /*arrays*/) const {
    const auto word = [&](int k) {
      return totals[Layout::place_of(static_cast<unsigned>(slot), k)];
    };
    const total_word merged[] = {word(K)...};
    const std::int64_t count = Layout::size > Layout::arrays ? count_in(word(Layout::size - 1)) : 0;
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
