#include "proptests/programs/program.hpp"

#include <algorithm>
#include <array>

#include "proptests/report/text.hpp"

namespace tidypool::programs {
namespace {

constexpr int actors = actor_of(max_tasks);

struct field {
  int setup::* member;
  int values;
};

constexpr auto fields = std::to_array<field>({{&setup::extra_workers, max_workers},
                                              {&setup::lazy_workers, max_workers + 1},
                                              {&setup::queue, 4},
                                              {&setup::policy, 5},
                                              {&setup::keep_alive, 3},
                                              {&setup::core_timeout, 2},
                                              {&setup::grow_first, 2},
                                              {&setup::failing_starts, 256},
                                              {&setup::hooks, 2},
                                              {&setup::warm, 2},
                                              {&setup::lingers, 2}});

constexpr auto action_names = std::to_array<std::string_view>({"execute",
                                                               "try_execute",
                                                               "submit",
                                                               "remove",
                                                               "cancel",
                                                               "interrupt",
                                                               "get",
                                                               "wait_at",
                                                               "open",
                                                               "await_termination",
                                                               "wait_idle",
                                                               "resize",
                                                               "set_core_timeout",
                                                               "shutdown",
                                                               "shutdown_now",
                                                               "prestart_one",
                                                               "prestart_all",
                                                               "stats",
                                                               "sleep",
                                                               "interrupt_self",
                                                               "throw"});

bool is_valid(const step& s) {
  if (s.actor >= actors || s.what > action::throw_error) return false;
  if (s.what <= action::get) return s.argument < max_tasks;
  if (s.what <= action::open) return s.argument < max_gates;
  if (s.what == action::resize) {
    return max_of(s.argument) <= max_workers && core_of(s.argument) <= max_of(s.argument);
  }
  return s.argument <= (s.what <= action::set_core_timeout ? 1 : 0);
}

// Leaves out the steps of the tasks that nobody submits.
program pruned(program p) {
  const auto is_submitted = [&](int actor) {
    return std::ranges::any_of(
        p.steps, [&](const step& s) { return submits(s.what) && actor_of(s.argument) == actor; });
  };
  for (int actor = max_threads; actor < actors; ++actor) {
    if (!is_submitted(actor)) std::erase_if(p.steps, [&](step s) { return s.actor == actor; });
  }
  return p;
}

std::string describe(const setup& s) {
  constexpr std::array policies{"abort", "caller_runs", "discard", "discard_oldest", "block"};
  std::vector<std::string> parts{"core " + std::to_string(s.core_size()),
                                 "max " + std::to_string(s.max_size())};
  if (s.queue != 0) parts.push_back("capacity " + std::to_string(s.queue - 1));
  if (s.policy != 0) parts.emplace_back(policies.at(s.policy));
  if (s.keep_alive != 0) parts.emplace_back(s.keep_alive == 1 ? "keep_alive tick" : "keep_alive 0");
  if (s.core_timeout != 0) parts.emplace_back("core_timeout");
  if (s.grow_first != 0) parts.emplace_back("grow_first");
  for (int call = 0; (s.failing_starts >> call) != 0; ++call) {
    if ((s.failing_starts >> call & 1) != 0) {
      parts.push_back("start " + std::to_string(call + 1) + " fails");
    }
  }
  if (s.hooks != 0) parts.emplace_back("hooks");
  if (s.warm != 0) parts.emplace_back("prestarted");
  if (s.lingers != 0) parts.emplace_back("destroyed at rest");
  return text::joined(parts);
}

}  // namespace

std::string encode(const program& p) {
  std::string bytes;
  const auto put = [&](auto value) { bytes += static_cast<char>(value); };
  for (const field& each : fields) put(p.setup.*each.member);
  for (const step& each : p.steps) {
    put(each.what);
    put(each.actor << 4 | each.argument);
  }
  return bytes;
}

std::optional<program> decode(std::string_view bytes) {
  if (bytes.size() < fields.size() || (bytes.size() - fields.size()) % 2 != 0) return {};
  std::size_t at = 0;
  const auto next = [&] { return static_cast<std::uint8_t>(bytes[at++]); };
  program p;
  for (const field& each : fields) {
    p.setup.*each.member = next();
    if (p.setup.*each.member >= each.values) return {};
  }
  while (at < bytes.size()) {
    const auto what = static_cast<action>(next());
    const int rest = next();
    p.steps.push_back({.actor = rest >> 4, .what = what, .argument = rest & 15});
  }
  if (p.setup.core_size() < 0 || !std::ranges::all_of(p.steps, is_valid)) return {};
  return p;
}

std::vector<program> smaller(const program& p) {
  std::vector<program> found;
  const auto offer = [&](auto cut) {
    program less = p;
    cut(less);
    less = pruned(std::move(less));
    const bool is_new = less != p && std::ranges::count(found, less) == 0;
    if (is_new && less.setup.core_size() >= 0) found.push_back(std::move(less));
  };
  for (int actor = 0; actor < actors; ++actor) {
    offer([&](program& q) { std::erase_if(q.steps, [&](step s) { return s.actor == actor; }); });
  }
  for (auto i = std::ssize(p.steps) - 1; i >= 0; --i) {
    offer([&](program& q) { q.steps.erase(q.steps.begin() + i); });
  }
  for (const field& each : fields) offer([&](program& q) { q.setup.*each.member = 0; });
  offer([](program& q) { q.setup.failing_starts &= q.setup.failing_starts - 1; });
  offer([](program& q) { q.setup.failing_starts &= -q.setup.failing_starts; });
  offer([](program& q) {
    q.setup.extra_workers = std::max(q.setup.extra_workers - 1, 0);
    q.setup.lazy_workers = std::min(q.setup.lazy_workers, q.setup.max_size());
  });
  for (std::size_t i = 0; i < p.steps.size(); ++i) {
    if (submits(p.steps[i].what)) offer([&](program& q) { q.steps[i].what = action::execute; });
  }
  return found;
}

std::string describe(const step& s) {
  std::string argument;
  if (s.what == action::resize) {
    argument = std::to_string(core_of(s.argument)) + ", " + std::to_string(max_of(s.argument));
  } else if (s.what == action::await_termination || s.what == action::wait_idle) {
    argument = s.argument != 0 ? "tick" : "";
  } else if (s.what == action::wait_at || s.what == action::open) {
    argument = "gate " + std::to_string(s.argument);
  } else if (s.what <= action::set_core_timeout) {
    argument = std::to_string(s.argument);
  }
  return std::string(action_names.at(static_cast<std::size_t>(s.what))) + '(' + argument + ')';
}

std::string describe(const program& p) {
  std::vector<std::string> parts{describe(p.setup)};
  char thread = 'B';  // A is the one that starts the others.
  for (int actor = 0; actor < actors; ++actor) {
    std::vector<std::string> script;
    for (const step& each : p.steps) {
      if (each.actor == actor) script.push_back(describe(each));
    }
    if (script.empty()) continue;
    const std::string who = actor < max_threads ? std::string(1, thread++)
                                                : "task " + std::to_string(actor - max_threads);
    parts.push_back(who + ": " + text::joined(script));
  }
  return text::joined(parts, "; ");
}

}  // namespace tidypool::programs
