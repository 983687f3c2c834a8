#include "python/engine/json_objects.h"

#include "sdk/rows/json_documents.h"
#include "sdk/rows/json_fields.h"

namespace millrace::python {

struct JsonObjects::Parser {
  nb::object Convert(simdjson::dom::element element) {
    using enum simdjson::dom::element_type;
    switch (element.type()) {
      case OBJECT: {
        nb::dict dict;
        const simdjson::dom::object object = element.get_object().value_unsafe();
        for (const auto [name, value] : object) {
          const nb::object converted = Convert(value);
          dict[names.Get(name)] = converted;
        }
        return dict;
      }
      case ARRAY: {
        nb::list list;
        const simdjson::dom::array array = element.get_array().value_unsafe();
        for (const simdjson::dom::element value : array) list.append(Convert(value));
        return list;
      }
      case STRING:
        return TextOf(element.get_string().value_unsafe());
      case INT64:
        return Owned(PyLong_FromLongLong(element.get_int64().value_unsafe()));
      case UINT64:
        return Owned(PyLong_FromUnsignedLongLong(element.get_uint64().value_unsafe()));
      case DOUBLE:
        return Owned(PyFloat_FromDouble(element.get_double().value_unsafe()));
      case BOOL:
        return nb::bool_(element.get_bool().value_unsafe());
      default:
        return nb::none();
    }
  }

  simdjson::dom::parser dom;
  NameCache names;
};

JsonObjects::JsonObjects() : parser_(std::make_unique<Parser>()) {
  if (parser_->dom.allocate(0, mr::internal::kMaxJsonDepth)) throw std::bad_alloc();
}

JsonObjects::~JsonObjects() = default;

nb::object JsonObjects::Parse(std::string_view line) {
  simdjson::dom::element root;
  if (parser_->dom.parse(line.data(), line.size(), /*realloc_if_needed=*/false).get(root) ||
      !root.is_object()) {
    return {};
  }
  return parser_->Convert(root);
}

}  // namespace millrace::python
