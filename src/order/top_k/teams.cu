// The route `teams` of top_k.
//
// A team is a block of one warp or of several, and streams one segment past its bar; see
// candidates.cuh. A segment that is too long for one team is cut into slices. Each slice's team
// leaves its k best entries in a slot of scratch. The last team of a group of slices to finish
// selects from the group's slots, and so on up a tree, all in one launch.
#include <warpfit/sizing/divider.hpp>

#include "order/top_k/call.hpp"
#include "order/top_k/candidates.cuh"

namespace warpfit::detail {
namespace {

struct top_k_job {
  std::int64_t segment = -1;  // negative for no job
  std::int64_t begin = 0;
  std::int64_t length = 0;
  std::int64_t slice = 0;
  std::int64_t first_slot = 0;  // of the segment
};

struct slicing {
  std::int64_t length;       // of a slice
  std::int64_t slice_jobs;   // these come first, and then those of whole segments
  std::int64_t in_each_row;  // of equal segments
  std::int64_t jobs;
  int group;  // the slots that one team merges
  divider<int> by_k;
  void* slots;
  unsigned* arrivals;  // a group counts at its second slot, which is no other group's second

  /// The positions are cut into stretches of a slice's length. At most two slices start in one: a
  /// slice of the segment that holds its first position, and the first slice of the one that holds
  /// its last. Each long segment covers a whole stretch for every two slices, so with two slots
  /// for each stretch, their slots never overlap.
  __device__ top_k_job job_of(std::int64_t number, const segment_offsets& offsets,
                              const fault_reporter& faults) const {
    const bool is_slice = number < slice_jobs;
    top_k_job job{number - slice_jobs};
    const std::int64_t stretch = number / 2;
    if (is_slice) {
      job.segment = offsets.is_uniform()
                        ? number / in_each_row
                        : offsets.segment_at(stretch * length + number % 2 * (length - 1));
    }
    if (job.segment >= offsets.count) return {};
    const auto [begin, end] = offsets.checked_ends(job.segment, faults);
    job.begin = begin;
    job.length = end - begin;
    if (!is_slice) return job.length <= length ? job : top_k_job{};
    if (offsets.is_uniform()) {
      job.first_slot = job.segment * in_each_row;
      job.slice = number - job.first_slot;
    } else {
      job.first_slot = 2 * (begin / length);
      job.slice = stretch - begin / length;
      const bool starts_inside = begin > stretch * length;
      if (job.length <= length || job.slice < 0 || starts_inside != (number % 2 == 1)) return {};
    }
    return job.slice == 0 || job.slice * length < job.length ? job : top_k_job{};
  }
};

template <class Word>
__device__ entry_for<Word> load_from_l2(const entry_for<Word>* from) {
  using bits = std::conditional_t<sizeof(Word) == 4, unsigned long long, ulonglong2>;
  return from_bits<entry_for<Word>>(__ldcg(reinterpret_cast<const bits*>(from)));
}

template <class Word>
inline constexpr int team_threads = 64 * sizeof(Word);

// A team takes one job after another. Its loop first streams the keys of its segment or slice, and
// then, for as long as it is the last of its group, the slots of one level of the tree. A team of
// one warp has the larger team's launch bounds, and so as few registers.
template <class Word, int Threads>
__global__ void __launch_bounds__(team_threads<Word>,
                                  resident_at_most(1024 / team_threads<Word>, team_threads<Word>))
    top_k_kernel(const __grid_constant__ top_k_call call,
                 const __grid_constant__ coded_keys<Word> keys,
                 const __grid_constant__ slicing slices, bound_check check,
                 const __grid_constant__ fault_reporter faults) {
  using entry = entry_for<Word>;
  using list_type = candidate_list<Word, Threads>;
  constexpr int batch = list_type::batch;
  constexpr int tile = batch * Threads;
  extern __shared__ uint4 team_memory[];
  __shared__ unconstructed<top_k_job, 1> shared_job;
  const top_k_job& job = shared_job[0];
  auto* slots = static_cast<entry*>(slices.slots);
  const int k = slices.by_k.divisor();
  await_earlier_kernel();
  check(faults);
#pragma unroll 1
  for (std::int64_t number = blockIdx.x; number < slices.jobs; number += gridDim.x) {
    __syncthreads();
    if (threadIdx.x == 0) shared_job[0] = slices.job_of(number, call.offsets.cut(), faults);
    __syncthreads();
    if (job.segment < 0) continue;
    const std::int64_t first_key = job.begin + job.segment * call.gap;
    const int all_slices = job.length <= slices.length
                               ? 1
                               : static_cast<int>(cuda::ceil_div(job.length, slices.length));
    auto slot = static_cast<int>(job.slice);
    int distance = 0;  // between the slots that are read; 0 for the keys
    int covered = 1;   // the slices that the result stands for
    auto size = static_cast<int>(within(job.length - job.slice * slices.length, 0, slices.length));
#pragma unroll 1
    while (true) {
      list_type list{*reinterpret_cast<typename list_type::storage*>(team_memory), k};
      // The last tile goes first. Otherwise every tile of sorted keys might beat those before it.
#pragma unroll 1
      for (int done = -tile; done < size - tile; done += tile) {
        const int first = (done < 0 ? max(size - tile, 0) : done) + own_thread();
        const int end = done < 0 ? size : size - tile;
        const int count = max(end - first + Threads - 1, 0) / Threads;
        entry own[batch];
        if (distance == 0) {
          const std::int64_t position = job.slice * slices.length + first;
          Word bits[batch] = {};
          keys.load(
              bits, [&](int j) { return first_key + position + j * Threads; },
              [&](int j) { return j < count; });
#pragma unroll
          for (int j = 0; j < batch; ++j) {
            own[j] = entry{keys.code_of(bits[j])} << 8 * sizeof(Word) |
                     static_cast<Word>(static_cast<Word>(position) + j * Threads);
          }
        } else {
          const entry* group = slots + (job.first_slot + slot) * k;
#pragma unroll
          for (int j = 0; j < batch; ++j) {
            const auto [member, rank] = slices.by_k.divide(first + j * Threads);
            own[j] = j < count
                         ? load_from_l2<Word>(group + std::int64_t{member * distance} * k + rank)
                         : 0;
          }
        }
        list.offer(own, count);
      }

      const bool is_final = covered >= all_slices;
      list.finish(is_final, [&](int rank, entry e) {
        if (!is_final) {
          slots[(job.first_slot + slot) * k + rank] = e;
          return;
        }
        const auto position = static_cast<std::uint64_t>(static_cast<Word>(e));
        const bool is_real = position < static_cast<std::uint64_t>(job.length);
        call.out.store(job.segment, rank, is_real ? static_cast<std::int64_t>(position) : -1, keys,
                       first_key);
      });
      if (is_final) break;

      int members = 1;
      while (members == 1) {
        distance = covered;
        covered *= slices.group;
        slot -= slot % covered;
        members = min(slices.group, (all_slices - slot + distance - 1) / distance);
      }
      size = members * k;
      __threadfence();
      __syncthreads();
      const bool is_last =
          threadIdx.x == 0 &&
          atomicInc(slices.arrivals + job.first_slot + slot + distance, members - 1) == members - 1;
      if (__syncthreads_or(is_last) == 0) break;
      __threadfence();
    }
  }
}

template <class Word, int Threads>
void launch_teams(gpu_call& gpu, const top_k_call& call) {
  using list_type = candidate_list<Word, Threads>;
  constexpr std::int64_t tile = Threads * list_type::batch;
  const tiling chosen =
      gpu.choose_tiling({{Threads, list_type::batch}, exactly(Threads), exactly(list_type::batch)});
  const auto kernel = top_k_kernel<Word, Threads>;
  const byte_count shared = bytes_of<typename list_type::storage>(1);
  const std::int64_t resident = gpu.resident_blocks(kernel, Threads, shared);
  const segment_offsets& offsets = call.offsets;
  const std::int64_t k = call.out.k();

  // One wave of slices, or up to four where they are still long enough to drop nearly all keys.
  const std::int64_t share = cuda::ceil_div(call.work(), resident);
  slicing slices{};
  slices.length = cuda::round_up(within(within(1024 * k, share / 4, share), 8 * k, 1 << 20), tile);
  slices.group = static_cast<int>(within(8 * tile / k, 2, 1024));
  slices.by_k = divider<int>{k};
  slices.jobs = offsets.count;
  if (offsets.longest() > slices.length) {
    slices.in_each_row = cuda::ceil_div(offsets.longest(), slices.length);
    slices.slice_jobs = slices.in_each_row * (offsets.is_uniform() ? offsets.count : 2);
    slices.jobs = slices.slice_jobs + (offsets.is_uniform() ? 0 : offsets.count);
    std::tie(slices.slots) = gpu.scratch(room_for<entry_for<Word>>{slices.slice_jobs * k});
    // Bad offsets can leave a group incomplete, and its count above 0.
    const std::int64_t words = slices.slice_jobs / 2 + 1;
    if (offsets.is_uniform()) {
      slices.arrivals = reinterpret_cast<unsigned*>(gpu.zeroed_words(words));
    } else {
      std::tie(slices.arrivals) = gpu.scratch(room_for<unsigned>{2 * words});
      gpu.zero(slices.arrivals, bytes_of<unsigned>(2 * words));
    }
  }
  const launch_config config = gpu.size_launch(chosen, slices.jobs, 16 * resident, shared).config;
  gpu.overlapping_if_short(call.work())
      .launch(kernel, config, call, coded_keys<Word>{call.keys, call.is_descending}, slices,
              gpu.carry_check(), gpu.faults());
}

/// An entry has as many bits for the position as for the code.
bool has_narrow_entries(const top_k_call& call) {
  return call.keys.bytes <= 4 && call.offsets.longest() < UINT32_MAX;
}

template <class Word, int Threads>
bool team_can_hold(const top_k_call& call, const thresholds& card) {
  using list_type = candidate_list<Word, Threads>;
  constexpr std::int64_t static_shared = 256;
  return call.out.k() <= list_type::capacity / 2 &&
         std::int64_t{sizeof(typename list_type::storage)} + static_shared <= card.shared_bytes;
}

template <class Word>
bool can_hold(const top_k_call& call, const thresholds& card) {
  return team_can_hold<Word, warp_lanes>(call, card) ||
         team_can_hold<Word, team_threads<Word>>(call, card);
}

template <class Word>
void select_with(gpu_call& gpu, const top_k_call& call) {
  using fit = fitted::order;
  const bool are_many = call.offsets.count >= resident_threads(gpu.device()) / (4 * warp_lanes);
  const std::int64_t longest_for_warps =
      call.out.k() <= warp_lanes && are_many ? fit::few_by_warps_up_to : fit::warps_up_to;
  const bool suits_warps =
      call.mean_length() <= longest_for_warps && team_can_hold<Word, warp_lanes>(call, gpu.card());
  if (suits_warps || !team_can_hold<Word, team_threads<Word>>(call, gpu.card()))
    return launch_teams<Word, warp_lanes>(gpu, call);
  launch_teams<Word, team_threads<Word>>(gpu, call);
}

}  // namespace

bool teams_can_select(const top_k_call& call, const thresholds& card) {
  return (has_narrow_entries(call) ? can_hold<std::uint32_t> : can_hold<std::uint64_t>)(call, card);
}

void select_in_teams(gpu_call& gpu, const top_k_call& call) {
  (has_narrow_entries(call) ? select_with<std::uint32_t> : select_with<std::uint64_t>)(gpu, call);
}

}  // namespace warpfit::detail
