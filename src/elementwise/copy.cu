#include <warpfit/elementwise/copy.hpp>

#include <cstring>

#include <warpfit/core/word.hpp>
#include <warpfit/parts/write/store_library.cuh>

namespace warpfit::detail {
namespace {

struct copy_call {
  const char* name;
  const std::byte* in;
  std::byte* out;
  std::int64_t bytes;
  int word;
  residence farthest;
  late_count count;  // of words

  std::int64_t work() const { return bytes / word; }
  std::string signature() const {
    return concat('w', word, farthest == residence::on_device ? "" : ",remote");
  }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}
        .prefer(routes::tiles, farthest == residence::on_device || count.is_set())
        .then(routes::cuda_memcpy, !count.is_set())
        .then(routes::tiles)
        .then(routes::cub_transform, count.is_set());
  }
};

copy_call call_for(const region& in, const region& out, residence farthest,
                   const late_count& count) {
  const int word = common_word(out.element_bytes, in.data, out.data);
  return {"copy",
          static_cast<const std::byte*>(in.data),
          static_cast<std::byte*>(const_cast<void*>(out.data)),
          out.rows * out.element_bytes,
          word,
          farthest,
          count.of_items(out.rows, out.element_bytes / word)};
}

void copy_on_host(const copy_call& call) {
  if (call.in == call.out || call.bytes == 0) return;
  for_each_range(call.count.cut(call.work()) * call.word, 16 * host_grain,
                 [&](std::int64_t begin, std::int64_t end) {
                   std::memcpy(call.out + begin, call.in + begin,
                               static_cast<std::size_t>(end - begin));
                 });
}

void copy_with_cuda(gpu_call& gpu, const copy_call& call) {
  if (call.in == call.out || call.bytes == 0) return;
  gpu.check(cudaMemcpyAsync(call.out, call.in, static_cast<std::size_t>(call.bytes),
                            cudaMemcpyDefault, gpu.stream()),
            "cudaMemcpyAsync");
}

template <class Word>
void copy_words(gpu_call& gpu, const copy_call& call) {
  const memory_reader<Word> in{reinterpret_cast<const Word*>(call.in), call.work()};
  const cuda::std::tuple<Word*> out{reinterpret_cast<Word*>(call.out)};
  if (gpu.takes(routes::tiles)) return store_in_tiles(gpu, in, out, call.count);
  store_with_cub(gpu, in, out, call.count);
}

void copy_with_kernel(gpu_call& gpu, const copy_call& call) {
  if (call.farthest == residence::unreachable) {
    if (gpu.policy().tiling() != tiling{} || forced_route(gpu.policy()) != nullptr)
      refuse<path_refused>(
          call.name,
          "no kernel can reach this memory, so it takes no tiling and only the route cuda_memcpy");
    gpu.hand_to(routes::cuda_memcpy);
    return copy_with_cuda(gpu, call);
  }
  with_word(call.word, [&](auto word) { copy_words<decltype(word)>(gpu, call); });
}

struct simple_copy_call {
  const char* name;
  simple_view view;
  region out;
  late_count count;

  std::int64_t work() const { return out.rows; }
  std::string signature() const { return concat("view,b", out.element_bytes); }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::tiles).then(routes::cub_transform);
  }
};

}  // namespace

template <>
struct runner<simple_copy_call> {
  static void on_gpu(gpu_call& gpu, const simple_copy_call& call) {
    store_simple(gpu, call.view, const_cast<void*>(call.out.data), call.out.rows, call.count);
  }
};

template <>
struct runner<copy_call> {
  static void on_host(host_call& /*host*/, const copy_call& call) { copy_on_host(call); }

  static void on_gpu(gpu_call& gpu, copy_call call) {
    call.in = gpu.source_of_copy({call.in, call.bytes}, call.out);
    if (gpu.takes(routes::cuda_memcpy)) return copy_with_cuda(gpu, call);
    copy_with_kernel(gpu, call);
  }
};

void copy_erased(gpu_policy policy, const region& in, const region& out, const late_count& count) {
  const region both[] = {in, out};
  check_layout("copy", {both, 2});
  const residence farthest =
      out.empty() ? residence::on_device
                  : std::max(residence_of(policy, in.data), residence_of(policy, out.data));
  dispatch(policy, call_for(in, out, farthest, count));
}

void copy_erased(host_policy policy, const region& in, const region& out, const late_count& count) {
  check_arguments(policy, "copy", {in, out});
  dispatch(policy, call_for(in, out, residence::reachable, count));
}

void copy_simple(gpu_policy policy, const simple_view& view, const region& out,
                 const late_count& count) {
  dispatch(policy, simple_copy_call{"copy", view, out, count});
}

}  // namespace warpfit::detail
