// What kind of thing an argument is, and one short error for a kind that does not belong.
//
// An operation asks are_accepted<...>() about all of its arguments, and has its body under
// `if constexpr`. Otherwise the compiler would carry on after the message, and bury it.
#pragma once

#include <type_traits>
#include <utility>

#include <warpfit/core/count.hpp>
#include <warpfit/core/reducers.hpp>

namespace warpfit {

class index_plan;

namespace detail {

template <class Void, template <class...> class Expression, class... Ts>
inline constexpr bool is_valid_with = false;
template <template <class...> class Expression, class... Ts>
inline constexpr bool is_valid_with<std::void_t<Expression<Ts...>>, Expression, Ts...> = true;
template <template <class...> class Expression, class... Ts>
inline constexpr bool is_valid = is_valid_with<void, Expression, Ts...>;

template <class T, class... Options>
inline constexpr bool is_one_of = (std::is_same_v<T, Options> || ...);

template <class T>
T* raw_pointer(T* pointer) {
  return pointer;
}

// Thrust's containers return a wrapped pointer from data().
template <class Wrapped>
auto raw_pointer(const Wrapped& pointer) -> decltype(pointer.get()) {
  return pointer.get();
}

template <class Range>
using element_of =
    std::remove_pointer_t<decltype(detail::raw_pointer(std::declval<Range&>().data()))>;

template <class T, class = void>
inline constexpr bool is_range = false;
template <class T>
inline constexpr bool is_range<T, std::void_t<element_of<T>, decltype(std::declval<T&>().size())>> =
    true;

// The header that defines each of these kinds specialises its trait.
template <class T>
inline constexpr bool is_zip = false;
template <class T>
inline constexpr bool is_mdspan = false;
template <class T>
inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_into = false;

/// True for a matrix, and for a view whose elements are rows.
template <class T>
inline constexpr bool has_rows = is_mdspan<T>;

/// True for a view, and for a zip that contains one.
template <class T>
inline constexpr bool has_view = is_view<T>;

/// False for a view, but for a wf::first around an output. A zip is writable if all its columns
/// are.
template <class T>
inline constexpr bool is_writable = !is_view<T>;

template <class R>
inline constexpr bool is_tag = is_one_of<R, sum, warpfit::product, minimum, maximum, mean, argmin,
                                         argmax, minmax, moments, log_sum_exp, exact_sum>;

template <class R>
inline constexpr bool is_fold = false;
template <class Identity, class Op>
inline constexpr bool is_fold<option_types::fold_tag<Identity, Op>> = true;

template <class R>
inline constexpr bool is_each = false;
template <class... Rs>
inline constexpr bool is_each<option_types::each_tag<Rs...>> = true;

/// Whether the reducer's state follows from the types of the values and the output.
template <class R>
inline constexpr bool needs_binding = is_tag<R> || is_fold<R>;

template <class R>
using identity_t = std::decay_t<decltype(std::declval<const R&>().identity())>;

/// The type that a view or a zip gets after a mistake in its own arguments. An operation that
/// receives it reports nothing, so the user sees only the first message.
struct refused {
  template <class... Ts>
  refused(const Ts&... /*anything*/) {}  // NOLINT(google-explicit-constructor)
};

template <class T, class = void>
struct value_type_of {
  using type = refused;
};
template <class T>
struct value_type_of<T, std::enable_if_t<is_range<T>>> {
  using type = std::remove_cv_t<element_of<T>>;
};
template <class T>
struct value_type_of<T, std::enable_if_t<is_view<std::decay_t<T>> || has_rows<std::decay_t<T>> ||
                                         is_into<std::decay_t<T>>>> {
  using type = typename std::decay_t<T>::value_type;
};

/// The element type of a range, a matrix or a view.
template <class T>
using value_of = typename value_type_of<T>::type;

/// What an argument may be, beside a range.
namespace takes {
inline constexpr unsigned ranges = 0;
inline constexpr unsigned views = 1;
inline constexpr unsigned zips = 2;
inline constexpr unsigned rows = 4;
inline constexpr unsigned only_rows = 8 | rows;
inline constexpr unsigned plans = 16;
inline constexpr unsigned functors = 32;  // wf::into
inline constexpr unsigned counts = 64;    // wf::first around an output
}  // namespace takes

enum class mistake {
  none,
  reported,
  pointer,
  iterator,
  zip,
  rows,
  no_rows,
  view,
  functor,
  no_integers,
  other
};

template <class T>
using dereferenced_t = decltype(*(std::declval<T&>() + 1));

enum class holding { anything, integers };

template <class Given, unsigned Takes, holding Holds>
constexpr mistake mistake_in() {
  using type = std::decay_t<Given>;
  constexpr auto allows = [](unsigned kind) { return (Takes & kind) == kind; };
  if (std::is_same_v<type, refused>) return mistake::reported;
  if (std::is_same_v<type, index_plan> && allows(takes::plans)) return mistake::none;
  if (is_into<type> && !allows(takes::functors)) return mistake::functor;
  if (is_zip<type> && !allows(takes::zips)) return mistake::zip;
  if (has_view<type> && !allows(takes::views) && !(allows(takes::counts) && is_writable<type>))
    return mistake::view;
  if (has_rows<type> && !allows(takes::rows)) return mistake::rows;
  if (!has_rows<type> && allows(takes::only_rows)) return mistake::no_rows;
  if (has_rows<type> || is_zip<type> || is_view<type> || is_into<type> || is_range<Given>)
    return Holds == holding::anything || is_integer<value_of<Given>> ? mistake::none
                                                                     : mistake::no_integers;
  if (std::is_pointer_v<type>) return mistake::pointer;
  return is_valid<dereferenced_t, type> ? mistake::iterator : mistake::other;
}

namespace argument {

// A static_assert takes only a literal, so only a macro can put the argument's name in it.
#define WARPFIT_ARGUMENT(name, holds, if_view)                                                    \
  template <class Given, unsigned Takes = takes::ranges>                                          \
  struct name {                                                                                   \
    static constexpr mistake found = detail::mistake_in<Given, Takes, holding::holds>();          \
    static constexpr bool may_be_view = (Takes & takes::views) != 0;                              \
    static constexpr void complain() {                                                            \
      static_assert(found != mistake::pointer,                                                    \
                    "warpfit: '" #name "' is a raw pointer; pass wf::span(pointer, size)");       \
      static_assert(found != mistake::iterator || !may_be_view,                                   \
                    "warpfit: '" #name "' is an iterator; pass wf::iterated(iterator, size)");    \
      static_assert(found != mistake::iterator || may_be_view,                                    \
                    "warpfit: '" #name "' is an iterator; pass its container, or a wf::span");    \
      static_assert(found != mistake::zip,                                                        \
                    "warpfit: '" #name                                                            \
                    "' takes no zip; pass one range, or wf::mapped(zip, f) as "                   \
                    "an input");                                                                  \
      static_assert(found != mistake::rows,                                                       \
                    "warpfit: '" #name "' takes no rows; pass a wf::span of the elements");       \
      static_assert(found != mistake::no_rows,                                                    \
                    "warpfit: '" #name "' needs rows; pass a wf::matrix or an mdspan of rank 2"); \
      static_assert(found != mistake::view, "warpfit: '" #name "' " if_view);                     \
      static_assert(found != mistake::functor,                                                    \
                    "warpfit: '" #name                                                            \
                    "' takes no wf::into; that is the output of gather, a scan, or a "            \
                    "reduction that overwrites");                                                 \
      static_assert(found != mistake::no_integers,                                                \
                    "warpfit: the values of '" #name "' must be integers");                       \
      static_assert(                                                                              \
          found != mistake::other,                                                                \
          "warpfit: '" #name                                                                      \
          "' must be a range with data() and size(), as wf::span is and vector<bool> is not");    \
    }                                                                                             \
  };

// The end of the message for a view in a place that takes none. `offsets` and `order` take a view
// wherever they are inputs, so for them that place is always an output.
#define WARPFIT_READ "must lie in memory; store the view with wf::copy first"
#define WARPFIT_WRITTEN \
  "is an output, and a view cannot be written; pass a wf::buffer or a wf::span"

// NOLINTBEGIN(bugprone-macro-parentheses)
WARPFIT_ARGUMENT(a, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(b, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(best, anything, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(count, integers, "cannot be a view; pass an array of one integer")
WARPFIT_ARGUMENT(counts, integers, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(distinct, anything, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(ids, integers, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(in, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(indices, integers, WARPFIT_READ)
WARPFIT_ARGUMENT(keys, integers, WARPFIT_READ)
WARPFIT_ARGUMENT(lengths, integers, WARPFIT_READ)
WARPFIT_ARGUMENT(lists, integers, WARPFIT_READ)
WARPFIT_ARGUMENT(log_totals, anything, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(mask, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(matrix, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(offsets, integers, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(order, integers, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(out, anything, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(out_offsets, integers, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(places, integers, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(positions, integers, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(probes, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(range, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(scores, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(sorted, anything, WARPFIT_WRITTEN)
WARPFIT_ARGUMENT(table, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(values, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(weights, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(x, anything, WARPFIT_READ)
WARPFIT_ARGUMENT(y, anything, WARPFIT_READ)
namespace of_any_type {
WARPFIT_ARGUMENT(keys, anything, WARPFIT_READ)
}
// NOLINTEND(bugprone-macro-parentheses)
#undef WARPFIT_ARGUMENT
#undef WARPFIT_READ
#undef WARPFIT_WRITTEN

template <class R>
struct reducer {
  static constexpr mistake found =
      needs_binding<R> || is_valid<identity_t, R> ? mistake::none : mistake::other;
  static constexpr void complain() {
    static_assert(!is_each<R>,
                  "warpfit: wf::each goes with zips, in reduce, reduce_segments, reduce_by_index "
                  "and scatter_reduce");
    static_assert(found == mistake::none || is_each<R>,
                  "warpfit: the reducer lacks 'state identity() const'; for std::plus pass "
                  "wf::sum{}, and for another binary operator wf::fold(identity, op)");
  }
};

}  // namespace argument

/// Whether every argument is of a kind that it may be. Only the first mistake is reported.
template <class First, class... Rest>
constexpr bool are_accepted() {
  if constexpr (First::found != mistake::none) {
    static_cast<void>(&First::complain);
    return false;
  } else if constexpr (sizeof...(Rest) == 0) {
    return true;
  } else {
    return detail::are_accepted<Rest...>();
  }
}

}  // namespace detail
}  // namespace warpfit
