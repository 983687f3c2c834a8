#pragma once

#include <string_view>
#include <vector>

#include "engine/collect/collector.h"
#include "engine/sort/partitioner.h"
#include "engine/sort/run_writer.h"

namespace millrace {

// Deals records into the bins of their partitions, and sorts nothing.
// Whenever its buffer is full it spills a run for each partition, in which the bins come in
// order and no block holds records of two.
class BucketCollector final : public WindowCollector {
 public:
  BucketCollector(const Partitioner& partitioner, size_t capacity_bytes, size_t max_record_bytes,
                  RunWriter& writer);

  void Add(std::string_view records) override;
  void Finish() override;
  bool has_hot_key() const override { return has_hot_key_; }

 private:
  // The chunk that a bin is filling.
  struct Chunk {
    char* begin = nullptr;
    char* cursor = nullptr;
    char* limit = nullptr;
  };

  void Take(std::string_view records) override;
  template <class BinOf>
  void Deal(std::string_view records, BinOf bin_of);
  void Shrink(size_t size) override;
  void AddToNewChunk(uint32_t bin, std::string_view record);
  bool IsHot(uint32_t bin) const;
  void Close(uint32_t bin);
  void Spill();

  const Partitioner& partitioner_;
  RunWriter& writer_;
  const size_t chunk_bytes_;
  Pages memory_;
  size_t used_bytes_ = 0;
  bool has_hot_key_ = false;
  // Both by Partitioner::BinOf.
  std::vector<Chunk> open_;
  std::vector<std::vector<std::string_view>> closed_;
};

}  // namespace millrace
