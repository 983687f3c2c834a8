#include "engine/sort/run_writer.h"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/limits.h"
#include "engine/failure.h"
#include "engine/sort/digest.h"
#include "mr/internal/ports.h"

namespace millrace {
namespace {

constexpr size_t kBlockBytes = 64 * kKiB;  // A larger record gets a block to itself.
constexpr size_t kWriteBytes = 192 * kKiB;

}  // namespace

RunWriter::RunWriter(std::string path, bool takes_digest, KeySample* sample)
    : path_(std::move(path)),
      takes_digest_(takes_digest),
      sample_(sample),
      buffer_(kWriteBytes + kBlockBytes + 2 * kBlockHeaderBytes, Pages::Size::kSmall),
      block_(buffer_.data()),
      cursor_(block_ + kBlockHeaderBytes) {
  fd_.Reset(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!fd_) FailFileAccess("create", path_);
}

void RunWriter::Append(uint32_t partition, RecordStream& records) {
  BeginRun(partition);
  for (Batch batch; !(batch = records.Next()).empty(); mr::internal::Pulse()) AddBatch(batch);
  EndRun();
}

void RunWriter::BeginRun(uint32_t partition) {
  run_ = {.partition = partition, .offset = file_bytes_};
  bin_ = BlockHeader::kSorted;
}

void RunWriter::EndRun() {
  EndBlock();
  run_.length = file_bytes_ - run_.offset;
  if (run_.length != 0) runs_.push_back(run_);
  // A product keeps the digest a sum over the records, and an odd factor loses none of its bits.
  const uint64_t factor = XXH3_64bits(&run_.partition, sizeof run_.partition) | 1;
  digest_ += std::exchange(run_digest_, 0) * factor;
}

void RunWriter::Add(uint32_t bin, std::string_view records) {
  if (bin != bin_) EndBlock();
  bin_ = bin;
  if (takes_digest_) run_digest_ += DigestOfRecords(records);
  Put(records);
}

[[gnu::noinline]] void RunWriter::Put(std::string_view records) {
  if (records.size() > static_cast<size_t>(block_ + kBlockBytes - cursor_)) EndBlock();
  if (records.size() <= kBlockBytes - kBlockHeaderBytes) {
    cursor_ += records.copy(cursor_, records.size());
  } else {
    NoteBlock(block_, records);
    block_ += kBlockHeaderBytes;
    Flush();
    Write(records);
  }
  mr::internal::Pulse();
}

[[gnu::flatten]] void RunWriter::AddBatch(Batch batch) {
  char* cursor = cursor_;
  const char* limit = block_ + kBlockBytes;
  const bool takes_digest = takes_digest_;
  uint64_t digest = 0;
  for (const char* const record : batch) {
    const auto size = static_cast<size_t>(mr::internal::ReadRecord(record).end() - record);
    if (takes_digest) digest += DigestOf({record, size});
    if (size > static_cast<size_t>(limit - cursor)) [[unlikely]] {
      cursor_ = cursor;
      Put({record, size});
      cursor = cursor_;
      limit = block_ + kBlockBytes;
      continue;
    }
    // A copy that reaches into the next cache line would have to fetch that too.
    if (size <= 48) {
      const size_t last = size > 32 ? 32 : 16;
      std::memcpy(cursor, record, 32);
      std::memcpy(cursor + last, record + last, 16);
    } else {
      std::memcpy(cursor, record, size);
    }
    cursor += size;
  }
  cursor_ = cursor;
  run_digest_ += digest;
}

void RunWriter::EndBlock() {
  const std::string_view records(block_ + kBlockHeaderBytes, cursor_);
  if (records.empty()) return;
  NoteBlock(block_, records);
  block_ = cursor_;
  cursor_ += kBlockHeaderBytes;
  if (block_ >= buffer_.data() + kWriteBytes) Flush();
}

void RunWriter::NoteBlock(char* header, std::string_view records) {
  mr::internal::Store(header, BlockHeader::Of(records, bin_));
  if (sample_ != nullptr) sample_->Add(records);
  const auto bytes = static_cast<uint32_t>(kBlockHeaderBytes + records.size());
  run_.largest_block_bytes = std::max(run_.largest_block_bytes, bytes);
  file_bytes_ += bytes;
  record_bytes_ += records.size();
}

void RunWriter::Flush() {
  Write({buffer_.data(), block_});
  block_ = buffer_.data();
  cursor_ = block_ + kBlockHeaderBytes;
}

void RunWriter::Write(std::string_view bytes) {
  if (!WriteAll(fd_.get(), bytes)) FailFileAccess("write", path_);
}

}  // namespace millrace
