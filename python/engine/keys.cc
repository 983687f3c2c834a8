#include "python/engine/keys.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "mr/internal/record.h"

namespace millrace::python {
namespace {

enum KeyTag : unsigned char {
  kEnd = 0,  // Of a container.
  kNoneKey = kLeastKeyTag,
  kTextKey,
  kBytesKey,
  // A number follows each of these three. task/keys.py counts them from 1.
  kDateKey,
  kNaiveTimeKey,
  kAwareTimeKey,
  // The containers.
  kTupleKey,
  kListKey,
  kDictKey,
  kSetKey,
  // A number's tag is this, plus or minus its scale.
  kZeroKey = 0x90,
};

// A number's scale goes by the power of two of its highest bit. Below 1 and from 2^64, that power
// follows the tag.
constexpr int kFraction = 1, kOne = 2, kHuge = kOne + 64, kInfinite = kHuge + 1;

constexpr int kMostKeyDepth = 100;
constexpr int kGroupBits = 7;

bool IsNumberTag(unsigned char tag) { return tag >= kZeroKey - kInfinite; }
bool IsContainerTag(unsigned char tag) { return tag >= kTupleKey && tag <= kSetKey; }

// Writes all of a number but the bits below its highest, and returns where those go.
char* StartNumber(char* to, bool is_negative, int64_t power) {
  const int scale = power < 0 ? kFraction : power < 64 ? kOne + static_cast<int>(power) : kHuge;
  *to++ = static_cast<char>(kZeroKey + (is_negative ? -scale : scale));
  if (scale != kFraction && scale != kHuge) return to;
  mr::internal::Store(to, mr::internal::SwapBytes(static_cast<uint32_t>(power)));
  return to + sizeof(uint32_t);
}

// The number is `magnitude` times two to the power `shift`. Its lower bits go seven to a byte,
// whose own lowest bit says that more follow.
void AppendNumber(bool is_negative, uint64_t magnitude, int shift, Buffer& to) {
  if (magnitude == 0) return to.Append(static_cast<char>(kZeroKey));
  const int zeros = std::countl_zero(magnitude);
  char* const start = to.Reserve(0);
  char* end = StartNumber(start, is_negative, 63 - zeros + shift);
  uint64_t bits = magnitude << zeros << 1;
  do {
    const uint64_t group = bits >> (64 - kGroupBits);
    bits <<= kGroupBits;
    *end++ = static_cast<char>(group << 1 | (bits != 0));
  } while (bits != 0);
  if (is_negative) Invert(start + 1, end);
  to.Commit(end);
}

// The same, for an int of any size. REQUIRES: it is not 0.
void AppendLongNumber(nb::handle number, int64_t shift, Buffer& to) {
  const nb::object spelled = Owned(PyNumber_ToBase(number.ptr(), 2));
  std::string_view bits = Utf8Of(spelled);
  const bool is_negative = bits.starts_with('-');
  bits.remove_prefix(bits.find('1') + 1);
  char* const start = to.Reserve(bits.size() / kGroupBits);
  char* end = StartNumber(start, is_negative, std::ssize(bits) + shift);
  bits = bits.substr(0, bits.rfind('1') + 1);
  do {
    int group = 0;
    for (size_t i = 0; i < kGroupBits; ++i)
      group = group << 1 | (i < bits.size() && bits[i] == '1');
    bits.remove_prefix(std::min<size_t>(kGroupBits, bits.size()));
    *end++ = static_cast<char>(group << 1 | !bits.empty());
  } while (!bits.empty());
  if (is_negative) Invert(start + 1, end);
  to.Commit(end);
}

bool AppendInt(PyObject* key, Buffer& to) {
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(key, &overflow);
  const auto bits = static_cast<uint64_t>(number);
  overflow == 0 ? AppendNumber(number < 0, number < 0 ? -bits : bits, 0, to)
                : AppendLongNumber(key, 0, to);
  return overflow == 0;
}

void AppendFloat(double number, Buffer& to) {
  if (std::isnan(number)) {
    Refuse("the key nan cannot be ordered, and equals nothing; filter such items out");
  }
  if (std::isinf(number)) {
    return to.Append(static_cast<char>(kZeroKey + (number < 0 ? -kInfinite : kInfinite)));
  }
  int power = 0;
  const double fraction = std::frexp(std::abs(number), &power);
  AppendNumber(number < 0, static_cast<uint64_t>(fraction * 0x1p53), power - 53, to);
}

// A zero ends it, so the bytes 0 and 1 are written as 1 1 and 1 2.
MR_INLINE inline void AppendString(KeyTag tag, std::string_view bytes, Buffer& to) {
  char* at = to.Reserve(2 * bytes.size());
  *at++ = static_cast<char>(tag);
  for (const char byte : bytes) {
    if (static_cast<unsigned char>(byte) <= 1) [[unlikely]] {
      *at++ = 1;
      *at++ = static_cast<char>(byte + 1);
    } else {
      *at++ = byte;
    }
  }
  *at = 0;
  to.Commit(at + 1);
}

class KeyWriter {
 public:
  KeyWriter(Buffer& to, Containers containers) : to_(to), containers_(containers) {}

