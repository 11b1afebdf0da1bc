#include "proptests/base/jsonl/outline.hpp"

namespace tidypool::jsonl {
namespace {

bool opens(char mark) { return mark == '[' || mark == '{'; }
bool closes(char mark) { return mark == ']' || mark == '}'; }

bool separates(char mark) {
  return mark == ',' || mark == ':' || mark == ' ' || mark == '\t' || mark == '\r' || mark == '\n';
}

// The place after one character, or after the whole of a string that begins there.
std::size_t step_over(std::string_view text, std::size_t at) {
  if (text[at++] != '"') return at;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

}  // namespace

bool nests_deeper_than(std::size_t limit, std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size() && depth <= limit; at = step_over(text, at)) {
    if (opens(text[at])) ++depth;
    if (closes(text[at]) && depth > 0) --depth;
  }
  return depth > limit;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(text.find_first_not_of(" \t\r\n\xEF\xBB\xBF"));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

bool outline::next() {
  if (text_[0] == '{') key = take();
  content = take();
  return !content.empty();
}

// The next key or value, or nothing at the closing bracket.
std::string_view outline::take() {
  while (separates(text_[at_])) ++at_;
  const std::size_t first = at_;
  for (std::size_t depth = 0; depth > 0 || !(separates(text_[at_]) || closes(text_[at_]));) {
    if (opens(text_[at_])) ++depth;
    if (closes(text_[at_])) --depth;
    at_ = step_over(text_, at_);
  }
  return text_.substr(first, at_ - first);
}

}  // namespace tidypool::jsonl
