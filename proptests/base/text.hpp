#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tidypool::text {

/// No line of a timeline or a table is wider.
inline constexpr std::size_t page_width = 100;

/// Makes somebody else's text one harmless line: control characters, direction overrides and bytes
/// that are not UTF-8 become `\xNN`. Applying it twice changes nothing more.
std::string printable(std::string_view raw);

/// As `printable`, but keeps the line breaks.
std::string printable_lines(std::string_view raw);

/// The same as `printable_lines`, and also harmless in HTML or XML.
std::string as_html(std::string_view raw, std::string_view markup = "<>&\"'");

/// One line that a shell reads as those words.
std::string for_shell(const std::vector<std::string>& words);

/// How many characters a UTF-8 text has.
std::size_t width(std::string_view utf8);

/// At most `limit` characters, ending in "..." if some were left out.
std::string clipped(std::string_view utf8, std::size_t limit);

/// Breaks a line at spaces, or inside a word that is too long, into at least one line.
std::vector<std::string> wrapped(std::string_view utf8, std::size_t limit);

/// Printable lines that keep within the page: one after `first`, and the others after `rest`.
std::string paragraph(std::string_view raw, std::string_view first = "  ",
                      std::string_view rest = "    ");

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// 6501 as "6,501".
std::string grouped(std::uint64_t number);

/// "1 step", "6,501 steps".
std::string counted(std::uint64_t number, std::string_view noun);

/// Whether it is decimal digits alone, and they fit.
bool read_number(std::string_view digits, auto& into) {
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), into);
  return error == std::errc() && end == digits.data() + digits.size();
}

}  // namespace tidypool::text
