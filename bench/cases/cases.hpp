// The benchmark's cases. `n` is the number of elements in a full-size array.
#pragma once

#include <optional>

#include <warpfit/runtime/context.hpp>

#include "harness/options.hpp"
#include "harness/real_input.hpp"
#include "harness/workload.hpp"

namespace bench {

case_list elementwise_cases(std::int64_t n);
case_list launch_cases(std::int64_t n);
case_list reduce_cases(std::int64_t n);
case_list segment_cases(std::int64_t n);
case_list gather_cases(std::int64_t n);
case_list bag_cases(std::int64_t n);
case_list scatter_reduce_cases(std::int64_t n);
case_list select_cases(std::int64_t n);
case_list real_cases(const real_input& input);

struct stream_settings {
  bool is_classic;
  bool is_double;
  wf::memory memory;
  std::string text;
};

/// Throws input_error for a kind of memory that the device cannot use.
stream_settings stream_settings_for(const options& given, const std::optional<wf::context>& gpu);
case_list stream_suite(const stream_settings& settings, std::int64_t n);

// Cases over indices and offsets from anywhere. A width of 1 means elements, and any other rows.

using integers = std::function<wf::span<std::int32_t>(workload&)>;

bench_case segments_case(std::string name, const integers& offsets, std::int64_t size,
                         std::int64_t width);
bench_case gather_case(std::string name, const integers& indices, std::int64_t table_rows,
                       std::int64_t width);
bench_case planned_gather_case(std::string name, const integers& indices, std::int64_t table_rows,
                               std::int64_t width);
bench_case lists_case(std::string name, const integers& indices, std::int64_t table_rows,
                      std::int64_t length);
bench_case scatter_case(std::string name, const integers& indices, std::int64_t table_rows,
                        std::int64_t width);
bench_case bags_case(std::string name, const integers& indices, const integers& offsets,
                     std::int64_t table_rows, std::int64_t width, bool is_weighted);
bench_case scatter_add_case(std::string name, const integers& indices, std::int64_t table_rows,
                            std::int64_t width, bool is_planned);

}  // namespace bench
