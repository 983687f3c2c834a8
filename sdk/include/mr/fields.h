// What keys and values are made of.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "mr/internal/fields.h"

namespace mr {

// The value of a record that is all key.
struct None {};

// A field that sorts in descending order.
template <class T>
struct Desc {
  T value{};

  constexpr Desc() = default;
  constexpr Desc(T initial) : value(std::move(initial)) {}

  friend constexpr bool operator==(const Desc& a, const Desc& b) { return a.value == b.value; }
  friend constexpr auto operator<=>(const Desc& a, const Desc& b) { return b.value <=> a.value; }
};

namespace internal {

template <class T>
inline constexpr bool kIsDesc = false;
template <class T>
inline constexpr bool kIsDesc<Desc<T>> = true;

template <class T>
inline constexpr bool kIsVector = false;
template <class T>
inline constexpr bool kIsVector<std::vector<T>> = true;

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
concept Collection = kIsVector<T> || kIsOptional<T>;
template <class T>
concept Text = std::same_as<T, std::string> || std::same_as<T, std::string_view>;
template <class T>
concept Number = (std::is_arithmetic_v<T> || std::is_enum_v<T>) && sizeof(T) <= 8;

template <class T>
consteval bool IsEncodable() {
  if constexpr (kIsDesc<T>) {
    return IsEncodable<decltype(T::value)>();
  } else if constexpr (Collection<T>) {
    return IsEncodable<typename T::value_type>();
  } else if constexpr (Struct<T>) {
    return []<size_t... I>(std::index_sequence<I...>) {
      return (IsEncodable<FieldType<T, I>>() && ...);
    }(std::make_index_sequence<CountFields<T>()>());
  } else {
    return Number<T> || Text<T>;
  }
}

// Calls `visit(leaf, descending, last)` on each number, string and Collection in `object`, in
// order. The two flags are std::bool_constants; `last` says that nothing at all follows this leaf.
template <bool kDescending = false, bool kLast = true, class T, class Visit>
MR_INLINE inline void ForEachLeaf(T& object, Visit&& visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (kIsDesc<Plain>) {
    ForEachLeaf<!kDescending, kLast>(object.value, visit);
  } else if constexpr (Struct<Plain>) {
    constexpr size_t kCount = CountFields<Plain>();
    [&]<size_t... I>(std::index_sequence<I...>) MR_INLINE {
      (ForEachLeaf<kDescending, (kLast && I + 1 == kCount)>(std::get<I>(Tie(object)), visit), ...);
    }(std::make_index_sequence<kCount>());
  } else {
    visit(object, std::bool_constant<kDescending>(), std::bool_constant<kLast>());
  }
}

// Calls `visit` with each element.
template <Collection C, class Visit>
MR_INLINE inline void ForEachElement(const C& collection, Visit&& visit) {
  if constexpr (kIsVector<C>) {
    for (const typename C::value_type& element : collection) visit(element);
  } else if (collection) {
    visit(*collection);
  }
}

// Stands for all the leaves that are encoded alike.
template <class T, bool kDescending>
struct LeafType {};

// A tuple with a LeafType for each leaf of T.
template <class T, bool kDescending = false>
consteval auto LeavesOf() {
  if constexpr (kIsDesc<T>) {
    return LeavesOf<decltype(T::value), !kDescending>();
  } else if constexpr (Collection<T>) {
    using Element = decltype(LeavesOf<typename T::value_type>());
    return std::tuple<
        LeafType<std::pair<std::bool_constant<kIsVector<T>>, Element>, kDescending>>();
  } else if constexpr (Struct<T> && !std::is_empty_v<T>) {
    return []<size_t... I>(std::index_sequence<I...>) {
      return std::tuple_cat(LeavesOf<FieldType<T, I>, kDescending>()...);
    }(std::make_index_sequence<CountFields<T>()>());
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    using Alike = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    return std::tuple<LeafType<Alike, kDescending>>();
  } else {
    return std::tuple<LeafType<std::conditional_t<Text<T>, std::string_view, T>, kDescending>>();
  }
}

template <class T>
inline constexpr size_t kLeaves = std::tuple_size_v<decltype(LeavesOf<T>())>;

// How many of their first leaves are alike.
template <class A, class B, size_t kKnown = 0>
consteval size_t CountSharedLeaves() {
  if constexpr (kKnown == kLeaves<A> || kKnown == kLeaves<B>) {
    return kKnown;
  } else if constexpr (std::same_as<std::tuple_element_t<kKnown, decltype(LeavesOf<A>())>,
                                    std::tuple_element_t<kKnown, decltype(LeavesOf<B>())>>) {
    return CountSharedLeaves<A, B, kKnown + 1>();
  } else {
    return kKnown;
  }
}

}  // namespace internal

// An integer, float, double, bool, enum, std::string or std::string_view; a Desc, std::vector or
// std::optional of a field; or a plain struct, pair or tuple of up to twelve fields.
template <class T>
concept Encodable = internal::IsEncodable<T>();

}  // namespace mr
