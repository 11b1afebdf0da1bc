// Programs for a C++ subject, of which nothing is known but its calls. Nobody can help it along,
// so they have to be fair.

#include <ranges>

#include "proptests/program/generate.hpp"

namespace tidypool::harness {
namespace {

bool closes(const abilities& can) { return can.has(op::shutdown) || can.has(op::shutdown_now); }

// Such a task may need another worker's help to end: a full queue can block a parent's submit.
bool ties_up_worker(const step& s) {
  return s.kind == task_kind::holder || s.kind == task_kind::parent;
}

// The actor's first shutdown or wait for termination.
std::optional<op> first_about_the_end(const program& p, int actor) {
  for (const step& s : p.steps) {
    if (s.actor == actor && (shuts_down(s.op) || s.op == op::await_termination)) return s.op;
  }
  return std::nullopt;
}

class fair_generator {
 public:
  fair_generator(std::uint64_t number, const abilities& can) : state_(number), can_(can) {}

  program make(bool onlookers) && {
    made_.config.core_size = made_.config.max_size = 1 + below(3);
    const bool race = onlookers || (closes(can_) && chance(55));
    spare_workers_ = made_.config.max_size - 1;
    idles_ = can_.has(op::wait_idle) && (!race || can_.idles_at_shutdown);
    for (count n = chance(4) ? 0 : 1 + below(3); n > 0; --n) add_submitter();
    if (idles_ && chance(25)) add_waiter(op::wait_idle);
    if (race) {
      if (actor_ < 0 || chance(70)) ++actor_;
      close();
    } else {
      actor_ = afterwards;
      const bool holds = std::ranges::count(made_.steps, task_kind::holder, &step::kind) > 0;
      if (waits_ && chance(holds ? 85 : 40)) add(op::await_tasks);
      if (idles_ && chance(30)) add(op::wait_idle);
      if (closes(can_) && chance(50)) close();
    }
    for (count n = onlookers ? 1 + below(2) : 0; n > 0; --n) add_waiter(op::await_termination);
    return std::move(made_);
  }

 private:
  count below(count bound) {  // SplitMix64.
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return static_cast<count>((z ^ z >> 31) % bound);
  }
  bool chance(count percent) { return below(100) < percent; }

  void add(op what, task_kind kind = task_kind::plain) {
    made_.steps.push_back({.op = what, .actor = actor_, .kind = kind});
  }

  void add_waiter(op wait) {
    ++actor_;
    if (chance(30)) add(op::sleep);
    add(wait);
  }

  task_kind choose_kind() {
    if (spare_workers_ > 0 && chance(45)) {
      --spare_workers_;
      return waits_ && chance(65) ? task_kind::holder : task_kind::parent;
    }
    return chance(15) ? task_kind::slow : task_kind::plain;
  }

  // Now and then it is a long one, to fill a bounded queue.
  void add_submitter() {
    ++actor_;
    for (count n = 1 + below(chance(4) ? 12 : chance(50) ? 3 : 2); n > 0; --n) {
      if (chance(15)) add(op::sleep);
      add(op::submit, choose_kind());
      if (idles_ && chance(15)) add(op::wait_idle);
      if (waits_ && chance(12)) add(op::await_tasks);
    }
  }

  void close() {
    const bool has_both = can_.has(op::shutdown) && can_.has(op::shutdown_now);
    const bool now = has_both ? chance(45) : can_.has(op::shutdown_now);
    if (chance(20)) add(op::sleep);
    add(now ? op::shutdown_now : op::shutdown);
    if (has_both && chance(20)) add(now ? op::shutdown : op::shutdown_now);
    if (chance(30)) add(op::submit);
    if (can_.idles_at_shutdown && chance(10)) add(op::wait_idle);
    if (can_.has(op::await_termination) && chance(70)) add(op::await_termination);
    if (chance(10)) add(op::submit);
  }

  std::uint64_t state_;
  const abilities& can_;
  const bool waits_ = can_.has(op::await_tasks);
  count spare_workers_ = 0;
  bool idles_ = false;
  int actor_ = -1;  // Of the steps that are being added.
  program made_;
};

}  // namespace

bool has_room_for_onlookers(const abilities& can) {
  return closes(can) && can.has(op::await_termination);
}

program subject_program(const abilities& can, std::uint64_t number) {
  const bool onlookers = number >= first_with_onlookers && has_room_for_onlookers(can);
  return fair_generator(number, can).make(onlookers);
}

std::vector<program> small_subject_programs(const abilities& can) {
  using script = std::vector<step>;
  std::vector<program> all;
  const auto add = [&](count workers, const std::vector<script>& threads) {
    program p;
    p.config.core_size = p.config.max_size = workers;
    for (int actor = 0; const script& thread : threads) {
      for (const step& each : thread) p.steps.emplace_back(each).actor = actor;
      ++actor;
    }
    if (std::ranges::all_of(p.steps, [&](auto& s) { return can.has(s.op); })) all.push_back(p);
  };
  const step submit{op::submit};
  const auto closing = [&](op how) {
    script steps{{how}, submit};
    if (can.has(op::await_termination)) steps.push_back({op::await_termination});
    return steps;
  };
  add(1, {{submit, submit}});
  add(1, {{submit, {op::wait_idle}}});
  add(1, {{submit}, {submit}, closing(op::shutdown)});
  add(2, {{{.op = op::submit, .kind = task_kind::parent}}});
  add(2, {{{.op = op::submit, .kind = task_kind::holder}, submit, {op::await_tasks}}});
  add(2, {{submit, submit}, closing(op::shutdown)});
  add(2, {{submit, submit}, closing(op::shutdown_now)});
  return all;
}

bool has_onlooker(const program& p) {
  return std::ranges::any_of(p.steps, [&](const step& s) {
    return s.actor < afterwards && first_about_the_end(p, s.actor) == op::await_termination;
  });
}

bool is_fair(const program& p) {
  if (p.config.max_size > 3 ||
      std::ranges::count_if(p.steps, ties_up_worker) >= p.config.max_size) {
    return false;
  }
  std::set<int> closers;
  for (const step& s : p.steps) {
    if (shuts_down(s.op) && s.actor < afterwards) closers.insert(s.actor);
  }
  if (closers.empty() && has_onlooker(p)) return false;
  const int closer = closers.empty() ? afterwards : *closers.begin();
  return closers.size() <= 1 && first_about_the_end(p, closer) != op::await_termination;
}

}  // namespace tidypool::harness
