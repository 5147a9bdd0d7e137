#pragma once

#include <cstdint>
#include <ostream>

#include <warpfit/core/count.hpp>

namespace warpfit {

/// The sizes of a wf::domain of any rank, for functions that take them all. An axis that the domain
/// lacks has size 1.
struct extents {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  constexpr bool empty() const { return x == 0 || y == 0 || z == 0; }
  constexpr std::int64_t volume() const {
    return empty() ? 0
                   : detail::checked_product("domain", detail::checked_product("domain", x, y), z);
  }

  friend constexpr bool operator==(const extents& a, const extents& b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
  friend constexpr bool operator!=(const extents& a, const extents& b) { return !(a == b); }
  friend std::ostream& operator<<(std::ostream& out, const extents& e) {
    out << e.x;
    if (e.y != 1 || e.z != 1) out << " by " << e.y;
    if (e.z != 1) out << " by " << e.z;
    return out;
  }
};

/// The size of a problem on one to three axes, of which x is the fastest: wf::domain{nx, ny}.
template <int Rank>
struct domain : extents {
  static_assert(Rank >= 1 && Rank <= 3, "warpfit: a domain has one to three axes");

  template <class... Integers, detail::if_integers<Integers...> = 0,
            std::enable_if_t<sizeof...(Integers) == Rank, int> = 0>
  constexpr explicit domain(Integers... sizes)
      : extents{detail::checked_count("domain", "an extent", sizes)...} {}
};

template <class... Integers, detail::if_integers<Integers...> = 0>
domain(Integers...) -> domain<static_cast<int>(sizeof...(Integers))>;

}  // namespace warpfit
