#include "proptests/lockstep/shrink.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "proptests/lockstep/encode.hpp"
#include "proptests/lockstep/generate.hpp"
#include "proptests/report/progress.hpp"

namespace tidypool::lockstep {
namespace {

constexpr seconds shrinking_budget{45};

// Any difference may stand for another, but a breakdown only for one of its kind.
bool is_alike(const failure& one, const failure& other) {
  return one.trouble.empty() ? other.trouble.empty() : one.broken == other.broken;
}

scenario without_steps(scenario whole, std::size_t first, std::size_t length) {
  const auto begin = whole.steps.begin() + static_cast<std::ptrdiff_t>(first);
  whole.steps.erase(begin, begin + std::min<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(length),
                                                            whole.steps.end() - begin));
  return whole;
}

// Aims each `finish` whose task is no longer running at one that is, where otherwise it is dropped.
scenario retargeted(scenario whole) {
  oracle model(whole.config);
  for (step& next : whole.steps) {
    const tasks& running = model.pool()->running;
    if (next.op == op::finish && model.objection_to(next) && !running.empty()) {
      next.task = running.front();
    }
    if (!model.objection_to(next)) model.take(next);
  }
  return whole;
}

scenario renumbered(scenario whole) {
  std::map<task, task> numbers;
  for (step& next : whole.steps) {
    if (!names_task(next.op)) continue;
    next.task = numbers.try_emplace(next.task, std::ssize(numbers) + 1).first->second;
  }
  return whole;
}

std::vector<config> plainer_configs(const config& now) {
  std::vector<config> all;
  const auto add = [&](bool applies, auto change) {
    if (applies) change(all.emplace_back(now));
  };
  const auto cap_sizes = [](count most) {
    return [most](config& c) {
      c.max_size = most;
      c.core_size = std::min(c.core_size, most);
    };
  };
  add(now.max_size > 2, cap_sizes(1));
  add(now.max_size > 1, cap_sizes(now.max_size - 1));
  add(now.core_size > 0 && now.max_size > 1, [](config& c) { --c.core_size, --c.max_size; });
  add(now.core_size > 1, [](config& c) { --c.core_size; });
  add(now.queue_capacity.has_value(), [](config& c) { c.queue_capacity.reset(); });
  add(now.queue_capacity > 0, [](config& c) { --*c.queue_capacity; });
  add(now.on_reject != model::policy::abort, [](config& c) { c.on_reject = model::policy::abort; });
  for (bool config::* option : std::initializer_list<bool config::*>{
           &config::core_timeout, &config::grow_first, &config::futures, &config::own_factory}) {
    add(now.*option, [&](config& c) { c.*option = false; });
  }
  return all;
}

std::vector<step> plainer_steps(const step& now) {
  std::vector<step> all;
  if (now.ending != ending::by_return) all.emplace_back(now).ending = ending::by_return;
  if (now.core_size > 0) --all.emplace_back(now).core_size;
  if (now.max_size > 1) --all.emplace_back(now).max_size;
  if (now.op == op::prestart_all) all.emplace_back(now).op = op::prestart_one;
  return all;
}

// The config as the step would leave it.
config with_setting(config settings, const step& setter) {
  if (setter.op == op::set_core_size || setter.op == op::resize) {
    settings.core_size = setter.core_size;
    settings.max_size = std::max(settings.max_size, settings.core_size);
  }
  if (setter.op == op::set_max_size || setter.op == op::resize) {
    settings.max_size = setter.max_size;
    settings.core_size = std::min(settings.core_size, settings.max_size);
  }
  if (setter.op == op::set_core_timeout) settings.core_timeout = setter.on;
  return settings;
}

class shrinker {
 public:
  shrinker(counterexample start, executor& subject, run_settings settings, clock::time_point began)
      : best_(std::move(start)), subject_(subject), settings_(std::move(settings)), began_(began) {}

  counterexample run() {
    while (remove_runs() || simplify_config() || fold_setters() || simplify_steps() ||
           remove_pairs()) {
    }
    adopt(renumbered(best_.scenario));
    return std::move(best_);
  }

