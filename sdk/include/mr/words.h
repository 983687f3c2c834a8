#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "mr/internal/range.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace mr {

// The words of `text`, split at ASCII white space, found as they are asked for.
class Words : public internal::OnePass<Words> {
 public:
  MR_INLINE explicit Words(std::string_view text) : text_(text) {}

  MR_INLINE bool Next() {
    if (!FindEdge()) return false;
    const size_t begin = TakeEdge();
    const size_t end = FindEdge() ? TakeEdge() : text_.size();
    word_ = {text_.data() + begin, end - begin};
    return true;
  }
  MR_INLINE std::string_view current() const { return word_; }

 private:
  static constexpr size_t kWindow = 64;

  // An edge is a byte that starts a word, or follows one. They are found a window at a time.
  MR_INLINE bool FindEdge() {
    while (edges_ == 0) {
      if (scanned_ >= text_.size()) return false;
      const uint64_t letters = LettersAt(text_, scanned_);
      edges_ = letters ^ (letters << 1 | in_word_);
      in_word_ = letters >> (kWindow - 1);
      scanned_ += kWindow;
    }
    return true;
  }

  MR_INLINE size_t TakeEdge() {
    const size_t edge = scanned_ - kWindow + static_cast<size_t>(std::countr_zero(edges_));
    edges_ &= edges_ - 1;
    return edge;
  }

  // A bit for each byte of the window that is in the text and is not white space.
  static uint64_t LettersAt(std::string_view text, size_t start) {
    const size_t size = std::min(kWindow, text.size() - start);
    uint64_t letters = 0;
#ifdef __SSE2__
    if (text.size() >= 16) {
      // A load that would pass the end is moved back, so that there is no branch on the size.
#pragma GCC unroll 4
      for (size_t i = 0; i < kWindow; i += 16) {
        const size_t from = std::min(start + i, text.size() - 16);
        const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + from));
        const __m128i control = _mm_sub_epi8(bytes, _mm_set1_epi8('\t'));
        const __m128i is_control = _mm_cmpeq_epi8(_mm_min_epu8(control, _mm_set1_epi8(4)), control);
        const __m128i is_space = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(' '));
        const auto white =
            static_cast<uint64_t>(_mm_movemask_epi8(_mm_or_si128(is_control, is_space)));
        letters |= (white ^ 0xFFFF) >> (start + i - from) << i;
      }
      return letters;
    }
#endif
    for (size_t i = 0; i < size; ++i) {
      const char c = text[start + i];
      letters |= uint64_t{c != ' ' && (c < '\t' || c > '\r')} << i;
    }
    return letters;
  }

  std::string_view text_;
  std::string_view word_;
  size_t scanned_ = 0;
  uint64_t edges_ = 0;
  uint64_t in_word_ = 0;
};

}  // namespace mr
