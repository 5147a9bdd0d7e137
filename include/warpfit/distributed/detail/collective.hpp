// One call that all ranks make together.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <warpfit/distributed/team.hpp>

namespace warpfit::detail {

class collective {
 public:
  /// `signature` describes what must be the same on every rank.
  collective(distributed::team& team, const char* operation, const std::string& signature);

  const char* operation() const { return operation_; }
  gpu_policy gpu() const { return team_.gpu_; }
  int rank() const { return team_.rank_; }
  int ranks() const { return team_.size_; }

  /// Runs a local step and waits for it. Then every rank learns how it went on the others, and
  /// throws the lowest failing rank's error, so none is left waiting in a later exchange. It
  /// returns each rank's `size`.
  std::vector<std::int64_t> together(const std::function<void()>& step,
                                     std::int64_t size = 0) const;

  /// `all` has a part of `bytes` for each rank, and this rank's part must be filled. The call fills
  /// the others, and waits until they have arrived.
  void all_gather(void* all, byte_count bytes) const;

  /// Sends rows from_starts[r] up to from_starts[r + 1] to each rank r, and receives likewise.
  void all_to_all(const void* from, const std::vector<std::int64_t>& from_starts, void* to,
                  const std::vector<std::int64_t>& to_starts, byte_count row_bytes) const;

 private:
  void finish_exchange(ncclResult_t started) const;

  distributed::team& team_;
  const char* operation_;
  std::string signature_;
};

}  // namespace warpfit::detail
