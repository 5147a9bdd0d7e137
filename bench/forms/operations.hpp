// One operation on one set of arguments.
#pragma once

#include "forms/form.hpp"
#include "harness/workload.hpp"

namespace bench::forms {

struct trial {
  std::function<void(wf::gpu_policy)> call;
  std::function<void()> plain;  // the same by a plain kernel or by CUB, into the same output
  std::function<void()> reset;
  std::function<bool()> is_right;  // after reset and one run
  bool accumulates = false;
  wf::span<int32_t> indices = {};  // that the call reads, where they are of the usual type
};

struct tried_operation : operation {
  trial (*set_up)(workload&, const shape&, const form&);
};

std::vector<tried_operation> indexed_operations();
std::vector<tried_operation> key_operations();
std::vector<tried_operation> segment_operations();
std::vector<tried_operation> stream_operations();

struct form_case {
  bench_case what;
  int64_t entries;
  int64_t values;
  int64_t bytes;  // that it allocates, at most
};

/// A case for each point, with the peers "usual" and "plain".
std::vector<form_case> form_cases(int seed);

}  // namespace bench::forms
