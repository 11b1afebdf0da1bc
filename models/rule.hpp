#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "models/state.hpp"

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
  close,
  await_termination,
  wait_idle,
  // What the pool does for a layer's work that waits in its line.
  ticket_starts,
  ticket_queues,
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

enum class rule_kind { submit, call, line, internal, event };

struct rule_label {
  rule id;
  std::string_view name;
  rule_kind kind;
  std::optional<place> task_at;  // Where the task that the step is given must be.
};

inline constexpr std::nullopt_t no_task = std::nullopt;

// In the order of the enumeration.
inline constexpr auto rules = std::to_array<rule_label>({
    {rule::submit_starts_core, "submit_starts_core", rule_kind::submit, place::submitter},
    {rule::submit_queues, "submit_queues", rule_kind::submit, place::submitter},
    {rule::submit_waits, "submit_waits", rule_kind::submit, place::submitter},
    {rule::submit_starts_extra, "submit_starts_extra", rule_kind::submit, place::submitter},
    {rule::policy_abort, "policy_abort", rule_kind::submit, place::submitter},
    {rule::policy_caller_runs, "policy_caller_runs", rule_kind::submit, place::submitter},
    {rule::policy_discard, "policy_discard", rule_kind::submit, place::submitter},
    {rule::policy_discard_oldest, "policy_discard_oldest", rule_kind::submit, place::submitter},
    {rule::policy_block, "policy_block", rule_kind::submit, place::submitter},
    {rule::policy_handler, "policy_handler", rule_kind::submit, place::submitter},
    {rule::late_reject, "late_reject", rule_kind::submit, place::submitter},
    {rule::late_discard, "late_discard", rule_kind::submit, place::submitter},
    {rule::remove, "remove", rule_kind::call, place::queue},
    {rule::interrupt, "interrupt", rule_kind::call, place::running},
    {rule::prestart, "prestart", rule_kind::call, no_task},
    {rule::resize, "resize", rule_kind::call, no_task},
    {rule::set_core_timeout, "set_core_timeout", rule_kind::call, no_task},
    {rule::shutdown, "shutdown", rule_kind::call, no_task},
    {rule::shutdown_now, "shutdown_now", rule_kind::call, no_task},
    {rule::close, "close", rule_kind::call, no_task},
    {rule::await_termination, "await_termination", rule_kind::call, no_task},
    {rule::wait_idle, "wait_idle", rule_kind::call, no_task},
    {rule::ticket_starts, "ticket_starts", rule_kind::line, no_task},
    {rule::ticket_queues, "ticket_queues", rule_kind::line, place::submitter},
    {rule::started_busy, "started_busy", rule_kind::internal, place::first_task},
    {rule::started_idle, "started_idle", rule_kind::internal, no_task},
    {rule::take, "take", rule_kind::internal, no_task},
    {rule::retire_surplus, "retire_surplus", rule_kind::internal, no_task},
    {rule::retire_drained, "retire_drained", rule_kind::internal, no_task},
    {rule::hook_returns, "hook_returns", rule_kind::internal, no_task},
    {rule::tidy, "tidy", rule_kind::internal, no_task},
    {rule::terminate, "terminate", rule_kind::internal, no_task},
    {rule::finish, "finish", rule_kind::event, place::running},
    {rule::retire_expired, "retire_expired", rule_kind::event, no_task},
    {rule::start_fails_queued, "start_fails_queued", rule_kind::event, place::first_task},
    {rule::start_fails_refused, "start_fails_refused", rule_kind::event, place::first_task},
    {rule::start_fails_idle, "start_fails_idle", rule_kind::event, no_task},
});

constexpr std::string_view name(rule r) { return rules[std::size_t(r)].name; }
constexpr rule_kind kind(rule r) { return rules[std::size_t(r)].kind; }

// Whether a step by this rule is given a task.
constexpr bool takes_task(rule r) { return rules[std::size_t(r)].task_at.has_value(); }

// Whether that task is a new one.
constexpr bool brings_task(rule r) { return rules[std::size_t(r)].task_at == place::submitter; }

// Whether a submit that meets this rule is left undecided.
constexpr bool waits(rule r) { return r == rule::submit_waits || r == rule::policy_block; }

}  // namespace tidypool::model
