#include "python/engine/objects.h"

namespace millrace::python {

nb::handle FromPackage(const char* module, const char* name) {
  nb::object found = nb::module_::import_((std::string("millrace.") + module).c_str()).attr(name);
  return found.release();
}

std::string Shown(nb::handle object) {
  return nb::cast<std::string>(Call(FromPackage("errors", "shown"), object));
}

void Refuse(const std::string& why) {
  PyErr_SetString(FromPackage("errors", "JobError").ptr(), why.c_str());
  nb::raise_python_error();
}

nb::object LoadFunction(nb::handle reference, nb::handle notes) {
  return FromPackage("task.loading", "load_function")(reference, notes);
}

nb::handle NameCache::Get(std::string_view name) {
  Slot& slot = slots_[std::hash<std::string_view>()(name) % slots_.size()];
  if (!slot.text.is_valid() || slot.bytes != name) {
    slot.text = TextOf(name);
    slot.bytes = name;
  }
  return slot.text;
}

}  // namespace millrace::python
