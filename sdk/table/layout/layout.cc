#include "sdk/table/layout/layout.h"

#include "common/text/utf8.h"
#include "sdk/table/layout/head.h"
#include "sdk/table/layout/header.h"

namespace mr::internal {

Layout InferLayout(std::string_view head, const TableSpec& spec) {
  Layout layout;
  layout.sheet = ReadSheet(head, spec);
  layout.columns.resize(spec.columns.size());
  if (!layout.sheet.rows.empty()) {
    FindColumns(spec, layout);
    layout.widths = Widths(spec, layout);
  } else if (head.size() >= kHeadBytes) {
    throw Unreadable{
        "its first 64 KiB hold no row to tell its columns by: remove what comes first"};
  }
  return layout;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxQuoted = 160;
  return std::string("\"")
      .append(text.substr(0, kMaxQuoted))
      .append(text.size() > kMaxQuoted ? "...\"" : "\"");
}

const char* AdviceOnEncoding(std::string_view text) {
  return millrace::StartsAsUtf8(text)
             ? ""
             : "; the file's encoding is not UTF-8: name it, as in --encoding GBK";
}

}  // namespace mr::internal
