// Included by the files that put calls into the archive.
#pragma once

#include <tuple>
#include <utility>

#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

template <class Call>
void dispatch_precompiled(gpu_policy policy, const Call& call) {
  static_assert(is_precompiled<Call>, "the header does not take this call for precompiled");
  detail::dispatch_in_place(policy, call);
}

/// The function that the archive holds for a listed type.
template <class Call>
struct entry_point {
  static constexpr auto address = &dispatch_precompiled<Call>;
};

template <class... Calls>
constexpr auto entry_points(type_list<Calls...> /*calls*/) {
  return std::make_tuple(entry_point<Calls>::address...);
}

template <template <class> class CallsOf, int Part, int Parts, class Entry, class... Rest>
constexpr auto archive_part(type_list<Entry, Rest...> /*list*/) {
  using own = std::conditional_t<Part == 0, typename CallsOf<Entry>::type, type_list<>>;
  if constexpr (sizeof...(Rest) == 0) {
    return detail::entry_points(own{});
  } else {
    return std::make_pair(
        detail::entry_points(own{}),
        archive_part<CallsOf, (Part + Parts - 1) % Parts, Parts>(type_list<Rest...>{}));
  }
}

/// An explicit instantiation of this puts calls into the archive, by taking their addresses. For
/// each Entry of the list, CallsOf<Entry>::type lists the calls. Only entries Part, Part + Parts,
/// and so on are taken, so that several files can share a long list.
template <template <class> class CallsOf, class List, int Part = 0, int Parts = 1>
const void* keep_in_archive() {
  static const auto kept = archive_part<CallsOf, Part, Parts>(List{});
  return &kept;
}

}  // namespace warpfit::detail
