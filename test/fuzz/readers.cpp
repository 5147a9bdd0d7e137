// A libFuzzer target for both file readers. They may refuse anything, but only with their own
// error.
#include <cstdlib>
#include <sstream>

#include "harness/npy.hpp"
#include "runtime/tuning/tuning_table.hpp"

namespace {

std::string rewritten(const std::string& text) {
  std::istringstream in{text};
  std::ostringstream out;
  warpfit::detail::write_tuning(out, warpfit::detail::read_tuning(in, "fuzz"));
  return out.str();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  try {
    std::istringstream in{bytes};
    const bench::npy_array array = bench::read_npy(in, "fuzz");
    if (array.values.size() > size) std::abort();
  } catch (const bench::input_error&) {  // NOLINT(bugprone-empty-catch): a refusal is right
  }
  std::string saved;
  try {
    saved = rewritten(bytes);
  } catch (const warpfit::argument_error&) {
    return 0;
  }
  if (rewritten(saved) != saved) std::abort();
  return 0;
}
