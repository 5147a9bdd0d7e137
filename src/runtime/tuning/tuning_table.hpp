// What wf::tune has found, and its file format.
#pragma once

#include <istream>
#include <map>
#include <ostream>
#include <string>
#include <tuple>

#include <warpfit/runtime/policy.hpp>

namespace warpfit::detail {

struct tuning_key {
  std::string device;
  std::string operation;
  std::string signature;
  int size_class = 0;  // the number of bits in the call's size

  friend bool operator<(const tuning_key& a, const tuning_key& b) {
    return std::tie(a.device, a.operation, a.signature, a.size_class) <
           std::tie(b.device, b.operation, b.signature, b.size_class);
  }
};

struct tuning_choice {
  warpfit::path path = warpfit::path::custom;
  warpfit::tiling tiling = {};
  std::string route = {};  // if there is one, it stands for the other two

  gpu_policy applied_to(gpu_policy gpu) const {
    if (!route.empty()) return gpu.route(route);
    if (path == warpfit::path::custom) return gpu.custom(tiling);
    return path == warpfit::path::library ? gpu.library() : gpu.automatic();
  }
};

using tuning_table = std::map<tuning_key, tuning_choice>;

void write_tuning(std::ostream& out, const tuning_table& table);

/// `name` is the file's, for errors.
tuning_table read_tuning(std::istream& in, const std::string& name);

void save_tuning_file(const std::string& file, const tuning_table& table);
tuning_table load_tuning_file(const std::string& file);

}  // namespace warpfit::detail
