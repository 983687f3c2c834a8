#include "engine/input/input_file.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "engine/input/byte_scan.h"
#include "engine/input/packing.h"

namespace millrace {

InputFile::InputFile(proto::Piece pinned, Decoding decoding)
    : stored_(std::move(pinned), decoding.object_server),
      decoding_(std::move(decoding)),
      name_(stored_.pinned().path()) {
  ReadHead();
  is_sequential_ = PackingOf(name_, head_, decoding_.as_text) != nullptr ||
                   !EncodingOf(head_, decoding_.encoding, decoding_.as_text).empty();
}

bool InputFile::NextMember() {
  const bool is_first = !std::exchange(has_started_, true);
  if (is_first && is_sequential_) ChooseSource();
  if (!unpacker_) return is_first;
  std::optional<std::string> name = unpacker_->NextFile();
  if (!name) return false;
  name_ = std::move(*name);
  ReadHead();
  return true;
}

// The usual compressions of plain text are unpacked here, which spares a process and a pipe.
void InputFile::ChooseSource() {
  const Packing* const packing = PackingOf(name_, head_, decoding_.as_text);
  if (packing != nullptr && packing->kind == Packing::kCoder) {
    stored_.Seek(0);
    source_ = &decompressed_.emplace(stored_, packing->compression, name_);
    ReadHead();
    if (PackingOf("", head_, decoding_.as_text) == nullptr &&
        EncodingOf(head_, decoding_.encoding, decoding_.as_text).empty()) {
      return;
    }
    decompressed_.reset();
  }
  source_ = &unpacker_.emplace(stored_, decoding_);
}

void InputFile::ReadHead() {
  head_.clear();
  position_ = 0;
  ExtendHead(kHeadBytes);
}

void InputFile::ExtendHead(size_t size) {
  const size_t had = head_.size();
  if (source_ == &stored_) stored_.Seek(had);
  head_.resize(source_ == &stored_ ? std::min<uint64_t>(size, pinned().file_bytes()) : size);
  head_.resize(had + source_->Read(head_.data() + had, head_.size() - had));
  head_is_whole_ = head_.size() < size;
}

mr::internal::FileHead InputFile::LongHead() {
  constexpr int64_t kLeastLines = 4;
  while (!head_is_whole_ && head_.size() < kMaxHeadBytes && CountByte(head_, '\n') < kLeastLines &&
         CountByte(head_, '\r') < kLeastLines) {
    ExtendHead(2 * head_.size());
  }
  return {name_, head_, head_is_whole_};
}

size_t InputFile::Read(char* into, size_t size) {
  if (position_ < head_.size()) {
    size = head_.copy(into, size, position_);
  } else {
    if (!is_sequential_) stored_.Seek(position_);
    // A short text, or a look at the head of a long one, is not worth a thread.
    if (decompressed_ && !thread_ && position_ >= kMiB) {
      source_ = &thread_.emplace(*decompressed_, stored_);
    }
    size = source_->Read(into, size);
  }
  position_ += size;
  return size;
}

uint64_t InputFile::stored_position() const {
  if (unpacker_) return unpacker_->stored_position();
  return thread_ ? thread_->stored_position() : stored_.position();
}

std::vector<std::string> InputFile::Warnings() const {
  if (unpacker_) return unpacker_->warnings();
  if (thread_ && !thread_->has_ended()) return {};
  if (!decompressed_ || decompressed_->Warning().empty()) return {};
  return {decompressed_->Warning()};
}

}  // namespace millrace
