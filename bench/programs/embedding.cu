// The peer of the embedding step. A warp sums each bag, and CUB sorts the ids and finds their runs.
// A warp then updates the row of each run. Long runs are cut into pieces, which add up atomically.
#include <cub/device/device_select.cuh>

#include "cases/shapes.cuh"
#include "embedding/embedding.hpp"
#include "peers/grouping.hpp"
#include "peers/segments.cuh"
#include "programs/programs.hpp"

namespace bench {
namespace {

constexpr int table_width = 128;
constexpr int piece_length = 64;
constexpr float first_square = 0.1F;

struct run_piece {
  int32_t begin;
  int32_t end;
  int32_t first;  // the first piece of its run
};

struct training_step {
  example::embedding model;
  example::bags batch;
  const float* gradients;
  float* pooled;

  int32_t* rows = nullptr;
  int32_t* samples = nullptr;
  int32_t* sorted = nullptr;
  int32_t* by_row = nullptr;
  int32_t* starts = nullptr;
  int32_t* counts = nullptr;  // of the runs and of the pieces
  run_piece* pieces = nullptr;
  int32_t* unfinished = nullptr;  // at a run's first piece, as is its total
  float4* totals = nullptr;
};

__device__ int32_t own_team() { return blockIdx.x * blockDim.y + threadIdx.y; }

template <class Index>
__device__ float4 sum_of_rows(const float* matrix, const Index* rows, int32_t begin, int32_t end) {
  float4 sum{};
#pragma unroll 4
  for (int32_t k = begin; k < end; ++k) {
    const float4 more =
        __ldg(reinterpret_cast<const float4*>(matrix) + int64_t{rows[k]} * 32 + threadIdx.x);
    sum = {sum.x + more.x, sum.y + more.y, sum.z + more.z, sum.w + more.w};
  }
  return sum;
}

__device__ void apply_adagrad(const example::embedding& model, int64_t row, float4 g) {
  float4* own = reinterpret_cast<float4*>(model.table.data_handle()) + row * 32 + threadIdx.x;
  const float4 old = *own;
  float square = g.x * g.x + g.y * g.y + g.z * g.z + g.w * g.w;
  for (int step = 1; step < 32; step *= 2) square += __shfl_xor_sync(~0U, square, step);
  float rate = 0;
  if (threadIdx.x == 0) {
    rate = example::learning_rate /
           (sqrtf(model.squares[row] += square / table_width) + example::least_norm);
  }
  rate = __shfl_sync(~0U, rate, 0);
  *own = {old.x - rate * g.x, old.y - rate * g.y, old.z - rate * g.z, old.w - rate * g.w};
}

__global__ void pool_bags(training_step s) {
  const int32_t bag = own_team();
  if (bag + threadIdx.x == 0) s.counts[1] = 0;
  if (bag + 1 >= s.batch.offsets.size()) return;
  const int32_t begin = s.batch.offsets[bag];
  const int32_t end = s.batch.offsets[bag + 1];
  reinterpret_cast<float4*>(s.pooled)[int64_t{bag} * 32 + threadIdx.x] =
      sum_of_rows(s.model.table.data_handle(), s.batch.ids.data(), begin, end);
  for (int32_t k = begin + threadIdx.x; k < end; k += 32) {
    s.rows[k] = static_cast<int32_t>(s.batch.ids[k]);
    s.samples[k] = bag;
  }
}

__global__ void train_runs(training_step s) {
  const int32_t runs = s.counts[0];
  for (int32_t run = own_team(); run < runs; run += gridDim.x * blockDim.y) {
    const int32_t begin = s.starts[run];
    const auto end = run + 1 < runs ? s.starts[run + 1] : static_cast<int32_t>(s.batch.ids.size());
    if (end - begin <= piece_length) {
      apply_adagrad(s.model, s.sorted[begin], sum_of_rows(s.gradients, s.by_row, begin, end));
      continue;
    }
    const int32_t pieces = cuda::ceil_div(end - begin, +piece_length);
    const int32_t first =
        __shfl_sync(~0U, threadIdx.x == 0 ? atomicAdd(s.counts + 1, pieces) : 0, 0);
    s.unfinished[first] = pieces;
    s.totals[first * 32 + threadIdx.x] = {};
    for (int32_t k = threadIdx.x; k < pieces; k += 32) {
      const int32_t from = begin + k * piece_length;
      s.pieces[first + k] = {from, min(from + piece_length, end), first};
    }
  }
}

__global__ void train_pieces(training_step s) {
  for (int32_t k = own_team(); k < s.counts[1]; k += gridDim.x * blockDim.y) {
    const run_piece own = s.pieces[k];
    float4* total = s.totals + own.first * 32 + threadIdx.x;
    plain::add_four(total, sum_of_rows(s.gradients, s.by_row, own.begin, own.end));
    __threadfence();
    __syncwarp();
    if (!__any_sync(~0U, threadIdx.x == 0 && atomicSub(s.unfinished + own.first, 1) == 1)) continue;
    __threadfence();
    apply_adagrad(s.model, s.sorted[own.begin], __ldcg(total));
  }
}

struct starts_run {
  const int32_t* sorted;

