// Every operation, on types from a namespace in which any function that warpfit has is declared
// too. If argument-dependent lookup so much as considers one of those, this file does not compile.
// Its element type has no default constructor either.
#include <vector>

#include <warpfit/warpfit.hpp>

#include "../../examples/example.hpp"

namespace greedy {

template <class...>
struct trap {
  static_assert(wf::detail::never<trap>, "an unqualified call has reached the user's namespace");
  using type = void;
};

#define GREEDY(name)                                        \
  template <class... Given, class... Arguments>             \
  typename trap<Arguments...>::type name(Arguments&&...);   \
  template <auto Value, class... Given, class... Arguments> \
  typename trap<Arguments...>::type name(Arguments&&...);
#if __has_include("function_names.inc")  // which the build makes from the headers
#include "function_names.inc"
#endif

struct id {
  __host__ __device__ explicit id(int number) : value{number} {}
  int value;
};

struct next {
  __host__ __device__ id operator()(id x) const { return id{x.value + 1}; }
};
struct both {
  __host__ __device__ cuda::std::tuple<id, int> operator()(id x, int y) const {
    return {id{y}, x.value};
  }
};
struct is_odd {
  __host__ __device__ bool operator()(id x) const { return x.value % 2 != 0; }
};
struct note {
  wf::append_view<id> found;
  __host__ __device__ void operator()(std::int64_t i, std::int64_t /*position*/ = 0) const {
    found.append(id{static_cast<int>(i)});
  }
};

struct keep {
  wf::append_view<id> found;
  __host__ __device__ void operator()(std::int64_t /*i*/, id result) const { found.append(result); }
};

template <bool Commutes>
struct total {
  static constexpr bool commutes = Commutes;
  struct state {
    int sum;
  };
  __host__ __device__ state identity() const { return {0}; }
  __host__ __device__ state take(state s, id x, std::int64_t /*index*/) const {
    return {s.sum + x.value};
  }
  __host__ __device__ state merge(state a, state b) const { return {a.sum + b.sum}; }
  __host__ __device__ id finish(state s) const { return id{s.sum}; }
};

template <class T>
struct range {
  wf::buffer<T>& memory;
  T* data() const { return memory.data(); }
  std::int64_t size() const { return memory.size(); }
};

__global__ void set(id* out, id value) { *out = value; }

}  // namespace greedy

