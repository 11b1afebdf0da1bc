#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace tidypool::model {

// The atomic steps of the pool. rules.hpp says what each one does.
enum class rule {
  // A submit: in every state exactly one of these applies.
  submit_starts_core,
  submit_queues,
  submit_waits,
  submit_starts_extra,
  policy_abort,
  policy_caller_runs,
  policy_discard,
  policy_discard_oldest,
  policy_block,
  policy_handler,
  late_reject,
  late_discard,
  // The other calls. One whose guard is false changes nothing, or goes on waiting.
  remove,
  interrupt,
  prestart,
  resize,
  set_core_timeout,
  shutdown,
  shutdown_now,
  await_termination,
  wait_idle,
  // What the pool does by itself, sooner or later.
  started_busy,
  started_idle,
  take,
  retire_surplus,
  retire_drained,
  hook_returns,
  tidy,
  terminate,
  // What a task, the clock or the thread factory decides.
  finish,
  retire_expired,
  start_fails_queued,
  start_fails_refused,
  start_fails_idle,
};

enum class rule_kind { submit, call, internal, event };

struct rule_label {
  rule id;
  std::string_view name;
  rule_kind kind;
};

// In the order of the enumeration.
inline constexpr auto rules = std::to_array<rule_label>({
    {rule::submit_starts_core, "submit_starts_core", rule_kind::submit},
    {rule::submit_queues, "submit_queues", rule_kind::submit},
    {rule::submit_waits, "submit_waits", rule_kind::submit},
    {rule::submit_starts_extra, "submit_starts_extra", rule_kind::submit},
    {rule::policy_abort, "policy_abort", rule_kind::submit},
    {rule::policy_caller_runs, "policy_caller_runs", rule_kind::submit},
    {rule::policy_discard, "policy_discard", rule_kind::submit},
    {rule::policy_discard_oldest, "policy_discard_oldest", rule_kind::submit},
    {rule::policy_block, "policy_block", rule_kind::submit},
    {rule::policy_handler, "policy_handler", rule_kind::submit},
    {rule::late_reject, "late_reject", rule_kind::submit},
    {rule::late_discard, "late_discard", rule_kind::submit},
    {rule::remove, "remove", rule_kind::call},
    {rule::interrupt, "interrupt", rule_kind::call},
    {rule::prestart, "prestart", rule_kind::call},
    {rule::resize, "resize", rule_kind::call},
    {rule::set_core_timeout, "set_core_timeout", rule_kind::call},
    {rule::shutdown, "shutdown", rule_kind::call},
    {rule::shutdown_now, "shutdown_now", rule_kind::call},
    {rule::await_termination, "await_termination", rule_kind::call},
    {rule::wait_idle, "wait_idle", rule_kind::call},
    {rule::started_busy, "started_busy", rule_kind::internal},
    {rule::started_idle, "started_idle", rule_kind::internal},
    {rule::take, "take", rule_kind::internal},
    {rule::retire_surplus, "retire_surplus", rule_kind::internal},
    {rule::retire_drained, "retire_drained", rule_kind::internal},
    {rule::hook_returns, "hook_returns", rule_kind::internal},
    {rule::tidy, "tidy", rule_kind::internal},
    {rule::terminate, "terminate", rule_kind::internal},
    {rule::finish, "finish", rule_kind::event},
    {rule::retire_expired, "retire_expired", rule_kind::event},
    {rule::start_fails_queued, "start_fails_queued", rule_kind::event},
    {rule::start_fails_refused, "start_fails_refused", rule_kind::event},
    {rule::start_fails_idle, "start_fails_idle", rule_kind::event},
});

constexpr std::string_view name(rule r) { return rules[std::size_t(r)].name; }
constexpr rule_kind kind(rule r) { return rules[std::size_t(r)].kind; }

// Whether a step by this rule is given a task.
constexpr bool takes_task(rule r) {
  return kind(r) == rule_kind::submit || r == rule::remove || r == rule::interrupt ||
         r == rule::started_busy || r == rule::finish || r == rule::start_fails_queued ||
         r == rule::start_fails_refused;
}

// Whether a submit that meets this rule is left undecided.
constexpr bool waits(rule r) { return r == rule::submit_waits || r == rule::policy_block; }

}  // namespace tidypool::model
