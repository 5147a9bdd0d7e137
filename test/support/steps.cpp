#include "support/steps.hpp"

#include <numeric>

namespace test {
namespace {

// An argument, of which each side has a copy.
template <class T>
struct twin {
  wf::span<T> host;
  wf::span<T> gpu;

  wf::span<T> operator()(wf::host_policy /*side*/) const { return host; }
  wf::span<T> operator()(wf::gpu_policy /*side*/) const { return gpu; }
};

class step_maker {
 public:
  step_maker(dice& source, bool may_fail) : random{source}, may_fail_{may_fail} {}

  template <class T>
  twin<T> given(const std::vector<T>& values) {
    return add(values.data(), static_cast<int64_t>(values.size()), false);
  }

  template <class T>
  twin<T> numbers(int64_t count) {
    return given(random.small_values<T>(count));
  }

  template <class T>
  twin<T> out(int64_t count) {
    return add<T>(nullptr, count, true);
  }

  twin<int> keys(int64_t count, int64_t limit) {
    return given(as<int>(random.indices(count, limit)));
  }

  twin<int> indices(int64_t count, int64_t limit) {
    auto drawn = as<int>(random.indices(count, limit));
    if (may_fail_) drawn[random.between(0, count - 1)] = static_cast<int>(limit);
    return given(drawn);
  }

  twin<int> offsets() { return given(as<int>(random.offsets(size, 20000))); }

  template <class F>
  step finish(const char* name, F call) {
    made_.name = name;
    made_.run = call;
    try {
      call(wf::host);
    } catch (const wf::index_error& bad) {
      made_.error = bad;
    }
    return made_;
  }

  dice& random;
  const int64_t size = 1 + random.size(200000);
  const int64_t slots = 1 + random.size(100000);

 private:
  template <class T>
  twin<T> add(const T* values, int64_t count, bool is_output) {
    constexpr int64_t each = sizeof(T);
    const int64_t shift = random.shift() * each;
    const step::array& added =
        made_.arrays.emplace_back(step::array{{false, values, count * each, shift},
                                              {true, values, count * each, shift},
                                              count * each,
                                              is_output,
                                              std::is_same_v<T, float>});
    return {{reinterpret_cast<T*>(added.on_host.data()), count},
            {reinterpret_cast<T*>(added.on_gpu.data()), count}};
  }

