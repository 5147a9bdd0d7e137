#include "arguments.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <string_view>

#include <warpfit/indexed/index_plan.hpp>

namespace binding {
namespace {

using nb::dlpack::dltensor;

/// The start of version 1 of DLPack's table of C functions. An array type may offer it, and it
/// describes an array in a fifth of the time that __dlpack__ takes.
struct exchange_table {
  std::uint32_t major;
  std::uint32_t minor;
  const exchange_table* older;
  void* unused[3];
  int (*describe)(PyObject* array, dltensor* into);
};

const exchange_table* exchange_table_of(nb::handle type) {
  // Both are kept for ever, so that no other type can get the address.
  static auto& known = *new std::vector<std::pair<nb::object, const exchange_table*>>;
  for (const auto& [each, table] : known) {
    if (each.is(type)) return table;
  }
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  const exchange_table* table = nullptr;
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") != 0)
    table =
        static_cast<exchange_table*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  while (table != nullptr && table->major != 1) table = table->older;
  if (table != nullptr && table->describe == nullptr) table = nullptr;
  return known.emplace_back(nb::borrow(type), table).second;
}

std::string place_of(std::optional<int> device) {
  return device ? "on GPU " + std::to_string(*device) : "on the CPU";
}

std::optional<int> device_of(const dltensor& tensor, const char* name) {
  switch (tensor.device.device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return std::nullopt;
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return tensor.device.device_id;
    default:
      throw std::invalid_argument{name + std::string{" is neither on the CPU nor on a CUDA GPU"}};
  }
}

/// The tensor as rows by columns, or nothing if it does not lie in memory as `wanted` needs.
std::optional<array> array_of(const dltensor& tensor, const char* name, axes wanted) {
  if (wanted == axes::one ? tensor.ndim != 1 : wanted == axes::rows && tensor.ndim == 0) {
    throw std::invalid_argument{name + std::string{" must have "} +
                                (wanted == axes::one ? "one axis" : "at least one axis") +
                                ", not " + std::to_string(tensor.ndim)};
  }
  const auto stride = [&](int axis, i64 dense) {
    return tensor.strides == nullptr || tensor.shape[axis] <= 1 ? dense : tensor.strides[axis];
  };
  const int first_joined = wanted == axes::rows ? 1 : 0;
  i64 joined = 1;
  bool is_dense = true;
  for (int axis = tensor.ndim - 1; axis >= first_joined; --axis) {
    is_dense = is_dense && stride(axis, joined) == joined;
    joined *= tensor.shape[axis];
  }

  const dtype type{static_cast<dtype::kinds>(tensor.dtype.code), tensor.dtype.bits};
  array a{
      name, static_cast<char*>(tensor.data) + tensor.byte_offset, type, tensor.ndim, joined, 1, 1,
      1};
  if (wanted == axes::rows) {
    a.rows = tensor.shape[0];
    a.columns = joined;
    a.row_stride = std::max<i64>(joined, 1);
  }
  if (a.rows == 0 || a.columns == 0) return a;
  if (tensor.data == nullptr) return std::nullopt;  // PyTorch has zeros without memory
  if (wanted != axes::rows) return is_dense ? std::optional{a} : std::nullopt;

  a.row_stride = stride(0, joined);
  if (is_dense && (joined == 1 ? a.row_stride == 1 : a.row_stride >= joined)) return a;
  if (tensor.ndim != 2 || joined == 1) return std::nullopt;
  a.column_stride = stride(1, 1);
  const bool is_column_major = a.row_stride == 1 && a.column_stride >= a.rows;
  return is_column_major ? std::optional{a} : std::nullopt;
}

[[noreturn]] void refuse(const char* name, const std::string& wanted, nb::handle given) {
  throw type_error{name + (" must be " + wanted) + ", not " + nb::inst_name(given).c_str()};
}

/// The position of a string among the choices.
int choice_among(std::initializer_list<std::string_view> choices, nb::handle given,
                 const char* name) {
  if (!nb::isinstance<nb::str>(given)) refuse(name, "a string", given);
  const std::string_view text = nb::borrow<nb::str>(given).c_str();
  const auto* found = std::find(choices.begin(), choices.end(), text);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::string message = name + std::string{" must be one of "};
  for (const std::string_view each : choices) message.append("'").append(each).append("', ");
  throw std::invalid_argument{message.append("not '").append(text).append("'")};
}

}  // namespace

reducer reducer_named(nb::handle given) {
  return static_cast<reducer>(
      choice_among({"sum", "min", "max", "mean", "argmin", "argmax", "product", "log_sum_exp"},
                   given, "reducer"));
}

array arguments::take_array(nb::handle given, const parameter_name& name, axes wanted,
                            bool writes) {
  static const nb::handle export_name = PyUnicode_InternFromString("export");
  const auto try_taking = [&](nb::handle object) -> std::optional<array> {
    const nb::object exported = framework_.attr(export_name)(object, name.object, writes);
    if (exported.is_none()) return std::nullopt;
    held_.push_back(exported);

    dltensor tensor;
    nb::ndarray<nb::ro> imported;
    if (const exchange_table* table = exchange_table_of(exported.type())) {
      if (table->describe(exported.ptr(), &tensor) != 0) throw nb::python_error{};
    } else if (nb::try_cast(exported, imported, false)) {
      tensor = {
          const_cast<void*>(imported.data()),     {imported.device_type(), imported.device_id()},
          static_cast<int>(imported.ndim()),      imported.dtype(),
          const_cast<i64*>(imported.shape_ptr()), const_cast<i64*>(imported.stride_ptr())};
    } else {
      throw type_error{name.text + std::string{" must hold numbers"}};
    }

    const std::optional<int> device = device_of(tensor, name.text);
    if (first_name_ == nullptr) {
      first_name_ = name.text;
      device_ = device;
    } else if (device != device_) {
      throw std::invalid_argument{name.text + (" is " + place_of(device)) + ", but " + first_name_ +
                                  " is " + place_of(device_)};
    }
    return array_of(tensor, name.text, wanted);
  };

  if (const auto as_given = try_taking(given)) return *as_given;
  const nb::object copy = framework_.attr("contiguous_copy")(given);
  held_.push_back(copy);
  if (writes) copied_outputs_.emplace_back(given, copy);
  return try_taking(copy).value();
}

void arguments::write_back() const {
  for (const auto& [out, copy] : copied_outputs_) framework_.attr("assign")(out, copy);
}

indices_or_plan arguments::take(type_tag<indices_or_plan>, nb::handle given,
                                const parameter_name& name) {
  if (nb::isinstance<owned<wf::index_plan>>(given))
    return nb::cast<owned<wf::index_plan>&>(given).value.get();
  return take(type_tag<flat_in>{}, given, name);
}

const key_table* arguments::take(type_tag<const key_table*>, nb::handle given,
                                 const parameter_name& name) {
  if (!nb::isinstance<owned<key_table>>(given))
    refuse(name.text, "made by warpfit.key_table", given);
  return nb::cast<owned<key_table>&>(given).value.get();
}

number arguments::take(type_tag<number>, nb::handle given, const parameter_name& name) {
  if (i64 integer = 0; PyIndex_Check(given.ptr()) != 0 && nb::try_cast(given, integer))
    return integer;
  if (double real = 0; nb::try_cast(given, real)) return real;
  refuse(name.text, "a number", given);
}

i64 arguments::take(type_tag<i64>, nb::handle given, const parameter_name& name) {
  if (i64 integer = 0; nb::try_cast(given, integer)) return integer;
  refuse(name.text, "an integer", given);
}

bool arguments::take(type_tag<bool>, nb::handle given, const parameter_name& /*name*/) {
  return static_cast<bool>(nb::bool_{given});
}

reducer arguments::take(type_tag<reducer>, nb::handle given, const parameter_name& /*name*/) {
  return reducer_named(given);
}

out_of_range arguments::take(type_tag<out_of_range>, nb::handle given, const parameter_name& name) {
  return static_cast<out_of_range>(choice_among({"raise", "skip", "clamp"}, given, name.text));
}

}  // namespace binding
