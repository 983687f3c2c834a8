// Where a task writes its part files.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <concepts>
#include <string>
#include <string_view>

#include "mr/fields.h"
#include "mr/internal/ports.h"
#include "mr/internal/print_integer.h"
#include "mr/task.h"

namespace mr {

template <class T>
concept Printable = Encodable<T> || std::convertible_to<const T&, std::string_view>;

namespace internal {

inline constexpr size_t kMaxNumberChars = 32;

// Calls `visit` with each number, or std::string_view, that `fields` print as.
template <class Visit, class... T>
MR_INLINE inline void ForEachPrinted(Visit visit, const T&... fields) {
  const auto visit_leaf = [&]<class L>(const L& leaf, auto...) MR_INLINE {
    if constexpr (std::is_enum_v<L>) {
      visit(+static_cast<std::underlying_type_t<L>>(leaf));
    } else if constexpr (std::same_as<L, bool>) {
      visit(std::string_view(leaf ? "true" : "false"));
    } else if constexpr (std::same_as<L, char>) {
      visit(std::string_view(&leaf, 1));
    } else if constexpr (Number<L>) {
      visit(+leaf);
    } else {
      visit(std::string_view(leaf));
    }
  };
  (ForEachLeaf(fields, visit_leaf), ...);
}

// At least 1, and enough for Print.
template <class... T>
MR_INLINE inline size_t MaxPrintedBytes(const T&... fields) {
  size_t bytes = 1;
  const auto add = [&]<class L>(L leaf) MR_INLINE {
    if constexpr (Number<L>) {
      bytes += kMaxNumberChars + 1;
    } else {
      bytes += leaf.size() + 1;
    }
  };
  ForEachPrinted(add, fields...);
  return bytes;
}

// Writes the fields with `separator` between them, and returns their end.
template <class... T>
MR_INLINE inline char* Print(char* to, char separator, const T&... fields) {
  bool first = true;
  const auto print = [&]<class L>(L leaf) MR_INLINE {
    if (!std::exchange(first, false)) *to++ = separator;
    if constexpr (std::floating_point<L>) {
      const bool is_usual = leaf == 0 || (std::abs(leaf) >= L(1e-6) && std::abs(leaf) < L(1e16));
      const auto format = is_usual ? std::chars_format::fixed : std::chars_format::scientific;
      to = std::to_chars(to, to + kMaxNumberChars, leaf, format).ptr;
    } else if constexpr (Number<L>) {
      to = PrintInteger(to, leaf);
    } else {
      to = std::copy_n(leaf.data(), leaf.size(), to);
    }
  };
  ForEachPrinted(print, fields...);
  return to;
}

}  // namespace internal

// One output file. A handle, good for as long as the task runs.
class Writer {
 public:
  explicit Writer(internal::BytePort& port) : port_(&port) {}

  // Writes the fields, and those of any struct among them, with tabs between and LF after.
  // A floating-point number gets the fewest digits that read back as the same number, with an
  // exponent only if it is below 1e-6 or from 1e16 in size.
  template <Printable... T>
  MR_INLINE void Line(const T&... fields) {
    char* end =
        internal::Print(port_->Reserve(internal::MaxPrintedBytes(fields...)), '\t', fields...);
    *end = '\n';
    port_->Commit(end + 1);
    port_->CountRecords();
  }

  // Writes bytes as they are. Each LF among them counts as an output record.
  void Write(std::string_view bytes);

 private:
  internal::BytePort* port_;
};

// Itself writes this task's own part file.
class Output : public Writer {
 public:
  Output(internal::TaskPort& task, internal::FilesPort& files)
      : Writer(files.OwnPart()), task_(task), files_(&files) {}

  // File(1950) is part-1950, and File("eu", 7) is part-eu-7. Only one task may write to a name.
  // A byte that cannot be in a file's name (/, a control character) and % are written as %XX.
  template <Printable... T>
  Writer& File(const T&... name) {
    name_.resize(internal::MaxPrintedBytes(name...));
    const char* end = internal::Print(name_.data(), '-', name...);
    return Named({name_.data(), static_cast<size_t>(end - name_.data())});
  }

  Task& task() { return task_; }

 private:
  Writer& Named(std::string_view name);

  Task task_;
  internal::FilesPort* files_;
  std::string name_;
  std::map<std::string, Writer, std::less<>> named_;
};

}  // namespace mr
