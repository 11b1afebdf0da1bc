#include <tidypool/check/report.hpp>

#include <ostream>

namespace tidypool::check {

std::string_view to_string(verdict value) {
  if (value == verdict::pass) return "pass";
  return value == verdict::fail ? "fail" : "undecided";
}

std::ostream& operator<<(std::ostream& out, verdict value) { return out << to_string(value); }

std::ostream& operator<<(std::ostream& out, const report& value) { return out << value.text; }

}  // namespace tidypool::check