  bool Append(PyObject* key) {
    const PyTypeObject* const type = Py_TYPE(key);
    if (type == &PyUnicode_Type) {
      const std::string_view text = Utf8Of(key);
      if (text.data() == nullptr) return AppendSurrogates(key);
      AppendString(kTextKey, text, to_);
      return true;
    }
    if (type == &PyLong_Type || type == &PyBool_Type) {
      return AppendInt(key, to_) && type == &PyLong_Type;
    }
    if (type == &PyFloat_Type) {
      AppendFloat(PyFloat_AsDouble(key), to_);
      return false;
    }
    if (type == &PyTuple_Type) return AppendContainer(kTupleKey, key);
    if (type == &PyBytes_Type) {
      AppendString(kBytesKey, BytesOf(key), to_);
      return true;
    }
    if (key != Py_None) return AppendUnusual(key);
    to_.Append(static_cast<char>(kNoneKey));
    return true;
  }

 private:
  bool AppendSurrogates(PyObject* text) {
    const nb::object bytes = Owned(PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass"));
    AppendString(kTextKey, BytesOf(bytes), to_);
    return false;
  }

  bool AppendContainer(KeyTag tag, nb::handle elements) {
    if (++depth_ > kMostKeyDepth) {
      Refuse("a key is nested more than " + std::to_string(kMostKeyDepth) +
             " deep, which is the limit; flatten it");
    }
    bool is_plain = tag == kTupleKey;
    to_.Append(static_cast<char>(tag));
    if (tag == kTupleKey) {
      for (const nb::handle element : nb::borrow<nb::tuple>(elements)) {
        is_plain &= Append(element.ptr());
      }
    } else {
      // Dicts and sets are equal in whatever order they were filled.
      std::vector<std::string> each;
      const size_t start = to_.size();
      for (const nb::handle element : elements) {
        Append(element.ptr());
        each.emplace_back(to_.view().substr(start));
        to_.Truncate(start);
      }
      if (tag != kListKey) std::ranges::sort(each);
      for (const std::string& bytes : each) to_.Append(bytes);
    }
    to_.Append(static_cast<char>(kEnd));
    --depth_;
    return is_plain;
  }

  [[gnu::noinline]] bool AppendUnusual(PyObject* key) {
    if (containers_ == Containers::kAllowed) {
      if (PyList_Check(key)) return AppendContainer(kListKey, key);
      if (PyDict_Check(key)) return AppendContainer(kDictKey, Owned(PyDict_Items(key)));
      if (PyAnySet_Check(key)) return AppendContainer(kSetKey, key);
    }
    static const nb::handle simplify = FromPackage("task.keys", "simplify");
    const nb::object answer = Call(simplify, key);
    const nb::object simple = answer[0];
    const auto time_kind = nb::cast<int>(answer[1]);
    const auto shift = nb::cast<int64_t>(answer[2]);
    if (time_kind != 0) to_.Append(static_cast<char>(kDateKey + time_kind - 1));
    shift != 0 ? AppendLongNumber(simple, shift, to_) : void(Append(simple.ptr()));
    return false;
  }

  Buffer& to_;
  const Containers containers_;
  int depth_ = 0;
};

// Of anything but a container; and of that, only its tag or its end.
size_t TokenBytes(std::string_view bytes) {
  const auto tag = static_cast<unsigned char>(bytes[0]);
  if (tag == kTextKey || tag == kBytesKey) return bytes.find('\0') + 1;
  if (tag >= kDateKey && tag <= kAwareTimeKey) return 1 + TokenBytes(bytes.substr(1));
  const int scale = std::abs(tag - kZeroKey);
  if (!IsNumberTag(tag) || scale == 0 || scale == kInfinite) return 1;
  size_t last = scale == kFraction || scale == kHuge ? 1 + sizeof(uint32_t) : 1;
  while ((bytes[last] & 1) == (tag > kZeroKey)) ++last;
  return last + 1;
}

nb::object ReadInt(std::string_view token) {
  const int signed_scale = static_cast<unsigned char>(token[0]) - kZeroKey;
  unsigned __int128 bits = signed_scale != 0;
  int held = 0;
  for (const char byte : token.substr(1)) {
    bits = bits << kGroupBits | static_cast<unsigned char>(signed_scale < 0 ? ~byte : byte) >> 1;
    held += kGroupBits;
  }
  const int power = std::max(std::abs(signed_scale) - kOne, 0);
  const auto size =
      static_cast<uint64_t>(power > held ? bits << (power - held) : bits >> (held - power));
  return Owned(PyLong_FromLongLong(static_cast<int64_t>(signed_scale < 0 ? -size : size)));
}

nb::object ReadString(std::string_view token) {
  std::string_view bytes = token.substr(1, token.size() - 2);
  std::string unescaped;
  if (bytes.find('\1') != std::string_view::npos) {
    for (size_t at = 0; at < bytes.size(); ++at) {
      unescaped += bytes[at] == 1 ? static_cast<char>(bytes[++at] - 1) : bytes[at];
    }
    bytes = unescaped;
  }
  return token[0] == kTextKey ? TextOf(bytes) : nb::bytes(bytes.data(), bytes.size());
}

nb::object TakePlainKey(std::string_view& bytes) {
  const std::string_view token = bytes.substr(0, TokenBytes(bytes));
  bytes.remove_prefix(token.size());
  if (token[0] == kTextKey || token[0] == kBytesKey) return ReadString(token);
  if (token[0] == kNoneKey) return nb::none();
  if (token[0] != kTupleKey) return ReadInt(token);
  nb::list elements;
  while (bytes[0] != kEnd) elements.append(TakePlainKey(bytes));
  bytes.remove_prefix(1);
  return nb::tuple(elements);
}

std::string_view TypeOfTag(unsigned char tag) {
  constexpr std::string_view kNames[] = {
      "None",   "a str", "bytes", "a date", "a datetime with no zone", "a datetime with a zone",
      "a tuple"};
  return IsNumberTag(tag) ? "a number" : kNames[tag - kNoneKey];
}

}  // namespace

bool AppendKey(nb::handle key, Buffer& to, Containers containers) {
  return KeyWriter(to, containers).Append(key.ptr());
}

nb::object ReadPlainKey(std::string_view bytes) { return TakePlainKey(bytes); }

size_t KeyBytes(std::string_view bytes) {
  size_t size = 0;
  int depth = 0;
  do {
    const auto tag = static_cast<unsigned char>(bytes[size]);
    depth += IsContainerTag(tag) - (tag == kEnd);
    size += TokenBytes(bytes.substr(size));
  } while (depth != 0);
  return size;
}

void Invert(char* begin, const char* end) {
  for (; begin != end; ++begin) *begin = static_cast<char>(~*begin);
}

// As in Python, the first elements that differ decide.
void ComparisonCheck::Note(std::string_view key) {
  const std::string_view last = last_.view();
  for (size_t at = 0; at < last.size();) {
    const auto one = static_cast<unsigned char>(last[at]);
    const auto other = static_cast<unsigned char>(key[at]);
    if (one != other) {
      if (one == kEnd || other == kEnd || (IsNumberTag(one) && IsNumberTag(other))) break;
      Refuse(std::string("the keys cannot be ordered: one has ")
                 .append(TypeOfTag(one))
                 .append(" where another has ")
                 .append(TypeOfTag(other))
                 .append("; convert them to one type, or use a key such as (x is None, x)"));
    }
    const size_t size = TokenBytes(last.substr(at));
    if (last.substr(at, size) != key.substr(at, size)) break;
    at += size;
  }
  last_.Clear();
  last_.Append(key);
}

}  // namespace millrace::python
