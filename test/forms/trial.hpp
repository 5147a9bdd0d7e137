// One draw of a call whose arguments each take a random form.
//
// A draw is a template of the sets of forms that its arguments may take. It makes an `operand` for
// each input and a `target` for each output, runs a serial loop on their plain values, makes the
// call, and compares every byte of each target, padding included. A failure lists each argument's
// form and shape, the option and the route.
#pragma once

#include <deque>

#include "support/rows.hpp"

namespace test::forms {

using form_set = unsigned;

// How an input is handed to a call.
namespace form {
inline constexpr form_set stored = 1U << 0;
inline constexpr form_set counted = 1U << 1;  // wf::first of it, with a count on the device
inline constexpr form_set iota = 1U << 2;
inline constexpr form_set repeated = 1U << 3;
inline constexpr form_set counted_repeated = 1U << 4;
inline constexpr form_set matrix = 1U << 5;  // padded, or column-major
inline constexpr form_set counted_matrix = 1U << 6;
inline constexpr form_set zip = 1U << 7;          // of two arrays
inline constexpr form_set mixed_zip = 1U << 8;    // of an array and a repeat
inline constexpr form_set counted_zip = 1U << 9;  // of an array and an iota
inline constexpr form_set equal_segments = 1U << 10;
inline constexpr form_set counted_segments = 1U << 11;
inline constexpr form_set plan = 1U << 12;
inline constexpr form_set computed = 1U << 13;
inline constexpr form_set mapped = 1U << 14;
inline constexpr form_set gathered = 1U << 15;
inline constexpr form_set iterated = 1U << 16;
inline constexpr form_set gathered_rows = 1U << 17;
inline constexpr form_set nested = 1U << 18;  // mapped, of a zip of a gathered and a computed
inline constexpr form_set counted_nested = 1U << 19;

inline constexpr form_set with_rows = matrix | counted_matrix | gathered_rows;
inline constexpr form_set zips = zip | mixed_zip | counted_zip;
inline constexpr form_set with_count =
    counted | counted_repeated | counted_matrix | counted_zip | counted_segments | counted_nested;

// These work on the GPU from plain C++.
inline constexpr form_set elements = stored | counted | iota | repeated;
inline constexpr form_set matrices = matrix | counted_matrix;
inline constexpr form_set offsets = stored | counted | iota | equal_segments | counted_segments;

// A draw with one of these runs on wf::host alone. On the GPU, `nested` stands for them all, since
// each view takes seconds to compile there.
inline constexpr form_set host_views = computed | mapped | gathered | iterated;
}  // namespace form

class trial {
 public:
  trial(policy_test& test, const char* operation);

  form_set pick(form_set allowed);

  // The width of values of that form, and a number of rows to suit it.
  int64_t width_for(form_set kind);
  int64_t rows_for(int64_t width) { return random.size(20000 / width); }

  // Adds a line to every later failure of this draw.
  void note(const std::string& line);

  // Calls f(policy), and waits. False if there is no result to compare.
  template <form_set Forms, class F>
  bool call(F f) {
    if constexpr ((Forms & form::host_views) != 0) {
      return call_erased(f, {});
    } else {
      return call_erased(f, f);
    }
  }

  // A call may be made again on another route. Each attempt starts with this.
  void before_each_attempt(std::function<void()> reset) { resets_.push_back(std::move(reset)); }

  policy_test& t;
  dice& random;

 private:
  bool call_erased(callable<wf::host_policy> on_host, callable<wf::gpu_policy> on_gpu);

  std::deque<::testing::ScopedTrace> notes_;  // they outlast the guards that resets_ holds
  std::vector<std::function<void()>> resets_;
};

const char* name_of(form_set kind);

// Integer sums wrap, as the library's do.
inline void add_to(int& total, int64_t term) { total = static_cast<int>(total + term); }

}  // namespace test::forms
