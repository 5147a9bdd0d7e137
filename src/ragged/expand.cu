// expand of values in memory only moves bytes, so one set of kernels serves all element types.
#include <warpfit/ragged/expand.hpp>

#include <cub/device/device_copy.cuh>

#include <warpfit/core/iterators.cuh>
#include <warpfit/parts/balance/concatenation.hpp>
#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/sizing/team_shape.hpp>

#include "parts/write/words.hpp"

namespace warpfit::detail {
namespace {

constexpr const char* name = "expand";

struct expand_call {
  const char* name;
  move_column column;
  segment_list list;

  bool has_elements() const { return column.is_flat() && column.word < widest_access; }

  std::int64_t work() const { return list.offsets.limit; }
  ranking rank(const thresholds& /*card*/) const {
    const bool suits_batched_copy = has_elements() && column.word == 4 && !list.is_late() &&
                                    list.size() <= INT32_MAX && list.offsets.limit <= INT32_MAX;
    return ranking{}
        .then(routes::chunks)
        .then(routes::cub_batched, suits_batched_copy)
        .then(routes::cub_for);
  }
  std::string signature() const {
    return concat(column.words, 'w', column.word, ",s", bits_of(list.size()));
  }
};

// Expands a strip of the columns. A thread keeps to one word of it, and loads that only when its
// segment changes. The block first looks up the segments of some rows, once for all of their words.
// Neighbouring threads lie along what is contiguous in the output, so stores are coalesced.
struct expand_rows_work : chunk_work {
  using note = std::int64_t;  // the segment
  static constexpr int staged_rows = 1024;

  move_column column;
  int lanes;
  int teams;
  divider<int> by_neighbours;  // the lanes, or in a column-major output the teams

  __device__ note note_for(const listed_segment& segment, std::int64_t /*shift*/,
                           char /*none*/) const {
    return segment.number;
  }

  __device__ void visit(const segment_chunk<note, each>& chunk, const chunk_job& job, int /*pass*/,
                        const fault_reporter& /*faults*/) const {
    __shared__ std::uint16_t segment_of[staged_rows];
    const auto [outer, inner] = by_neighbours.divide(own_thread());
    const int team = column.to.is_column_major() ? inner : outer;
    const int lane = column.to.is_column_major() ? outer : inner;
    const std::int64_t word = std::int64_t{job.strip} * lanes + lane;
#pragma unroll 1
    for (int done = 0; done < job.size; done += staged_rows) {
      const int rows = min(job.size - done, staged_rows);
      if (done != 0) __syncthreads();
      for (int row = own_thread(); row < rows; row += chunk_threads)
        segment_of[row] = chunk.find(done + row, job.segments);
      __syncthreads();
      if (team >= teams || lane >= lanes || word >= column.words) continue;
      with_word(column.word, [&](auto type) {
        auto* to = &column.to.at<decltype(type)>(job.first() + done + team, word);
        repeat_words(chunk, segment_of, team, rows, word, to);
      });
    }
  }

 private:
  template <class Word>
  __device__ __forceinline__ void repeat_words(const segment_chunk<note, each>& chunk,
                                               const std::uint16_t* segment_of, int row, int rows,
                                               std::int64_t word, Word* to) const {
    constexpr int batch = 4;
    const std::int64_t step = teams * column.to.row_stride / std::int64_t{sizeof(Word)};
    int segment = -1;
    Word held{};
#pragma unroll 1
    for (; row < rows; row += batch * teams) {
      Word loaded[batch] = {};
      bool is_new[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const int next = segment_of[min(row + k * teams, rows - 1)];
        is_new[k] = cuda::std::exchange(segment, next) != next;
        if (is_new[k]) loaded[k] = column.from.at<Word>(chunk.notes[next], word);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k, to += step) {
        if (is_new[k]) held = loaded[k];
        if (row + k * teams < rows) *to = held;
      }
    }
  }
};

// Expands rows of 4-byte words, such as those of odd width, into a dense output. It takes the
// output as one sequence, so it can store aligned packs, which run across the ends of rows.
struct expand_odd_rows_work : chunk_work {
  using note = const std::uint32_t*;  // the segment's row
  static constexpr int staged_rows = 512;
  static constexpr int n = pack_items<std::uint32_t>;

