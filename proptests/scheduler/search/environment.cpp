// The TIDYPOOL_* variables.

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/text.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::scheduler {
namespace {

using text::read_number;

bool read_strategy(std::string_view word, check::settings& into) {
  const auto is_named = [&](std::string_view name) {
    return std::ranges::equal(word, name, {}, [](unsigned char one) { return std::tolower(one); });
  };
  const auto* const named = std::ranges::find_if(strategy_names, is_named);
  into.strategy = static_cast<check::strategy>(named - strategy_names.begin());
  return named != strategy_names.end();
}

struct variable {
  const char* name;
  const char* expected;
  bool (*read)(std::string_view, check::settings&);
};

constexpr variable variables[] = {
    {"TIDYPOOL_SEED", "a whole number",
     [](auto word, auto& into) { return read_number(word, into.seed); }},
    {"TIDYPOOL_SCHEDULES", "a whole number above 0",
     [](auto word, auto& into) { return read_number(word, into.schedules) && into.schedules > 0; }},
    {"TIDYPOOL_TIME", "a number of seconds",
     [](auto word, auto& into) { return read_time(word, into.time); }},
    {"TIDYPOOL_STRATEGY", "mixed, random, pct, conflicts or exhaustive", read_strategy},
    {"TIDYPOOL_JOBS", "a whole number",
     [](auto word, auto& into) { return read_number(word, into.jobs); }},
    {"TIDYPOOL_SHARD", "I/N with I from 1 to N, such as 2/8",
     [](auto word, auto& into) { return read_shard(word, into.shard); }},
    {"TIDYPOOL_HTML", "a file", [](auto word, auto& into) { return into.html = word, true; }}};

/// An empty value counts as none, as a CI's template may leave it.
std::string_view value_of(const char* name) {
  const char* const raw = std::getenv(name);
  std::string_view value = raw == nullptr ? "" : raw;
  value = value.substr(0, value.find_last_not_of(" \t\r\n") + 1);
  return value.substr(std::min(value.find_first_not_of(" \t"), value.size()));
}

result refusal(const char* name, const char* expected) {
  const std::string found = text::printable(text::clipped(value_of(name), 40));
  return reports::undecided(reports::reason::bad_setting,
                            name + (": expected " + (expected + (", found \"" + found))) + '"');
}

}  // namespace

bool read_shard(std::string_view word, check::shard& part) {
  const std::size_t slash = word.find('/');
  return slash != std::string_view::npos && read_number(word.substr(0, slash), part.index) &&
         read_number(word.substr(slash + 1), part.count) && part.count != 0 &&
         part.index <= part.count;
}

bool read_time(std::string_view word, std::chrono::milliseconds& time) {
  constexpr double longest = 1e8;
  std::istringstream digits{std::string(word)};
  digits.imbue(std::locale::classic());
  double seconds = -1;
  if (!(digits >> seconds) || !digits.eof() || seconds < 0 || seconds > longest) return false;
  time = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  return true;
}

result under_environment(check::settings settings,
                         const std::function<result(const check::settings&)>& check,
                         const reports::audience& reader) {
  std::vector<std::string> applied;
  for (const auto& [name, expected, read] : variables) {
    const std::string_view value = value_of(name);
    if (value.empty()) continue;
    if (!read(value, settings)) return refusal(name, expected);
    applied.push_back(name + ('=' + std::string(value)));
  }

  check::settings replay = settings;
  replay.replay = value_of("TIDYPOOL_REPLAY");
  const bool has_token = !replay.replay.empty();
  if (has_token && !is_token(replay.replay)) return refusal("TIDYPOOL_REPLAY", "a report's token");

  // Only the check that made a token takes the steps that it records, and fails at their end.
  result found = has_token ? check(replay) : result{};
  std::optional<reports::interrupt_catcher> catcher;
  if (found.owns_token && !found.passed()) {
    applied.assign({"TIDYPOOL_REPLAY"});
  } else {
    if (settings.replay.empty()) catcher.emplace();
    found = check(settings);
    if (has_token) {
      found.remarks.emplace_back(
          "TIDYPOOL_REPLAY is another check's token or fails no more, so this check ran as usual.");
    }
  }
  if (!applied.empty()) {
    found.remarks.push_back("The environment overrides the settings: " + text::joined(applied));
  }
  if (const std::string page = settings.html.empty() ? "" : as_page(found, reader); !page.empty()) {
    const bool written = (std::ofstream(settings.html) << page << std::flush).good();
    found.remarks.push_back(written ? "page: " + settings.html
                                    : "The page was not written to " + settings.html + ": " +
                                          std::strerror(errno));
  }
  // The signal was meant to end the caller's program, and only has to wait for the report.
  if (catcher && catcher->has_caught()) {
    std::fflush(nullptr);
    std::fputs(as_text(found, reader).c_str(), stderr);
    catcher.reset();
    std::raise(reports::interrupted());
  }
  return found;
}

}  // namespace tidypool::scheduler
