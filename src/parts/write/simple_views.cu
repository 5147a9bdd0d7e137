// The views that a file without nvcc can use.
#include <warpfit/core/word.hpp>
#include <warpfit/parts/write/store_library.cuh>
#include <warpfit/parts/write/view_store.hpp>

namespace warpfit::detail {
namespace {

template <class T>
struct multiples_as {
  std::int64_t step;

  __device__ T operator()(std::int64_t i) const { return convert<T>(i * step); }
};

/// The words of a value that is wider than one, over and over.
template <class Word>
struct repeated_words {
  const Word* value;
  divider<std::int64_t> by_words;

  __device__ Word operator()(std::int64_t i) const { return value[by_words.divide(i).remainder]; }
};

template <class T, class F>
void store_computed(gpu_call& gpu, F f, void* out, std::int64_t size, const late_count& count) {
  const computed_reader<F, T> reader{{}, f, size};
  const cuda::std::tuple<T*> to{static_cast<T*>(out)};
  gpu.takes(routes::tiles) ? store_in_tiles(gpu, reader, to, count)
                           : store_with_cub(gpu, reader, to, count);
}

}  // namespace

void store_simple(gpu_call& gpu, const simple_view& view, void* out, std::int64_t size,
                  const late_count& count) {
  const auto store_multiples = [&](auto type) {
    using number = decltype(type);
    if constexpr (is_number<number>)
      store_computed<number>(gpu, multiples_as<number>{view.step}, out, size, count);
  };
  switch (view.of) {
    case simple_view::kind::integer:
      return with_word(view.element_bytes, store_multiples);
    case simple_view::kind::single:
      return store_multiples(float{});
    case simple_view::kind::twice:
      return store_multiples(double{});
    case simple_view::kind::half:
      return store_multiples(__half{});
    case simple_view::kind::bfloat16:
      return store_multiples(__nv_bfloat16{});
    case simple_view::kind::repeat:
      return with_word(common_word(view.element_bytes, out), [&](auto type) {
        using word = decltype(type);
        const std::int64_t words = view.element_bytes / std::int64_t{sizeof type};
        if (words == 1) {
          std::memcpy(&type, view.value, sizeof type);
          return store_computed<word>(gpu, same_value<word>{type}, out, size, count);
        }
        const auto* value = reinterpret_cast<const word*>(
            gpu.upload({static_cast<const std::byte*>(view.value), view.element_bytes}));
        store_computed<word>(gpu, repeated_words<word>{value, divider<std::int64_t>{words}}, out,
                             size * words, count.of_items(size, words));
      });
  }
}

}  // namespace warpfit::detail