  __device__ bool operator()(int32_t k) const { return k == 0 || sorted[k] != sorted[k - 1]; }
};

std::function<void()> plain_step(workload& w, training_step s) {
  const int64_t size = s.batch.ids.size();
  const int64_t most_pieces = 2 * size / piece_length + 1;
  for (int32_t** list : {&s.rows, &s.samples, &s.sorted, &s.by_row, &s.starts})
    *list = w.array<int32_t>(size).data();
  s.counts = w.array<int32_t>(2).data();
  s.pieces = w.array<run_piece>(most_pieces).data();
  s.unfinished = w.array<int32_t>(most_pieces).data();
  s.totals = w.array<float4>(32 * most_pieces).data();
  const auto sort =
      sort_by_row(w, {s.rows, size}, s.model.table.extent(0), s.samples, s.sorted, s.by_row);
  const auto find_starts = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceSelect::If(storage, bytes, thrust::counting_iterator<int32_t>{0}, s.starts,
                                 s.counts, size, starts_run{s.sorted}, w.stream());
  });
  const unsigned wave = 8 * w.gpu->device().multiprocessors;
  return [=, &w] {
    const dim3 teams{32, 8};
    pool_bags<<<plain::blocks_for(s.batch.offsets.size(), 8), teams, 0, w.stream()>>>(s);
    sort();
    find_starts();
    train_runs<<<std::min(plain::blocks_for(size, 8), 4 * wave), teams, 0, w.stream()>>>(s);
    train_pieces<<<wave, teams, 0, w.stream()>>>(s);
  };
}

/// Whole numbers, whose sums are exact.
__host__ __device__ float first_weight(int64_t cell) { return static_cast<float>(cell % 15 - 7); }

/// It checks one step from the first table.
void expect_step(workload& w, const training_step& s, wf::span<int32_t> ids,
                 wf::span<int32_t> offsets) {
  const example::embedding model = s.model;
  const int64_t rows = model.table.extent(0);
  float* table = model.table.data_handle();
  const auto by_row = w.array<int32_t>(ids.size());
  const auto starts = w.array<int32_t>(rows + 1);
  sort_and_search(w, ids, segment_numbers(w, offsets, ids.size()).data(), by_row.data(), starts)();
  const float* gradients = s.gradients;
  const auto gradient_at = [=] __host__ __device__(int64_t cell) {
    float sum = 0;
    WARPFIT_KEEP_ROLLED
    for (int32_t k = starts[cell / table_width]; k < starts[cell / table_width + 1]; ++k)
      sum += gradients[int64_t{by_row[k]} * table_width + cell % table_width];
    return static_cast<double>(sum);
  };
  const auto squares = w.array<double>(rows);
  w.fill(squares, double{first_square});
  each(w, rows * table_width, [=] __host__ __device__(int64_t cell) {
    const double g = gradient_at(cell);
    add_term(squares, {g == 0 ? -1 : cell / table_width, g * g / table_width});
  });
  const auto is_trained = for_all(w, rows * table_width, [=] __host__ __device__(int64_t cell) {
    const double square = squares[cell / table_width];
    const double change = example::learning_rate * gradient_at(cell) / sqrt(square);
    return is_close(model.squares[cell / table_width], square, 1e-5) &&
           fabs(first_weight(cell) - change - table[cell]) < 1e-5;
  });
  const wf::span pooled{s.pooled, (offsets.size() - 1) * table_width};
  const auto is_pooled = for_all(w, pooled.size(), [=] __host__ __device__(int64_t cell) {
    float sum = 0;
    WARPFIT_KEEP_ROLLED
    for (int32_t k = offsets[cell / table_width]; k < offsets[cell / table_width + 1]; ++k)
      sum += first_weight(int64_t{ids[k]} * table_width + cell % table_width);
    return pooled[cell] == sum;
  });
  const auto set_weight = [=] __host__ __device__(int64_t cell) {
    table[cell] = first_weight(cell);
  };
  w.reset = [=, &w] {
    each(w, rows * table_width, set_weight);
    w.fill(model.squares, first_square);
  };
  w.poison_before_check(pooled);
  w.is_right = [=] { return is_pooled() && is_trained(); };
  w.accumulates = true;
}

/// Bags have 0 to 64 ids.
void prepare_step(workload& w, int64_t most_ids, int64_t rows, spread kind) {
  const auto offsets = laid_out({lengths::uniform, 64}, most_ids)(w);
  const int64_t bags = offsets.size() - 1;
  const auto ids = drawn(covered_by(w, offsets), rows, kind)(w);
  const auto gradients = whole_values<float>(w, bags * table_width, 1, 7);
  const auto pooled = w.array<float>(gradients.size());
  const auto table = w.array<float>(rows * table_width);
  const example::embedding model{wf::matrix(table, rows, table_width), w.array<float>(rows)};
  const auto wide_ids = widened(w, ids);
  const example::bags batch{wide_ids, offsets};
  w.bytes = bytes_held(wide_ids, offsets, gradients, pooled) +
            3 * bytes_held(touched(table, ids.size() * table_width));
  w.on_gpu = [=](wf::gpu_policy gpu) {
    example::embed(gpu, model, batch, wf::matrix(pooled, bags, table_width));
    example::train(gpu, model, batch, wf::matrix(gradients, bags, table_width));
  };
  const training_step step{model, batch, gradients.data(), pooled.data()};
  w.peers["plain"] = plain_step(w, step);
  expect_step(w, step, ids, offsets);
}

}  // namespace

case_list embedding_programs(int64_t n) {
  const auto with = [n](const char* name, spread kind) {
    const auto prepare = [=](workload& w, int64_t ids) {
      prepare_step(w, ids, at_least_one(n >> 5), kind);
    };
    return small_and_large(name, "plain", prepare, 1 << 16, n >> 7);
  };
  return joined({with("embedding", spread::uniform), with("embedding_zipf", spread::zipf)});
}

}  // namespace bench
