#include "proptests/tests/oracle/vocabulary.hpp"

namespace tidypool::reality {
namespace {

void append(std::vector<step>& steps, const std::vector<step>& more) {
  steps.insert(steps.end(), more.begin(), more.end());
}

step unless_barred(const step& guarded) {
  return {guarded.text, [act = guarded.act](actor& self) {
            self.sees(self.is_barred ? 1 : 0);
            if (!self.is_barred) act(self);
          }};
}

/// The last of a side's steps also lifts the bar, for what comes next.
void add_side(std::vector<step>& steps, const std::vector<step>& before, const step& access,
              const std::vector<step>& after) {
  append(steps, before);
  steps.push_back(unless_barred(access));
  append(steps, after);
  steps.back().act = [act = steps.back().act](actor& self) { act(self), self.is_barred = false; };
}

}  // namespace

// Every thread comes to the orderings in the same order, so no program can deadlock. It has at most
// one flaw, since a search stops at its first race, and that must not stand in for a hidden one.
program generate(std::uint64_t seed) {
  draft code(seed);
  code.objects = code.among({program::home::statics, program::home::heap, program::home::stack});
  code.is_race_free = code.one_in(2);
  const std::size_t threads = code.one_in(8) ? 3 : 2,
                    conflicts = threads == 3 || code.one_in(8) ? 2 : 1;
  code.threads.resize(threads);

  const std::size_t flawed = code.is_race_free ? conflicts : code.below(conflicts);
  for (std::size_t number = 0; number < conflicts; ++number) {
    const std::size_t one = code.below(threads),
                      other = (one + 1 + code.below(threads - 1)) % threads;
    const ordering around = draw_ordering(code, number == flawed);
    const conflict between = draw_conflict(code, around);
    add_side(code.threads[one], around.before_first, between.first, around.after_first);
    add_side(code.threads[other], around.before_second, between.second, around.after_second);
  }

  const aside_source aside = draw_asides(code);
  bool has_an_aside = false;
  for (std::vector<step>& steps : code.threads) {
    for (std::size_t count = conflicts == 1 ? code.among({1, 1, 1, 2}) : code.below(2); count > 0;
         --count) {
      const std::vector<step> more = aside();
      has_an_aside |= !more.empty();
      // Most go between an access and its ordering, which is where they could hide a race.
      const std::size_t place = code.one_in(3) || steps.empty() ? code.below(steps.size() + 1) : 1;
      steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(place), more.begin(), more.end());
    }
  }
  code.asks_the_kernel &= has_an_aside;
  return static_cast<program&&>(code);
}

}  // namespace tidypool::reality