  move_column column;
  divider<int> by_words;

  static bool suits(const move_column& column) {
    constexpr std::int64_t most_words = 2048;
    return column.word == 4 && column.words >= n && column.words <= most_words &&
           column.from.word_stride == 4 && column.to.word_stride == 4 &&
           column.to.row_stride == 4 * column.words;
  }

  __device__ note note_for(const listed_segment& segment, std::int64_t /*shift*/,
                           char /*none*/) const {
    return &column.from.at<std::uint32_t>(segment.number, 0);
  }

  __device__ void visit(const segment_chunk<note, each>& chunk, const chunk_job& job, int /*pass*/,
                        const fault_reporter& /*faults*/) const {
    __shared__ note source_of[staged_rows];
#pragma unroll 1
    for (int done = 0; done < job.size; done += staged_rows) {
      const int rows = min(job.size - done, staged_rows);
      if (done != 0) __syncthreads();
      for (int row = own_thread(); row < rows; row += chunk_threads)
        source_of[row] = chunk.notes[chunk.find(done + row, job.segments)];
      __syncthreads();
      repeat_rows(source_of, rows * by_words.divisor(),
                  &column.to.at<std::uint32_t>(job.first() + done, 0));
    }
  }

 private:
  __device__ __forceinline__ void repeat_rows(const note* source_of, int size,
                                              std::uint32_t* to) const {
    constexpr int batch = 4;
    const int head = (n - misalignment<n>(to) / 4) % n;
    const int end = head + (size - head) / n * n;
#pragma unroll 1
    for (int first = head + n * own_thread(); first < end; first += batch * n * chunk_threads) {
      pack<std::uint32_t, n> words[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const auto [row, word] = by_words.divide(min(first + k * n * chunk_threads, end - n));
        const int left = by_words.divisor() - word;
        const note here = source_of[row] + word;
        const note next = source_of[left < n ? row + 1 : row] - left;
#pragma unroll
        for (int i = 0; i < n; ++i) words[k].at[i] = __ldg((i < left ? here : next) + i);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (const int at = first + k * n * chunk_threads; at < end)
          store_aligned(to + at, words[k]);
      }
    }
    if (const int around = own_thread() < head ? own_thread() : own_thread() - head + end;
        around < size) {
      const auto [row, word] = by_words.divide(around);
      to[around] = source_of[row][word];
    }
  }
};

void expand_in_chunks(gpu_call& gpu, const expand_call& call) {
  const move_column& column = call.column;
  if (call.has_elements()) {
    return with_word(column.word, [&](auto type) {
      using word = decltype(type);
      if constexpr (sizeof type < widest_access) {
        const memory_reader<word> in{&column.from.at<word>(0, 0), call.list.size()};
        expand_elements(gpu, in, call.list, &column.to.at<word>(0, 0));
      }
    });
  }
  const std::int64_t limit = call.list.offsets.limit;
  const tiling chosen =
      choose_chunk_tiling(gpu, std::min(fitted::chunks::expanded_bytes / column.word, 64));
  if (expand_odd_rows_work::suits(column)) {
    const chunk_request request{
        cuda::ceil_div(chunk_threads * chosen.items_per_thread, column.words), limit, limit};
    return walk_chunks(gpu, chosen, call.list, request,
                       expand_odd_rows_work{{}, column, divider<int>{column.words}});
  }
  const bool is_by_column = column.to.is_column_major();
  const team_shape across =
      shape_teams(column.words, chunk_threads, is_by_column ? 8 : chunk_threads / 2);
  chunk_request request{across.teams * chosen.items_per_thread, limit, limit};
  request.least_own = request.usual;
  request.strips = across.by_strips.divisor();
  walk_chunks(gpu, chosen, call.list, request,
              expand_rows_work{{},
                               column,
                               across.lanes,
                               across.teams,
                               divider<int>{is_by_column ? across.teams : across.lanes}});
}

/// The library route: a thread takes one word of the output, and searches the offsets for its
/// segment.
struct expand_word {
  expand_call call;
  divider<std::int64_t> by_words;

