// The serving end of a fetch, apart from its transport.
#pragma once

#include <functional>

#include "proto/shuffle.pb.h"
#include "worker/shuffle/run_store.h"

namespace millrace {

// Takes a chunk, which lasts only for the call. False ends the fetch.
using ChunkSink = std::function<bool(proto::FetchChunk&)>;

// Answers `request` in chunks of at most `chunk_bytes` of data. An attempt whose runs are unknown
// or cannot be read is named as missing, even after some of them were sent. Large runs stay in
// their files if the caller shares the store's disk.
void SendRuns(const RunStore& store, const proto::FetchRequest& request, size_t chunk_bytes,
              const ChunkSink& sink);

}  // namespace millrace
