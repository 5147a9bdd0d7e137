#include "support/pipeline.hpp"

#include <numeric>

namespace test {

pipeline::pipeline(wf::context& gpu, int size)
    : size_{size}, keys_{on_gpu(std::vector<int>(size))}, plan_{gpu, keys_, size} {}

void pipeline::draw(int seed) {
  dice random{static_cast<std::uint64_t>(seed)};
  host_values_ = random.small_values<float>(size_);
  host_keys_.resize(size_);
  std::iota(host_keys_.begin(), host_keys_.end(), 0);
  std::shuffle(host_keys_.begin(), host_keys_.end(), random.engine());
  values_.set(host_values_);
  keys_.set(host_keys_);
}

void pipeline::run(wf::gpu_policy p, const std::function<void()>& before_each) {
  const auto next = [&] {
    before_each();
    return p;
  };
  const auto total = [&](int i) { return wf::span(totals_.data() + i, 1); };
  const auto in_fours = [&](const auto& range) { return wf::matrix(range, range.size() / 4, 4); };
  const wf::span sums{sums_.data(), bags};
  const wf::sum sum;

  plan_.assign(next(), keys_);
  wf::gather(next(), wf::zip(values_, keys_), keys_, wf::zip(a_, order_));
  wf::scatter(next(), a_, plan_, b_);  // the values again
  wf::gather(next(), b_, plan_, a_);
  wf::scatter(next(), a_, keys_, c_);  // likewise
  wf::scatter_reduce(next(), a_, keys_, b_, sum);
  wf::scatter_reduce(next(), a_, plan_, b_, sum);  // three times the values

  wf::group(next(), keys_, order_, offsets_, wf::clamp);
  wf::fill(next(), d_, 1);
  wf::gather_reduce(next(), b_, order_, offsets_, sums, sum, wf::weights(d_));
  wf::reduce(next(), sums, total(0), sum);
  wf::gather_lists(next(), b_, in_fours(keys_), in_fours(a_), 0);
  wf::reduce_segments(next(), a_, offsets_, sums, sum);
  wf::reduce(next(), sums, total(1), wf::exact_sum{});
  wf::reduce_each_column(next(), wf::matrix(b_, size_ / bags, bags), sums, sum);
  wf::reduce_each_row(next(), wf::matrix(sums, 1, bags), total(2), sum);

  const auto column = [&](const auto& range) { return wf::matrix(range, range.size(), 1); };
  wf::gather_reduce(next(), column(b_), order_, offsets_, column(sums), sum);
  wf::reduce(next(), sums, total(3), sum);
  wf::reduce_segments(next(), column(b_), offsets_, column(sums), sum);
  wf::reduce(next(), sums, total(4), sum);
  const wf::span some_keys{keys_.data(), size_ / 4};
  wf::fill(next(), sums_, 0);
  wf::scatter_reduce(next(), in_fours(b_), some_keys, in_fours(sums_), sum, wf::clamp);
  wf::reduce(next(), sums_, total(5), sum);

  wf::nstream(next(), d_, 1, d_, d_);
  wf::dot(next(), d_, c_, total(6));
  wf::copy(next(), values_, d_);
  wf::add(next(), c_, d_, c_);
  wf::triad(next(), c_, -1, b_, c_);
  wf::scale(next(), -1, c_, c_);  // the values again
  wf::gather(next(), in_fours(c_), some_keys, in_fours(d_), wf::clamp);
  wf::fill(next(), filled_, blob<12>{{1, 2, 3}});
}

void pipeline::check() const {
  const float total = std::accumulate(host_values_.begin(), host_values_.end(), 0.0F);
  EXPECT_THAT(totals_.get(), ::testing::Each(3 * total));
  std::vector<float> gathered(size_);
  std::vector<float> gathered_rows(size_);
  for (int i = 0; i < size_; ++i) {
    gathered[i] = 3 * host_values_[host_keys_[i]];
    gathered_rows[i] = host_values_[std::min(host_keys_[i / 4], size_ / 4 - 1) * 4 + i % 4];
  }
  std::vector<int> order(size_);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) {
    return std::min(host_keys_[a], bags - 1) < std::min(host_keys_[b], bags - 1);
  });
  EXPECT_TRUE(a_.get() == gathered);
  EXPECT_TRUE(c_.get() == host_values_);
  EXPECT_TRUE(d_.get() == gathered_rows);
  EXPECT_TRUE(same_bits(order_.get(), order));
  EXPECT_TRUE(same_bits(filled_.get(), std::vector(5, blob<12>{{1, 2, 3}})));
}

}  // namespace test
