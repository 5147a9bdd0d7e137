// Everything that a context owns.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>

#include <warpfit/runtime/errors/count_check.hpp>
#include <warpfit/runtime/launch.hpp>
#include <warpfit/runtime/tuning/route.hpp>
#include <warpfit/runtime/tuning/sample_record.hpp>

#include "runtime/memory/context_memory.hpp"
#include "runtime/tuning/tuning_table.hpp"

namespace warpfit::detail {

inline constexpr int memo_count = 64;

/// What the kernels of all calls and graphs of a context share.
struct device_block {
  fault_log faults;
  unsigned long long latest_verdict;  // see verdict_slot
  sample_record records[memo_count];
  std::int32_t one;  // what a histogram adds
};

/// Pinned memory that kernels write and the host reads without waiting for the stream.
struct pinned_block {
  fault_mailbox faults;
  unsigned long long verdict;  // see verdict_slot
  sample_notice notices[memo_count];
};

/// A call whose route the device chooses.
struct device_choice {
  unsigned long long call = 0;  // 0 if the latest call is not one
  const char* first = "";
  const char* second = "";
  launch_config second_launch = {};
};

/// What wf::tune learns of a call from running its default.
struct tuning_survey {
  tuning_table defaults;
  std::vector<const route*> routes;
};

/// The null stream means another one in files built with per-thread streams, so name it.
inline cudaStream_t named_stream(cudaStream_t stream) {
  return stream == nullptr ? cudaStreamLegacy : stream;
}

/// The properties of a device that exists.
device_info query_device(int ordinal);

/// Refuses a stream of another device than that one, which must be current.
void require_stream_of(int ordinal, cudaStream_t stream);

struct context_state : std::enable_shared_from_this<context_state> {
  explicit context_state(cudaStream_t first_stream);
  context_state(const context_state&) = delete;
  context_state& operator=(const context_state&) = delete;
  context_state(context_state&&) = delete;
  context_state& operator=(context_state&&) = delete;
  ~context_state() = default;

  cudaStream_t queue() const { return named_stream(stream); }

  void require_not_capturing(const char* operation) const;

  /// See policy_of.
  void begin_operation();

  /// Throws the fault that has arrived, if any, and clears it. `more` is added to its message.
  void throw_any_fault(const char* more = "");

  /// Writes such a fault to stderr, once.
  void print_any_fault() noexcept;

  /// last_call, with the device's choice if that has arrived.
  call_report report() const;

  /// Frees the retired buffers whose graphs are gone. The stream must not be being captured.
  void free_retired();

  /// Records that the work queued so far may never finish, as after a failed exchange between
  /// ranks. Until it does finish, memory that could only be freed by waiting is leaked.
  void mark_stuck() noexcept;
  bool is_stuck() const noexcept {
    return stuck_ && cudaEventQuery(stuck_.get()) == cudaErrorNotReady;
  }

  device_info device;
  context_memory storage;
  cudaStream_t stream;
  owned_event handover;  // orders a new stream after the old

  owned<device_block, cudaFree> on_device;
  owned<pinned_block, cudaFreeHost> mailbox;
  unsigned char fault_epoch = 0;

  /// `calls` numbers the latest gpu_call. Each operation starts at the next multiple of
  /// calls_of_an_operation, so a call's number also tells which operation it belongs to.
  static constexpr unsigned long long calls_of_an_operation = 1 << 20;
  unsigned long long calls = 0;

  /// For the operation's next route to queue behind its kernels.
  std::vector<count_check> pending_checks;

  owned<void, cudaFreeHost> result;
  byte_count result_bytes;

  std::int64_t kept_workspace = 0;  // see gpu_call::keep_scratch
  int keepers = 0;                  // the calls and view stores of the operation in progress
  unsigned sampled_calls[memo_count] = {};  // see sample_memo

  std::map<std::tuple<const void*, int, std::int64_t>, std::int64_t> resident_blocks;

  tuning_table tuning;
  tuning_survey* survey = nullptr;  // set while wf::tune runs, which ignores `tuning`
  call_report last_call;
  device_choice open_choice;
  std::set<std::string, std::less<>> route_names;  // that policies point to

 private:
  std::optional<fault_mailbox> arrived_fault() const;
  std::string origin_of(const fault_mailbox& seen) const;

  owned_event stuck_;
  unsigned printed_sequence_ = 0;
};

/// Creates a context's state. If graphs outlive the state's last owner, the memory that they use is
/// kept until they are destroyed too.
std::shared_ptr<context_state> make_context_state(cudaStream_t stream);

}  // namespace warpfit::detail
