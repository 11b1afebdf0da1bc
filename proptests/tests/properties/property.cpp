#include "proptests/tests/properties/property.hpp"

#include <rapidcheck.h>

#include <cstdlib>
#include <stdexcept>

#include "proptests/pools/program/generate.hpp"
#include "proptests/pools/program/shrink.hpp"
#include "proptests/pools/schedules/explore.hpp"

namespace tidypool::harness {

void showValue(const program& shown, std::ostream& out) { out << describe(shown); }

namespace {

constexpr std::uint64_t schedules_each = 100;

// Cutting steps shrinks a program far better than lowering the numbers that it was drawn from.
rc::Gen<program> any_program() {
  const auto below = [](count bound) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<count>(0, bound));
  };
  return rc::gen::shrink(
      rc::gen::noShrink(rc::gen::exec([=] { return pool_program(below, below(8) == 7); })),
      [](const program& p) {
        std::vector<program> cuts;
        any_cut(p, [&](const program& less) { return cuts.push_back(less), false; });
        return rc::seq::fromContainer(std::move(cuts));
      });
}

}  // namespace

std::optional<counterexample> check_property(std::uint64_t schedules) {
  const std::string defaults = "seed=1 max_success=" + std::to_string(schedules / schedules_each);
  setenv("RC_PARAMS", defaults.c_str(), /*overwrite=*/0);
  std::optional<counterexample> least;
  const bool held = rc::check("the pool keeps every promise", [&] {
    const program script = *any_program();
    const auto seed = *rc::gen::noShrink(rc::gen::arbitrary<std::uint16_t>());
    const check::report found =
        as_report(explore_pool(script, {.seed = seed, .schedules = schedules_each}));
    if (found.passed()) return;
    least = {script, found};
    RC_FAIL(found.text);
  });
  if (!held && !least) throw std::runtime_error("RapidCheck failed without a counterexample");
  return least;
}

}  // namespace tidypool::harness
