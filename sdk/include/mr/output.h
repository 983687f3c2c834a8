// Where a task writes its part files.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <string>
#include <string_view>

#include "mr/fields.h"
#include "mr/internal/ports.h"
#include "mr/internal/print_integer.h"
#include "mr/row_format.h"
#include "mr/task.h"

namespace mr {

template <class T>
concept Printable = Encodable<T> || std::convertible_to<const T&, std::string_view>;

namespace internal {

inline constexpr size_t kMaxNumberChars = 32;

// Calls `visit` with each number, or std::string_view, that `fields` print as.
template <class Visit, class... T>
MR_INLINE inline void ForEachPrinted(const Visit& visit, const T&... fields) {
  const auto visit_leaf = [&]<class L>(const L& leaf, auto...) MR_INLINE {
    if constexpr (Collection<L>) {
      ForEachElement(leaf, [&](const auto& element) MR_INLINE { ForEachPrinted(visit, element); });
      if constexpr (kIsOptional<L>) {
        for (size_t i = 0; !leaf && i < kLeaves<typename L::value_type>; ++i) {
          visit(std::string_view(""));
        }
      }
    } else if constexpr (std::is_enum_v<L>) {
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

// `digits` has room for kMaxNumberChars and eight more.
template <class T>
Cell CellOf(const T& field, char* digits) {
  if constexpr (std::same_as<T, Cell>) {
    return field;
  } else if constexpr (requires { field.has_value(); }) {
    return field ? CellOf(*field, digits) : Cell{{}, Cell::kNull};
  } else if constexpr (kIsDesc<T>) {
    return CellOf(field.value, digits);
  } else if constexpr (Number<T>) {
    const std::string_view text(digits, Print(digits, ' ', field));
    bool is_json = !std::same_as<T, char>;
    if constexpr (std::floating_point<T>) is_json = std::isfinite(field);
    return {text, is_json ? Cell::kJson : Cell::kText};
  } else {
    return {std::string_view(field)};
  }
}

}  // namespace internal

// Writes a number as Writer::Line does, and returns its end. REQUIRES: there is room for 40 bytes.
template <class T>
  requires std::is_arithmetic_v<T>
MR_INLINE inline char* PrintNumber(char* to, T number) {
  return internal::Print(to, ' ', number);
}

// One output file. A handle, good for as long as the task runs.
class Writer {
 public:
  Writer(internal::BytePort& port, internal::TaskPort& task, const RowFormat* format)
      : task_(task), format_(format), port_(&port) {}

  // Writes the fields, and those of any struct or vector among them, with tabs between and LF
  // after. An empty std::optional leaves its fields empty. A floating-point number gets the fewest
  // digits that read back as the same number, with an exponent only if it is below 1e-6 or from
  // 1e16 in size.
  template <Printable... T>
  MR_INLINE void Line(const T&... fields) {
    const size_t most_bytes = internal::MaxPrintedBytes(fields...);
    if (most_bytes > kSliceBytes) [[unlikely]] {
      return LineInSlices(fields...);
    }
    char* end = internal::Print(port_->Reserve(most_bytes), '\t', fields...);
    *end = '\n';
    port_->Commit(end + 1);
    port_->CountRecords();
  }

  // For a line that the job lays out itself, with no copy. `write(to)` puts it at `to`, without its
  // LF and in at most `most_bytes`, and may scribble on 63 more. It returns the line's end.
  template <class F>
  MR_INLINE void LineInPlace(size_t most_bytes, F write) {
    char* const end = write(port_->Reserve(most_bytes + 1));
    *end = '\n';
    port_->Commit(end + 1);
    port_->CountRecords();
  }

  // Writes one row of a table, in the format that JobSettings::Columns has set, or else as CSV. A
  // field is a number, a bool, text, a Cell, or a std::optional of one.
  template <class... T>
  void Row(const T&... fields) {
    std::array<std::array<char, internal::kMaxNumberChars + 8>, sizeof...(T)> digits;
    size_t place = 0;
    Cells(std::array<Cell, sizeof...(T)>{internal::CellOf(fields, digits[place++].data())...});
  }
  // The same, for cells whose number is known only at run time.
  void Cells(std::span<const Cell> cells);

  // Writes bytes as they are. Each LF among them counts as an output record.
  void Write(std::string_view bytes);

 protected:
  Task task_;
  const RowFormat* format_;

 private:
  // Anything longer is written in slices, so that it needs no buffer of its size.
  static constexpr size_t kSliceBytes = 64 << 10;

  // It is inlined so that Line never needs the address of a field.
  template <class... T>
  MR_INLINE void LineInSlices(const T&... fields) {
    bool first = true;
    const auto append = [&](auto leaf) MR_INLINE {
      if (!std::exchange(first, false)) Append("\t");
      Append(leaf);
    };
    internal::ForEachPrinted(append, fields...);
    Write("\n");
  }
  void Append(std::string_view bytes);
  [[gnu::noinline]] void Append(internal::Number auto number) {
    port_->Commit(PrintNumber(port_->Reserve(internal::MaxPrintedBytes(number)), number));
  }

  internal::BytePort* port_;
};

// Itself writes this task's own part file.
class Output : public Writer {
 public:
  Output(internal::TaskPort& task, internal::FilesPort& files, const RowFormat* format)
      : Writer(files.OwnPart(), task, format), task_port_(&task), files_(&files) {}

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

  internal::TaskPort* task_port_;
  internal::FilesPort* files_;
  std::string name_;
  std::map<std::string, Writer, std::less<>> named_;
};

}  // namespace mr
