// Programs for a C++ subject, of which nothing is known but its calls. Nobody can help it along,
// so they have to be fair.

#include <ranges>

#include "proptests/pools/program/contract.hpp"
#include "proptests/pools/program/generate.hpp"

namespace tidypool::harness {
namespace {

bool closes(const abilities& can) { return can.has(op::shutdown) || can.has(op::shutdown_now); }

// The actor's first shutdown or wait for termination.
std::optional<op> first_about_the_end(const program& p, int actor) {
  for (const step& s : p.steps) {
    if (s.actor == actor && (shuts_down(s.op) || s.op == op::await_termination)) return s.op;
  }
  return std::nullopt;
}

// A field that the contract lacks draws no number, so each number keeps its program.
class fair_generator {
 public:
  fair_generator(std::uint64_t number, const abilities& can) : state_(number), can_(can) {}

  program make(bool onlookers) && {
    const count workers = choose_workers();
    const bool operates = !onlookers && can_.has(op::operation) && chance(45);
    const bool starts_fail = !onlookers && terms_.survives_failed_starts && chance(35);
    const bool overlaps_close = onlookers || (!operates && closes(can_) && chance(55));
    made_.config.failing_starts = starts_fail ? 1 : 0;
    // Without holders and parents, a program may use the operations that change the workers.
    spare_workers_ = starts_fail || (operates && chance(40)) ? 0 : workers - 1;
    idles_ = can_.has(op::wait_idle) && (!overlaps_close || can_.idles_at_shutdown);
    if (operates && holds_ && spare_workers_ > 0 && chance(50)) return fill_beside_an_operation();
    add_submitters();
    if (idles_ && !terms_.owner_waits && chance(25)) add_waiter(op::wait_idle);
    if (operates) add_operations();
    if (!overlaps_close) {
      wind_up();
    } else if (terms_.owner_waits) {
      actor_ = 0;
      close(true);
    } else if (!onlookers && terms_.shutdowns_may_overlap && chance(50)) {
      close_together();
    } else {
      if (actor_ < 0 || chance(70)) ++actor_;
      close(true);
    }
    for (count n = onlookers ? 1 + below(2) : 0; n > 0; --n) add_waiter(op::await_termination);
    return std::move(made_);
  }

