#include "engine/pages.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

#include "mr/internal/record.h"

namespace millrace {

Pages::Pages(size_t bytes, Size page_size) : size_(bytes) {
  using mr::internal::kSlack;
  const size_t alignment = page_size == Size::kHuge ? kHugeBytes : kSlack;
  bytes = (bytes + alignment - 1) / alignment * alignment;
  mapped_bytes_ = alignment + bytes + 2 * kSlack;
  mapping_ = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  data_ =
      static_cast<char*>(mapping_) + alignment - reinterpret_cast<uintptr_t>(mapping_) % alignment;
  if (page_size == Size::kHuge) madvise(data_, bytes, MADV_HUGEPAGE);  // Only a hint.
}

Pages& Pages::operator=(Pages&& other) noexcept {
  std::swap(mapping_, other.mapping_);
  std::swap(mapped_bytes_, other.mapped_bytes_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

void Pages::Release() { madvise(mapping_, mapped_bytes_, MADV_DONTNEED); }

void Pages::Release(size_t offset, size_t bytes) { madvise(data_ + offset, bytes, MADV_DONTNEED); }

Pages::~Pages() {
  if (mapping_ != nullptr) munmap(mapping_, mapped_bytes_);
}

}  // namespace millrace
