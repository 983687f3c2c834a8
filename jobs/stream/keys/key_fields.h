// The -k options of Hadoop's KeyFieldBasedPartitioner and KeyFieldBasedComparator.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::stream {

// One -k. Fields and bytes count from 1.
struct KeySpec {
  size_t start_field = 1;
  size_t start_byte = 1;
  size_t end_field = 0;  // 0 is the key's end.
  size_t end_byte = 0;   // 0 is the field's end.
  bool numeric = false;
  bool reverse = false;
};

struct KeyFields {
  // Throws BadSetting.
  static KeyFields Parse(std::string_view options, std::string separator);

  // Nothing if the key ends before the span would start. An empty span still lies on a byte of
  // the key.
  std::optional<std::string_view> Span(const KeySpec& spec, std::string_view key) const;

  std::string separator = "\t";      // Not empty.
  std::vector<KeySpec> specs;        // None only if there were no options at all.
  std::vector<std::string> ignored;  // Words that Hadoop skips, such as -rn.
};

}  // namespace millrace::stream
