// The whole programs of examples/, beside the best versions without warpfit. Each is checked
// against plain loops.
#pragma once

#include "cases/cases.hpp"
#include "graphs/serial.hpp"

namespace bench {

case_list program_cases(std::int64_t n);

/// None unless the input is an edge list, or offsets and indices that make a square matrix.
case_list real_program_cases(const real_input& input);

using graph_maker = std::function<example::serial::edge_list(workload&)>;

case_list graph_programs(const graph_maker& edges);
case_list attention_programs(const graph_maker& edges);
case_list embedding_programs(std::int64_t n);
case_list expert_programs(std::int64_t n);
case_list tpch_programs(std::int64_t n);
case_list pagerank_programs(std::int64_t n);
case_list mesh_programs(std::int64_t n);

inline bench_case program(const std::string& name, std::vector<std::string> peers,
                          std::function<void(workload&)> prepare) {
  return {"program_" + name, std::move(prepare), std::move(peers), variants::single, true};
}

/// A program at two sizes. The small one is never larger than the other.
case_list small_and_large(const std::string& name, const std::string& peer,
                          const std::function<void(workload&, std::int64_t)>& prepare,
                          std::int64_t small, std::int64_t large);

case_list joined(std::initializer_list<case_list> lists);

}  // namespace bench
