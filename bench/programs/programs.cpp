#include "programs/programs.hpp"

namespace bench {
namespace {

using example::serial::edge_list;

/// 16 edges for each vertex, in both directions.
graph_maker rmat_graph(int64_t vertices) {
  return [=](workload& w) {
    const auto ends = [&](int seed) {
      return w.download(drawn({spread::rmat, 16 * vertices, vertices, 1, seed})(w));
    };
    const std::vector<int> a = ends(1);
    const std::vector<int> b = ends(2);
    edge_list edges{static_cast<int>(vertices), a, b};
    edges.sources.insert(edges.sources.end(), b.begin(), b.end());
    edges.targets.insert(edges.targets.end(), a.begin(), a.end());
    return edges;
  };
}

/// Edges that come as CSR are shuffled, or sorting them would be no work.
edge_list edges_of(const real_input& input) {
  if (!input.targets.empty())
    return {static_cast<int>(input.table_rows), input.indices, input.targets};
  edge_list edges{static_cast<int>(input.offsets.size() - 1), input.indices, input.indices};
  const index_pattern place{spread::permutation, input.size(), input.size()};
  for (int v = 0; v < edges.vertices; ++v) {
    for (int edge = input.offsets[v]; edge < input.offsets[v + 1]; ++edge) {
      edges.sources[place(edge)] = v;
      edges.targets[place(edge)] = input.indices[edge];
    }
  }
  return edges;
}

}  // namespace

case_list joined(std::initializer_list<case_list> lists) {
  case_list all;
  for (const case_list& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

case_list small_and_large(const std::string& name, const std::string& peer,
                          const std::function<void(workload&, int64_t)>& prepare, int64_t small,
                          int64_t large) {
  const auto at = [&](const char* ending, int64_t size) {
    return program(name + ending, {peer},
                   [=](workload& w) { prepare(w, std::max<int64_t>(size, 1)); });
  };
  return {at("_small", std::min(small, large)), at("", large)};
}

case_list program_cases(int64_t n) {
  const auto at_least_two = [](int64_t vertices) { return std::max<int64_t>(vertices, 2); };
  return joined({graph_programs(rmat_graph(at_least_two(n >> 8))),
                 attention_programs(rmat_graph(at_least_two(n >> 10))), embedding_programs(n),
                 expert_programs(n), tpch_programs(n), pagerank_programs(n), mesh_programs(n)});
}

case_list real_program_cases(const real_input& input) {
  const auto segments = static_cast<int64_t>(input.offsets.size()) - 1;
  const bool is_csr =
      !input.indices.empty() && input.table_rows <= segments && input.offsets_cover_indices();
  if (!is_csr && input.targets.empty()) return {};
  const graph_maker edges = [input](workload& /*w*/) { return edges_of(input); };
  // Beyond this, the attention layer's serial answer takes minutes.
  const bool is_small = input.size() <= 1 << 26 && std::max(segments, input.table_rows) <= 1 << 22;
  return joined({graph_programs(edges), is_small ? attention_programs(edges) : case_list{}});
}

}  // namespace bench
