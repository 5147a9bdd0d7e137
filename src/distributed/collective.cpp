#include <warpfit/distributed/detail/collective.hpp>

#include <array>
#include <thread>
#include <utility>

#include "runtime/context/state.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit {
namespace {

enum class outcome : std::int32_t { fine, bad_argument, bad_index, cuda_failure, other_failure };

/// What a rank tells the others after a step.
struct report {
  outcome how;
  cudaError_t code;
  std::int64_t size;
  std::int64_t position;
  std::int64_t value;
  std::array<char, 160> signature;
  std::array<char, 320> message;
};

template <std::size_t N>
void set_text(std::array<char, N>& field, const std::string& text) {
  field = {};
  text.copy(field.data(), N - 1);
}

report run_step(const std::function<void()>& step) {
  report r{};
  const auto failed = [&](outcome how, const std::exception& failure) {
    r.how = how;
    set_text(r.message, failure.what());
  };
  try {
    step();
  } catch (const argument_error& failure) {
    failed(outcome::bad_argument, failure);
  } catch (const index_error& failure) {
    failed(outcome::bad_index, failure);
    r.position = failure.position();
    r.value = failure.value();
  } catch (const cuda_error& failure) {
    failed(outcome::cuda_failure, failure);
    r.code = failure.code();
  } catch (const std::exception& failure) {
    failed(outcome::other_failure, failure);
  }
  return r;
}

void throw_if_failed(const report& r, std::size_t rank) {
  if (r.how == outcome::fine) return;
  const std::string message = detail::concat("on rank ", rank, ": ", r.message.data());
  if (r.how == outcome::bad_argument) throw argument_error{message};
  if (r.how == outcome::bad_index) throw index_error{message, r.position, r.value};
  if (r.how == outcome::cuda_failure) throw cuda_error{message, r.code};
  throw error{message};
}

void check_nccl(ncclResult_t result, const char* operation) {
  if (result == ncclSuccess) return;
  detail::refuse<error>(operation, "NCCL failed: ", ncclGetErrorString(result), ": ",
                        ncclGetLastError(nullptr));
}

}  // namespace

distributed::team::team(gpu_policy gpu, ncclComm_t communicator,
                        std::chrono::duration<double> timeout)
    : gpu_{gpu}, communicator_{communicator}, timeout_{timeout} {
  constexpr const char* name = "distributed::team";
  if (!(timeout.count() > 0))
    detail::refuse(name, "the timeout is ", timeout.count(), " s; it must be above 0");
  int device = 0;
  check_nccl(ncclCommCount(communicator, &size_), name);
  check_nccl(ncclCommUserRank(communicator, &rank_), name);
  check_nccl(ncclCommCuDevice(communicator, &device), name);
  if (device != gpu.device().ordinal) {
    detail::refuse(name, "the communicator is on device ", device, ", but the context is on ",
                   gpu.device().ordinal);
  }
  reports_ = buffer<std::byte>{gpu, bytes_of<report>(size_).value()};
}

namespace detail {

collective::collective(distributed::team& team, const char* operation, const std::string& signature)
    : team_{team}, operation_{operation}, signature_{concat(operation, " (", signature, ')')} {
  state_of(gpu()).require_not_capturing(operation);
  if (team.has_failed_)
    refuse<error>(operation, "an earlier exchange of this team failed; abort its communicator");
}

/// Waits for an exchange by polling, with a timeout. A non-blocking communicator may still be at
/// work when its call returns, and a stream whose peer has failed never finishes.
void collective::finish_exchange(ncclResult_t started) const {
  context_state& state = state_of(gpu());
  const auto start = std::chrono::steady_clock::now();
  try {
    if (started != ncclInProgress) check_nccl(started, operation_);
    for (;; std::this_thread::yield()) {
      ncclResult_t result = ncclSuccess;
      check_nccl(ncclCommGetAsyncError(team_.communicator_, &result), operation_);
      if (result != ncclInProgress) {
        check_nccl(result, operation_);
        const cudaError_t work = cudaStreamQuery(state.queue());
        if (work != cudaErrorNotReady) return check_cuda(work, operation_, "the stream's work");
      }
      if (std::chrono::steady_clock::now() - start > team_.timeout_) {
        refuse<error>(operation_, "rank ", rank(),
                      " has waited for the others past the timeout of ", team_.timeout_.count(),
                      " s; one may have died. Abort the communicator");
      }
    }
  } catch (const error&) {
    team_.has_failed_ = true;
    state.mark_stuck();
    throw;
  }
}

void collective::all_gather(void* all, byte_count bytes) const {
  const device_guard guard{gpu().device().ordinal};
  finish_exchange(ncclAllGather(static_cast<std::byte*>(all) + rank() * bytes.value(), all,
                                static_cast<std::size_t>(bytes.value()), ncclUint8,
                                team_.communicator_, state_of(gpu()).queue()));
}

void collective::all_to_all(const void* from, const std::vector<std::int64_t>& from_starts,
                            void* to, const std::vector<std::int64_t>& to_starts,
                            byte_count row_bytes) const {
  const device_guard guard{gpu().device().ordinal};
  ncclResult_t first_failure = ncclSuccess;  // the group has to be closed in any case
  const auto transfer = [&](auto call, auto* rows, span<const std::int64_t> starts, int peer) {
    const auto bytes =
        static_cast<std::size_t>((starts[peer + 1] - starts[peer]) * row_bytes.value());
    if (bytes == 0 || first_failure != ncclSuccess) return;
    const ncclResult_t result = call(rows + starts[peer] * row_bytes.value(), bytes, ncclUint8,
                                     peer, team_.communicator_, state_of(gpu()).queue());
    if (result != ncclInProgress) first_failure = result;
  };
  check_nccl(ncclGroupStart(), operation_);
  for (int peer = 0; peer < ranks(); ++peer) {
    transfer(ncclSend, static_cast<const std::byte*>(from), span_of(from_starts), peer);
    transfer(ncclRecv, static_cast<std::byte*>(to), span_of(to_starts), peer);
  }
  const ncclResult_t closed = ncclGroupEnd();
  finish_exchange(first_failure != ncclSuccess ? first_failure : closed);
}

std::vector<std::int64_t> collective::together(const std::function<void()>& step,
                                               std::int64_t size) const {
  report own = run_step([&] {
    step();
    gpu().synchronize();
  });
  own.size = size;
  set_text(own.signature, signature_);

  const device_guard guard{gpu().device().ordinal};
  const auto copy = [&](void* to, const void* from, std::size_t count) {
    check_cuda(cudaMemcpyAsync(to, from, count * sizeof(report), cudaMemcpyDefault,
                               state_of(gpu()).queue()),
               operation_, "cudaMemcpyAsync");
  };
  auto* on_device = reinterpret_cast<report*>(team_.reports_.data());
  std::vector<report> reports(static_cast<std::size_t>(ranks()));
  copy(on_device + rank(), &own, 1);
  all_gather(on_device, bytes_of<report>(1));
  copy(reports.data(), on_device, reports.size());
  finish_exchange(ncclSuccess);

  std::vector<std::int64_t> sizes;
  sizes.reserve(reports.size());
  for (const report& r : reports) {
    throw_if_failed(r, sizes.size());
    if (r.signature != reports[0].signature) {
      throw argument_error{concat("rank 0 calls wf::", reports[0].signature.data(), ", but rank ",
                                  sizes.size(), " calls wf::", r.signature.data())};
    }
    sizes.push_back(r.size);
  }
  return sizes;
}

}  // namespace detail
}  // namespace warpfit
