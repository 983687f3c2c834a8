// Finds the fields of a plain struct by structured binding.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "mr/internal/record.h"

namespace mr::internal {

inline constexpr size_t kMaxFields = 12;

struct AnyField {
  // It is never called, but std::optional's constructor names it, and Clang then wants a body.
  template <class T>
  operator T() const {
    __builtin_unreachable();
  }
};

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

template <class T, class... Fields>
consteval size_t CountFields() {
  if constexpr (TupleLike<T>) {
    return std::tuple_size_v<T>;
  } else if constexpr (sizeof...(Fields) <= kMaxFields &&
                       requires { T{Fields{}..., AnyField{}}; }) {
    return CountFields<T, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

template <class T>
concept Struct = std::is_class_v<T> && (std::is_aggregate_v<T> || TupleLike<T>) &&
                 CountFields<T>() <= kMaxFields;

// A tuple of references to the fields.
template <class T>
MR_INLINE constexpr auto Tie(T& object) {
  constexpr size_t kCount = CountFields<std::remove_const_t<T>>();
#define MR_TIE(count, ...)           \
  if constexpr (kCount == (count)) { \
    auto& [__VA_ARGS__] = object;    \
    return std::tie(__VA_ARGS__);    \
  }
  MR_TIE(1, a)
  MR_TIE(2, a, b)
  MR_TIE(3, a, b, c)
  MR_TIE(4, a, b, c, d)
  MR_TIE(5, a, b, c, d, e)
  MR_TIE(6, a, b, c, d, e, f)
  MR_TIE(7, a, b, c, d, e, f, g)
  MR_TIE(8, a, b, c, d, e, f, g, h)
  MR_TIE(9, a, b, c, d, e, f, g, h, i)
  MR_TIE(10, a, b, c, d, e, f, g, h, i, j)
  MR_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
  MR_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
#undef MR_TIE
  if constexpr (kCount == 0) return std::tuple<>();
}

template <class T, size_t I>
using FieldType = std::remove_cvref_t<std::tuple_element_t<I, decltype(Tie(std::declval<T&>()))>>;

// Storage in which a T is never made: its fields have addresses all the same, at compile time.
template <class T>
union Unmade {
  constexpr Unmade() : nothing() {}
  constexpr ~Unmade() {}
  char nothing;
  T object;
};
template <class T>
inline constexpr Unmade<T> kUnmade;

// Whether the member pointers name T's first fields, in order.
template <class T, auto... Members>
consteval bool AreLeadingFields() {
  constexpr size_t kCount = sizeof...(Members);
  if constexpr (!Struct<T> || !(requires(T object) { &(object.*Members); } && ...)) {
    return false;
  } else if constexpr (kCount == 0 || kCount > CountFields<T>()) {
    return false;
  } else {
    const T& object = kUnmade<T>.object;
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return ((static_cast<const void*>(&(object.*Members)) == &std::get<I>(Tie(object))) && ...);
    }(std::make_index_sequence<kCount>());
  }
}

}  // namespace mr::internal
