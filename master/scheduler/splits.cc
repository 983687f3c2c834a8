#include "master/scheduler/splits.h"

namespace millrace {
namespace {

absl::StatusOr<std::vector<Split>> SplitsOrStatus(Splitting splitting) {
  if (!splitting.failure) return std::move(splitting.splits);
  const auto& [message, is_too_many] = *splitting.failure;
  return is_too_many ? absl::ResourceExhaustedError(message) : absl::InvalidArgumentError(message);
}

}  // namespace

absl::StatusOr<std::vector<Split>> MakeMapSplits(const Input& input, const proto::Plan& plan) {
  return SplitsOrStatus(SplitForMaps(input, plan));
}

absl::StatusOr<std::vector<Split>> MakeSampleSplits(const Input& input, const proto::Plan& plan) {
  return SplitsOrStatus(SplitForSamples(input, plan));
}

std::string DescribeSplit(const Input& input, const Split& split) {
  if (split.spans.empty()) return "no input";
  const Span& first = split.spans.front();
  const std::string& path = input.files(first.file).path();
  if (split.spans.size() > 1) return fmt::format("{} and {} more", path, split.spans.size() - 1);
  return fmt::format("{}, bytes {}-{}", path, first.offset, first.offset + first.length);
}

}  // namespace millrace
