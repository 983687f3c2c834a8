#pragma once

#include <cstddef>
#include <utility>

namespace millrace {

inline constexpr size_t kCacheLineBytes = 64;

// Zeroed memory straight from the kernel, with kSlack on both sides. A page costs nothing until it
// is touched, and all of them go back when this does.
class Pages {
 public:
  // Huge pages spare most page faults and TLB misses, but are touched 2 MiB at a time.
  enum class Size { kSmall, kHuge };
  static constexpr size_t kHugeBytes = size_t{2} << 20;

  Pages() = default;
  Pages(size_t bytes, Size page_size);
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept;
  ~Pages();

  char* data() const { return data_; }
  size_t size() const { return size_; }
  // Gives the pages back. They read as zeros when they are next touched.
  void Release();
  // The same for some. REQUIRES: `offset` is a multiple of kHugeBytes, and the size is kHuge.
  void Release(size_t offset, size_t bytes);

 private:
  void* mapping_ = nullptr;
  size_t mapped_bytes_ = 0;
  char* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace millrace
