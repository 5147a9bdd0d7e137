#include <warpfit/elementwise/copy.hpp>

#include <cstring>

#include <warpfit/core/word.hpp>
#include <warpfit/elementwise/detail/transform_custom.cuh>
#include <warpfit/runtime/detail/arguments.hpp>

namespace warpfit::detail {
namespace {

struct copy_call {
  const char* name;
  const std::byte* in;
  std::byte* out;
  std::int64_t bytes;
  int word;
  residence farthest;

  std::int64_t work() const { return bytes / word; }
  std::string signature() const {
    return concat('w', word, farthest == residence::on_device ? "" : ",remote");
  }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}
        .prefer(routes::tiles, farthest == residence::on_device)
        .then(routes::cuda_memcpy)
        .then(routes::tiles);
  }
};

copy_call call_for(const region& in, const region& out, residence farthest) {
  return {"copy",
          static_cast<const std::byte*>(in.data),
          static_cast<std::byte*>(const_cast<void*>(out.data)),
          out.rows * out.element_bytes,
          common_word(out.element_bytes, in.data, out.data),
          farthest};
}

void copy_on_host(const copy_call& call) {
  if (call.in == call.out || call.bytes == 0) return;
  for_each_chunk(call.bytes, 16 * host_grain, [&](std::int64_t begin, std::int64_t end) {
    std::memcpy(call.out + begin, call.in + begin, static_cast<std::size_t>(end - begin));
  });
}

void copy_with_cuda(gpu_call& gpu, const copy_call& call) {
  if (call.in == call.out || call.bytes == 0) return;
  gpu.check(cudaMemcpyAsync(call.out, call.in, static_cast<std::size_t>(call.bytes),
                            cudaMemcpyDefault, gpu.stream()),
            "cudaMemcpyAsync");
}

struct unchanged {
  template <class Word>
  __device__ Word operator()(Word word) const {
    return word;
  }
};

template <class Word>
void copy_words(gpu_call& gpu, const copy_call& call) {
  transform_in_tiles(gpu, transform_call<unchanged, type_list<Word>, type_list<Word>>{
                              call.name,
                              call.work(),
                              {span{reinterpret_cast<const Word*>(call.in), call.work()}},
                              {reinterpret_cast<Word*>(call.out)},
                              {}});
}

void copy_in_tiles(gpu_call& gpu, const copy_call& call) {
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

}  // namespace

template <>
struct runner<copy_call> {
  static void on_host(host_call& /*host*/, const copy_call& call) { copy_on_host(call); }

  static void on_gpu(gpu_call& gpu, const copy_call& call) {
    if (gpu.takes(routes::cuda_memcpy)) return copy_with_cuda(gpu, call);
    copy_in_tiles(gpu, call);
  }
};

void copy_erased(gpu_policy policy, const region& in, const region& out) {
  const region both[] = {in, out};
  check_layout("copy", {both, 2});
  const residence farthest =
      out.empty() ? residence::on_device
                  : std::max(residence_of(policy, in.data), residence_of(policy, out.data));
  dispatch(policy, call_for(in, out, farthest));
}

void copy_erased(host_policy policy, const region& in, const region& out) {
  check_arguments(policy, "copy", {in, out});
  dispatch(policy, call_for(in, out, residence::reachable));
}

}  // namespace warpfit::detail