namespace {

using greedy::id;

template <class Policy>
bool are_right(const Policy& p) {
  wf::buffer<id> ids[] = {{p, 4}, {p, 4}, {p, 2}};
  wf::buffer<int> numbers[] = {{p, 4}, {p, 4}, {p, 3}};
  const greedy::range<id> a{ids[0]}, b{ids[1]}, two{ids[2]};
  const greedy::range<int> indices{numbers[0]}, order{numbers[1]}, offsets{numbers[2]};
  const greedy::total<true> total;
  bool is_right = true;
  const auto expect = [&](const greedy::range<id>& values, int sum) {
    is_right &= wf::reduce(p, values, total).value == sum;
  };

  const std::vector<int> given{1, 0, 1, 1};
  wf::copy(p, given, indices);
  wf::fill(p, b, id{4});
  wf::transform(p, b, a, greedy::next{});  // 5, 5, 5, 5
  expect(a, 20);
  wf::transform(p, wf::zip(a, indices), wf::zip(b, order), greedy::both{});  // 1, 0, 1, 1
  is_right &= wf::transform_reduce(p, b, greedy::next{}, total).value == 7;
  is_right &= wf::select(p, b, a, greedy::is_odd{}) == 3;  // 1, 1, 1, 5
  expect(a, 8);
  is_right &= wf::dot(p, indices, order) == 15;
  wf::triad(p, indices, 2, indices, order);
  wf::scatter_reduce(p, order, indices, wf::span{offsets.data(), 2}, wf::maximum{});

  wf::group(p, indices, order, offsets);  // 1 | 0, 2, 3
  wf::gather_reduce(p, a, order, offsets, two, total);
  expect(two, 8);
  wf::gather_reduce(p, wf::matrix(b, 4, 1), order, offsets, wf::matrix(two, 2, 1), total);
  expect(two, 3);
  wf::reduce_segments(p, a, offsets, two, total);
  expect(two, 8);
  wf::reduce_segments(p, b, wf::equal_segments(2, 2), two, total);
  expect(two, 3);
  wf::reduce_each_column(p, wf::matrix(b, 2, 2), two, total);
  expect(two, 3);

  const auto next = wf::mapped(wf::gathered(b, order), greedy::next{});  // 1, 2, 2, 2
  wf::reduce_segments(p, next, offsets, two, total);
  expect(two, 7);
  wf::buffer<id> scanned{p, 4};
  wf::scan(p, wf::first(next, wf::span{offsets.data() + 2, 1}), scanned, total);
  is_right &= wf::select(p, scanned, two, wf::where(wf::mapped(b, greedy::is_odd{}))) == 3;
  expect(two, 6);
  wf::scan_segments(p, wf::repeat(id{2}, 4), offsets, scanned, total);
  wf::gather(p, scanned, wf::iota(2), two);
  expect(two, 4);

  wf::expand(p, two, offsets, scanned);  // 2, 2, 2, 2
  wf::buffer<int> made{p, 3};
  wf::buffer<id> taken{p, 4};
  wf::gather_segments(p, scanned, offsets, wf::iota(2), taken, made);
  wf::reduce_by_index(p, taken, indices, two, total);
  expect(two, 8);
  wf::buffer<int> dense{p, 4};
  is_right &= wf::factorize(p, indices, greedy::range<int>{dense}, made) == 2;
  wf::histogram(p, indices, made);
  wf::group(p, indices, order, offsets, wf::carry(a, taken));

  const wf::index_plan plan{p, order, 4, wf::fill_with(id{9})};
  wf::gather(p, a, plan, b);
  expect(b, 8);
  wf::scatter(p, wf::zip(b), order, wf::zip(a));
  wf::gather_lists(p, a, wf::matrix(indices, 2, 2), wf::matrix(b, 2, 2), id{0},
                   wf::fill_with(id{9}));
  expect(b, 4);

  wf::scatter_lists(p, two, wf::matrix(indices, 2, 2), scanned);
  wf::group(p, indices, made, wf::places(order), wf::pad_to(2));

  wf::sort(p, indices, order, wf::carry(a, taken), wf::bits(1));  // 0, 1, 1, 1
  is_right &= wf::find_runs(p, order, wf::span{dense.data(), 2}, made) == 2;
  wf::search_sorted(p, order, indices, dense, wf::after);
  wf::sort_segments(p, indices, offsets, order, wf::carry(a, taken), wf::descending);
  wf::top_k(p, indices, order, dense);
  wf::top_k_segments(p, indices, offsets, wf::matrix(order, 2, 2), wf::matrix(dense, 2, 2));
  wf::lookup(p, wf::key_table<int>{p, indices}, indices, dense);

  wf::append_buffer<id> found{p, 12};
  wf::gather(p, a, indices, wf::into<id>(4, greedy::keep{found.view()}));
  wf::for_each_index(p, wf::domain{3}, greedy::note{found.view()});
  wf::for_each_in_segments(p, offsets, greedy::note{found.view()});
  return is_right && found.size() == 11;
}

bool are_right_on_the_gpu() {
  const wf::context gpu;
  wf::buffer<id> one{gpu, 1};
  wf::launch(gpu, greedy::set, wf::fit(gpu, greedy::set, wf::domain{1}), one.data(), id{7});
  return wf::reduce(gpu, one, greedy::total<false>{}).value == 7 && are_right(gpu.custom()) &&
         are_right(gpu.library());
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): any failure is the test's
  return are_right(wf::host) ? run_example(are_right_on_the_gpu) : 1;
}
