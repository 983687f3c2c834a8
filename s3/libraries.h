#pragma once

#include "common/system/module.h"
#include "s3/module/module.h"

namespace millrace::s3 {

// Opens the module at the first call.
inline absl::StatusOr<const S3Module*> Libraries() {
  static const auto& loaded = *new auto(LoadModule("mr-s3.so", kS3ModuleSymbol));
  RETURN_IF_ERROR(loaded.status());
  return static_cast<const S3Module*>(*loaded);
}

}  // namespace millrace::s3
