// What is known of a call of bags when it is compiled.
//
// Calls into memory share their kernels, so those serve any indices, with or without weights. A
// call into a functor has kernels of its own. Its sink says what it was given, which spares the
// user's build more than half of them.
#pragma once

#include <warpfit/parts/write/sink.hpp>

namespace warpfit::detail {

struct bag_shape {
  int index_bytes = 0;  // 0 for any
  bool may_weigh_or_skip = true;
  bool may_be_plain = true;

  constexpr bool may_have_indices_of(int bytes) const {
    return index_bytes == 0 || index_bytes == bytes;
  }
};

template <class Sink, int IndexBytes, bool WeighsOrSkips>
struct sink_of_known_bags : Sink {};

template <class Sink>
inline constexpr bag_shape known_bags{};
template <class Sink, int IndexBytes, bool WeighsOrSkips>
inline constexpr bag_shape known_bags<sink_of_known_bags<Sink, IndexBytes, WeighsOrSkips>>{
    IndexBytes, WeighsOrSkips, !WeighsOrSkips};

template <class Sink, int IndexBytes, bool WeighsOrSkips>
inline constexpr bool wants_rows<sink_of_known_bags<Sink, IndexBytes, WeighsOrSkips>> =
    wants_rows<Sink>;

}  // namespace warpfit::detail
