// The benchmark's cases. `n` is the number of elements in a full-size array.
#pragma once

#include <optional>

#include <warpfit/runtime/context.hpp>

#include "harness/integers.hpp"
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
case_list scan_cases(std::int64_t n);
case_list ragged_cases(std::int64_t n);
case_list key_cases(std::int64_t n);
case_list order_cases(std::int64_t n);
case_list view_cases(std::int64_t n);
case_list output_cases(std::int64_t n);
case_list fused_cases(std::int64_t n);
case_list edge_cases(std::int64_t n);
case_list real_cases(const real_input& input);
case_list real_key_cases(const real_input& input);

struct stream_settings {
  bool is_classic;
  bool is_double;
  wf::memory memory;
  std::string text;
};

/// Throws input_error for a kind of memory that the device cannot use.
stream_settings stream_settings_for(const options& given, const std::optional<wf::context>& gpu);
case_list stream_suite(const stream_settings& settings, std::int64_t n);

// Cases over indices and offsets from anywhere.

/// The values' type. Indices and offsets have 32 bits, except in the last.
enum class types { f16, f32, f64, f32_i64 };

/// A width of 1 means elements, and any other rows.
struct row_type {
  std::int64_t width = 1;
  types are = types::f32;

  std::int64_t bytes() const { return width * (are == types::f16 ? 2 : are == types::f64 ? 8 : 4); }
};

bench_case segments_case(std::string name, const integers& offsets, std::int64_t size,
                         row_type row);
bench_case sort_segments_case(std::string name, const integers& offsets, std::int64_t size);
bench_case top_k_case(std::string name, const integers& offsets, std::int64_t size, std::int64_t k);
bench_case gather_case(std::string name, const integers& indices, std::int64_t table_rows,
                       row_type row);
bench_case planned_gather_case(std::string name, const integers& indices, std::int64_t table_rows,
                               std::int64_t width);
bench_case lists_case(std::string name, const integers& indices, std::int64_t table_rows,
                      std::int64_t length);
bench_case scatter_case(std::string name, const integers& indices, std::int64_t table_rows,
                        row_type row);

/// The offsets of weighted bags must cover all of the indices, as cuSPARSE takes no others.
bench_case bags_case(std::string name, const integers& indices, const integers& offsets,
                     std::int64_t table_rows, row_type row, bool is_weighted);
bench_case scatter_add_case(std::string name, const integers& indices, std::int64_t table_rows,
                            row_type row);
bench_case planned_scatter_add_case(std::string name, const integers& indices,
                                    std::int64_t table_rows, std::int64_t width);
bench_case scatter_max_case(std::string name, const integers& indices, std::int64_t table_rows,
                            std::int64_t width);

}  // namespace bench