  // The first is the longest, on one worker. A queue that has been used before wraps round.
  program make_bursts(std::uint64_t turn) && {
    constexpr auto lengths = std::to_array<count>({longest_burst, 40, 70, 20, 300, 40, 140, 10});
    const count length = lengths.at(turn % lengths.size());
    const bool first = turn % (1 << 24) == 0;
    first ? made_.config.core_size = made_.config.max_size = 1 : choose_workers();
    idles_ = can_.has(op::wait_idle);
    actor_ = 0;
    if (!first && chance(50)) {
      add_burst(1 + below(std::min<count>(length, 40)));
      if (waits_ || idles_) add(waits_ ? op::await_tasks : op::wait_idle);
    }
    const count shared = !first && !terms_.one_submitter && chance(30) ? length / 2 : 0;
    add_burst(length - shared);
    if (shared > 0) ++actor_, add_burst(shared);
    wind_up();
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

  void add_burst(count length) {
    add(op::submit, task_kind::burst);
    made_.steps.back().value = length;
  }

  count choose_workers() {
    const bool many = terms_.many_workers && chance(12);
    return made_.config.core_size = made_.config.max_size =
               many ? most_workers - below(most_workers - usual_workers) : 1 + below(usual_workers);
  }

  void add_waiter(op wait) {
    ++actor_;
    if (chance(30)) add(op::sleep);
    add(wait);
  }

  task_kind choose_kind() {
    if (terms_.tasks_may_throw && chance(20)) return task_kind::throwing;
    if (spare_workers_ > 0 && chance(45)) {
      --spare_workers_;
      if (terms_.task_destructors_may_submit && !terms_.one_submitter && chance(35)) {
        return task_kind::parent_in_destructor;
      }
      if (holds_ && chance(65)) return task_kind::holder;
      if (!terms_.one_submitter) return task_kind::parent;
    }
    return chance(15) ? task_kind::slow : task_kind::plain;
  }

  void add_submitters() {
    const count workers = made_.config.max_size;
    for (count n = chance(4) ? 0 : 1 + below(3); n > 0; --n) {
      if (actor_ < 0 || !terms_.one_submitter) ++actor_;
      // Only enough tasks show that every worker is there, and that there are no more.
      if (workers > usual_workers && holds_ && chance(40)) {
        for (; spare_workers_ > 0; --spare_workers_) add(op::submit, task_kind::holder);
      }
      const bool crowds = terms_.exact_workers || terms_.fifo || workers > usual_workers;
      if (crowds && chance(8)) add_burst(workers + 1 + below(3));
      add_submits();
    }
  }

  // Now and then there are many, to fill a bounded queue.
  void add_submits() {
    for (count n = 1 + below(chance(4) ? 12 : chance(50) ? 3 : 2); n > 0; --n) {
      if (chance(15)) add(op::sleep);
      add(op::submit, choose_kind());
      if (idles_ && (actor_ == 0 || !terms_.owner_waits) && chance(15)) add(op::wait_idle);
      if (waits_ && chance(12)) add(op::await_tasks);
    }
  }

  // Among the steps of the threads that there are, or on one of their own.
  void add_operations() {
    for (count n = 1 + below(3); n > 0; --n) {
      if (actor_ < 0 || chance(35)) {
        add_waiter(op::operation);
      } else {
        const auto place = made_.steps.begin() + below(std::ssize(made_.steps));
        const step call{.op = op::operation, .actor = place->actor};
        made_.steps.insert(place + below(2), call);
      }
    }
  }

  // The last task needs the last worker, whose wake-up the operation may lose.
  program fill_beside_an_operation() {
    actor_ = 0;
    for (; spare_workers_ > 0; --spare_workers_) add(op::submit, task_kind::holder);
    add(op::submit);
    actor_ = chance(70) ? 1 : 0;
    add(op::operation);
    actor_ = afterwards;
    add(op::await_tasks);
    return std::move(made_);
  }

  // Holders show a worker too few, and a burst one too many.
  void count_the_workers() {
    if (holds_ && spare_workers_ > 0 && chance(50)) {
      for (; spare_workers_ > 0; --spare_workers_) add(op::submit, task_kind::holder);
      add(op::submit);
    } else if ((terms_.exact_workers || terms_.fifo) && chance(40)) {
      add_burst(made_.config.max_size + 1 + below(2));
    } else if (chance(40)) {
      add(op::submit);
    }
  }

  void wind_up() {
    actor_ = afterwards;
    const bool needs_service = made_.has(op::operation) || made_.config.failing_starts != 0 ||
                               std::ranges::count(made_.steps, task_kind::holder, &step::kind) > 0;
    if (made_.has(op::operation)) count_the_workers();
    if (waits_ && chance(needs_service ? 85 : 40)) add(op::await_tasks);
    if (idles_ && chance(30)) add(op::wait_idle);
    if (closes(can_) && chance(50)) close(true);
  }

  void close(bool may_await) {
    const bool has_both = can_.has(op::shutdown) && can_.has(op::shutdown_now);
    const bool now = has_both ? chance(45) : can_.has(op::shutdown_now);
    const bool may_submit = !terms_.no_submit_after_shutdown &&
                            (!terms_.one_submitter || actor_ == 0 || actor_ == afterwards);
    if (chance(20)) add(op::sleep);
    add(now ? op::shutdown_now : op::shutdown);
    if (has_both && chance(20)) add(now ? op::shutdown : op::shutdown_now);
    if (may_submit && chance(30)) add(op::submit);
    if (can_.idles_at_shutdown && chance(10)) add(op::wait_idle);
    if (may_await && can_.has(op::await_termination) && chance(70)) add(op::await_termination);
    if (may_submit && chance(10)) add(op::submit);
  }

  // The contract says nothing of a wait for termination beside another thread's shutdown.
  void close_together() {
    if (actor_ < 0 || chance(50)) ++actor_;
    for (count n = chance(25) ? 3 : 2; n > 0; --n, ++actor_) close(false);
    actor_ = afterwards;
    if (can_.has(op::await_termination) && chance(70)) add(op::await_termination);
  }

  std::uint64_t state_;
  const abilities& can_;
  const contract& terms_ = can_.terms;
  const bool waits_ = can_.has(op::await_tasks), holds_ = waits_ && !terms_.per_worker_queues;
  count spare_workers_ = 0;
  bool idles_ = false;
  int actor_ = -1;  // Of the steps that are being added.
  program made_;
};

}  // namespace

bool ties_up_worker(const step& s) { return s.kind == task_kind::holder || has_child(s.kind); }

bool has_room_for_onlookers(const abilities& can) {
  return closes(can) && can.has(op::await_termination) && !can.terms.owner_waits;
}

program subject_program(const abilities& can, std::uint64_t number) {
  if (number / first_with_bursts == 1) return fair_generator(number, can).make_bursts(number);
  const bool onlookers = number >= first_with_onlookers && has_room_for_onlookers(can);
  return fair_generator(number, can).make(onlookers);
}

std::vector<program> small_subject_programs(const abilities& can) {
  using script = std::vector<step>;
  std::vector<program> all;
  const auto add = [&](count workers, const std::vector<script>& threads,
                       bool starts_fail = false) {
    program p;
    p.config.failing_starts = starts_fail ? 1 : 0;
    p.config.core_size = p.config.max_size = workers;
    for (int actor = 0; const script& thread : threads) {
      for (const step& each : thread) p.steps.emplace_back(each).actor = actor;
      ++actor;
    }
    if (suits(p, can)) all.push_back(p);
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
  const step await{op::await_tasks};
  if (can.terms.per_worker_queues) add(2, {{submit, submit, await}});
  if (can.terms.one_submitter) add(2, {{submit, submit}, {{op::shutdown}}});
  add(1, {{{.op = op::submit, .kind = task_kind::throwing}, submit, await}});
  add(2, {{{.op = op::submit, .kind = task_kind::parent_in_destructor}, await}});
  add(1, {{submit, {op::shutdown}}, {{op::shutdown}}});
  add(1, {{submit, await}, {{op::operation}}});
  add(2, {{{.op = op::submit, .kind = task_kind::holder}, submit, await}, {{op::operation}}});
  add(1, {{{op::operation}, submit, await}}, /*starts_fail=*/true);
  if (can.terms.owner_waits) {
    for (const op how : {op::shutdown, op::shutdown_now}) {
      add(2, {closing(how), {submit, submit}});
      if (can.terms.one_submitter) add(2, {{submit, submit, {how}}});
    }
  }
  for (const count workers : {1, 2}) add(workers, {{submit, submit, await}}, /*starts_fail=*/true);
  return all;
}

bool has_onlooker(const program& p) {
  return std::ranges::any_of(p.steps, [&](const step& s) {
    return s.actor < afterwards && first_about_the_end(p, s.actor) == op::await_termination;
  });
}

std::set<int> closers_of(const program& p) {
  std::set<int> closers;
  for (const step& s : p.steps) {
    if (shuts_down(s.op) && s.actor < afterwards) closers.insert(s.actor);
  }
  return closers;
}

bool is_fair(const program& p) {
  const bool operates = p.has(op::operation);
  const count sure_workers = p.config.failing_starts != 0 ? 1 : p.config.max_size;
  if (p.config.max_size < 1 || p.config.max_size > most_workers ||
      std::ranges::count_if(p.steps, ties_up_worker) >= sure_workers) {
    return false;
  }
  const std::set<int> closers = closers_of(p);
  const auto any_thread_has = [&](op what, bool is_early) {
    return std::ranges::any_of(
        p.steps, [&](const step& s) { return s.op == what && (s.actor < afterwards) == is_early; });
  };
  if (operates && (!closers.empty() || any_thread_has(op::operation, false))) return false;
  if (closers.size() > 1) return !any_thread_has(op::await_termination, true);
  if (closers.empty() && has_onlooker(p)) return false;
  return first_about_the_end(p, closers.empty() ? afterwards : *closers.begin()) !=
         op::await_termination;
}

bool suits(const program& p, const abilities& can) {
  const contract needed = relied_on_by(p), against = ruling_out(p);
  const auto lacks = [&](auto& f) { return needed.*f.member && !(can.terms.*f.member); };
  const auto forbids = [&](auto& f) { return against.*f.member && can.terms.*f.member; };
  return std::ranges::all_of(p.steps, [&](const step& s) { return can.has(s.op); }) &&
         std::ranges::none_of(promising_fields, lacks) &&
         std::ranges::none_of(excusing_fields, forbids);
}

}  // namespace tidypool::harness
