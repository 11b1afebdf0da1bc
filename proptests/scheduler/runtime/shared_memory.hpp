#pragma once

// Memory that child processes share, and that no schedule's end takes back.

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>

namespace tidypool::scheduler {

/// A list that needs no heap. It drops what does not fit.
template <class T, std::size_t Capacity>
struct fixed_list {
  std::size_t size;
  T items[Capacity];

  void clear() { size = 0; }
  std::size_t room() const { return Capacity - size; }
  void add(const T& item) {
    if (size < Capacity) items[size++] = item;
  }
  void append(std::span<const T> more) {
    const std::size_t count = std::min(more.size(), room());
    std::copy_n(more.data(), count, items + size);
    size += count;
  }
  std::span<const T> view() const { return {items, size}; }
  std::string_view text() const { return {items, size}; }
};

struct unmap {
  std::size_t size;
  void operator()(void* memory) const { munmap(memory, size); }
};

template <class T>
using shared_memory = std::unique_ptr<T, unmap>;

/// A zeroed T, at the start of `size` bytes. Only the pages that are written take memory.
template <class T>
shared_memory<T> make_shared_memory(std::size_t size = sizeof(T)) {
  static_assert(std::is_trivial_v<T>);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return shared_memory<T>(static_cast<T*>(memory), {size});
}

/// A T that every child process shares, and whose first argument is a heap that they share too.
template <class T, class... Arguments>
std::shared_ptr<T> make_with_shared_heap(std::size_t heap_size, Arguments&&... arguments) {
  using heap = std::pmr::monotonic_buffer_resource;
  const std::shared_ptr<char> memory = make_shared_memory<char>(sizeof(heap) + heap_size);
  heap& own = *new (memory.get())
                  heap(memory.get() + sizeof(heap), heap_size, std::pmr::null_memory_resource());
  void* const place = own.allocate(sizeof(T), alignof(T));
  return {memory, new (place) T(own, std::forward<Arguments>(arguments)...)};
}

}  // namespace tidypool::scheduler
