// Merges arbitrary bytes as two runs: one as they are, and one behind a true checksum.
#include <sys/mman.h>

#include <string>

#include "common/check.h"
#include "engine/failure.h"
#include "engine/sort/merge.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace millrace;
  if (size < 2) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 2, size - 2);
  std::string block(kBlockHeaderBytes, '\0');
  mr::internal::Store(block.data(), BlockHeader::Of(bytes));
  block += bytes;

  const UniqueFd file(memfd_create("runs", 0));
  CHECK(WriteAll(file.get(), block) && WriteAll(file.get(), block) && WriteAll(file.get(), bytes));
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  const auto largest = static_cast<uint32_t>(data[0] == 0 ? block.size() : data[0]);
  const uint64_t blocks = 1 + data[1] % 2;
  const uint64_t raw_bytes = data[1] < 128 ? 0 : bytes.size();

  const Round round;
  try {
    Merge merge({{path, {0, 0, blocks * block.size(), largest}, 0},
                 {path, {0, block.size(), block.size() + raw_bytes, largest}, 1}},
                KeyOrder(round));
    for (Batch batch; !(batch = merge.Next()).empty();) {
      for (const char* record : batch) {
        CHECK(bytes.find(std::string_view(record, ReadRecord(record).end())) != bytes.npos);
      }
    }
  } catch (const TaskFailure&) {
    CHECK(TakeFirstFailure()->blame == TaskFailure::Blame::kRun);
  }
  return 0;
}
