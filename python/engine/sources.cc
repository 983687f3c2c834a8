#include "python/engine/sources.h"

#include <mr/internal/graph.h>

#include "python/engine/values.h"

namespace millrace::python {
namespace {

class TextLines final : public RecordSource {
 public:
  using RecordSource::RecordSource;

  nb::object Next() override {
    while (lines_.Advance()) {
      if (nb::object text = TextOf(lines_.line()); text.is_valid()) return text;
      lines_.Reject(kNotUtf8);
    }
    return {};
  }
};

// What from_items or cache has stored.
class StoredItems final : public Source {
 public:
  explicit StoredItems(SplitLines& lines) : lines_(lines) {}

  nb::object Next() override {
    item_.reset();
    return item_ = lines_.Advance() ? ReadValueLine(lines_.line()) : nb::object();
  }
  std::string Place() override { return item_.is_valid() ? "the item is " + Shown(item_) : ""; }

 private:
  SplitLines& lines_;
  nb::object item_;
};

}  // namespace

std::string RecordSource::Place() {
  if (!lines_.has_line()) return "";
  return "the record is " + std::string(lines_.file()) + ", line " +
         std::to_string(lines_.LineNumber()) + ": " + ShowRecord(lines_.line());
}

bool RecordSource::Reject(const std::string& why) {
  if (lines_.has_line()) lines_.Reject(why);
  return lines_.has_line();
}

OpenInput DeclareInput(mr::JobSettings& job, nb::handle plan) {
  const auto name = Entry<std::string>(plan, "name");
  const auto kind = Entry<std::string_view>(plan, "kind");
  job.AddInput(name, "");
  mr::internal::JobAccess::JobOf(job).input_options[name] = {
      .encoding = Entry<std::string>(plan, "encoding"),
      .as_text = kind == "items",
      .max_bad_records = Entry<uint64_t>(plan, "max_bad_records")};
  if (kind == "rows") return DeclareTable(job, name, plan["table"]);
  if (kind == "lines") {
    return [](mr::Task&, SplitLines& lines) { return std::make_unique<TextLines>(lines); };
  }
  return [](mr::Task&, SplitLines& lines) { return std::make_unique<StoredItems>(lines); };
}

}  // namespace millrace::python
