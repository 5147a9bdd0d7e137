// Counts on the device, for wf::first.
#pragma once

#include "support/policies.hpp"

namespace test {

// A count of any width and sign, which may lie outside 0 to `bound`. One above it truncates.
class drawn_count {
 public:
  drawn_count(policy_test& t, int64_t bound)
      : raw_{t.random.one_in(3) ? t.random.pick<int64_t>({-5, 0, bound, bound + 9})
                                : t.random.between(0, bound)},
        value_{std::clamp<int64_t>(raw_, 0, bound)},
        kind_{t.random.between(0, raw_ < 0 ? 1 : 2)},
        narrow_{t.put<int32_t>({static_cast<int32_t>(raw_)})},
        wide_{t.put<int64_t>({raw_})} {}

  int64_t value() const { return value_; }

  template <class In>
  auto first(const In& in) const {
    const auto cut_by = [&](const auto& count) {
      return raw_ > value_ ? wf::first(in, count, wf::truncate) : wf::first(in, count);
    };
    return kind_ == 0   ? cut_by(narrow_)
           : kind_ == 1 ? cut_by(wide_)
                        : cut_by(wf::span{reinterpret_cast<const uint64_t*>(wide_.data()), 1});
  }

 private:
  int64_t raw_;
  int64_t value_;
  int64_t kind_;
  guarded<int32_t> narrow_;
  guarded<int64_t> wide_;
};

template <class Range>
auto head(Range&& range, int64_t size) {
  return wf::span{range.data(), size};
}

}  // namespace test
