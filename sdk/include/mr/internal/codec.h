// Turns fields into bytes that sort as the fields do (see docs/design.md), and back.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <forward_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "mr/fields.h"
#include "mr/internal/definition.h"

namespace mr::internal {

template <class T>
using BitsOf =
    std::conditional_t<sizeof(T) == 1, uint8_t,
                       std::conditional_t<sizeof(T) == 2, uint16_t,
                                          std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

template <class T>
inline constexpr BitsOf<T> kTopBit = BitsOf<T>{1} << (8 * sizeof(T) - 1);

// A char sorts as a byte of text does, whichever sign the platform gives it.
template <class T>
inline constexpr bool kSortsSigned = std::is_signed_v<T> && !std::is_same_v<T, char>;

// An unsigned number that orders as `number` does.
template <bool kDescending, Number T>
MR_INLINE inline BitsOf<T> ToOrderedBits(T number) {
  using Bits = BitsOf<T>;
  Bits bits;
  if constexpr (std::is_enum_v<T>) {
    bits = ToOrderedBits<false>(static_cast<std::underlying_type_t<T>>(number));
  } else if constexpr (std::is_floating_point_v<T>) {
    bits = std::bit_cast<Bits>(number + T{0});  // Adding zero turns -0 into 0.
    bits ^= (Bits{0} - (bits >> (8 * sizeof(T) - 1))) | kTopBit<T>;
    if (number != number) bits = ~Bits{0};  // NOLINT(misc-redundant-expression): NaN
  } else {
    bits = static_cast<Bits>(static_cast<Bits>(number) ^ (kSortsSigned<T> ? kTopBit<T> : 0));
  }
  return kDescending ? static_cast<Bits>(~bits) : bits;
}

template <bool kDescending, Number T>
MR_INLINE inline T FromOrderedBits(BitsOf<T> bits) {
  if (kDescending) bits = static_cast<BitsOf<T>>(~bits);
  if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(FromOrderedBits<false, std::underlying_type_t<T>>(bits));
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>((bits & kTopBit<T>) != 0 ? bits ^ kTopBit<T> : ~bits);
  } else {
    return static_cast<T>(bits ^ (kSortsSigned<T> ? kTopBit<T> : 0));
  }
}

// Text that something follows, or that descends, is escaped and terminated.
size_t EscapedBytes(std::string_view text);
char* Escape(char* to, std::string_view text, bool descending);
// Holds decoded text that is not in its record as it stands.
using TextStore = std::forward_list<std::string>;
// Takes escaped text off `bytes`.
std::string_view Unescape(std::string_view& bytes, bool descending, TextStore& store);

inline constexpr size_t kVariableSize = size_t{1} << 32;

// The size of T's encoding, or at least kVariableSize.
template <class T>
consteval size_t FixedBytes();

template <class T, size_t... I>
consteval size_t FixedBytesOfFields(std::index_sequence<I...>) {
  return (FixedBytes<FieldType<T, I>>() + ... + 0);
}

template <class T>
consteval size_t FixedBytes() {
  if constexpr (kIsDesc<T>) {
    return FixedBytes<decltype(T::value)>();
  } else if constexpr (Struct<T>) {
    return FixedBytesOfFields<T>(std::make_index_sequence<CountFields<T>()>());
  } else {
    return Text<T> || Collection<T> ? kVariableSize : sizeof(T);
  }
}

// In a Collection, a true comes before each element. A false ends a vector, or is an empty
// optional.
template <bool kDescending = false, bool kLast = true, class T>
MR_INLINE inline size_t EncodedBytes(const T& object) {
  size_t bytes = 0;
  ForEachLeaf<kDescending, kLast>(
      object, [&]<class L>(const L& leaf, auto descending, auto last) MR_INLINE {
        if constexpr (Number<L>) {
          bytes += sizeof leaf;
        } else if constexpr (Collection<L>) {
          ++bytes;
          ForEachElement(leaf, [&](const auto& element) MR_INLINE {
            bytes += (kIsVector<L> ? 1 : 0) + EncodedBytes<descending, false>(element);
          });
        } else {
          bytes += last && !descending ? leaf.size() : EscapedBytes(leaf);
        }
      });
  return bytes;
}

