#pragma once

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

/// The same as `printable_lines`, and also harmless in HTML.
std::string as_html(std::string_view raw);

/// One line that a shell reads as those words.
std::string for_shell(const std::vector<std::string>& words);

/// How many characters a UTF-8 text has.
std::size_t width(std::string_view utf8);

/// At most `limit` characters, ending in "..." if some were left out.
std::string clipped(std::string_view utf8, std::size_t limit);

/// Breaks a line at spaces, or inside a word that is too long, into at least one line.
std::vector<std::string> wrapped(std::string_view utf8, std::size_t limit);

/// Indented by two, and by four where it wraps.
std::string paragraph(std::string_view line);

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// 6501 as "6,501".
std::string grouped(std::uint64_t number);

/// "1 step", "6,501 steps".
std::string counted(std::uint64_t number, std::string_view noun);

}  // namespace tidypool::text
