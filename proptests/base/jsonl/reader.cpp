#include "proptests/base/jsonl/reader.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace tidypool::jsonl {

reader::reader(const std::string& path)
    : name_(path == "-" ? "<stdin>" : path),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw input_error(name_ + ": cannot open: " + std::strerror(errno));
}

reader::reader(std::string name, std::string_view text) : name_(std::move(name)), buffer_(text) {}

reader::~reader() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<value> reader::next() {
  const std::optional<std::string_view> text = next_text();
  if (!text) return std::nullopt;
  return value::parse(*text, name_, line_);
}

std::optional<std::string_view> reader::next_text() {
  while (std::optional<std::string_view> text = next_line()) {
    if (text->starts_with("\xFF\xFE") || text->starts_with("\xFE\xFF")) {
      fail("the text is UTF-16; save it as UTF-8");
    }
    // On any line, since files that each have the mark get concatenated.
    if (text->starts_with("\xEF\xBB\xBF")) text->remove_prefix(3);
    if (text->find_first_not_of(" \t\r") == std::string_view::npos) continue;
    if (text->find("}\r{") != std::string_view::npos) fail("lines end in CR; use LF or CRLF");
    return text;
  }
  return std::nullopt;
}

std::optional<std::string_view> reader::next_line() {
  ++line_;
  std::size_t length = 0;
  do {
    length = std::min(buffer_.find('\n', start_ + length), buffer_.size()) - start_;
    if (length > max_line_bytes) {
      fail("the line is longer than " + std::to_string(max_line_bytes >> 20) + " MiB");
    }
  } while (start_ + length == buffer_.size() && refill());
  if (start_ == buffer_.size()) return std::nullopt;
  const std::string_view text = std::string_view(buffer_).substr(start_, length);
  start_ = std::min(start_ + length + 1, buffer_.size());
  return text;
}

bool reader::refill() {
  if (descriptor_ < 0) return false;
  buffer_.erase(0, start_);
  start_ = 0;
  std::array<char, 65536> chunk;
  ssize_t count = 0;
  do {
    count = read(descriptor_, chunk.data(), chunk.size());
  } while (count < 0 && errno == EINTR);
  if (count < 0) throw input_error(name_ + ": cannot read: " + std::strerror(errno));
  buffer_.append(chunk.data(), static_cast<std::size_t>(count));
  if (count == 0) {  // A terminal would give its end of input only once.
    close(descriptor_);
    descriptor_ = -1;
  }
  return count > 0;
}

void reader::fail(const std::string& problem) const {
  throw input_error(name_ + ":" + std::to_string(line_) + ": " + problem);
}

}  // namespace tidypool::jsonl
