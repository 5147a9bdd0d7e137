// Routes: the named ways to do a call. Users force them by name and keep the names in tuning files,
// so a name never changes.
#pragma once

#include <array>
#include <string_view>

#include <warpfit/runtime/policy.hpp>

namespace warpfit::detail {

struct route {
  const char* name;
  warpfit::path path;
  bool takes_tiling;
  /// Whether its kernels can be compiled for a view; see dispatch/views.hpp.
  bool reads_views = false;
  bool is_on_request = false;  // neither the automatic policy nor wf::tune takes it

  bool is(std::string_view other) const { return other == name; }
};

namespace routes {

inline constexpr route tiles{"tiles", path::custom, true, true};
inline constexpr route teams{"teams", path::custom, true, true};
inline constexpr route merge_path{"merge_path", path::custom, true, true};
inline constexpr route chunks{"chunks", path::custom, true, true};
inline constexpr route direct{"direct", path::custom, true, true};
inline constexpr route by_column{"by_column", path::custom, true};
inline constexpr route windows{"windows", path::custom, false};
inline constexpr route sampled{"sampled", path::custom, false};
inline constexpr route grouped{"grouped", path::custom, false};
inline constexpr route sorted{"sorted", path::custom, false};
inline constexpr route one_block{"one_block", path::custom, false};
inline constexpr route hash{"hash", path::custom, true};
inline constexpr route radix_sort{"radix_sort", path::custom, true};
inline constexpr route sort_in_place{"sort_in_place", path::custom, true};

inline constexpr route cuda_memcpy{"cuda_memcpy", path::library, false};
inline constexpr route cub_for{"cub_for", path::library, false};
inline constexpr route cub_transform{"cub_transform", path::library, false};
inline constexpr route cub_reduce{"cub_reduce", path::library, false};
inline constexpr route cub_segmented{"cub_segmented", path::library, false};
// On request only, since its bits do not repeat.
inline constexpr route cub_scan{"cub_scan", path::library, false, false, true};
inline constexpr route cub_select{"cub_select", path::library, false};
inline constexpr route cub_batched{"cub_batched", path::library, false};
inline constexpr route cub_histogram{"cub_histogram", path::library, false};
inline constexpr route cub_sort{"cub_sort", path::library, false};

inline constexpr const route* all[] = {
    &tiles,      &teams,         &merge_path,    &direct,      &by_column, &windows,
    &sampled,    &radix_sort,    &sort_in_place, &cuda_memcpy, &cub_for,   &cub_transform,
    &cub_reduce, &cub_segmented, &cub_scan,      &cub_select,  &cub_sort,  &chunks,
    &hash,       &cub_batched,   &cub_histogram, &grouped,     &one_block, &sorted};

}  // namespace routes

/// The entries that the route `one_block` takes.
inline constexpr int most_in_one_block = 8192;

/// All of an operation's routes, in the order in which one call should try them.
class ranking {
 public:
  struct entry {
    const route* way;
    bool can_run;
  };

  /// Puts the route next, if it is to be preferred for this call.
  ranking& prefer(const route& way, bool is_preferred) { return is_preferred ? then(way) : *this; }

  /// Puts the route next, unless it has a place already.
  ranking& then(const route& way, bool can_run = true) {
    for (const entry& e : *this) {
      if (e.way == &way) return *this;
    }
    entries_.at(count_++) = {&way, can_run};
    return *this;
  }

  template <class IsUnavailable>
  void rule_out(IsUnavailable is_unavailable) {
    for (std::size_t k = 0; k < count_; ++k)
      entries_[k].can_run &= !is_unavailable(*entries_[k].way);
  }

  const entry* begin() const { return entries_.data(); }
  const entry* end() const { return entries_.data() + count_; }

  const entry* find(std::string_view name) const {
    for (const entry& e : *this) {
      if (e.way->is(name)) return &e;
    }
    return nullptr;
  }

 private:
  std::array<entry, 7> entries_{};
  std::size_t count_ = 0;
};

/// Where a kernel tells the host which of two routes the device chose.
struct verdict_slot {
  unsigned long long* mailbox = nullptr;  // in pinned memory; null if the host chose
  unsigned long long* latest = nullptr;   // the latest call to post, in device memory
  unsigned long long call = 0;

#ifdef __CUDACC__
  /// Every thread of the kernel may call it, and the first one posts. A graph that replays an older
  /// call posts nothing, so that it cannot overwrite the latest call's verdict.
  __device__ void post(bool chose_second) const {
    if (mailbox == nullptr || blockIdx.x + threadIdx.x != 0 || call < *latest) return;
    *latest = call;
    *mailbox = 2 * call + chose_second;
  }
#endif
};

}  // namespace warpfit::detail
