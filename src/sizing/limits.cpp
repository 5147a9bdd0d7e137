#include <warpfit/sizing/limits.hpp>

#include <string>

namespace warpfit::detail {

std::string broken_limit(const launch_dims& dims, const launch_limits& limits) {
  const struct {
    const char* name;
    std::int64_t value, least, most;
  } bounds[] = {
      {"block x", dims.block.x, 1, limits.max_block.x},
      {"block y", dims.block.y, 1, limits.max_block.y},
      {"block z", dims.block.z, 1, limits.max_block.z},
      {"the number of threads in a block", dims.block.volume(), 1, limits.max_block_threads},
      {"grid x", dims.grid.x, 0, limits.max_grid.x},
      {"grid y", dims.grid.y, 0, limits.max_grid.y},
      {"grid z", dims.grid.z, 0, limits.max_grid.z},
  };
  for (const auto& bound : bounds) {
    if (bound.value < bound.least || bound.value > bound.most) {
      return concat(bound.name, " is ", bound.value, "; it must be from ", bound.least, " to ",
                    bound.most);
    }
  }
  return {};
}

}  // namespace warpfit::detail
