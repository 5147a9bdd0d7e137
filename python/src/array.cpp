#include "array.hpp"

namespace binding {

std::string dtype::name() const {
  constexpr const char* names[] = {"int", "uint", "float", "opaque", "bfloat", "complex"};
  if (kind == boolean) return "bool";
  return (kind < boolean ? names[kind] : "float") + std::to_string(bits);
}

void array::refuse_type(const std::string& wanted) const {
  throw type_error{name + (" must hold " + wanted) + ", not " + type.name()};
}

}  // namespace binding
