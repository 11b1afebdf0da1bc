#include "proptests/scheduler/search.hpp"

#include <algorithm>
#include <iostream>
#include <stdexcept>

#include "proptests/scheduler/patching/patches.hpp"
#include "proptests/scheduler/process/process_state.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/search/fresh_search.hpp"
#include "proptests/scheduler/search/from_token.hpp"

namespace tidypool::scheduler {
namespace {

setup setup_of(const check::settings& settings) {
  const unsigned modes =
      (settings.early_timeouts ? 0U : no_early_timeouts) |
      (settings.inline_atomics ? 0U : no_inline_atomics) |
      (settings.background_threads ? background_threads : 0U) |
      (settings.memory == check::memory_model::sequential ? sequential : 0U) |
      (std::ranges::count(settings.ignore, "data_race") != 0 ? ignores_races : 0U) |
      (std::ranges::count(settings.ignore, "destroyed_in_use") != 0 ? ignores_destruction : 0U);
  return setup{.modes = modes,
               .patience = settings.patience,
               .epochs = present_epochs(),
               .fibers = settings.thread_switch == check::thread_switch::fibers}
      .with_limit(std::min(settings.step_limit, every_step / 16));
}

}  // namespace

result search(const job& work, const check::settings& settings) {
  if (engine::active != nullptr) throw std::logic_error("a body cannot start a search of its own");
  const auto [index, count] = settings.shard;
  if (count == 0 || index > count) {
    throw std::invalid_argument("shard " + std::to_string(index) + '/' + std::to_string(count) +
                                " does not exist");
  }
  std::cout.flush();
  std::optional<patching::prepared> patches;
  if (settings.inline_atomics) patches.emplace(under_debugger());
  runner run{work, setup_of(settings)};
  run.setup.is_exhaustive =
      settings.strategy == check::strategy::exhaustive && settings.replay.empty();
  run.setup.strategy_for_child = strategy_for_child;
  if (work.is_whole_program) run.setup = run.setup.for_whole_program();
  return settings.replay.empty() ? search_afresh(run, settings) : search_from_token(run, settings);
}

}  // namespace tidypool::scheduler

// NOLINTNEXTLINE(performance-unnecessary-value-param): callers pass temporaries.
tidypool::check::report tidypool::check::explore(std::function<void()> body, settings chosen) {
  const scheduler::job work{.body = [&](std::string_view) { body(); }};
  const auto check = [&](const settings& how) { return scheduler::search(work, how); };
  return as_report(scheduler::under_environment(std::move(chosen), check));
}
