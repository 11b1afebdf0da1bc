#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace tidypool::text {

/// Whether the file descriptor is a terminal that understands escape sequences.
bool is_terminal(int descriptor);

/// A line on standard error that rewrites itself, and is erased at the end. It prints nothing
/// unless standard error is a terminal.
class progress {
 public:
  explicit progress(std::string activity);
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress();

  /// Cheap enough to call for every item. A `total` of 0 means that it is not known.
  void update(std::uint64_t done, std::uint64_t total = 0);
  /// The same, for what is more than a count.
  void show(const std::function<std::string()>& standing);

 private:
  std::string activity_;
  bool visible_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace tidypool::text
