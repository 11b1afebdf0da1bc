#pragma once

// POSIX's regular expressions, since <regex> takes long to compile and recurses on long lines.

#include <regex.h>

#include <string>
#include <vector>

namespace tidypool::scheduler {

/// The groups of each match, with the whole match first. `^` and `$` match at each line.
inline std::vector<std::vector<std::string>> all_matches(const std::string& pattern,
                                                         const std::string& text) {
  std::vector<std::vector<std::string>> found;
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NEWLINE) != 0) return found;
  std::vector<regmatch_t> parts(compiled.re_nsub + 1);
  const char* rest = text.c_str();
  for (int flags = 0; regexec(&compiled, rest, parts.size(), parts.data(), flags) == 0;
       flags = REG_NOTBOL) {
    std::vector<std::string>& groups = found.emplace_back();
    for (const auto [start, end] : parts)
      groups.emplace_back(start < 0 ? "" : rest + start, end - start);
    if (parts[0].rm_eo == 0) break;
    rest += parts[0].rm_eo;
  }
  regfree(&compiled);
  return found;
}

}  // namespace tidypool::scheduler
