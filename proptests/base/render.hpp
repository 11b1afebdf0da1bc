#pragma once

// From a result to what people read. The command's JSON and JUnit are in command/output.hpp.

#include <iosfwd>
#include <string>

#include "proptests/base/result.hpp"

namespace tidypool::reports {

/// What the reader can type.
struct audience {
  /// The line that replays a token: what stands before it, and after it.
  std::string before_token, after_token{};
  /// The command's options, and not the fields of `check::settings`.
  bool has_options = true;
};

/// Whoever calls the checker from this program.
audience this_programs_author();

/// "FAIL deadlock: no thread can run", or what a pass covered.
std::string headline(const finding&);
std::string headline(const result&);

/// "schedule 3 of seed 1, shrunk from 3 choices to 1"
std::string in_words(const origin&);
std::string in_words(advice, const audience&);

/// Plain text: a column a thread, with time running down.
std::string as_text(const result&, const audience&);

/// A web page that needs no other file, with the source of each step. Empty if no finding has a
/// schedule to draw.
std::string as_page(const result&, const audience&);

/// The parts of that, for a page of several findings. Both give HTML, and `title` is plain text.
std::string drawing_of(const finding&, const audience&);
std::string whole_page(std::string_view title, const std::string& body);

check::report as_report(const result&, const audience& = this_programs_author());
std::ostream& operator<<(std::ostream&, const result&);

}  // namespace tidypool::reports
