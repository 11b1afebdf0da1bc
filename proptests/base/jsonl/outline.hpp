// Where the parts of a JSON text lie. The library says whether the text is valid and what a string
// or a number means; it has no way to pass over a part without building it.
#pragma once

#include <cstddef>
#include <string_view>

namespace tidypool::jsonl {

/// The text need not be valid.
bool nests_deeper_than(std::size_t limit, std::string_view text);

/// A valid text, without its byte-order mark and the space around it.
std::string_view trimmed(std::string_view text);

/// Steps through the fields of a valid object, or the elements of a valid array.
class outline {
 public:
  explicit outline(std::string_view whole) : text_(whole) {}

  /// False if there is no more.
  bool next();

  std::string_view key;  // With its quotes. Empty in an array.
  std::string_view content;

 private:
  std::string_view take();

  std::string_view text_;
  std::size_t at_ = 1;
};

}  // namespace tidypool::jsonl
