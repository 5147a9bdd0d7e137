// The embedding bag's peers: a team of threads for each bag, or after CUB's sort for each row.
#include "cases/shapes.cuh"
#include "embedding/serial.hpp"
#include "peers/grouping.hpp"
#include "peers/plain.cuh"
#include "programs/answers.cuh"

namespace bench {
namespace {

using example::bfloat16;

constexpr int table_width = 128;

/// Bags of 0 to 32 ids, and a matrix of whole numbers to read, whose sums are exact.
struct lookups {
  wf::span<int32_t> ids;
  wf::span<int32_t> offsets;
  int64_t bags;
  wf::span<bfloat16> in;
  std::vector<float> answer;

  lookups(workload& w, int64_t size, int64_t rows, spread kind, bool is_backward)
      : ids{drawn(size, rows, kind)(w)},
        offsets{laid_out({lengths::uniform, 32}, size)(w)},
        bags{offsets.size() - 1},
        in{whole_values<bfloat16>(w, (is_backward ? bags : rows) * table_width, 1, 7)},
        answer{example::serial::embed(w.download(ids), w.download(offsets),
                                      w.download(whole_values<float>(w, in.size(), 1, 7)),
                                      is_backward ? rows : bags, table_width, is_backward)} {}
};

void prepare_forward(workload& w, int64_t size, int64_t rows, spread kind) {
  const lookups l{w, size, rows, kind, false};
  const example::bags batch{l.ids, l.offsets};
  const auto out = w.array<bfloat16>(l.bags * table_width);
  w.bytes = bytes_held(l.ids, l.offsets, touched(l.in, size * table_width), out);
  w.on_gpu = [batch, table = wf::matrix(l.in, rows, table_width),
              to = wf::matrix(out, l.bags, table_width)](wf::gpu_policy gpu) {
    example::embed(gpu, batch, table, to);
  };
  const plain::bags<bfloat16, int32_t> bags{l.in.data(), l.ids.data(), nullptr,   l.offsets.data(),
                                            l.bags,      table_width,  out.data()};
  w.peers["plain"] = [=, &w] { plain::sum<plain::entries::indexed>(w, bags, 16); };
  w.is_right = matches(w, out, l.answer);
}

__device__ float4 four_columns(const bfloat16* rows, int64_t row, int64_t lane) {
  const auto values = wf::detail::load_aligned<4>(rows + row * table_width + 4 * lane);
  return {values.at[0], values.at[1], values.at[2], values.at[3]};
}

void prepare_backward(workload& w, int64_t size, int64_t rows, spread kind) {
  const lookups l{w, size, rows, kind, true};
  const example::bags batch{l.ids, l.offsets};
  const int64_t bags = l.bags;
  const bfloat16* in = l.in.data();
  const auto out = w.array<float>(rows * table_width);
  w.bytes = bytes_held(l.ids, l.offsets, l.in, out);
  w.on_gpu = [=](wf::gpu_policy gpu) {
    example::embed_backward(gpu, batch, wf::matrix(in, bags, table_width),
                            wf::matrix(out, rows, table_width));
  };
  w.is_right = matches(w, out, l.answer);

  auto* vectors = reinterpret_cast<float4*>(out.data());
  const auto add_bag = [=] __device__(int64_t thread) {
    const float4 gradient = four_columns(in, thread / 32, thread % 32);
    for (int32_t k = batch.offsets[thread / 32]; k < batch.offsets[thread / 32 + 1]; ++k)
      plain::add_four(vectors + int64_t{batch.ids[k]} * 32 + thread % 32, gradient);
  };
  w.peers["atomics"] = [=, &w] {
    w.fill(out, 0.0F);
    plain::thread_each(w, 32 * bags, add_bag);
  };

  const auto bag_of = w.array<int32_t>(size);
  const auto by_row = w.array<int32_t>(size);
  const auto starts = w.array<int32_t>(rows + 1);
  const auto number_bag = [=] __device__(int64_t thread) {
    for (int32_t k = batch.offsets[thread / 8] + thread % 8; k < batch.offsets[thread / 8 + 1];
         k += 8)
      bag_of[k] = thread / 8;
  };
  const auto sort = sort_and_search(w, batch.ids, bag_of.data(), by_row.data(), starts);
  const auto sum_row = [=] __device__(int64_t thread) {
    float4 sum{};
#pragma unroll 4
    for (int32_t k = starts[thread / 32]; k < starts[thread / 32 + 1]; ++k) {
      const float4 more = four_columns(in, by_row[k], thread % 32);
      sum = {sum.x + more.x, sum.y + more.y, sum.z + more.z, sum.w + more.w};
    }
    vectors[thread] = sum;
  };
  w.peers["sort"] = [=, &w] {
    plain::thread_each(w, 8 * bags, number_bag);
    sort();
    plain::thread_each(w, 32 * rows, sum_row);
  };
}

}  // namespace

case_list embedding_programs(int64_t n) {
  const int64_t size = at_least_one(n >> 7);
  const int64_t rows = at_least_one(n >> 9);
  case_list cases;
  for (const spread kind : {spread::uniform, spread::zipf}) {
    const char* ending = kind == spread::zipf ? "_zipf" : "";
    cases.push_back(program(concat("bag_forward", ending), {"plain"},
                            [=](workload& w) { prepare_forward(w, size, rows, kind); }));
    cases.push_back(program(concat("bag_backward", ending), {"atomics", "sort"},
                            [=](workload& w) { prepare_backward(w, size, rows, kind); }));
  }
  return cases;
}

}  // namespace bench
