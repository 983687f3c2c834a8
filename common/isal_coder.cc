#include "common/isal_coder.h"

#include <igzip_lib.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/step_stream.h"

namespace millrace {
namespace {

class IsalPacker final : public Coder {
 public:
  explicit IsalPacker(bool gzip) : format_(gzip ? IGZIP_GZIP : IGZIP_ZLIB) { Begin(); }

  State Step(std::string_view& in, std::span<char>& out, bool finish) override {
    stream_.end_of_stream = finish ? 1 : 0;
    if (StepStream(stream_, in, out, [&] { return isal_deflate(&stream_); }) != COMP_OK) {
      return State::kFailed;
    }
    if (stream_.internal_state.state != ZSTATE_END) return State::kInMember;
    Begin();
    return State::kMemberEnded;
  }

 private:
  void Begin() {
    isal_deflate_init(&stream_);
    stream_.gzip_flag = format_;
    stream_.level = 1;
    stream_.level_buf = tables_.data();
    stream_.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
  }

  const uint16_t format_;
  isal_zstream stream_{};
  alignas(64) std::array<uint8_t, ISAL_DEF_LVL1_DEFAULT> tables_{};
};

class IsalUnpacker final : public Coder {
 public:
  explicit IsalUnpacker(bool gzip) : gzip_(gzip) { Begin(); }

  // ISA-L loads up to eight bytes before it needs them, which may lie past the end of a zlib
  // member. So those that it holds stay in `in` until they are known to be this member's.
  State Step(std::string_view& in, std::span<char>& out, bool /*finish*/) override {
    std::string_view unseen = in.substr(held_bytes_);
    if (!StartIsSound(unseen)) return State::kFailed;
    if (StepStream(stream_, unseen, out, [&] { return Inflate(); }) != ISAL_DECOMP_OK) {
      return State::kFailed;
    }
    const size_t seen = in.size() - unseen.size();
    const size_t loaded = static_cast<size_t>(std::max(stream_.read_in_length, 0)) / 8;
    if (stream_.block_state == ISAL_BLOCK_FINISH) {
      if (loaded > seen) return State::kFailed;
      in.remove_prefix(seen - loaded);
      Begin();
      return State::kMemberEnded;
    }
    // With room left, it has stopped for want of input, so the member goes on past all of `in`.
    held_bytes_ = out.empty() ? std::min(loaded, seen) : 0;
    in.remove_prefix(seen - held_bytes_);
    return State::kInMember;
  }

 private:
  void Begin() {
    isal_inflate_init(&stream_);
    stream_.crc_flag = gzip_ ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB;
    isal_gzip_header_init(&header_);
    in_gzip_header_ = gzip_;
    checked_bytes_ = held_bytes_ = 0;
  }

  // ISA-L lets reserved bits pass, and looks at nothing until it has ten bytes of a gzip header.
  // RFC 1952 and RFC 1950 give these bits; the last rules out a preset dictionary.
  bool StartIsSound(std::string_view next) {
    struct Bits {
      uint8_t mask, value;
    };
    static constexpr Bits kGzip[] = {{0xFF, 0x1F}, {0xFF, 0x8B}, {0xFF, 0x08}, {0xE0, 0}};
    static constexpr Bits kZlib[] = {{0x8F, 0x08}, {0x20, 0}};
    const std::span<const Bits> start = gzip_ ? std::span<const Bits>(kGzip) : kZlib;
    for (const char byte : next.substr(0, start.size() - checked_bytes_)) {
      const Bits& bits = start[checked_bytes_++];
      if ((byte & bits.mask) != bits.value) return false;
    }
    return true;
  }

  // Left to itself, isal_inflate forgets the flags of a gzip header that spans two calls.
  int Inflate() {
    if (in_gzip_header_) {
      const int status = isal_read_gzip_header(&stream_, &header_);
      if (status != ISAL_DECOMP_OK) return status == ISAL_END_INPUT ? ISAL_DECOMP_OK : status;
      in_gzip_header_ = false;
    }
    return isal_inflate(&stream_);
  }

  const bool gzip_;
  inflate_state stream_{};
  isal_gzip_header header_{};
  bool in_gzip_header_ = false;
  size_t checked_bytes_ = 0;
  size_t held_bytes_ = 0;  // At the start of `in`.
};

}  // namespace

std::unique_ptr<Coder> MakeIsalCoder(bool packs, bool gzip) {
  if (packs) return std::make_unique<IsalPacker>(gzip);
  return std::make_unique<IsalUnpacker>(gzip);
}

}  // namespace millrace
