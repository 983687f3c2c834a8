// Looks for several literals at once, with the best instructions that this processor has.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// For each of its bytes, the values that it may have.
using Literal = std::vector<std::string>;

// Each literal is known by a window of a few bytes. Tables that are indexed by part of a byte give
// the buckets of literals whose windows may start at a place, and only those are compared in full.
class LiteralSearch {
 public:
  enum class Instructions { kPlain, kAvx2, kAvx512 };  // A processor that has one has those before.
  static Instructions BestInstructions();

  // The windows are those whose bytes are rarest in `sample`. REQUIRES: no literal is empty.
  LiteralSearch(const std::vector<Literal>& literals, std::string_view sample,
                Instructions instructions = BestInstructions());

  // A place in `text`, or its size, before which no literal ends. It is nearly always within one.
  // REQUIRES: `text` has kSlack.
  size_t Find(std::string_view text) const;

 private:
  static constexpr size_t kWindowBytes = 5;
  static constexpr size_t kComparedBytes = 16;
  static constexpr size_t kBuckets = 8;

  // The part of a literal that is compared, by the bits that all of a byte's values share.
  struct Needle {
    std::array<unsigned char, kComparedBytes> bits = {};
    std::array<unsigned char, kComparedBytes> mask = {};
    size_t window = 0;  // Where it starts in them.
  };
  using NibbleTable = std::array<uint8_t, 16>;  // Each entry has a bit for each bucket.

  void Add(const Literal& literal, size_t window, size_t bucket);
  size_t FindPlainly(std::string_view text) const;
  size_t FindWithAvx2(std::string_view text) const;
  size_t FindWithAvx512(std::string_view text) const;
  // Whether to stop at a window of these buckets. `misses` counts the comparisons that fail.
  bool StopsAt(std::string_view text, size_t at, unsigned buckets, size_t& misses) const;
  // The first such stop in the block at `start`. `places` has a bit for each of its candidates.
  std::optional<size_t> FirstStop(std::string_view text, size_t start, uint64_t places,
                                  const uint8_t* buckets, size_t& misses) const;

  const Instructions instructions_;
  std::array<std::vector<Needle>, kBuckets> buckets_;
  std::array<NibbleTable, kWindowBytes> by_low_half_ = {};
  NibbleTable by_first_high_half_ = {};
  std::array<std::array<uint8_t, 64>, kWindowBytes> by_six_bits_ = {};
  std::array<uint64_t, 256> by_byte_ = {};  // Has a byte of buckets for each place in a window.
};

}  // namespace millrace
