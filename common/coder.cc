#include "common/coder.h"

#include <bzlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <new>

#include "common/isal_coder.h"
#include "common/step_stream.h"

namespace millrace {
namespace {

class ZlibCoder final : public Coder {
 public:
  ZlibCoder(bool packs, bool gzip) : packs_(packs) {
    const int window_bits = gzip ? MAX_WBITS + 16 : MAX_WBITS;
    const int status = packs ? deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                            window_bits, 8, Z_DEFAULT_STRATEGY)
                             : inflateInit2(&stream_, window_bits);
    if (status != Z_OK) throw std::bad_alloc();
  }
  ~ZlibCoder() override { packs_ ? deflateEnd(&stream_) : inflateEnd(&stream_); }

  State Step(std::string_view& in, std::span<char>& out, bool finish) override {
    const int status = StepStream(stream_, in, out, [&] {
      return packs_ ? deflate(&stream_, finish ? Z_FINISH : Z_NO_FLUSH)
                    : inflate(&stream_, Z_NO_FLUSH);
    });
    if (status == Z_OK || status == Z_BUF_ERROR) return State::kInMember;
    if (status != Z_STREAM_END) return State::kFailed;
    packs_ ? deflateReset(&stream_) : inflateReset(&stream_);
    return State::kMemberEnded;
  }

 private:
  bool packs_;
  z_stream stream_{};
};

class Bzip2Coder final : public Coder {
 public:
  explicit Bzip2Coder(bool packs) : packs_(packs) {}
  ~Bzip2Coder() override { End(); }

  State Step(std::string_view& in, std::span<char>& out, bool finish) override {
    if (stream_.state == nullptr) Begin();
    const int status = StepStream(stream_, in, out, [&] {
      return packs_ ? BZ2_bzCompress(&stream_, finish ? BZ_FINISH : BZ_RUN)
                    : BZ2_bzDecompress(&stream_);
    });
    if (status != BZ_STREAM_END) return status < 0 ? State::kFailed : State::kInMember;
    End();
    return State::kMemberEnded;
  }

 private:
  void Begin() {
    const int status =
        packs_ ? BZ2_bzCompressInit(&stream_, 9, 0, 0) : BZ2_bzDecompressInit(&stream_, 0, 0);
    if (status != BZ_OK) throw std::bad_alloc();
  }
  void End() { packs_ ? BZ2_bzCompressEnd(&stream_) : BZ2_bzDecompressEnd(&stream_); }

  bool packs_;
  bz_stream stream_{};
};

class ZstdCoder final : public Coder {
 public:
  explicit ZstdCoder(bool packs)
      : packer_(packs ? ZSTD_createCCtx() : nullptr),
        unpacker_(packs ? nullptr : ZSTD_createDCtx()) {
    if (packer_ == nullptr && unpacker_ == nullptr) throw std::bad_alloc();
    if (packs) {
      ZSTD_CCtx_setParameter(packer_, ZSTD_c_checksumFlag, 1);
    } else {
      // By default the library refuses the windows of `zstd --long=28` and up.
      ZSTD_DCtx_setParameter(unpacker_, ZSTD_d_windowLogMax,
                             ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }
  }
  ~ZstdCoder() override {
    ZSTD_freeCCtx(packer_);
    ZSTD_freeDCtx(unpacker_);
  }

  State Step(std::string_view& in, std::span<char>& out, bool finish) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t left =
        packer_ != nullptr
            ? ZSTD_compressStream2(packer_, &to, &from, finish ? ZSTD_e_end : ZSTD_e_continue)
            : ZSTD_decompressStream(unpacker_, &to, &from);
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    if (ZSTD_getErrorCode(left) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(left) != 0) return State::kFailed;
    return left == 0 && (finish || packer_ == nullptr) ? State::kMemberEnded : State::kInMember;
  }

 private:
  ZSTD_CCtx* packer_;
  ZSTD_DCtx* unpacker_;
};

std::unique_ptr<Coder> MakeDeflateCoder(bool packs, bool gzip) {
#ifdef MILLRACE_ISAL
  return MakeIsalCoder(packs, gzip);
#else
  return std::make_unique<ZlibCoder>(packs, gzip);
#endif
}

}  // namespace

std::unique_ptr<Coder> MakeGzipCoder(bool packs) { return MakeDeflateCoder(packs, /*gzip=*/true); }
std::unique_ptr<Coder> MakeZlibCoder(bool packs) { return MakeDeflateCoder(packs, /*gzip=*/false); }
std::unique_ptr<Coder> MakeBzip2Coder(bool packs) { return std::make_unique<Bzip2Coder>(packs); }
std::unique_ptr<Coder> MakeZstdCoder(bool packs) { return std::make_unique<ZstdCoder>(packs); }

}  // namespace millrace
