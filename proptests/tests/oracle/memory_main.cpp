// The last stage: the exhaustive search with MEMORY, and the verdict. Its arguments are the number
// of programs to expect, and a fault to plant.

#include <algorithm>
#include <iterator>
#include <string>

#include "proptests/tests/oracle/searching.hpp"

namespace tidypool::reality {
namespace {

outcomes without(const outcomes& all, const outcomes& some) {
  outcomes rest;
  std::ranges::set_difference(all, some, std::inserter(rest, rest.end()));
  return rest;
}

/// Two preemptions are exhausted. More are tried only for what those have not shown.
sighting search_with_memory(const program& code, const record& line, std::string_view fault) {
  sighting shown = search(code, {.preemptions = 2, .planted_fault = fault});
  outcomes real = line.plain.seen;
  real.insert(line.sanitized.seen.begin(), line.sanitized.seen.end());
  real.insert(line.sanitized_search.seen.begin(), line.sanitized_search.seen.end());
  const outcomes missing = without(real, shown.seen);
  if (shown.race || shown.went_wrong || missing.empty()) return shown;

  sighting deeper =
      search(code, {.preemptions = ample_preemptions, .enough = &missing, .planted_fault = fault});
  deeper.seen.merge(shown.seen);
  return deeper;
}

/// The sanitizer's own atomics may read an old value on real threads, and never do in its search.
bool sanitized_search_misses_an_outcome(const program& code, const record& line) {
  const outcomes missing = without(line.sanitized.seen, line.sanitized_search.seen);
  if (!line.compares_outcomes || !line.sanitized_search.is_made || missing.empty() ||
      line.sanitized_search.race)
    return false;
  const sighting sequential = search(code, {.preemptions = ample_preemptions,
                                            .enough = &missing,
                                            .memory = check::memory_model::sequential});
  return without(missing, sequential.seen) != missing;
}

const char* difference(const program& code, const record& line, const sighting& memory) {
  const auto& [seed, plain, sanitized, sanitized_search, compares_outcomes] = line;
  if (sanitized_search.went_wrong || memory.went_wrong) return "a search went wrong";
  if (code.is_race_free && sanitized.race)
    return "the generator is wrong: it races on real threads";
  if (code.is_race_free && sanitized_search.race) return "a false alarm under the sanitizer";
  if (code.is_race_free && memory.race) return "a false alarm with MEMORY";
  if (sanitized.race && sanitized_search.is_made && !sanitized_search.race)
    return "a race is hidden under the sanitizer";
  if ((sanitized.race || sanitized_search.race) && !memory.race)
    return "a race is hidden from MEMORY";
  if (sanitized_search_misses_an_outcome(code, line))
    return "an outcome is missed under the sanitizer";
  for (const sighting* other : {&plain, &sanitized, &sanitized_search}) {
    if (!memory.race && !without(other->seen, memory.seen).empty())
      return "an outcome is missed with MEMORY";
  }
  return nullptr;
}

}  // namespace
}  // namespace tidypool::reality

int main(int count, char** arguments) {
  using namespace tidypool::reality;
  if (count < 2) return 2;
  std::uint64_t programs = 0, race_free = 0, real_races = 0, several = 0, differences = 0;
  for (record line; std::cin >> line; ++programs) {
    const program code = generate(line.seed);
    const sighting memory = search_with_memory(code, line, count > 2 ? arguments[2] : "");
    race_free += code.is_race_free ? 1 : 0;
    real_races += line.sanitized.race ? 1 : 0;
    several += !memory.race && line.plain.seen.size() > 1 ? 1 : 0;
    if (const char* const what = difference(code, line, memory)) {
      ++differences;
      std::cout << "program " << line.seed << ": " << what << '\n' << code.text() << std::flush;
    }
  }
  std::cout << programs << " programs: " << race_free << " are race-free by construction, "
            << real_races << " raced on real threads, and " << several
            << " others had several outcomes there. MEMORY ran " << schedules_searched
            << " schedules. Differences: " << differences << ".\n";
  return differences == 0 && programs == std::stoull(arguments[1]) ? 0 : 1;
}
