// mr-unpack: takes the layers off one input file, for a job. See engine/input/unpacker_protocol.h.
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "common/text/ascii.h"
#include "engine/failure.h"
#include "engine/input/decompressed.h"
#include "engine/input/unpacker_protocol.h"
#include "unpack/archive.h"
#include "unpack/decoded.h"
#include "unpack/hadoop_blocks.h"

namespace millrace {
namespace {

constexpr size_t kFrameBytes = 128 << 10;
constexpr int kMaxLayers = 8;  // An archive can be made to hold itself.

// A source whose first bytes have been looked at, and are still to be read.
class Peeked final : public ByteSource {
 public:
  explicit Peeked(ByteSource& source) : source_(source), head_(512, '\0') {
    head_.resize(source.Read(head_.data(), head_.size()));
  }

  std::string_view head() const { return head_; }

  size_t Read(char* into, size_t size) override {
    const size_t copied = head_.copy(into, size, used_);
    used_ += copied;
    return copied + (copied < size ? source_.Read(into + copied, size - copied) : 0);
  }
  void CheckUnchanged() const override { source_.CheckUnchanged(); }

 private:
  ByteSource& source_;
  std::string head_;
  size_t used_ = 0;
};

void SendFrame(UnpackerFrame::Kind kind, std::string_view bytes, uint64_t stored_position = 0) {
  const UnpackerFrame frame = {kind, static_cast<uint32_t>(bytes.size()), stored_position};
  if (!WriteAll(STDOUT_FILENO, {reinterpret_cast<const char*>(&frame), sizeof frame}) ||
      !WriteAll(STDOUT_FILENO, bytes)) {
    std::_Exit(EXIT_FAILURE);  // The job has gone.
  }
}

class Unpacker {
 public:
  Unpacker(StoredFile file, std::string encoding, bool as_text)
      : file_(std::move(file)), encoding_(std::move(encoding)), as_text_(as_text) {}

  void SendAll() {
    Unpack(file_, file_.pinned().path(), file_.pinned().path(), 0);
    Send(UnpackerFrame::kEnd, "");
  }

 private:
  // `name` is what the user knows it by. `suffixes` is that, less the suffixes of the outer layers.
  void Unpack(ByteSource& packed, const std::string& name, std::string_view suffixes, int layer) {
    Peeked source(packed);
    const Packing* const packing = PackingOf(suffixes, source.head(), as_text_);
    if (packing == nullptr) return SendText(source, name);
    if (layer == kMaxLayers) {
      FailJob(name + " is packed more than " + std::to_string(kMaxLayers) + " times; unpack it");
    }
    const bool has_suffix = !packing->suffix.empty() && HasSuffix(suffixes, packing->suffix);
    suffixes = has_suffix ? suffixes.substr(0, suffixes.size() - packing->suffix.size()) : "";

    if (packing->kind == Packing::kCoder) {
      Decompressed inner(source, packing->compression, name);
      Unpack(inner, name, suffixes, layer + 1);
      if (!inner.Warning().empty()) Send(UnpackerFrame::kWarning, inner.Warning());
    } else if (packing->kind == Packing::kHadoopSnappy || packing->kind == Packing::kHadoopLz4) {
      HadoopBlocks inner(source, packing->kind, name);
      Unpack(inner, name, suffixes, layer + 1);
    } else {
      Archive archive(source, layer == 0 ? &file_ : nullptr, packing->kind, name);
      while (const std::optional<std::string> member = archive.NextMember()) {
        if (packing->kind == Packing::kFilter) return Unpack(archive, name, suffixes, layer + 1);
        Unpack(archive, name + "/" + *member, *member, layer + 1);
      }
    }
  }

  void SendText(Peeked& source, const std::string& name) {
    Send(UnpackerFrame::kFile, name);
    const std::string_view encoding = EncodingOf(source.head(), encoding_, as_text_);
    if (encoding.empty()) return SendBytes(source);
    Decoded decoded(source, std::string(encoding), name);
    SendBytes(decoded);
  }

  void SendBytes(ByteSource& source) {
    while (const size_t size = source.Read(bytes_.data(), bytes_.size())) {
      Send(UnpackerFrame::kBytes, {bytes_.data(), size});
    }
  }

  void Send(UnpackerFrame::Kind kind, std::string_view bytes) const {
    SendFrame(kind, bytes, file_.position());
  }

  StoredFile file_;
  const std::string encoding_;
  const bool as_text_;
  std::string bytes_ = std::string(kFrameBytes, '\0');
};

}  // namespace
}  // namespace millrace

int main(int argc, char** argv) {
  using namespace millrace;
  if (argc < 6) {
    std::fputs("mr-unpack is started by Millrace's jobs, to read their input.\n", stderr);
    return 2;
  }
  std::setlocale(LC_CTYPE, "C.UTF-8");  // libarchive gives members' names in this encoding.
  try {
    proto::Piece pinned;
    pinned.set_path(argv[1]);
    pinned.set_file_bytes(std::strtoull(argv[2], nullptr, 10));
    pinned.set_modified_ns(std::strtoll(argv[3], nullptr, 10));
    const bool names_object = argc >= 8;
    if (names_object) pinned.set_object(std::strtoul(argv[7], nullptr, 10));
    Unpacker({pinned, names_object ? argv[6] : ""}, argv[4], argv[5][0] == '1').SendAll();
    return 0;
  } catch (const TaskFailure& failure) {
    const bool fails_job = failure.blame == TaskFailure::Blame::kJob;
    SendFrame(fails_job ? UnpackerFrame::kJobFailed : UnpackerFrame::kMachineFailed,
              failure.message);
    return 1;
  }
}
