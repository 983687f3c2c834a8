#include "python/engine/values.h"

#include <algorithm>

#include "mr/internal/record.h"

namespace millrace::python {
namespace {

using tables::TakeSized;
using tables::TakeVarint;

enum class ValueTag : char {
  kNone = 'N',
  kFalse = 'F',
  kTrue = 'T',
  kInt = 'i',
  kFloat = 'f',
  kText = 's',
  kBytes = 'b',
  kTuple = 't',
  kList = 'l',
  kDict = 'd',
  kPickle = 'p',
};

// Anything deeper is left to pickle, which also knows what to do with a cycle.
constexpr int kMostValueDepth = 16;

// In a line, this byte stands before any that would end the line, or itself, with kFlip changed.
constexpr char kEscape = '\xFD';
constexpr char kFlip = 0x20;

void AppendTagged(ValueTag tag, uint64_t number, Buffer& to) {
  char* const at = to.Reserve(1);
  *at = static_cast<char>(tag);
  to.Commit(tables::WriteVarint(at + 1, number));
}

void AppendTagged(ValueTag tag, std::string_view bytes, Buffer& to) {
  AppendTagged(tag, bytes.size(), to);
  to.Append(bytes);
}

// False if the value must be pickled. It runs no Python code, so nothing changes meanwhile.
bool AppendUsual(PyObject* value, Buffer& to, int depth) {
  const PyTypeObject* const type = Py_TYPE(value);
  if (type == &PyUnicode_Type) {
    const std::string_view text = Utf8Of(value);
    AppendTagged(ValueTag::kText, text, to);
    return text.data() != nullptr;
  }
  if (type == &PyLong_Type) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
    AppendTagged(ValueTag::kInt, static_cast<uint64_t>(number << 1 ^ number >> 63), to);
    return overflow == 0;
  }
  if (type == &PyFloat_Type) {
    to.Append(static_cast<char>(ValueTag::kFloat));
    char* const at = to.Reserve(sizeof(double));
    mr::internal::Store(at, PyFloat_AsDouble(value));
    to.Commit(at + sizeof(double));
    return true;
  }
  if (value == Py_None || type == &PyBool_Type) {
    using enum ValueTag;
    to.Append(static_cast<char>(value == Py_None ? kNone : value == Py_True ? kTrue : kFalse));
    return true;
  }
  if (type == &PyBytes_Type) {
    AppendTagged(ValueTag::kBytes, BytesOf(value), to);
    return true;
  }
  if (++depth > kMostValueDepth) return false;
  if (type == &PyDict_Type) {
    AppendTagged(ValueTag::kDict, PyDict_Size(value), to);
    PyObject *key = nullptr, *element = nullptr;
    for (Py_ssize_t place = 0; PyDict_Next(value, &place, &key, &element) != 0;) {
      if (!AppendUsual(key, to, depth) || !AppendUsual(element, to, depth)) return false;
    }
    return true;
  }
  const bool is_tuple = type == &PyTuple_Type;
  if (!is_tuple && type != &PyList_Type) return false;
  const Py_ssize_t size = is_tuple ? PyTuple_Size(value) : PyList_Size(value);
  AppendTagged(is_tuple ? ValueTag::kTuple : ValueTag::kList, size, to);
  for (Py_ssize_t i = 0; i < size; ++i) {
    PyObject* const element = is_tuple ? PyTuple_GetItem(value, i) : PyList_GetItem(value, i);
    if (!AppendUsual(element, to, depth)) return false;
  }
  return true;
}

nb::object TakeValue(std::string_view& bytes);

nb::object TakeDictKey(std::string_view& bytes) {
  static NameCache& names = *new NameCache;  // It must not be freed after the interpreter is.
  if (bytes[0] != static_cast<char>(ValueTag::kText)) return TakeValue(bytes);
  bytes.remove_prefix(1);
  return nb::borrow(names.Get(TakeSized(bytes)));
}

nb::object TakeValue(std::string_view& bytes) {
  const auto tag = static_cast<ValueTag>(bytes[0]);
  bytes.remove_prefix(1);
  switch (tag) {
    case ValueTag::kNone:
      return nb::none();
    case ValueTag::kFalse:
    case ValueTag::kTrue:
      return nb::bool_(tag == ValueTag::kTrue);
    case ValueTag::kInt: {
      const auto folded = TakeVarint<uint64_t>(bytes);
      return Owned(PyLong_FromLongLong(static_cast<int64_t>(folded >> 1 ^ -(folded & 1))));
    }
    case ValueTag::kFloat: {
      const auto number = mr::internal::Load<double>(bytes.data());
      bytes.remove_prefix(sizeof number);
      return Owned(PyFloat_FromDouble(number));
    }
    case ValueTag::kText:
      return TextOf(TakeSized(bytes));
    case ValueTag::kBytes: {
      const std::string_view taken = TakeSized(bytes);
      return nb::bytes(taken.data(), taken.size());
    }
    case ValueTag::kTuple:
    case ValueTag::kList: {
      const auto size = TakeVarint<Py_ssize_t>(bytes);
      const bool is_tuple = tag == ValueTag::kTuple;
      nb::object sequence = Owned(is_tuple ? PyTuple_New(size) : PyList_New(size));
      for (Py_ssize_t i = 0; i < size; ++i) {
        (is_tuple ? PyTuple_SetItem : PyList_SetItem)(sequence.ptr(), i,
                                                      TakeValue(bytes).release().ptr());
      }
      return sequence;
    }
    case ValueTag::kDict: {
      nb::dict dict;
      for (auto left = TakeVarint<size_t>(bytes); left != 0; --left) {
        const nb::object key = TakeDictKey(bytes);
        dict[key] = TakeValue(bytes);
      }
      return dict;
    }
    case ValueTag::kPickle: {
      static const nb::handle unpickle = FromPackage("pickled_items", "loads");
      return Call(unpickle, nb::bytes(bytes.data(), bytes.size()));
    }
  }
  Refuse("a stored item is damaged; make its dataset again");
}

bool NeedsEscape(char byte) { return byte == '\n' || byte == '\r' || byte == kEscape; }

}  // namespace