  bool has_time() const { return clock::now() - began_ < shrinking_budget; }

 private:
  std::size_t length() const { return best_.scenario.steps.size(); }

  bool adopt(const scenario& draft) {
    if (!has_time() || !may_generate(draft.config, subject_.can())) return false;
    scenario candidate = completed(draft, subject_.can());
    if (!tried_.insert(to_line(candidate)).second) return false;
    progress_.update(tried_.size());
    std::optional<failure> fault = lockstep::run(candidate, subject_, settings_).fault;
    if (!fault || !is_alike(best_.fault, *fault)) return false;
    candidate.steps.resize(fault->step_number);
    best_ = {std::move(candidate), std::move(*fault)};
    return true;
  }

  bool adopt_either(const scenario& draft) { return adopt(draft) || adopt(retargeted(draft)); }

  bool remove_runs() {
    const std::size_t before = length();
    for (std::size_t run = std::max<std::size_t>(before / 2, 1); run > 0; run /= 2) {
      for (std::size_t first = 0; first < length();) {
        if (!adopt_either(without_steps(best_.scenario, first, run))) first += run;
      }
    }
    return length() < before;
  }

  // A smaller pool often fails in the same way only with one task fewer.
  bool simplify_config() {
    for (const config& plainer : plainer_configs(best_.scenario.config)) {
      scenario draft = best_.scenario;
      draft.config = plainer;
      if (adopt_either(draft)) return true;
      for (std::size_t i = 0; i < length(); ++i) {
        if (adopt_either(without_steps(draft, i, 1))) return true;
      }
    }
    return false;
  }

  bool fold_setters() {
    for (std::size_t i = 0; i < length(); ++i) {
      scenario draft = without_steps(best_.scenario, i, 1);
      draft.config = with_setting(draft.config, best_.scenario.steps[i]);
      if (adopt_either(draft)) return true;
    }
    return false;
  }

  bool simplify_steps() {
    for (std::size_t i = 0; i < length(); ++i) {
      for (const step& plainer : plainer_steps(best_.scenario.steps[i])) {
        scenario draft = best_.scenario;
        draft.steps[i] = plainer;
        if (adopt(draft)) return true;
      }
    }
    return false;
  }

  bool remove_pairs() {
    for (std::size_t later = 1; later < length() && has_time(); ++later) {
      const scenario draft = without_steps(best_.scenario, later, 1);
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (adopt_either(without_steps(draft, earlier, 1))) return true;
      }
    }
    return false;
  }

  counterexample best_;
  executor& subject_;
  run_settings settings_;
  clock::time_point began_;
  std::unordered_set<std::string> tried_;
  text::progress progress_{"shrinking"};
};

}  // namespace

shrinking shrink(counterexample original, executor& subject, const run_settings& settings) {
  const auto began = clock::now();
  const auto confirmed = [&](const scenario& candidate) -> std::optional<counterexample> {
    std::optional<failure> fault = run(candidate, subject, settings).fault;
    if (!fault || !is_alike(original.fault, *fault)) return std::nullopt;
    return counterexample{candidate, std::move(*fault)};
  };
  // Every failure of a driver that cannot say "settled" costs a whole wait. So the search is first
  // made in haste, and again at leisure only if haste turns out to have misled it.
  run_settings hasty = settings;
  hasty.settle /= 20;
  if (original.fault.broken.front() == "deadlock") hasty.timeout /= 10;
  shrinker first_try(original, subject, hasty, began);
  const scenario smallest = first_try.run().scenario;
  const bool finished = first_try.has_time();
  if (auto certain = confirmed(smallest)) return {std::move(*certain), true, finished};
  if (!confirmed(original.scenario)) return {.smallest = std::move(original), .repeats = false};
  shrinker second_try(std::move(original), subject, settings, clock::now());
  return {second_try.run(), true, second_try.has_time()};
}

}  // namespace tidypool::lockstep
