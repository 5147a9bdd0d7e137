// The attention layer's peers. Both fuse the scores, the softmax and the sum, and store no score. A
// warp's lanes lie across a row, four columns each.
#include "attention/serial.hpp"
#include "cases/shapes.cuh"
#include "peers/segments.cuh"
#include "programs/answers.cuh"

namespace bench {
namespace {

using example::attention_layer;
using example::per_head;

constexpr int feature_width = 128;
constexpr int chunk = 64;  // the edges of a warp, in the balanced peer

__device__ float leaky(float sum) { return fmaxf(sum, example::leak * sum); }

__device__ int32_t own_warp() { return blockIdx.x * (plain::block / 32) + threadIdx.x / 32; }

struct weighted_sum {
  float4 row;
  float weight;
};

/// The highest neighbour's term of this lane's head, over the edges from `begin` to `end`.
template <int Heads>
__device__ float highest_term(const attention_layer<Heads>& layer, int32_t begin, int32_t end) {
  constexpr int team = 32 / Heads;
  const int lane = threadIdx.x % 32;
  float most = -INFINITY;
  for (int32_t edge = begin + lane % team; edge < end; edge += team)
    most = fmaxf(most, layer.neighbour_terms[layer.g.neighbours[edge]].at[lane / team]);
  for (int d = 1; d < team; d *= 2) most = fmaxf(most, __shfl_xor_sync(~0U, most, d));
  return most;
}

template <int Heads>
__device__ weighted_sum add_edges(const attention_layer<Heads>& layer, int32_t vertex,
                                  float highest, int32_t begin, int32_t end) {
  const int lane = threadIdx.x % 32;
  const int head = lane * Heads / 32;
  const float own = layer.own_terms[vertex].at[head];
  const float most = leaky(own + highest);
  const auto* rows = reinterpret_cast<const float4*>(layer.features.data_handle()) + lane;
  weighted_sum sum{};
#pragma unroll 4
  for (int32_t edge = begin; edge < end; ++edge) {
    const int64_t from = __ldg(&layer.g.neighbours[edge]);
    const float4 row = __ldg(rows + from * 32);
    const float weight = __expf(leaky(own + __ldg(layer.neighbour_terms[from].at + head)) - most);
    sum = {{sum.row.x + weight * row.x, sum.row.y + weight * row.y, sum.row.z + weight * row.z,
            sum.row.w + weight * row.w},
           sum.weight + weight};
  }
  return sum;
}

__device__ float4 normalised(weighted_sum sum) {
  const float scale = sum.weight > 0 ? 1 / sum.weight : 0;
  return {scale * sum.row.x, scale * sum.row.y, scale * sum.row.z, scale * sum.row.w};
}

template <int Heads>
__global__ void warp_for_each_vertex(attention_layer<Heads> layer, float4* out) {
  const int32_t v = own_warp();
  if (v >= layer.own_terms.size()) return;
  const int32_t begin = layer.g.offsets[v];
  const int32_t end = layer.g.offsets[v + 1];
  out[int64_t{v} * 32 + threadIdx.x % 32] =
      normalised(add_edges(layer, v, highest_term(layer, begin, end), begin, end));
}

/// A warp takes `chunk` edges, and merges its part of each vertex atomically: first the highest
/// terms, then the sums.
template <int Heads, bool Sums>
__global__ void warp_for_each_chunk(attention_layer<Heads> layer, float* highest, float* weights,
                                    float4* out) {
  const auto offsets = layer.g.offsets;
  const int lane = threadIdx.x % 32;
  const bool leads_head = lane % (32 / Heads) == 0;
  const auto last =
      static_cast<int32_t>(min(own_warp() * chunk + chunk + 0L, layer.g.neighbours.size()));
  int32_t begin = own_warp() * chunk;
  if (begin >= last) return;
  for (int32_t v = plain::search(offsets.data(), offsets.size() - 1, begin); begin < last; ++v) {
    const int32_t end = min(offsets[v + 1], last);
    if (end == begin) continue;
    const int64_t slot = int64_t{v} * Heads + lane * Heads / 32;
    if constexpr (Sums) {
      const weighted_sum sum = add_edges(layer, v, highest[slot], begin, end);
      plain::add_four(out + int64_t{v} * 32 + lane, sum.row);
      if (leads_head) atomicAdd(weights + slot, sum.weight);
    } else if (const float most = highest_term(layer, begin, end); leads_head) {
      most >= 0 ? atomicMax(reinterpret_cast<int*>(highest + slot), __float_as_int(most))
                : atomicMin(reinterpret_cast<unsigned*>(highest + slot), __float_as_uint(most));
    }
    begin = end;
  }
}

template <int Heads>
wf::span<per_head<Heads>> random_terms(workload& w, int64_t vertices, int seed) {
  const auto terms = w.array<per_head<Heads>>(vertices);
  each(w, vertices * Heads, [=] __host__ __device__(int64_t i) {
    terms[i / Heads].at[i % Heads] = 4 * uniform(i, seed) - 2;
  });
  return terms;
}

template <int Heads>
void prepare_attention(workload& w, const example::serial::csr& host) {
  const int64_t vertices = host.vertices();
  const auto features = random_values<float>(w, vertices * feature_width, 1);
  const auto out = w.array<float>(features.size());
  const attention_layer<Heads> layer{{w.upload(host.offsets), w.upload(host.neighbours)},
                                     wf::matrix(features, vertices, feature_width),
                                     random_terms<Heads>(w, vertices, 2),
                                     random_terms<Heads>(w, vertices, 3)};
  w.bytes = bytes_held(layer.g.offsets, layer.g.neighbours, features, out);
  w.on_gpu = [=](wf::gpu_policy gpu) {
    example::attend(gpu, layer, wf::matrix(out, vertices, feature_width));
  };
  w.is_right =
      matches(w, out,
              example::serial::attend(host, w.download(features), w.download(layer.own_terms),
                                      w.download(layer.neighbour_terms)),
              1e-3);

  auto* rows = reinterpret_cast<float4*>(out.data());
  w.peers["plain"] = [=, &w] {
    warp_for_each_vertex<<<plain::blocks_for(32 * vertices), plain::block, 0, w.stream()>>>(layer,
                                                                                            rows);
  };
  const auto highest = w.array<float>(vertices * Heads);
  const auto weights = w.array<float>(vertices * Heads);
  const auto normalise = [=] __device__(int64_t i) {
    rows[i] = normalised({rows[i], weights[i * Heads / 32]});
  };
  w.peers["atomics"] = [=, &w] {
    w.fill(highest, -INFINITY);
    w.fill(weights, 0.0F);
    w.fill(out, 0.0F);
    const unsigned blocks = plain::blocks_for(layer.g.neighbours.size(), chunk * plain::block / 32);
    for (const auto pass : {warp_for_each_chunk<Heads, false>, warp_for_each_chunk<Heads, true>})
      pass<<<blocks, plain::block, 0, w.stream()>>>(layer, highest.data(), weights.data(), rows);
    plain::thread_each(w, 32 * vertices, normalise);
  };
}

}  // namespace

case_list attention_programs(const graph_maker& edges) {
  const auto layer = [&](const char* name, auto prepare) {
    return program(name, {"plain", "atomics"},
                   [=](workload& w) { prepare(w, example::serial::coo_to_csr(edges(w))); });
  };
  return {layer("attention_1_head", prepare_attention<1>),
          layer("attention_8_heads", prepare_attention<8>)};
}

}  // namespace bench