  bool may_fail_;
  step made_;
};

step gather_step(step_maker m) {
  const auto table = m.numbers<int>(m.slots);
  const auto indices = m.indices(m.size, m.slots);
  const auto out = m.out<int>(m.size);
  return m.finish("gather", [=](auto p) { wf::gather(p, table(p), indices(p), out(p)); });
}

step scatter_step(step_maker m) {
  std::vector<int> shuffled(m.size);
  std::iota(shuffled.begin(), shuffled.end(), 0);
  std::shuffle(shuffled.begin(), shuffled.end(), m.random.engine());
  const auto indices = m.given(shuffled);
  const auto in = m.numbers<int>(m.size);
  const auto out = m.out<int>(m.size);
  return m.finish("scatter", [=](auto p) { wf::scatter(p, in(p), indices(p), out(p)); });
}

step by_index_step(step_maker m) {
  const auto in = m.numbers<float>(m.size);
  const auto indices = m.indices(m.size, m.slots);
  const auto out = m.out<float>(m.slots);
  return m.finish("reduce_by_index",
                  [=](auto p) { wf::reduce_by_index(p, in(p), indices(p), out(p), wf::sum{}); });
}

step histogram_step(step_maker m) {
  const auto indices = m.indices(m.size, m.slots);
  const auto counts = m.out<int>(m.slots);
  return m.finish("histogram", [=](auto p) { wf::histogram(p, indices(p), counts(p)); });
}

step bags_step(step_maker m) {
  const int64_t width = m.random.pick({1, 3, 8});
  const auto table = m.numbers<float>(m.slots * width);
  const auto indices = m.indices(m.size, m.slots);
  const auto offsets = m.offsets();
  const int64_t bags = offsets.host.size() - 1;
  const auto out = m.out<float>(bags * width);
  return m.finish("gather_reduce", [=, rows = m.slots](auto p) {
    if (width == 1)
      return wf::gather_reduce(p, table(p), indices(p), offsets(p), out(p), wf::sum{});
    wf::gather_reduce(p, wf::matrix(table(p), rows, width), indices(p), offsets(p),
                      wf::matrix(out(p), bags, width), wf::sum{});
  });
}

step routing_step(step_maker m) {
  const auto keys = m.indices(m.size, m.slots);
  const auto offsets = m.out<int>(m.slots + 1);
  const auto places = m.out<int>(m.size);
  return m.finish("group", [=](auto p) {
    wf::group(p, keys(p), offsets(p), wf::places(places(p)), wf::pad_to(4));
  });
}

// The counts stay on the device.
step group_by_step(step_maker m) {
  const auto keys = m.keys(m.size, m.slots);
  const auto values = m.numbers<int>(m.size);
  const auto ids = m.out<int>(m.size);
  const auto distinct = m.out<int>(m.size);
  const auto count = m.out<int>(1);
  const auto highest = m.out<int>(m.size);
  return m.finish("factorize", [=](auto p) {
    wf::factorize(p, keys(p), ids(p), distinct(p), count(p));
    wf::reduce_by_index(p, values(p), ids(p), wf::first(highest(p), count(p)), wf::maximum{});
  });
}

step selection_step(step_maker m) {
  const auto in = m.numbers<int>(m.size);
  const auto mask = m.keys(m.size, 2);
  const auto kept = m.out<int>(m.size);
  const auto count = m.out<int>(1);
  const auto total = m.out<int64_t>(1);
  return m.finish("select", [=](auto p) {
    wf::select(p, in(p), kept(p), count(p), wf::where(mask(p)));
    wf::reduce(p, wf::first(kept(p), count(p)), total(p), wf::sum{});
  });
}

step scans_step(step_maker m) {
  const auto in = m.numbers<int>(m.size);
  const auto offsets = m.offsets();
  const auto running = m.out<int>(m.size);
  const auto restarting = m.out<int>(m.size);
  const auto sums = m.out<int>(offsets.host.size() - 1);
  return m.finish("scans and segments", [=](auto p) {
    wf::scan(p, in(p), running(p), wf::sum{});
    wf::scan_segments(p, in(p), offsets(p), restarting(p), wf::sum{});
    wf::reduce_segments(p, in(p), offsets(p), sums(p), wf::sum{});
  });
}

step ragged_step(step_maker m) {
  const auto offsets = m.offsets();
  const auto scores = m.numbers<float>(m.size);
  const auto shares = m.out<float>(m.size);
  const auto owners = m.out<int>(m.size);
  const auto exact = m.out<float>(1);
  return m.finish("expand and softmax", [=](auto p) {
    wf::expand(p, wf::iota<int>(offsets.host.size() - 1), offsets(p), owners(p));
    wf::softmax_segments(p, scores(p), offsets(p), shares(p));
    wf::reduce(p, scores(p), exact(p), wf::exact_sum{});
  });
}

step sorts_step(step_maker m) {
  const auto keys = m.keys(m.size, m.slots);
  const auto offsets = m.offsets();
  const auto sorted = m.out<int>(m.size);
  const auto in_segments = m.out<int>(m.size);
  const auto found = m.out<int>(m.size);
  const auto distinct = m.out<int>(m.size);
  const auto starts = m.out<int>(m.size + 1);
  const auto runs = m.out<int>(1);
  return m.finish("sorts and searches", [=](auto p) {
    wf::sort_segments(p, keys(p), offsets(p), in_segments(p));
    wf::sort(p, keys(p), sorted(p));
    wf::search_sorted(p, sorted(p), keys(p), found(p));
    wf::find_runs(p, sorted(p), distinct(p), starts(p), runs(p));
  });
}

step join_step(step_maker m) {
  const int64_t k = 1 + m.random.size(300);
  const auto keys = m.keys(m.slots, m.size);
  const auto probes = m.keys(m.size, m.size);
  const auto matches = m.out<int>(m.size);
  const auto best = m.out<int>(k);
  const auto positions = m.out<int>(k);
  return m.finish("lookup and top_k", [=](auto p) {
    const wf::key_table<int> table{p, keys(p)};
    wf::lookup(p, table, probes(p), matches(p));
    wf::top_k(p, matches(p), best(p), positions(p));
  });
}

}  // namespace

void step::spoil_outputs(cudaStream_t stream) const {
  for (const array& own : arrays) {
    if (own.is_output) {
      ASSERT_CUDA(cudaMemsetAsync(own.on_gpu.data(), guarded_bytes::pattern, own.bytes, stream));
    }
  }
}

::testing::AssertionResult step::is_right(cudaStream_t stream) const {
  for (const array& own : arrays) {
    if (own.is_output && error) continue;
    std::vector<int> found(own.bytes / sizeof(int));
    if (found.empty()) continue;
    EXPECT_EQ(
        cudaMemcpyAsync(found.data(), own.on_gpu.data(), own.bytes, cudaMemcpyDefault, stream),
        cudaSuccess);
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    const auto* expected = reinterpret_cast<const int*>(own.on_host.data());
    if (std::memcmp(found.data(), expected, own.bytes) == 0) continue;
    const auto real = [](int bits) { return wf::detail::from_bits<float>(bits); };
    const auto wrong = std::mismatch(found.begin(), found.end(), expected, [&](int a, int b) {
      // Only a softmax rounds, and its results lie below 1.
      return a == b ||
             (own.has_floats && std::abs(real(a) - real(b)) <= 1e-4F * std::min(real(b), 1.0F));
    });
    if (wrong.first == found.end()) continue;
    return ::testing::AssertionFailure()
           << name << ": word " << wrong.first - found.begin() << " of argument "
           << &own - arrays.data() << " is " << *wrong.first << ", not " << *wrong.second;
  }
  return ::testing::AssertionSuccess();
}

step draw_step(dice& random, bool may_fail) {
  return random.pick({gather_step, scatter_step, by_index_step, histogram_step, bags_step,
                      routing_step, group_by_step, selection_step, scans_step, ragged_step,
                      sorts_step, join_step})({random, may_fail});
}

}  // namespace test
