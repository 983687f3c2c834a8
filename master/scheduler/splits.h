// The splits of proto/splits.h, as the master wants them.
#pragma once

#include <string>
#include <vector>

#include "common/status.h"
#include "proto/splits.h"

namespace millrace {

// As SplitForMaps and SplitForSamples, with any failure as a status.
absl::StatusOr<std::vector<Split>> MakeMapSplits(const Input& input, const proto::Plan& plan);
absl::StatusOr<std::vector<Split>> MakeSampleSplits(const Input& input, const proto::Plan& plan);

// For an error message: `/data/a.txt, bytes 0-4096`.
std::string DescribeSplit(const Input& input, const Split& split);

}  // namespace millrace
