#include <tidypool/check/report.hpp>

#include <algorithm>
#include <ostream>

#include "proptests/base/verdicts.hpp"

namespace tidypool::check {

std::string_view to_string(verdict value) {
  if (value == verdict::pass) return "pass";
  return value == verdict::fail ? "fail" : "undecided";
}

std::ostream& operator<<(std::ostream& out, verdict value) { return out << to_string(value); }

std::ostream& operator<<(std::ostream& out, const report& value) { return out << value.text; }

}  // namespace tidypool::check

namespace tidypool::text {

using check::verdict;

std::string verdict_word(verdict value) {
  return value == verdict::pass ? "PASS" : value == verdict::fail ? "FAIL" : "UNDECIDED";
}

verdict worse(verdict one, verdict other) {
  return one == verdict::fail || other == verdict::pass ? one : other;
}

bool add_new(std::vector<std::string>& names, const std::vector<std::string>& more) {
  const std::size_t known = names.size();
  for (const std::string& name : more) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names.size() > known;
}

}  // namespace tidypool::text
