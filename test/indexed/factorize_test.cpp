#include <map>

#include "indexed/detail/factorize/call.hpp"
#include "support/counts.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

// What tells keys apart: all NaNs are one, and so are the zeros.
template <class T>
uint64_t identity_of(T key) {
  uint64_t bits = 0;
  std::memcpy(&bits, &key, sizeof key);
  if (std::is_integral_v<T>) return bits;
  const auto value = wf::detail::convert<double>(key);
  return std::isnan(value) ? ~uint64_t{0} : value == 0 ? 0 : bits;
}

// Random bits, regular ones, and those that a table might reserve.
template <class T>
std::vector<T> keys_for(dice& random, const std::vector<int64_t>& numbers, int64_t distinct) {
  const uint64_t step = random.pick<uint64_t>({0, 0, 1, uint64_t{1} << 32, ~uint64_t{0}});
  const uint64_t top = uint64_t{1} << (8 * sizeof(T) - 1);
  std::vector<uint64_t> pool(distinct);
  for (int64_t k = 0; k < distinct; ++k) {
    pool[k] = step != 0 ? k * step : random.engine()();
    if (random.one_in(20))
      pool[k] = random.pick<uint64_t>({0, top, top - 1, top - 2, ~uint64_t{0}});
  }
  std::vector<T> keys(numbers.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    std::memcpy(static_cast<void*>(&keys[i]), &pool[numbers[i]], sizeof(T));
  return keys;
}

template <class Id, class... Ts, std::size_t... K>
void draw_columns(policy_test& t, std::index_sequence<K...> /*columns*/) {
  using std::get;
  const int64_t bound = t.random.size(most_drawn);
  const int64_t pool = 1 + t.random.size(2 * bound);
  const auto numbers = t.random.indices(bound, pool);
  const std::tuple keys{keys_for<Ts>(t.random, numbers, pool)...};
  const drawn_count count{t, bound};
  const bool is_counted = t.random.one_in(3);
  const bool is_ordered = t.random.one_in(2);
  const int64_t size = is_counted ? count.value() : bound;

  const auto key_at = [](const auto& columns, int64_t i) {
    return std::array{identity_of(get<K>(columns)[i])...};
  };
  std::map<std::array<uint64_t, sizeof...(K)>, int64_t> known;
  std::vector<int64_t> firsts;
  for (int64_t i = 0; i < size; ++i) {
    if (known.try_emplace(key_at(keys, i), firsts.size()).second) firsts.push_back(i);
  }
  const auto found = static_cast<int64_t>(firsts.size());
  const int64_t room = t.random.pick({found, found + 9, t.random.size(found)});
  const std::tuple in{t.put(get<K>(keys), t.random.shift())...};
  const std::tuple distinct{t.room<Ts>(room, t.random.shift())...};
  const auto ids = t.room<Id>(bound, t.random.shift());
  const auto total = t.room<Id>(1);
  auto expected_ids = ids.get();
  std::tuple expected{get<K>(distinct).get()...};
  const auto run = [&](auto p, const auto& from) {
    const auto with = [&](auto... option) {
      const auto to = wf::zip(get<K>(distinct)...);
      is_ordered ? wf::factorize(p, from, ids, to, total, option...)
                 : wf::factorize(p, from, ids, to, total, wf::unordered, option...);
    };
    room < found ? with(wf::truncate) : with();
  };
  const bool has_result = had_scratch([&] {
    t.call([&](auto p) {
      is_counted ? run(p, count.first(wf::zip(get<K>(in)...))) : run(p, wf::zip(get<K>(in)...));
    });
  });

  const auto actual_ids = ids.get();
  const std::tuple actual{get<K>(distinct).get()...};
  if (has_result) {
    ASSERT_EQ(total.get()[0], found);
    std::vector<bool> is_taken(found);
    for (int64_t k = 0; k < found; ++k) {
      const int64_t id = is_ordered ? k : actual_ids[firsts[k]];
      ASSERT_TRUE(id >= 0 && id < found && !is_taken[id]) << id;
      is_taken[id] = true;
      known[key_at(keys, firsts[k])] = id;
      if (id >= room) continue;
      ASSERT_EQ(key_at(actual, id), key_at(keys, firsts[k]));
      ((get<K>(expected)[id] = is_ordered ? get<K>(keys)[firsts[k]] : get<K>(actual)[id]), ...);
    }
    for (int64_t i = 0; i < size; ++i) expected_ids[i] = static_cast<Id>(known[key_at(keys, i)]);
  }
  EXPECT_TRUE(same_bits(actual_ids, expected_ids));
  EXPECT_TRUE((same_bits(get<K>(actual), get<K>(expected)) && ...));
}

template <class Id, class... Ts>
void draw_factorize(policy_test& t) {
  draw_columns<Id, Ts...>(t, std::index_sequence_for<Ts...>{});
}

using factorize = policy_test;
ON_EVERY_POLICY(factorize);

TEST_P(factorize, differential) {
  repeat({draw_factorize<int32_t, int64_t>, draw_factorize<int64_t, float>,
          draw_factorize<int32_t, double>,
          draw_factorize<int32_t, __half, std::uint8_t, __nv_bfloat16>,
          draw_factorize<int32_t, int64_t, double>,
          draw_factorize<int64_t, std::int8_t, uint64_t, int32_t>});
}

TEST_P(factorize, reserves_no_key) {
  const std::vector<int64_t> four{0, -1, INT64_MIN, INT64_MAX};
  const auto keys = put<int64_t>({0, -1, INT64_MIN, INT64_MAX, 0, -1, INT64_MIN, INT64_MAX});
  const auto ids = room<int>(8);
  const auto distinct = room<int64_t>(4);
  int64_t count = 0;
  call([&](auto p) { count = wf::factorize(p, keys, ids, distinct); });
  EXPECT_EQ(count, 4);
  EXPECT_THAT(ids.get(), ElementsAre(0, 1, 2, 3, 0, 1, 2, 3));
  EXPECT_EQ(distinct.get(), four);
  call([&](auto p) { count = wf::factorize(p, keys, ids, distinct, wf::unordered); });
  EXPECT_EQ(count, 4);
  EXPECT_THAT(distinct.get(), ::testing::UnorderedElementsAreArray(four));
}

// The estimate counts leading zeros, and these hashes have none.
TEST_P(factorize, is_right_where_its_estimate_is_far_too_low) {
  std::vector<uint64_t> values;
  for (uint64_t key = 0; values.size() < 100000; ++key) {
    if (wf::detail::mixed(key) >> 63 != 0) values.push_back(key);
  }
  const auto keys = put(values);
  const auto ids = room<int>(keys.size());
  const auto distinct = room<uint64_t>(keys.size());
  for (const bool is_ordered : {true, false}) {
    int64_t count = 0;
    const auto run = [&](auto p) {
      count = is_ordered ? wf::factorize(p, keys, ids, distinct)
                         : wf::factorize(p, keys, ids, distinct, wf::unordered);
    };
    if (!had_scratch([&] { call(run); })) return;
    ASSERT_EQ(count, keys.size());
    const auto named = distinct.get();
    std::vector<uint64_t> found;
    for (const int id : ids.get()) found.push_back(named.at(id));
    EXPECT_TRUE(same_bits(is_ordered ? named : found, values));
    EXPECT_TRUE(same_bits(found, values));
  }
}

using gpu_factorize = gpu_test;

TEST_F(gpu_factorize, is_replayed_on_other_keys) {
  constexpr int size = 60000;
  stream_context on;
  shrink_l2(on.gpu);
  const auto keys = gpu_room<int>(size);
  const auto ids = gpu_room<int>(size);
  const auto counts = gpu_room<int>(size);
  const auto found = gpu_room<int>(1);
  const graph group_by{on.stream, [&] {
                         wf::factorize(on.gpu, keys, ids, wf::span<int>{}, found);
                         wf::histogram(on.gpu, ids, counts);
                       }};
  for (const int distinct : {3, size, 1000}) {
    std::vector<int> values(size);
    for (int i = 0; i < size; ++i) values[i] = i % distinct * 77;
    keys.set(values);
    group_by.replay();
    on.gpu.synchronize();
    EXPECT_EQ(found.get()[0], distinct);
    std::vector<int> expected(distinct, size / distinct);
    expected.resize(size);
    EXPECT_TRUE(same_bits(counts.get(), expected));
  }
}

// These go into buckets, unless a key has so many copies that its bucket overflows.
TEST_F(gpu_factorize, keys_that_mostly_differ) {
  constexpr int size = 300001;
  wf::context small;
  shrink_l2(small);
  dice random{1};
  for (const int copies_of_one : {0, 1000, size / 10}) {
    std::vector<int64_t> high = random.values<int64_t>(size);
    std::vector<int> low(size, 7);
    for (int k = 0; k < size / 5; ++k)
      high[random.between(0, size - 1)] = high[random.between(0, size - 1)];
    for (int k = 0; k < size / 50; ++k) low[random.between(0, size - 1)] = 8;
    for (int k = 0; k < copies_of_one; ++k) high[random.between(0, size - 1)] = -1;
    const auto given = std::pair{on_gpu(high), on_gpu(low)};
    for (const int count : {size, size - 100033}) {
      const auto cut = on_gpu(std::vector{count});
      const auto compare = [&](const auto& on_host, const auto& keys, auto distinct_of, auto id) {
        std::vector<decltype(id)> expected(size, -1);
        std::vector<int64_t> firsts(size);
        std::vector<int> spare(size);
        const int64_t found = wf::factorize(wf::host, wf::first(on_host, wf::span{&count, 1}),
                                            expected, distinct_of(firsts, spare));
        const auto ids = on_gpu(std::vector<decltype(id)>(size, -1));
        const auto kept = std::pair{on_gpu(std::vector<int64_t>(size)), gpu_room<int>(size)};
        const auto distinct = distinct_of(kept.first, kept.second);
        EXPECT_EQ(wf::factorize(small, wf::first(keys, cut), ids, distinct), found);
        EXPECT_TRUE(same_bits(ids.get(), expected));
        EXPECT_TRUE(same_bits(kept.first.get(), firsts));

        EXPECT_EQ(wf::factorize(small, wf::first(keys, cut), ids, distinct, wf::unordered), found);
        const auto numbers = ids.get();
        const auto named = kept.first.get();
        int wrong = 0;
        for (int i = 0; i < count; ++i) wrong += named.at(numbers[i]) == high[i] ? 0 : 1;
        EXPECT_EQ(wrong, 0);
      };
      compare(high, given.first, [](auto& a, auto& /*b*/) { return wf::span{a.data(), size}; }, 0);
      compare(
          wf::zip(high, low), wf::zip(given.first, given.second),
          [](auto& a, auto& b) { return wf::zip(a, b); }, int64_t{0});
    }
  }
}

// 2^26 keys, of which `distinct` differ. They come in order of their ids.
wf::buffer<int> many_keys(wf::context& gpu, int distinct) {
  wf::buffer<int> keys{gpu, 1 << 26};
  wf::fill(gpu, keys, 0);
  for (int64_t start = 0; start + distinct <= keys.size(); start += keys.size() / 4)
    wf::copy(gpu, wf::iota<int>(distinct), wf::span{keys.data() + start, distinct});
  return keys;
}

TEST_F(gpu_factorize, scratch_follows_the_room_for_the_keys) {
  const wf::buffer<int> keys = many_keys(gpu(), 100);
  wf::buffer<int> ids{gpu(), keys.size()};
  const auto distinct = gpu_room<int>(100);
  const auto found = gpu_room<int>(1);
  gpu().limit_scratch(wf::byte_count{256 << 20});
  wf::factorize(gpu(), keys, ids, distinct, found);
  EXPECT_EQ(found.get()[0], 100);
  EXPECT_EQ(wf::reduce(gpu(), ids, wf::sum{}), 4 * 4950);
  EXPECT_EQ(wf::factorize(gpu(), keys, ids, distinct, wf::unordered), 100);
  EXPECT_LE(gpu().scratch_bytes(), wf::byte_count{64 << 20});
}

TEST_F(gpu_factorize, a_call_that_waits_grows_its_table_to_the_keys) {
  constexpr int distinct = 3000000;
  const wf::buffer<int> keys = many_keys(gpu(), distinct);
  wf::buffer<int> ids{gpu(), keys.size()};
  wf::buffer<int> room{gpu(), keys.size()};
  gpu().limit_scratch(wf::byte_count{320 << 20});
  for (const int64_t size : {int64_t{0}, int64_t{100}, room.size()}) {
    wf::fill(gpu(), ids, -1);
    EXPECT_EQ(wf::factorize(gpu(), keys, ids, wf::first(room, size)), distinct);
    EXPECT_TRUE(same_bits(download(ids), download(keys)));
  }
}

TEST_F(gpu_factorize, a_table_that_is_too_small_gives_a_lower_bound) {
  constexpr int distinct = 1 << 24;
  const wf::buffer<int> keys = many_keys(gpu(), distinct);
  wf::buffer<int> ids{gpu(), keys.size()};
  const auto found = gpu_room<int>(1);
  for (const int room : {100, 3000000, distinct - 1}) {
    const auto kept = gpu_room<int>(room);
    for (const bool is_ordered : {true, false}) {
      wf::fill(gpu(), ids, -1);
      is_ordered ? wf::factorize(gpu(), keys, ids, kept, found)
                 : wf::factorize(gpu(), keys, ids, kept, found, wf::unordered);
      EXPECT_THAT([&] { gpu().synchronize(); }, throws_saying<wf::index_error>("at least"));
      EXPECT_GT(found.get()[0], room);
      EXPECT_LE(found.get()[0], distinct);
    }
  }
}

}  // namespace
}  // namespace test
