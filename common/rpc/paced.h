// Bulk data on a two-way stream. The caller sends its request, and then an empty one as a receipt
// for each kReceiptBytes of chunks' `data` that it has dealt with. The server stays within a few
// receipts of it. That bounds the caller's memory, which gRPC's own window does not: it grows with
// the speed of the link.
#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/support/sync_stream.h>

#include "common/limits.h"
#include "common/rpc/rpc.h"

namespace millrace {

inline constexpr uint64_t kReceiptBytes = 512 * kKiB;
inline constexpr uint64_t kPacedWindowBytes = 4 * kReceiptBytes;

// The server's end.
template <class Chunk, class Request>
class PacedWriter {
 public:
  explicit PacedWriter(grpc::ServerReaderWriter<Chunk, Request>& stream)
      : stream_(stream), is_heard_(stream.Read(&request_)) {}

  const Request& request() const { return request_; }

  // Both return false once the caller has gone.
  bool Write(const Chunk& chunk) {
    is_heard_ = is_heard_ && stream_.Write(chunk);
    owed_bytes_ += chunk.data().size();
    return AwaitOwingUnder(kPacedWindowBytes);
  }
  // Takes the last receipts, so that the caller writes none to a stream that has ended.
  bool Finish() { return AwaitOwingUnder(kReceiptBytes); }

 private:
  bool AwaitOwingUnder(uint64_t bytes) {
    for (Request receipt; is_heard_ && owed_bytes_ >= bytes; owed_bytes_ -= kReceiptBytes) {
      is_heard_ = stream_.Read(&receipt);
    }
    return is_heard_;
  }

  grpc::ServerReaderWriter<Chunk, Request>& stream_;
  Request request_;
  bool is_heard_;
  uint64_t owed_bytes_ = 0;
};

// The caller's end. Reads each chunk into `chunk` and calls `take`, whose false cancels the call.
template <class Request, class Chunk, class Take>
absl::Status ReadPaced(grpc::ClientContext& context,
                       grpc::ClientReaderWriter<Request, Chunk>& stream, const Request& request,
                       Chunk& chunk, const Take& take) {
  stream.Write(request);  // A write that fails shows in the call's status.
  for (uint64_t owed_bytes = 0; stream.Read(&chunk);) {
    if (!take(chunk)) {
      context.TryCancel();
      break;
    }
    owed_bytes += chunk.data().size();
    for (; owed_bytes >= kReceiptBytes; owed_bytes -= kReceiptBytes) stream.Write(Request());
  }
  return FromGrpc(stream.Finish());
}

}  // namespace millrace
