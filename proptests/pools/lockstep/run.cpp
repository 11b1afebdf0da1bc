#include "proptests/pools/lockstep/run.hpp"

#include <algorithm>
#include <thread>

#include "proptests/pools/lockstep/oracle.hpp"

namespace tidypool::harness {
namespace {

observation restricted(observation seen, const observation& to) {
  std::erase_if(seen, [&](const auto& entry) { return !to.contains(entry.first); });
  return seen;
}

class runner {
 public:
  runner(const scenario& whole, executor& subject, const run_settings& settings)
      : whole_(whole), subject_(subject), settings_(settings), model_(whole.config) {}

  run_result run() {
    if (!subject_.can().allows(whole_.config) ||
        (!whole_.steps.empty() && is_excluded(whole_.steps.front()))) {
      return {.end = run_end::skipped};
    }
    subject_.set_timeout(settings_.timeout);
    try {
      make_pool();
      while (result_.end == run_end::agreed && number_ < whole_.steps.size()) take_step();
    } catch (const breakdown& error) {
      fail({.step_number = number_, .broken = {error.kind()}, .trouble = error.what()});
    }
    return std::move(result_);
  }

 private:
  bool is_excluded(const step& next) const {
    const bool needs_interrupts = next.op == op::shutdown_now && model_.interrupt_ends_a_task();
    return !subject_.can().allows(next) || (needs_interrupts && !subject_.can().interrupts);
  }

  // A new pool has no `expect`, so it is held to the model, in the fields that the first step has.
  void make_pool() {
    const observation fresh = model_.observe();
    judge(subject_.start(whole_.config),
          whole_.steps.empty() ? fresh : restricted(fresh, whole_.steps.front().expect), fresh);
  }

  void take_step() {
    const step& next = whole_.steps[number_];
    if (is_excluded(next)) {
      result_.end = run_end::cut;
      return;
    }
    ++number_;
    observation expected = next.expect;
    observation foreseen = next.expect;
    foreseen.merge(model_.predict(next));
    if (const auto* const due = look<tasks>(foreseen, field::interrupted);
        !subject_.can().interrupts && due != nullptr && !due->empty()) {
      expected.erase(field::interrupted);
      foreseen.erase(field::interrupted);
    }
    const observation before = compared_;
    judge(subject_.perform(next), expected, foreseen);
    if (result_.end == run_end::waived) ++result_.fields_compared;
    if (result_.end != run_end::agreed) return;
    result_.fields_compared += compared_.size();
    ++result_.steps_agreed;
    result_.tested.merge(promises_at_stake(next, before, compared_));
  }

  // Only `expected` is judged. `foreseen` adds the model's word on the other fields, to tell when
  // a pool has settled and what a difference means.
  void judge(reply answer, const observation& expected, const observation& foreseen) {
    const std::vector<field> at_first = differences(expected, answer.seen);
    if (!at_first.empty() && at_first.front() == field::result) {
      // Asking again cannot mend a result, and the rest may still be on its way.
      if (!answer.settled) answer.seen = {{field::result, answer.seen.at(field::result)}};
    } else {
      await(answer, follows_model_ ? foreseen : expected);
      follows_model_ = follows_model_ && differences(foreseen, answer.seen).empty();
      for (const auto& entry : expected) {
        if (!answer.seen.contains(entry.first)) result_.unobserved.insert(entry.first);
      }
    }
    if (!differences(expected, answer.seen).empty()) {
      return disagree(expected, foreseen, answer.seen);
    }
    compared_ = restricted(std::move(answer.seen), expected);
    foreseen_before_ = foreseen;
  }

  void await(reply& answer, observation wanted) {
    wanted.erase(field::result);
    const auto began = clock::now();
    bool was_late = settings_.settle <= seconds(0);
    for (seconds pause{100e-6}; !answer.settled && !differences(wanted, answer.seen).empty();) {
      if (was_late) return;
      const seconds left = settings_.settle - (clock::now() - began);
      // The last look comes after the time is up, so that a stall in this process fails nobody.
      was_late = left <= pause;
      std::this_thread::sleep_for(std::min(pause, left));
      pause = std::min(pause * 2, seconds(0.02));
      reply later = subject_.observe();
      later.seen.insert(answer.seen.extract(field::result));
      answer = std::move(later);
    }
  }

  void disagree(const observation& expected, const observation& foreseen, const observation& seen) {
    const promise_set promises =
        number_ == 0 || model_.lost()
            ? promise_set{}
            : promises_broken({whole_, number_, foreseen_before_, foreseen, seen});
    failure fault{.step_number = number_, .expected = expected, .seen = seen};
    for (const model::promise broken : promises) {
      if (std::ranges::count(settings_.ignore, name(broken)) == 0) {
        fault.broken.emplace_back(name(broken));
      }
    }
    if (promises.empty()) fault.broken.emplace_back("assertion");
    if (!fault.broken.empty()) return fail(std::move(fault));
    result_.end = run_end::waived;  // The model cannot follow the executor any further.
  }

  void fail(failure fault) {
    result_.end = run_end::failed;
    result_.fault = std::move(fault);
    subject_.stop();
  }

  const scenario& whole_;
  executor& subject_;
  const run_settings& settings_;
  oracle model_;
  bool follows_model_ = true;
  std::size_t number_ = 0;  // Of the step under way.
  observation compared_;    // After the last step.
  observation foreseen_before_;
  run_result result_;
};

}  // namespace

std::vector<field> differences(const observation& expected, const observation& seen) {
  std::vector<field> differing;
  for (const auto& [which, value] : expected) {
    if (seen.contains(which) && seen.at(which) != value) differing.push_back(which);
  }
  return differing;
}

run_result run(const scenario& whole, executor& subject, const run_settings& settings) {
  return runner(whole, subject, settings).run();
}

}  // namespace tidypool::harness
