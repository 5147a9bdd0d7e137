// Each case must fail to compile, with the words after its name. With no case chosen, it compiles.
#include <vector>

#include <warpfit/warpfit.hpp>

namespace wf = warpfit;

struct lacks_merge {
  int identity() const { return 0; }
  int take(int state, float /*value*/, std::int64_t /*index*/) const { return state; }
  int finish(int state) const { return state; }
};

void kernel(float* /*values*/, int /*count*/) {}

void misuse(wf::context& gpu, wf::span<float> values, [[maybe_unused]] wf::span<int> indices) {
  wf::fill(gpu, values, 0);
#if defined(NOT_PRECOMPILED)  // compile this file with nvcc
  wf::reduce(gpu, wf::span<short>{}, wf::sum{});
#elif defined(WARPFIT_CORE_ONLY)   // or link warpfit::warpfit
  wf::reduce(gpu, values, wf::sum{});
#elif defined(CONST_OUTPUT)        // an output must not be const
  wf::gather(gpu, values, indices, wf::span<const float>{values});
#elif defined(LACKS_MEMBER)        // the reducer lacks .state merge
  wf::reduce(wf::host, values, lacks_merge{});
#elif defined(FLOAT_INDICES)       // must be integers
  wf::gather(gpu, values, values, values);
#elif defined(FLOAT_OFFSETS)       // 'offsets' must be integers
  wf::reduce_segments(gpu, values, values, values, wf::sum{});
#elif defined(FLOAT_LENGTHS)       // 'lengths' must be integers
  wf::make_offsets(gpu, values, indices);
#elif defined(WRONG_OPTION)        // does not take that option
  wf::scatter(gpu, values, indices, values, wf::unordered);
#elif defined(FLOAT_INTO_INT)      // needs a floating output
  wf::scatter_reduce(wf::host, values, indices, indices, wf::sum{});
#elif defined(FRACTIONS_INTO_INT)  // values or weights needs a floating output
  wf::scatter_reduce(wf::host, indices, indices, indices, wf::sum{}, wf::weights(values));
#elif defined(ARGUMENT_COUNT)      // another number of arguments
  wf::launch(gpu, kernel, {}, values.data());
#elif defined(ARGUMENT_TYPE)       // would be truncated
  wf::launch(gpu, kernel, {}, values.data(), 0.5);
#elif defined(RAW_POINTER)         // 'indices' is a raw pointer. pass wf::span
  wf::gather(gpu, values, indices.data(), values);
#elif defined(POINTER_IN_ZIP)      // 'range' is a raw pointer. pass wf::span
  wf::select(gpu, wf::zip(values, indices.data()), wf::zip(values, indices), wf::where(indices));
#elif defined(POINTER_AS_WEIGHTS)  // 'weights' is a raw pointer
  wf::gather_reduce(gpu, values, indices, indices, values, wf::sum{}, wf::weights(values.data()));
#elif defined(ITERATOR)            // 'in' is an iterator. pass wf::iterated
  values[0] = wf::reduce(gpu, std::vector<float>{}.begin(), wf::sum{});
#elif defined(ZIP)                 // 'in' takes no zip
  wf::scan(gpu, wf::zip(values, values), values, wf::sum{});
#elif defined(VIEW_AS_OUTPUT)      // 'out' is an output, and a view cannot be written
  wf::fill(gpu, wf::iota(4), 0);
#elif defined(VIEW_IN_OUTPUT_ZIP)  // 'out' is an output, and a view cannot be written
  wf::gather(gpu, wf::zip(values, indices), indices, wf::zip(values, wf::iota<int>(4)));
#elif defined(VIEW_AS_OFFSETS)     // 'offsets' is an output, and a view cannot be written
  wf::make_offsets(gpu, indices, wf::equal_segments(2, 2));
#elif defined(VIEW_AS_COUNT)       // 'count' cannot be a view
  wf::select(gpu, values, values, wf::iota(1), wf::where(indices));
#elif defined(VIEW_AS_TABLE)       // 'table' must lie in memory
  wf::gather(gpu, wf::iota<float>(4), indices, values);
#elif defined(FLOAT_BINS)          // 'indices' must be integers
  wf::histogram(gpu, values, indices);
#elif defined(OTHER_KEYS)          // must have the types of the keys
  wf::factorize(gpu, indices, indices, values);
#elif defined(MEAN_SCATTERED)      // use wf::reduce_by_index
  wf::scatter_reduce(gpu, values, indices, values, wf::mean{});
#elif defined(ARGMAX_INTO_FLOAT)   // write wf::indexed_value
  wf::reduce_segments(wf::host, values, indices, values, wf::argmax{});
#elif defined(SCATTER_INTO)        // 'out' takes no wf::into
  wf::scatter(gpu, values, indices, wf::into<float>(4, [](std::int64_t, float) {}));
#elif defined(INTO_OF_ONE)         // calls a const f.std::int64_t, T.
  wf::gather(wf::host, values, indices, wf::into<float>(4, [](float) {}));
#elif defined(INTO_OTHER_TYPE)     // the type of the table's elements
  wf::gather(wf::host, values, indices, wf::into<int>(4, [](std::int64_t, int) {}));
#elif defined(EACH_OF_ONE_RANGE)   // wf::each needs a zip
  wf::reduce_segments(wf::host, values, indices, values, wf::each(wf::sum{}, wf::maximum{}));
#elif defined(EACH_IN_A_SCAN)      // wf::each goes with zips
  wf::scan(wf::host, values, values, wf::each(wf::sum{}));
#elif defined(ZIP_INTO_ONE_RANGE)  // zips of as many ranges
  wf::reduce_by_index(wf::host, wf::zip(values, values), indices, values, wf::sum{});
#elif defined(TWO_EMPTY_RESULTS)   // one value for each output
  wf::reduce_segments(wf::host, values, indices, values, wf::sum{}, wf::if_empty(0, 1));
#elif defined(LOG_TOTALS_ALONE)    // wf::softmax_weights goes with wf::log_totals
  wf::gather_reduce(gpu, values, indices, indices, values, wf::sum{}, wf::log_totals(values));
#elif defined(SCORE_OF_TWO)        // calls a const f.bag, position, head.
  wf::gather_reduce(gpu, values, indices, indices, values, wf::sum{},
                    wf::softmax_weights(1, [](int, int) { return 0.0F; }));
#elif defined(PLAN_INTO_FIRST)     // does not go with wf::first
  wf::reduce_by_index(gpu, values, wf::index_plan{gpu, indices, 4}, wf::first(values, indices),
                      wf::sum{});
#elif defined(PADDED_ORDER)        // wf::pad_to goes with wf::places only
  wf::group(gpu, indices, indices, indices, wf::pad_to(4));
#elif defined(TWO_CARRIES)         // one wf::carry of zips
  wf::group(gpu, indices, indices, indices, wf::carry(values, values), wf::carry(values, values));
#elif defined(BITS_OF_FLOATS)      // wf::bits goes with one array of integer keys
  wf::sort(gpu, values, values, wf::bits(8));
#elif defined(BEST_OF_ONE_ROW)     // 'best' needs rows
  wf::top_k(gpu, wf::matrix(values, 2, 2), values, indices);
#elif defined(OTHER_PROBES)        // must have the types of the key_table
  wf::lookup(gpu, wf::key_table<int>{gpu, indices}, values, indices);
#elif defined(STD_PLUS)            // for std::plus pass wf::sum
  wf::reduce_segments(gpu, values, indices, values, std::plus<>{});
#elif defined(SUM_OF_VECTORS)      // cannot be added
  wf::reduce(gpu, wf::span<float4>{}, wf::sum{});
#elif defined(SCAN_OF_VECTORS)     // cannot be added
  wf::scan(wf::host, wf::span<float4>{}, wf::span<float4>{}, wf::sum{});
#elif defined(BAGS_OF_VECTORS)     // cannot be added
  wf::gather_reduce(gpu, wf::span<float4>{}, indices, indices, wf::span<float4>{}, wf::sum{});
#elif defined(LARGEST_VECTOR)      // this built-in reducer needs numbers
  wf::reduce_segments(gpu, wf::span<float4>{}, indices, wf::span<float4>{}, wf::maximum{});
#endif
}
