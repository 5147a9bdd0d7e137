#include <warpfit/core/error.hpp>

#include <sstream>

namespace warpfit::detail {

std::string join_text(std::initializer_list<text_part> parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  for (const text_part& each : parts) each.print(text, each.part);
  return text.str();
}

}  // namespace warpfit::detail
