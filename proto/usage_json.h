// What a job or an attempt has used, as mrctl and the web page's API both write it.
#pragma once

#include <fmt/core.h>

#include <string>

#include "proto/job.pb.h"

namespace millrace {

inline double CpuSeconds(const proto::Usage& usage) {
  return static_cast<double>(usage.cpu_micros()) / 1e6;
}

inline std::string UsageJson(const proto::Usage& usage) {
  return fmt::format(R"({{"cpu_seconds": {:.3f}, "peak_memory_bytes": {}, "spilled_bytes": {}, )"
                     R"("shuffled_bytes": {}}})",
                     CpuSeconds(usage), usage.peak_memory_bytes(), usage.spilled_bytes(),
                     usage.shuffled_bytes());
}

}  // namespace millrace
