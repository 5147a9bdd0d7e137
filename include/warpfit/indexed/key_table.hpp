// A hash table from keys to their positions, for joins:
//
//   wf::key_table<std::int64_t> table{gpu, order_keys};
//   wf::lookup(gpu, table, item_keys, positions);   // the lowest position of each, or -1
//
// Keys are those of factorize. No value is reserved, all NaNs are one key, and so are the zeros.
#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/hash/slots.hpp>
#include <warpfit/parts/read/key_column.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {

struct given_keys {
  span<const key_column> columns;
  std::int64_t size;
  late_count count;
};

/// A key_table without its types.
class erased_key_table {
 public:
  void assign(gpu_policy policy, const given_keys& keys);
  void assign(host_policy policy, const given_keys& keys);
  void lookup(gpu_policy policy, const given_keys& probes, const integer_output& positions) const;
  void lookup(host_policy policy, const given_keys& probes, const integer_output& positions) const;

  std::int64_t size() const { return slots_.empty() ? 0 : size_; }
  byte_count size_bytes() const {
    return slots_.size_bytes() + wide_keys_.size_bytes() + filter_.size_bytes();
  }

  /// Throws if the table has been moved from.
  finished_table finished(const char* operation) const;

 private:
  template <class Policy>
  void make_room(Policy policy, const given_keys& keys);
  key_filter filter() const;
  void check_side(const char* operation, int device) const;

  buffer<hash_slot> slots_;
  buffer<key_bits> wide_keys_;
  buffer<std::uint32_t> filter_;
  std::int64_t size_ = 0;
  int device_ = 0;  // -1 for the host
};

/// Appends one array's part of a key, as key_columns::read does.
template <class T>
WARPFIT_HOST_DEVICE void join_key(key_bits& key, const T& part) {
  std::uint64_t bits = 0;
  memcpy(&bits, &part, sizeof part);
  if constexpr (is_real<T>) bits = canonical_bits(bits, infinity_bits<T>);
  constexpr int half = 4 * sizeof(T);
  key = {key.low << half << half | bits, key.high << half << half | key.low >> (64 - 2 * half)};
}

inline namespace WARPFIT_ABI {

/// Calls use(given_keys), with the keys in memory. `more` are the regions of the other arguments.
template <class... Ts, class Policy, class... Ins, class Use, class... More>
void with_table_keys(Policy policy, const char* operation, const char* argument,
                     const cuda::std::tuple<Ins...>& keys, Use use, const More&... more) {
  constexpr bool types_agree = std::is_same_v<type_list<value_of<Ins>...>, type_list<Ts...>>;
  static_assert(types_agree, "warpfit: keys and probes must have the types of the key_table");
  if constexpr (types_agree) {
    const std::int64_t size = cuda::std::get<0>(keys).size();
    detail::check_sizes(operation, argument, keys, "the zip's first range", size);
    detail::check_arguments(policy, operation, detail::regions_of(argument, keys), more...);
    const late_count count = detail::count_of(keys);
    view_store store{policy, operation};
    const auto columns = cuda::std::apply(
        [&](const auto&... each) {
          return std::array{detail::key_column_of(store.stored(each, count).data())...};
        },
        keys);
    use(given_keys{detail::span_of(columns), size, count});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace detail

/// What a functor or a kernel keeps of a key_table, on the side where that was built.
template <class... Ts>
class key_table_view {
 public:
  explicit key_table_view(const detail::finished_table& table) : table_{table} {}

  /// The lowest position of the key, or -1. It takes one argument for each array of a zip.
  WARPFIT_HOST_DEVICE std::int64_t find(const Ts&... key) const {
    detail::key_bits joined;
    (detail::join_key(joined, key), ...);
    return table_.template find<((sizeof(Ts) + ...) > 8)>(joined);
  }

 private:
  detail::finished_table table_;
};

/// It has one type for each array of a zip. It owns what it needs, so the keys may be freed once
/// the stream has got this far.
template <class... Ts>
class key_table {
  static_assert(detail::are_keys<Ts...>,
                "warpfit: keys are numbers of up to 64 bits, or a zip of up to 16 bytes of them");

 public:
  template <class Policy, class Keys>
  WARPFIT_IN_CALLER key_table(const Policy& policy, Keys&& keys) {
    assign(policy, keys);
  }

  /// Refills the table. With as many keys as before it keeps its memory, so views stay valid.
  template <class Policy, class Keys>
  WARPFIT_IN_CALLER void assign(const Policy& policy, [[maybe_unused]] Keys&& keys) {
    using namespace detail::takes;
    if constexpr (detail::are_accepted<detail::argument::of_any_type::keys<Keys, views | zips>>()) {
      const auto where = detail::policy_of(policy);
      detail::with_table_keys<Ts...>(
          where, "key_table", "keys", detail::inputs_of(keys),
          [&](const detail::given_keys& given) { table_.assign(where, given); });
    }
  }

  /// The number of keys that were given, or their bound.
  std::int64_t size() const { return table_.size(); }

  /// The memory that the table holds.
  byte_count size_bytes() const { return table_.size_bytes(); }

  key_table_view<Ts...> view() const { return key_table_view<Ts...>{table_.finished("key_table")}; }

  /// For wf::lookup.
  const detail::erased_key_table& erased() const { return table_; }

 private:
  detail::erased_key_table table_;
};

namespace qualified {
inline namespace WARPFIT_ABI {

/// positions[i] is the lowest position of probes[i] among the table's keys, or -1.
template <class Policy, class... Ts, class Probes, class Positions>
void lookup(const Policy& policy, const key_table<Ts...>& table, [[maybe_unused]] Probes&& probes,
            [[maybe_unused]] Positions&& positions) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::probes<Probes, views | zips>,
                                     detail::argument::positions<Positions>>()) {
    constexpr const char* name = "lookup";
    const auto where = detail::policy_of(policy);
    const auto from = detail::inputs_of(probes);
    const auto out = detail::integer_output_of(name, "positions", positions, table.size());
    detail::check_size(name, "positions", out.size, "probes", cuda::std::get<0>(from).size());
    detail::with_table_keys<Ts...>(
        where, name, "probes", from,
        [&](const detail::given_keys& given) { table.erased().lookup(where, given, out); },
        detail::writes("positions", out.values()));
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
