#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "proptests/base/jsonl/value.hpp"

namespace tidypool::jsonl {

inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

/// Reads JSON Lines an object at a time, holding one line in memory. It accepts a byte-order mark,
/// CRLF, blank lines and a last line with no newline. Every failure is an `input_error`.
class reader {
 public:
  /// Opens a file; "-" is standard input.
  explicit reader(const std::string& path);
  /// Reads `text`, and calls it `name` in messages.
  reader(std::string name, std::string_view text);
  reader(const reader&) = delete;
  reader& operator=(const reader&) = delete;
  ~reader();

  /// The next object, or nothing at the end. It waits for no more input than that object's line.
  std::optional<value> next();

  /// As `next`, but unparsed, for a caller that outlives a bad line. Valid until the next call.
  std::optional<std::string_view> next_text();

  const std::string& name() const { return name_; }
  /// The number of the line that was read last.
  std::uint64_t line() const { return line_; }

 private:
  std::optional<std::string_view> next_line();
  bool refill();
  [[noreturn]] void fail(const std::string& problem) const;

  std::string name_;
  int descriptor_ = -1;
  std::string buffer_;
  std::size_t start_ = 0;  // Of the unread part of the buffer.
  std::uint64_t line_ = 0;
};

}  // namespace tidypool::jsonl
