// The module warpfit._native: a table of operations, each with the names of its parameters.
//
// Every function takes a warpfit._frameworks.Framework, and then those parameters. The package
// allocates the outputs, and the library checks the sizes.
#include <array>
#include <regex>
#include <tuple>

#include <warpfit/indexed/index_plan.hpp>

#include "arguments.hpp"
#include "moves.hpp"
#include "streams.hpp"

namespace binding {
namespace {

template <std::size_t N>
using names = std::array<parameter_name, N>;

template <class Result, class... Parameters, class Operation, std::size_t... K>
auto call(const Operation& operation, const names<sizeof...(K)>& named, const nb::args& given,
          std::index_sequence<K...> /*parameters*/) {
  if (given.size() != sizeof...(K) + 1) throw type_error{"wrong number of arguments"};
  const nb::handle framework = given[0];
  arguments taken{framework};
  const std::tuple all{taken.take(type_tag<Parameters>{}, given[K + 1], named[K])...};
  const auto run = [&](auto&& keep) {
    run_on(framework, taken.device(), keep);
    taken.write_back();
  };
  if constexpr (std::is_void_v<Result>) {
    run([&](policy p) { operation(p, std::get<K>(all)...); });
  } else {
    Result result{};
    run([&](policy p) { result = operation(p, std::get<K>(all)...); });
    if constexpr (std::is_integral_v<Result>) {
      return result;
    } else {
      return owned{std::move(result)};
    }
  }
}

template <class Result, class... Parameters, class Operation>
void define(nb::module_& m, const char* name, Operation operation,
            const names<sizeof...(Parameters)>& named) {
  m.def(name, [=](const nb::args& given) {
    return call<Result, Parameters...>(operation, named, given,
                                       std::index_sequence_for<Parameters...>{});
  });
}

template <class Result, class... Parameters>
void bind(nb::module_& m, const char* name, Result (*operation)(policy, Parameters...),
          const names<sizeof...(Parameters)>& named) {
  define<Result, Parameters...>(m, name, operation, named);
}

const arithmetic& arithmetic_of(const policy& p, const array& values) {
  const arithmetic* found = nullptr;
  const auto find_for = [&](auto kind) {
    return [&](auto type) { found = &arithmetic_for<decltype(+kind), decltype(+type)>(); };
  };
  if (std::holds_alternative<wf::host_policy>(p)) {
    with_value_type(values, find_for(type_tag<wf::host_policy>{}));
  } else {
#ifdef WARPFIT_PYTHON_CROSS_SECTION
    with_type<float>(values, find_for(type_tag<wf::gpu_policy>{}));
#else
    with_value_type(values, find_for(type_tag<wf::gpu_policy>{}));
#endif
  }
  return *found;
}

template <class First, class... Rest>
void bind(nb::module_& m, const char* name,
          void (arithmetic::*member)(policy, First, Rest...) const,
          const names<sizeof...(Rest) + 1>& named) {
  const auto operation = [=](policy p, const First& first, const Rest&... rest) {
    (arithmetic_of(p, first).*member)(p, first, rest...);
  };
  define<void, First, Rest...>(m, name, operation, named);
}

/// The library's message in Python's words, where `in` is a keyword and nothing is truncated.
void raise_as(PyObject* type, const wf::error& failure) {
  std::string message = failure.what();
  for (const auto& [from, to] :
       {std::pair{R"(\bin (has|at|calls)\b)", "values $1"},
        std::pair{"; pass wf::truncate[a-z ]*fits", ""}, std::pair{"wf::", "warpfit."}})
    message = std::regex_replace(message, std::regex{from}, to);
  PyErr_SetString(type, message.c_str());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const wf::index_error& failure) {
    raise_as(PyExc_IndexError, failure);
  } catch (const wf::argument_error& failure) {
    raise_as(PyExc_ValueError, failure);
  } catch (const wf::cuda_error& failure) {
    raise_as(failure.code() == cudaErrorMemoryAllocation ? PyExc_MemoryError : PyExc_RuntimeError,
             failure);
  } catch (const type_error& failure) {
    PyErr_SetString(PyExc_TypeError, failure.what());
  }
}

void bind_arithmetic(nb::module_& m) {
  using a = arithmetic;
  bind(m, "reduce", &a::reduce, {"values", "out", "reducer"});
  bind(m, "dot", &a::dot, {"x", "y", "out"});
  bind(m, "reduce_segments", &a::reduce_segments, {"values", "offsets", "out", "reducer"});
  bind(m, "reduce_lines", &a::reduce_lines, {"matrix", "out", "reducer", "are_rows"});
  bind(m, "dot_each_row", &a::dot_each_row, {"a", "a_indices", "b", "b_indices", "out"});
  bind(m, "scan", &a::scan, {"values", "offsets", "out", "reducer", "exclusive"});
  bind(m, "softmax_segments", &a::softmax_segments, {"values", "offsets", "out"});
  bind(m, "gather_reduce", &a::gather_reduce,
       {"table", "indices", "offsets", "out", "reducer", "weights", "out_of_range"});
  bind(m, "attend", &a::attend,
       {"table", "indices", "offsets", "out", "softmax_weights", "log_totals", "out_of_range"});
  bind(m, "reduce_by_index", &a::reduce_by_index,
       {"values", "indices", "out", "reducer", "out_of_range"});
  bind(m, "scatter_reduce", &a::scatter_reduce,
       {"values", "indices", "out", "reducer", "out_of_range"});
  bind(m, "stream", &a::stream, {"y", "x", "s", "out", "accumulates"});
}

void bind_moves(nb::module_& m) {
  bind(m, "fill", fill, {"out", "value"});
  bind(m, "copy", copy, {"values", "out"});
  bind(m, "gather", gather, {"table", "indices", "out", "fill_with", "out_of_range"});
  bind(m, "gather_lists", gather_lists, {"table", "lists", "out", "empty"});
  bind(m, "scatter", scatter, {"values", "indices", "out", "out_of_range"});
  bind(m, "scatter_lists", scatter_lists, {"values", "lists", "out", "out_of_range"});
  bind(m, "expand", expand, {"values", "offsets", "out"});
  bind(m, "clear_margins", clear_margins, {"out", "offsets"});
  bind(m, "gather_segments", gather_segments,
       {"values", "offsets", "indices", "out", "out_offsets", "out_of_range"});
  bind(m, "select", select, {"values", "mask", "out"});
  bind(m, "make_plan", make_plan, {"indices", "table_size", "gathers", "scatters", "out_of_range"});
}

void bind_keys(nb::module_& m) {
  bind(m, "make_key_table", make_key_table, {"keys"});
  bind(m, "lookup", lookup, {"probes", "table", "out"});
  bind(m, "factorize", factorize, {"keys", "ids", "distinct", "ordered"});
  bind(m, "histogram", histogram, {"indices", "out", "out_of_range"});
  bind(m, "make_offsets", make_offsets, {"lengths", "out"});
  bind(m, "exact_sum", exact_sum, {"values", "out"});
  bind(m, "group", group, {"keys", "out", "offsets", "pad_to", "out_of_range"});
  bind(m, "group_carried", group_carried, {"keys", "carry", "out", "offsets", "out_of_range"});
  bind(m, "sort", sort, {"keys", "offsets", "out", "carry", "carried", "descending"});
  bind(m, "top_k", top_k, {"keys", "offsets", "best", "positions", "ascending"});
  bind(m, "search_sorted", search_sorted, {"keys", "values", "out", "after"});
  bind(m, "find_runs", find_runs, {"keys", "distinct", "offsets"});
}

/// The names of the types that a reducer has kernels for.
nb::list compiled_types(nb::handle name) {
  nb::list types;
  for (const dtype type : {dtype_of<__half>, dtype_of<__nv_bfloat16>, dtype_of<float>,
                           dtype_of<double>, dtype_of<i32>, dtype_of<i64>}) {
    if (is_compiled(reducer_named(name), type)) types.append(type.name().c_str());
  }
  return types;
}

}  // namespace
}  // namespace binding

NB_MODULE(_native, m) {  // NOLINT: the macro is nanobind's
  using namespace binding;
  nb::set_leak_warnings(false);  // plans in global variables outlive the module
  nb::register_exception_translator(translate);
  using plan = owned<wf::index_plan>;
  nb::class_<plan>(m, "IndexPlan", "Indices prepared by warpfit.index_plan.")
      .def("__len__", [](const plan& p) { return p.value->size(); })
      .def_prop_ro("table_size", [](const plan& p) { return p.value->table_size(); });
  const nb::class_<owned<key_table>> tables{m, "KeyTable",
                                            "A hash table made by warpfit.key_table."};
  bind_arithmetic(m);
  bind_moves(m);
  bind_keys(m);
  m.def("compiled_types", compiled_types);
  m.def("synchronize", synchronize);
}