// Returns the end of what it wrote. If `padded` is given, it and `to` have kSlack, and text that
// lies within it is copied faster.
template <bool kDescending = false, bool kLast = true, class T>
MR_INLINE inline char* Encode(char* to, const T& object, std::string_view padded = {}) {
  ForEachLeaf<kDescending, kLast>(
      object, [&]<class L>(const L& leaf, auto descending, auto last) MR_INLINE {
        if constexpr (Number<L>) {
          Store(to, SwapBytes(ToOrderedBits<descending>(leaf)));
          to += sizeof leaf;
        } else if constexpr (Collection<L>) {
          const char* const start = to;
          ForEachElement(leaf, [&](const auto& element) MR_INLINE {
            Store(to, ToOrderedBits<descending>(true));
            to = Encode<descending, false>(to + 1, element);
          });
          if (kIsVector<L> || to == start) Store(to++, ToOrderedBits<descending>(false));
        } else if constexpr (last && !descending) {
          const size_t size = leaf.size();
          const size_t place =
              std::bit_cast<size_t>(leaf.data()) - std::bit_cast<size_t>(padded.data());
          if (!__builtin_constant_p(size) && place < padded.size()) {
            CopyWithSlack(to, padded.data() + place, size);
          } else {
            std::copy_n(leaf.data(), size, to);
          }
          to += size;
        } else {
          to = Escape(to, leaf, descending);
        }
      });
  return to;
}

// REQUIRES: `key_bytes`, the size of its encoding, fits in a tag. `padded` is as for Encode.
template <class K>
MR_INLINE inline KeyTag TagOf(const K& key, size_t key_bytes, std::string_view padded) {
  if constexpr (Text<K>) {
    const size_t place = std::bit_cast<size_t>(key.data()) - std::bit_cast<size_t>(padded.data());
    if (place < padded.size()) [[likely]] {
      return KeyTag::Of({padded.data() + place, key_bytes});
    }
  }
  // Room for every number, since the compiler cannot tell that a wide key never comes here.
  std::array<char, sizeof(KeyTag) + FixedBytes<K>() % kVariableSize> encoded = {};
  Encode(encoded.data(), key);
  return KeyTag::Of({encoded.data(), key_bytes});
}

// The head of the encoding, with zeros from the first text on.
template <class T>
MR_INLINE inline KeyHead HeadOf(const T& object) {
  uint64_t high = 0, low = 0;  // As one KeyHead, it would be built on the stack.
  size_t used_bits = 0;
  ForEachLeaf(object, [&]<class L>(const L& leaf, auto descending, auto) MR_INLINE {
    if constexpr (Number<L>) {
      const uint64_t bits = uint64_t{ToOrderedBits<descending>(leaf)} << (64 - 8 * sizeof leaf);
      if (used_bits < 64) high |= bits >> used_bits;
      if (used_bits > 0 && used_bits < 64) low |= bits << (64 - used_bits);
      if (used_bits >= 64 && used_bits < 128) low |= bits >> (used_bits - 64);
      used_bits += 8 * sizeof leaf;
    } else {
      used_bits = 128;
    }
  });
  return KeyHead{high} << 64 | low;
}

// Whether KeepFirst is sure to drop `key`, which then need not even be encoded.
template <class K>
MR_INLINE inline bool IsPastCutoff(const EmitPort& port, const K& key) {
  if (port.cutoff_group_bytes() == 0) return false;
  // Field by field, so that finding the cutoff does not wait for the fields after the group's.
  const KeyHead* cutoff = nullptr;
  KeyHead leading = 0;
  size_t bytes = 0;
  ForEachLeaf(key, [&]<class L>(const L& leaf, auto descending, auto) MR_INLINE {
    bytes += Number<L> ? sizeof leaf : sizeof leading;
    if constexpr (Number<L>) {
      if (cutoff != nullptr || bytes >= sizeof leading) return;
      leading = leading << 8 * sizeof leaf | ToOrderedBits<descending>(leaf);
      if (bytes == port.cutoff_group_bytes()) cutoff = port.CutoffFor(leading);
    }
  });
  return cutoff != nullptr && port.IsPast(*cutoff, HeadOf(key));
}

