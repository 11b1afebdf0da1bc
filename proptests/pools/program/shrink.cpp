#include "proptests/pools/program/shrink.hpp"

namespace tidypool::harness {
namespace {

std::vector<config> plainer_configs(const config& now) {
  std::vector<config> all;
  const auto add = [&](bool applies, auto change) {
    if (applies) change(all.emplace_back(now));
  };
  add(now.max_size > 2, [](config& c) { apply({op::set_max_size, 0, 1}, c); });
  add(now.max_size > 1, [](config& c) { apply({op::set_max_size, 0, c.max_size - 1}, c); });
  add(now.core_size > 0 && now.max_size > 1, [](config& c) { --c.core_size, --c.max_size; });
  add(now.core_size > 1, [](config& c) { --c.core_size; });
  add(now.queue_capacity.has_value(), [](config& c) { c.queue_capacity.reset(); });
  add(now.queue_capacity > 0, [](config& c) { --*c.queue_capacity; });
  add(now.on_reject != model::policy::abort, [](config& c) { c.on_reject = model::policy::abort; });
  add(now.keep_alive.has_value(), [](config& c) { c.keep_alive.reset(); });
  add(now.failing_starts != 0, [](config& c) { c.failing_starts &= c.failing_starts - 1; });
  add(now.failing_starts != 0, [](config& c) { c.failing_starts &= -c.failing_starts; });
  std::vector<bool config::*> flags{&config::core_timeout, &config::hooks, &config::warm,
                                    &config::lingers};
  for (const option_flag& each : option_flags) flags.push_back(each.member);
  for (const auto flag : flags) add(now.*flag, [&](config& c) { c.*flag = false; });
  return all;
}

std::vector<step> plainer_steps(const step& now) {
  std::vector<step> all;
  const takes given = info(now.op).takes;
  if (now.ending != ending::by_return) all.emplace_back(now).ending = ending::by_return;
  if (now.parent) all.emplace_back(now).parent.reset();
  if (now.kind != task_kind::plain) all.emplace_back(now).kind = task_kind::plain;
  if (now.kind == task_kind::burst) {
    all.back().value = 0;
    for (count less = now.value / 2; less > 0; less /= 2) all.emplace_back(now).value -= less;
  }
  if (now.handle != handle::receipt) all.emplace_back(now).handle = handle::receipt;
  if ((given == takes::size || given == takes::sizes) && now.value > (now.op == op::set_max_size)) {
    --all.emplace_back(now).value;
  }
  if (now.max_size > std::max<count>(now.value, 1)) --all.emplace_back(now).max_size;
  if (now.op == op::prestart_all) all.emplace_back(now).op = op::prestart_one;
  if (now.op == op::try_submit) all.emplace_back(now).op = op::submit;
  return all;
}

void erase_steps(program& p, std::ptrdiff_t first, std::ptrdiff_t length = 1) {
  p.steps.erase(p.steps.begin() + first,
                p.steps.begin() + std::min(first + length, std::ssize(p.steps)));
}

// Leaves out the steps of the tasks that nobody submits.
void prune(program& p) {
  std::vector<int> submitted;
  for (const step& s : p.steps) {
    if (submits(s.op)) submitted.push_back(actor_of(s.task));
  }
  const auto is_orphan = [&](const step& s) {
    return s.actor > afterwards && std::ranges::count(submitted, s.actor) == 0;
  };
  if (std::erase_if(p.steps, is_orphan) > 0) prune(p);
}

}  // namespace

bool any_cut(const program& p, const cut_judge& take, bool thorough) {
  bool taken = false;
  const auto offer = [&](auto cut) {
    if (taken) return;
    program less = p;
    cut(less);
    prune(less);
    taken = take(less);
  };
  const std::ptrdiff_t length = std::ssize(p.steps), twice = thorough ? length : 0;
  std::map<int, int> actors;  // How many steps each has.
  for (const step& s : p.steps) ++actors[s.actor];

  for (const auto& gone : actors) {
    offer([&](program& q) {
      std::erase_if(q.steps, [&](auto& s) { return s.actor == gone.first; });
    });
  }
  for (auto run = std::max<std::ptrdiff_t>(twice / 2, 1); run > 0; run /= 2) {
    for (std::ptrdiff_t i = 0; i < length; i += run)
      offer([&](auto& q) { erase_steps(q, i, run); });
  }
  for (const config& plainer : plainer_configs(p.config)) {
    offer([&](program& q) { q.config = plainer; });
    // A smaller pool often fails in the same way only with one task fewer.
    for (int i = 0; i < twice; ++i) offer([&](auto& q) { q.config = plainer, erase_steps(q, i); });
  }
  for (int i = 0; i < twice; ++i) {
    offer([&](program& q) { apply(q.steps[i], q.config), erase_steps(q, i); });
  }
  for (int i = 0; i < length; ++i) {
    for (const step& plainer : plainer_steps(p.steps[i]))
      offer([&](auto& q) { q.steps[i] = plainer; });
  }
  for (int thread = 1; thread < max_threads; ++thread) {
    if (!actors.contains(thread)) continue;
    offer([&](program& q) {  // The thread before takes over its steps.
      for (step& s : q.steps) s.actor -= s.actor >= thread && s.actor < afterwards ? 1 : 0;
    });
  }
  // A failure should not seem to need a second thread that submits.
  const auto first = std::ranges::find_if(p.steps, [](const step& s) { return submits(s.op); });
  const auto submits_first = [](const step& s) { return submits(s.op) && s.actor == 0; };
  if (first != p.steps.end() && first->actor < afterwards &&
      std::ranges::none_of(p.steps, submits_first)) {
    offer([&](program& q) {
      for (step& s : q.steps)
        s.actor = s.actor == first->actor ? 0 : s.actor == 0 ? first->actor : s.actor;
    });
  }
  const auto submits_on_thread = [](const step& s) {
    return submits(s.op) && s.actor < afterwards;
  };
  if (std::ranges::any_of(p.steps, [&](auto& s) { return submits_on_thread(s) && s.actor > 0; })) {
    offer([&](program& q) {
      q.steps.clear();
      std::ranges::copy_if(p.steps, std::back_inserter(q.steps), submits_on_thread);
      for (step& s : q.steps) s.actor = 0;
      std::ranges::remove_copy_if(p.steps, std::back_inserter(q.steps), submits_on_thread);
    });
  }
  for (int later = 1; later < twice; ++later) {
    for (int i = 0; i < later; ++i)
      offer([&](auto& q) { erase_steps(q, later), erase_steps(q, i); });
  }
  return taken;
}

program shrink(program start, const cut_judge& still_fails, bool thorough) {
  const auto cut = [&](const program& p, const cut_judge& take) {
    return any_cut(p, take, thorough);
  };
  return search::shrink(std::move(start), cut, still_fails);
}

}  // namespace tidypool::harness
