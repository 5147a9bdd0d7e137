// The peer of the mixture of experts, in four kernels: a warp picks each token's experts, one block
// counts them, and a thread for each word of a token sends it out and sums it back.
#include <cub/block/block_scan.cuh>

#include "cases/shapes.cuh"
#include "experts/experts.hpp"
#include "peers/plain.cuh"
#include "programs/programs.hpp"

namespace bench {
namespace {

using example::bfloat16;
using example::choices;
using example::tile_rows;

constexpr int expert_count = 128;
constexpr int token_width = 4096;
constexpr int token_words = token_width / 8;
constexpr int counting_threads = 1024;

struct layer {
  int tokens;
  const float* logits;
  const bfloat16* in;
  bfloat16* by_expert;
  const bfloat16* products;
  bfloat16* out;
  example::routing routes;
};

__global__ void pick_experts(layer l) {
  constexpr int each_lane = expert_count / 32;
  const int token = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  const int lane = threadIdx.x % 32;
  if (token >= l.tokens) return;
  float left[each_lane];
  for (int j = 0; j < each_lane; ++j) left[j] = l.logits[token * expert_count + 32 * j + lane];
  float own = -INFINITY;
  for (int rank = 0; rank < choices; ++rank) {
    float most = left[0];
    int expert = lane;
    for (int j = 1; j < each_lane; ++j) {
      expert = left[j] > most ? 32 * j + lane : expert;
      most = fmaxf(most, left[j]);
    }
    for (int step = 1; step < 32; step *= 2) {
      const float other = __shfl_xor_sync(~0U, most, step);
      const int its_expert = __shfl_xor_sync(~0U, expert, step);
      expert = other > most || (other == most && its_expert < expert) ? its_expert : expert;
      most = fmaxf(most, other);
    }
    for (int j = 0; j < each_lane; ++j) left[j] = expert == 32 * j + lane ? -INFINITY : left[j];
    if (lane != rank) continue;
    own = most;
    l.routes.experts[token * choices + rank] = expert;
  }
  const float weight = __expf(own - __shfl_sync(~0U, own, 0));
  float total = weight;
  for (int step = 1; step < choices; step *= 2) total += __shfl_xor_sync(~0U, total, step);
  if (lane < choices) l.routes.weights[token * choices + lane] = weight / total;
}

/// An expert's rows come in no particular order.
__global__ void count_experts(layer l, int32_t* __restrict__ ranks) {
  __shared__ int counts[expert_count];
  if (threadIdx.x < expert_count) counts[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 8
  for (int i = threadIdx.x; i < l.tokens * choices; i += counting_threads)
    ranks[i] = atomicAdd(counts + __ldg(&l.routes.experts[i]), 1);
  __syncthreads();
  int rows = threadIdx.x < expert_count ? cuda::round_up(counts[threadIdx.x], +tile_rows) : 0;
  cub::BlockScan<int, counting_threads>{}.ExclusiveSum(rows, rows);
  if (threadIdx.x <= expert_count) l.routes.offsets[threadIdx.x] = rows;
}

__global__ void send_tokens(layer l, const int32_t* ranks) {
  const int first = blockIdx.x * choices;
  const int word = blockIdx.y * plain::block + threadIdx.x;
  const uint4 value =
      reinterpret_cast<const uint4*>(l.in)[int64_t{blockIdx.x} * token_words + word];
  int32_t places[choices];
  for (int k = 0; k < choices; ++k)
    places[k] = l.routes.offsets[l.routes.experts[first + k]] + ranks[first + k];
  for (int k = 0; k < choices; ++k) {
    reinterpret_cast<uint4*>(l.by_expert)[int64_t{places[k]} * token_words + word] = value;
    if (word == 0) l.routes.places[first + k] = places[k];
  }
}

__global__ void sum_tokens(layer l) {
  const int column = 8 * (blockIdx.y * plain::block + threadIdx.x);
  float sums[8] = {};
  for (int k = 0; k < choices; ++k) {
    const int choice = blockIdx.x * choices + k;
    const auto values = wf::detail::load_aligned<8>(
        l.products + int64_t{l.routes.places[choice]} * token_width + column);
    for (int j = 0; j < 8; ++j)
      sums[j] += l.routes.weights[choice] * __bfloat162float(values.at[j]);
  }
  wf::detail::pack<bfloat16, 8> result;
  for (int j = 0; j < 8; ++j) result.at[j] = __float2bfloat16(sums[j]);
  wf::detail::store_aligned(l.out + int64_t{blockIdx.x} * token_width + column, result);
}

void expect_routes(workload& w, const layer& l) {
  const auto are_chosen = for_all(w, l.tokens * choices, [=] __host__ __device__(int64_t i) {
    const float* logits = l.logits + i / choices * expert_count;
    const auto expert = static_cast<unsigned>(l.routes.experts[i]);
    if (expert >= expert_count) return false;
    int better = 0;
    WARPFIT_KEEP_ROLLED
    for (unsigned e = 0; e < expert_count; ++e)
      better += logits[e] > logits[expert] || (logits[e] == logits[expert] && e < expert);
    float total = 0;
    WARPFIT_KEEP_ROLLED
    for (int k = 0; k < choices; ++k)
      total += expf(logits[l.routes.experts[i - i % choices + k] & (expert_count - 1)]);
    return better == i % choices &&
           is_close(l.routes.weights[i], expf(logits[expert]) / total, 1e-4) &&
           l.routes.offsets[expert] % tile_rows == 0 &&
           l.routes.places[i] >= l.routes.offsets[expert] &&
           l.routes.places[i] < l.routes.offsets[expert + 1];
  });
  const auto have_moved =
      for_all(w, int64_t{l.tokens} * token_width, [=] __host__ __device__(int64_t i) {
        float sum = 0;
        WARPFIT_KEEP_ROLLED
        for (int64_t k = i / token_width * choices; k < (i / token_width + 1) * choices; ++k) {
          const int64_t cell = int64_t{l.routes.places[k]} * token_width + i % token_width;
          if (__bfloat162float(l.by_expert[cell]) != __bfloat162float(l.in[i])) return false;
          sum += l.routes.weights[k] * __bfloat162float(l.products[cell]);
        }
        return is_close(__bfloat162float(l.out[i]), sum, 0.005);
      });
  w.is_right = [=] { return are_chosen() && have_moved(); };
}

void prepare_experts(workload& w, int64_t tokens) {
  const int64_t rows = tokens * choices + expert_count * (tile_rows - 1);
  const auto logits = w.array<float>(tokens * expert_count);
  each(w, logits.size(), [=] __host__ __device__(int64_t i) {
    logits[i] = static_cast<float>(4 * uniform(i, 1) + uniform(i % expert_count, 2));
  });
  const auto in = random_values<bfloat16>(w, tokens * token_width, 3);
  const auto products = random_values<bfloat16>(w, rows * token_width, 4);
  const auto by_expert = w.array<bfloat16>(products.size());
  const auto out = w.array<bfloat16>(in.size());
  const example::routing routes{
      w.array<int32_t>(tokens * choices), w.array<float>(tokens * choices),
      w.array<int32_t>(tokens * choices), w.array<int32_t>(expert_count + 1)};
  w.bytes = bytes_held(logits) + (2 + 2 * choices) * bytes_held(in);
  w.runs_per_graph = 1;
  w.on_gpu = [=](wf::gpu_policy gpu) {
    example::dispatch_tokens(gpu, wf::matrix(logits, tokens, expert_count),
                             wf::matrix(in, tokens, token_width), routes,
                             wf::matrix(by_expert, rows, token_width));
    example::combine_tokens(gpu, wf::matrix(products, rows, token_width), routes,
                            wf::matrix(out, tokens, token_width));
  };

  const layer l{static_cast<int>(tokens), logits.data(), in.data(), by_expert.data(),
                products.data(),          out.data(),    routes};
  int32_t* ranks = w.array<int32_t>(tokens * choices).data();
  w.peers["plain"] = [=, &w] {
    const dim3 words{static_cast<unsigned>(tokens), token_words / plain::block};
    pick_experts<<<plain::blocks_for(tokens, 4), 128, 0, w.stream()>>>(l);
    count_experts<<<1, counting_threads, 0, w.stream()>>>(l, ranks);
    send_tokens<<<words, plain::block, 0, w.stream()>>>(l, ranks);
    sum_tokens<<<words, plain::block, 0, w.stream()>>>(l);
  };
  w.poison_before_check(routes.experts);
  w.poison_before_check(routes.places);
  w.poison_before_check(by_expert);
  w.poison_before_check(out);
  expect_routes(w, l);
}

}  // namespace

case_list expert_programs(int64_t n) {
  return small_and_large("experts", "plain", prepare_experts, 64, n >> 13);
}

}  // namespace bench