// Takes `object` off `bytes`. Its views point into those bytes or into `store`.
template <bool kDescending = false, bool kLast = true, class T>
MR_INLINE inline void TakeDecoded(std::string_view& bytes, T& object, TextStore& store) {
  ForEachLeaf<kDescending, kLast>(
      object, [&]<class L>(L& leaf, auto descending, auto last) MR_INLINE {
        if constexpr (Number<L>) {
          leaf = FromOrderedBits<descending, L>(SwapBytes(Load<BitsOf<L>>(bytes.data())));
          bytes.remove_prefix(sizeof leaf);
        } else if constexpr (Collection<L>) {
          if constexpr (kIsVector<L>) leaf.clear();
          if constexpr (kIsOptional<L>) leaf.reset();
          do {
            const bool has_element = Load<uint8_t>(bytes.data()) == ToOrderedBits<descending>(true);
            bytes.remove_prefix(1);
            if (!has_element) break;
            typename L::value_type element{};
            TakeDecoded<descending, false>(bytes, element, store);
            if constexpr (kIsVector<L>) leaf.push_back(std::move(element));
            if constexpr (kIsOptional<L>) leaf.emplace(std::move(element));
          } while (kIsVector<L>);
        } else if constexpr (last && !descending) {
          leaf = bytes;
        } else {
          leaf = Unescape(bytes, descending, store);
        }
      });
}

// A T, with whatever its views need beyond the bytes that it came from.
template <class T>
class Decoded {
 public:
  Decoded() = default;
  MR_INLINE explicit Decoded(std::string_view bytes) { TakeDecoded(bytes, object_, store_); }
  const T& operator*() const { return object_; }

 private:
  T object_{};
  TextStore store_;
};

// Sets the first `leaves` of `key` from the bytes of a key that has only those.
template <class K>
MR_INLINE inline void DecodeLeading(std::string_view bytes, size_t leaves, K& key,
                                    TextStore& store) {
  if (leaves == kLeaves<K>) return TakeDecoded(bytes, key, store);
  size_t seen = 0;
  ForEachLeaf(key, [&](auto& leaf, auto descending, auto) MR_INLINE {
    if (++seen < leaves) TakeDecoded<descending, false>(bytes, leaf, store);
    if (seen == leaves) TakeDecoded<descending, true>(bytes, leaf, store);
  });
}

// Takes the first `kFields` of a K off `bytes`, and gives them.
template <class K, size_t kFields>
MR_INLINE inline auto TakeFields(std::string_view& bytes, TextStore& store) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    std::tuple<FieldType<K, I>...> fields{};
    TakeDecoded<false, false>(bytes, fields, store);
    return fields;
  }(std::make_index_sequence<kFields>());
}

template <class K, size_t kFields>
KeyPrefix PrefixOf() {
  using Leading = decltype(TakeFields<K, kFields>(std::declval<std::string_view&>(),
                                                  std::declval<TextStore&>()));
  KeyPrefix prefix{.fields = kFields, .leaves = kLeaves<Leading>};
  if constexpr (FixedBytes<Leading>() < kVariableSize) {
    prefix.fixed_bytes = FixedBytes<Leading>();
  } else if constexpr (kFields < CountFields<K>()) {
    prefix.measure = [](std::string_view key) {
      std::string_view rest = key;
      TextStore store;
      TakeFields<K, kFields>(rest, store);
      return key.size() - rest.size();
    };
    prefix.encode_alone = [](std::string_view key, std::string& scratch) {
      std::string_view rest = key;
      TextStore store;
      const Leading fields = TakeFields<K, kFields>(rest, store);
      const size_t bytes = EncodedBytes(fields);
      // Unless text was unescaped, the two encodings differ only in its terminator.
      if (store.empty()) return key.substr(0, bytes);
      scratch.resize(bytes);
      Encode(scratch.data(), fields);
      return std::string_view(scratch);
    };
  }
  return prefix;
}

}  // namespace mr::internal
