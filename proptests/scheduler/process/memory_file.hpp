#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "proptests/scheduler/runtime/shared_memory.hpp"

namespace tidypool::scheduler {

/// A file with no name, for a child process to read or write.
class memory_file {
 public:
  memory_file() = default;
  memory_file(const memory_file&) = delete;
  memory_file& operator=(const memory_file&) = delete;
  ~memory_file() { close(descriptor); }

  std::size_t size() const { return std::max<off_t>(lseek(descriptor, 0, SEEK_END), 0); }

  std::string last_bytes(std::size_t most) const {
    std::string last(std::min(size(), most), '\0');
    const auto start = static_cast<off_t>(size() - last.size());
    return pread(descriptor, last.data(), last.size(), start) < 0 ? "" : last;
  }

  /// Makes it a zeroed T, which all who map it share.
  template <class T>
  shared_memory<T> mapped_as() const {
    void* const memory =
        ftruncate(descriptor, sizeof(T)) != 0
            ? MAP_FAILED
            : mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    return shared_memory<T>(static_cast<T*>(memory), {sizeof(T)});
  }

  const int descriptor = memfd_create("tidypool", MFD_CLOEXEC);
};

}  // namespace tidypool::scheduler
