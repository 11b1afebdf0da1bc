#include "proptests/base/text.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

namespace tidypool::text {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

bool is_harmless(char32_t code) {
  const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  const bool not_a_character =
      (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
  return !control && !reorders && !not_a_character;
}

// The length in bytes of the first character, or 0 if it is malformed or harmful.
std::size_t harmless_prefix(std::string_view raw) {
  const auto lead = static_cast<unsigned char>(raw.front());
  if (lead < 0x80) return is_harmless(lead) ? 1 : 0;
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead > 0xF4 || raw.size() < length) return 0;
  char32_t code = lead & (0x7FU >> length);
  for (const char byte : raw.substr(1, length - 1)) {
    if (!is_continuation(byte)) return 0;
    code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  constexpr char32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
  return code >= least_of_length[length] && is_harmless(code) ? length : 0;
}

// How many bytes the first `characters` characters take.
std::size_t bytes_of(std::string_view utf8, std::size_t characters) {
  std::size_t end = 0;
  for (; end < utf8.size(); ++end) {
    if (!is_continuation(utf8[end]) && characters-- == 0) break;
  }
  return end;
}

}  // namespace

std::string printable(std::string_view raw) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string safe;
  while (!raw.empty()) {
    const std::size_t length = harmless_prefix(raw);
    if (length > 0) {
      safe += raw.substr(0, length);
    } else {
      const auto byte = static_cast<unsigned char>(raw.front());
      safe += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    }
    raw.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

std::string printable_lines(std::string_view raw) {
  std::string safe;
  for (auto end = raw.find('\n'); end != std::string_view::npos; end = raw.find('\n')) {
    safe += printable(raw.substr(0, end)) + '\n';
    raw.remove_prefix(end + 1);
  }
  return safe + printable(raw);
}

std::string as_html(std::string_view raw, std::string_view markup) {
  std::string safe;
  for (const char next : printable_lines(raw)) {
    const bool is_plain = markup.find(next) == std::string_view::npos;
    safe += is_plain ? std::string(1, next) : "&#" + std::to_string(next) + ";";
  }
  return safe;
}

std::string for_shell(const std::vector<std::string>& words) {
  const auto is_plain = [](unsigned char next) {
    return (next < 0x80 && std::isalnum(next) != 0) ||
           std::string_view("_-+=./:,@%").find(static_cast<char>(next)) != std::string_view::npos;
  };
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    // Only $'...' can hold a control character on one harmless line.
    const bool needs_escapes = printable(word) != word;
    std::string inside;
    for (const char next : word) {
      if (next == '\'' && !needs_escapes) inside += "'\\'";
      if (needs_escapes && (next == '\'' || next == '\\')) inside += '\\';
      inside += next;
    }
    const bool is_bare = !word.empty() && std::ranges::all_of(word, is_plain);
    quoted.push_back(is_bare ? word : (needs_escapes ? "$'" : "'") + printable(inside) + '\'');
  }
  return joined(quoted, " ");
}

std::size_t width(std::string_view utf8) {
  return utf8.size() - static_cast<std::size_t>(std::ranges::count_if(utf8, is_continuation));
}

std::string clipped(std::string_view utf8, std::size_t limit) {
  if (bytes_of(utf8, limit) == utf8.size()) return std::string(utf8);
  const std::size_t dots = std::min<std::size_t>(limit, 3);
  return std::string(utf8.substr(0, bytes_of(utf8, limit - dots))).append(dots, '.');
}

std::vector<std::string> wrapped(std::string_view utf8, std::size_t limit) {
  limit = std::max<std::size_t>(limit, 1);
  std::vector<std::string> lines;
  for (auto fits = bytes_of(utf8, limit); fits < utf8.size(); fits = bytes_of(utf8, limit)) {
    const std::size_t space = utf8.substr(0, fits + 1).rfind(' ');
    const bool at_space = space != std::string_view::npos && space > utf8.find_first_not_of(' ');
    lines.emplace_back(utf8.substr(0, at_space ? space : fits));
    utf8.remove_prefix(at_space ? space + 1 : fits);
  }
  if (lines.empty() || !utf8.empty()) lines.emplace_back(utf8);
  return lines;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string whole;
  for (const std::string& part : parts) {
    if (&part != &parts.front()) whole += separator;
    whole += part;
  }
  return whole;
}

std::string paragraph(std::string_view raw, std::string_view first, std::string_view rest) {
  std::string page;
  std::istringstream lines(printable_lines(raw));
  for (std::string line; std::getline(lines, line);) {
    for (const std::string& piece : wrapped(line, page_width - rest.size())) {
      page.append(page.empty() ? first : rest).append(piece).append("\n");
    }
  }
  return page;
}

std::string grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return grouped(number).append(" ").append(noun).append(number == 1 ? "" : "s");
}

}  // namespace tidypool::text
