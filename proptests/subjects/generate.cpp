#include "proptests/subjects/generate.hpp"

#include <algorithm>
#include <utility>

namespace tidypool::subjects {
namespace {

class generator {
 public:
  generator(std::uint64_t number, const repertoire& may) : state_(number), may_(may) {}

  program make(bool onlookers) {
    program p{.workers = 1 + below(max_workers)};
    const bool race = onlookers || (may_.closes() && chance(55));
    spare_workers_ = p.workers - 1;
    idles_ = may_.wait_idle && (!race || may_.wait_idle_at_shutdown);

    for (auto n = chance(4) ? 0 : 1 + below(3); n > 0; --n) p.threads.push_back(submitter());
    if (idles_ && chance(25)) p.threads.push_back(after_a_while(step::wait_idle));
    if (race) {
      if (p.threads.empty() || chance(70)) p.threads.emplace_back();
      close(p.threads.back());
    } else {
      if (may_.waits_for_tasks && chance(p.has(step::submit_holder) ? 85 : 40)) {
        p.ending.push_back(step::await_tasks);
      }
      if (idles_ && chance(30)) p.ending.push_back(step::wait_idle);
      if (may_.closes() && chance(50)) close(p.ending);
    }
    for (auto n = onlookers ? 1 + below(2) : 0; n > 0; --n) {
      p.threads.push_back(after_a_while(step::await_termination));
    }
    return p;
  }

 private:
  // SplitMix64. The standard's distributions differ between libraries, and its engines are slow to
  // seed.
  std::size_t below(std::size_t bound) {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (z ^ z >> 31) % bound;
  }
  bool chance(std::size_t percent) { return below(100) < percent; }

  script after_a_while(step s) { return chance(30) ? script{step::pause, s} : script{s}; }

  step submission() {
    if (spare_workers_ > 0 && chance(45)) {
      --spare_workers_;
      return may_.waits_for_tasks && chance(65) ? step::submit_holder : step::submit_parent;
    }
    return chance(15) ? step::submit_slow : step::submit;
  }

  // Now and then it is a long one, to fill a bounded queue.
  script submitter() {
    script steps;
    for (auto n = 1 + below(chance(4) ? 12 : chance(50) ? 3 : 2); n > 0; --n) {
      if (chance(15)) steps.push_back(step::pause);
      steps.push_back(submission());
      if (idles_ && chance(15)) steps.push_back(step::wait_idle);
      if (may_.waits_for_tasks && chance(12)) steps.push_back(step::await_tasks);
    }
    return steps;
  }

  void close(script& steps) {
    const bool now = may_.shutdown_now && (!may_.shutdown || chance(45));
    if (chance(20)) steps.push_back(step::pause);
    steps.push_back(now ? step::shutdown_now : step::shutdown);
    if (may_.shutdown && may_.shutdown_now && chance(20)) {
      steps.push_back(now ? step::shutdown : step::shutdown_now);
    }
    if (chance(30)) steps.push_back(step::submit);
    if (may_.wait_idle_at_shutdown && chance(10)) steps.push_back(step::wait_idle);
    if (may_.await_termination && chance(70)) steps.push_back(step::await_termination);
    if (chance(10)) steps.push_back(step::submit);
  }

  std::uint64_t state_;
  repertoire may_;
  std::size_t spare_workers_ = 0;
  bool idles_ = false;
};

}  // namespace

bool repertoire::allows(const program& p) const {
  return (shutdown || !p.has(step::shutdown)) && (shutdown_now || !p.has(step::shutdown_now)) &&
         (await_termination || !p.has(step::await_termination)) &&
         (wait_idle || !p.has(step::wait_idle)) &&
         (waits_for_tasks || !(p.has(step::submit_holder) || p.has(step::await_tasks)));
}

program generate(std::uint64_t number, const repertoire& may) {
  const bool onlookers = number >= first_with_onlookers && may.has_room_for_onlookers();
  return generator(number, may).make(onlookers);
}

std::vector<program> small_programs(const repertoire& may) {
  using enum step;
  const auto closing = [&](step how) {
    return may.await_termination ? script{how, submit, await_termination} : script{how, submit};
  };
  std::vector<program> programs{
      {.workers = 1, .threads = {{submit, submit}}},
      {.workers = 1, .threads = {{submit, wait_idle}}},
      {.workers = 1, .threads = {{submit}, {submit}, closing(shutdown)}},
      {.workers = 2, .threads = {{submit_parent}}},
      {.workers = 2, .threads = {{submit_holder, submit, await_tasks}}},
      {.workers = 2, .threads = {{submit, submit}, closing(shutdown)}},
      {.workers = 2, .threads = {{submit, submit}, closing(shutdown_now)}},
  };
  std::erase_if(programs, [&](const program& p) { return !may.allows(p); });
  return programs;
}

}  // namespace tidypool::subjects