  __device__ void operator()(std::int64_t cell) const {
    const segment_offsets offsets = call.list.offsets.cut();
    const auto [row, w] = by_words.divide(cell);
    const std::int64_t segment = offsets.segment_at(row);
    if (row < offsets[0] || segment == offsets.count) return;
    with_word(call.column.word, [&, row = row, w = w](auto type) {
      using word = decltype(type);
      call.column.to.at<word>(row, w) = call.column.from.at<word>(segment, w);
    });
  }
};

// What CUB's batched copy asks about each segment.

struct repeated_word {
  const std::uint32_t* in;

  __device__ iterators::constant_iterator<std::uint32_t> operator()(std::int64_t segment) const {
    return iterators::make_constant_iterator(in[segment]);
  }
};

struct segment_target {
  std::uint32_t* out;
  segment_offsets offsets;

  __device__ std::uint32_t* operator()(std::int64_t segment) const {
    return out + offsets[segment];
  }
};

struct segment_length {
  segment_offsets offsets;

  __device__ std::uint32_t operator()(std::int64_t segment) const {
    return static_cast<std::uint32_t>(
        cuda::std::max<std::int64_t>(offsets[segment + 1] - offsets[segment], 0));
  }
};

void expand_by_batched_copy(gpu_call& gpu, const expand_call& call) {
  const segment_offsets& offsets = call.list.offsets;
  const auto in = input_through(repeated_word{&call.column.from.at<std::uint32_t>(0, 0)});
  const auto out = input_through(segment_target{&call.column.to.at<std::uint32_t>(0, 0), offsets});
  run_cub(gpu, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceCopy::Batched(storage, bytes, in, out, input_through(segment_length{offsets}),
                                    static_cast<std::uint32_t>(offsets.count), gpu.stream());
  });
}

}  // namespace

template <>
struct runner<expand_call> {
  static void on_host(host_call& host, const expand_call& call) {
    const move_column& column = call.column;
    const host_concatenation layout{host, call.list};
    with_word(column.word, [&](auto type) {
      using word = decltype(type);
      const auto repeat = [&](const listed_segment& part, std::int64_t /*place*/) {
        if (column.is_flat())
          return void(std::fill_n(&column.to.at<word>(part.begin, 0), part.length,
                                  word{column.from.at<word>(part.number, 0)}));
        for (std::int64_t row = part.begin; row < part.begin + part.length; ++row) {
          for (std::int64_t w = 0; w < column.words; ++w)
            column.to.at<word>(row, w) = column.from.at<word>(part.number, w);
        }
      };
      layout.for_each_part(largest_count, cuda::ceil_div(4 * host_grain, column.words + 1), repeat);
    });
  }

  static void on_gpu(gpu_call& gpu, const expand_call& call) {
    const segment_offsets& offsets = call.list.offsets;
    const bool is_empty = offsets.count == 0 || call.column.words == 0;
    if (gpu.takes(routes::chunks) && !is_empty) return expand_in_chunks(gpu, call);
    check_offsets(gpu, offsets);
    if (is_empty) return;
    if (gpu.takes(routes::cub_batched)) return expand_by_batched_copy(gpu, call);
    for_each(gpu, offsets.limit * call.column.words,
             expand_word{call, divider<std::int64_t>{call.column.words}});
  }
};

void stored_expand::run(gpu_policy policy) const {
  dispatch(policy, expand_call{name, move_column_of(name, in, out, nullptr), list});
}

void stored_expand::run(host_policy policy) const {
  dispatch(policy, expand_call{name, move_column_of(name, in, out, nullptr), list});
}

}  // namespace warpfit::detail
