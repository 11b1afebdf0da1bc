#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <string>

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

  const int descriptor = memfd_create("tidypool", MFD_CLOEXEC);
};

}  // namespace tidypool::scheduler
