#include "common/system/module.h"

#include <dlfcn.h>

#include "common/system/files.h"

namespace millrace {

absl::StatusOr<const void*> LoadModule(const char* file, const char* symbol) {
  std::error_code error;
  const Path program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return ErrnoError("read", "/proc/self/exe", error.value());
  const Path path = program.parent_path().parent_path() / "libexec" / file;
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* const module = library == nullptr ? nullptr : dlsym(library, symbol);
  if (module != nullptr) return module;
  return absl::FailedPreconditionError(
      fmt::format("{} is not fully installed: {}", program.filename().native(), dlerror()));
}

}  // namespace millrace