void AppendValue(nb::handle value, Buffer& to) {
  const size_t start = to.size();
  if (AppendUsual(value.ptr(), to, 0)) return;
  static const nb::handle pickle = FromPackage("pickled_items", "dumps");
  to.Truncate(start);
  to.Append(static_cast<char>(ValueTag::kPickle));
  to.Append(BytesOf(Call(pickle, value)));
}

nb::object ReadValue(std::string_view bytes) { return TakeValue(bytes); }

void AppendValueLine(nb::handle value, Buffer& to) {
  const size_t start = to.size();
  AppendValue(value, to);
  auto escapes = static_cast<size_t>(std::ranges::count_if(to.view().substr(start), NeedsEscape));
  // The bytes are spread out where they lie, from the last.
  char* from = to.Reserve(escapes);
  to.Commit(from + escapes);
  while (escapes != 0) {
    const char byte = *--from;
    from[escapes] = NeedsEscape(byte) ? static_cast<char>(byte ^ kFlip) : byte;
    if (NeedsEscape(byte)) from[--escapes] = kEscape;
  }
  to.Append('\n');
}

nb::object ReadValueLine(std::string_view line) {
  if (line.find(kEscape) == std::string_view::npos) return ReadValue(line);
  std::string bytes(line.size(), '\0');
  char* to = bytes.data();
  for (size_t at = 0; at < line.size(); ++at) {
    *to++ = line[at] == kEscape ? static_cast<char>(line[++at] ^ kFlip) : line[at];
  }
  return ReadValue({bytes.data(), to});
}

}  // namespace millrace::python
