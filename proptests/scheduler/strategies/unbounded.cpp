// An exhaustive search with no bound on preemptions, by dynamic partial-order reduction with source
// sets and sleep sets (Abdulla, Aronis, Jonsson and Sagonas, POPL 2014).
//
// A schedule takes one thread at each node. Another is wanted there only if two rivals show that
// the other order differs, or if the step that was taken has kept it from running. A step that has
// been searched sleeps below its node's later branches, until something is done that it depends on.

#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "proptests/scheduler/runtime/intent.hpp"
#include "proptests/scheduler/strategies/allowances.hpp"
#include "proptests/scheduler/strategies/search_tree.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

using state = branch::state;

/// Whether a step that was taken in another schedule depends on this one of that thread.
bool depends(const branch& sleeper, unsigned thread, const footprint& done) {
  if (sleeper.by.thread == thread || sleeper.is_partial || done.is_partial) return true;
  const auto affects = [](const footprint& one, unsigned other) {
    return std::ranges::count(one.touches, touch{touch::enables, 0, other}) > 0;
  };
  if (affects(done, sleeper.by.thread) || affects(sleeper.done(), thread)) return true;
  return std::ranges::any_of(sleeper.touches, [&](const touch& own) {
    return own.how != touch::enables && std::ranges::any_of(done.touches, [&](const touch& other) {
             const bool may_be_one =
                 own.what == other.what || std::min(own.what, other.what) > sleeper.known_objects;
             return other.how != touch::enables && may_be_one && (own.changes() || other.changes());
           });
  });
}

branch* branch_for(node& at, turn wanted) {
  const auto same = std::ranges::find(at.branches(), wanted, &branch::by);
  return same == at.branches().end() ? nullptr : &*same;
}

/// A timed wait ends by running in one order, and by expiring in another.
branch* branch_like(node& at, turn wanted) {
  branch* const same = branch_for(at, wanted);
  if (same != nullptr || wanted.how == move::spurious) return same;
  return branch_for(at, {wanted.thread, wanted.how == move::run ? move::expire : move::run});
}

void want(branch& one, std::span<const turn> way = {}) {
  if (one.is != state::unwanted) return;
  one.is = state::wanted;
  one.way.assign(way.begin(), way.end());
}

class source_sets final : public exhaustive_chooser {
 public:
  source_sets(std::pmr::memory_resource& heap, const bounds& limits, search_tree& tree,
              std::size_t job, rendezvous& shared)
      : limits_(limits),
        tree_(tree),
        job_(job),
        path_(tree.path_of(job)),
        shared_(shared),
        order_(heap),
        allowed_(heap, limits.allowance),
        nodes_of_steps_(&heap),
        events_(&heap),
        touches_(&heap),
        way_(&heap) {
    covered.reduced = limits.reduction != check::reduction::never;
  }

  std::optional<std::uint64_t> begin() override {
    if (std::exchange(has_begun_, false)) conclude_schedule();
    if (covered.diverged || covered.grows || !find_work()) return std::nullopt;
    const std::uint64_t index = __atomic_fetch_add(&shared_.spent, 1, __ATOMIC_RELAXED);
    if (index >= __atomic_load_n(&shared_.stop_at, __ATOMIC_RELAXED)) return std::nullopt;
    order_.reset(), allowed_.reset();
    nodes_of_steps_.clear(), events_.clear(), touches_.clear();
    depth_ = followed_ = objects_ = last_forced_ = 0;
    replayed_ = path_.size();
    step_.reset(), finisher_.reset();
    is_partial_ = is_coasting_ = has_ended_ = false;
    has_begun_ = true;
    return index;
  }

  interests wants() const override {
    return {.footprints = true, .rivals = true, .events = true, .landmarks = true};
  }

  // Each thread's first allocations come before it can have shown a block to another.
  bool is_ready_for_reuse(unsigned thread) override { return allowed_.has_shared(thread); }

  std::size_t pick(const decision& now) override {
    if (finisher_) return pick_to_finish(now);
    if (is_coasting_) return now.usual;
    const std::lock_guard held(tree_);
    gather(now.done);
    const std::size_t count = now.options.size();
    if (now.options[now.usual].how == move::notify) return (now.usual + value(now, count)) % count;
    end_step();
    note_events(now);
    if (depth_ == path_.size()) branch_out(now);
    if (finisher_) return finish_by_any(now);
    if (!is_on_the_path(now, count)) return now.usual;
    step_ = depth_++;
    const branch& taken = path_[*step_].way();
    allowed_.begin_step(taken.by, touches_);
    if (taken.is_barrier) last_forced_ = taken.by.thread;
    return taken.option;
  }

  std::uint64_t answer(const question& now) override {
    constexpr std::uint64_t most_values = 1 << 20;
    if (finisher_) gather(now.done);
    if (is_coasting_) return 0;
    const std::lock_guard held(tree_);
    gather(now.done);
    if (now.count > most_values) return covered.drew_at_random = true, 0;
    const bool is_counted = now.preempts && now.about != topic::reused_blocks;
    if (is_counted && !allowed_.may_be_unusual(now.at.thread))
      return covered.limited_values = true, 0;
    const std::uint64_t given = value(now, now.count);
    if (is_counted && given != 0) allowed_.count_unusual_value(now.at.thread);
    return given;
  }

  void end(const footprint& done) override {
    if (is_coasting_) return;
    gather(done);
    has_ended_ = true;
  }

 private:
  /// A job with nothing to do waits for another's branches, but not for so long that it seems
  /// stuck.
  bool find_work() {
    constexpr std::chrono::microseconds nap{200};
    for (auto left = std::chrono::microseconds(limits_.patience) / 8; left.count() > 0;
         left -= nap) {
      if (__atomic_load_n(&shared_.stop_at, __ATOMIC_RELAXED) == 0) return false;
      std::unique_lock held(tree_);
      const search_tree::news news = tree_.move_on(job_);
      if (news == search_tree::news::finished) break;
      if (news == search_tree::news::work) {
        way_.clear();
        if (!path_.empty() && path_.back().at->values == 0) way_ = path_.back().way().way;
        covered.left = 1 + tree_.estimate(path_);
        ++tree_.schedules;
        return true;
      }
      held.unlock();
      usleep(nap.count());
    }
    covered.left = 0;
    covered.finished = true;
    return false;
  }

  /// The end of the process, or a failure, depends on all that other threads did and might do.
  void conclude_schedule() {
    const std::lock_guard held(tree_);
    if (depth_ < replayed_) covered.diverged = true;
    // A loop that polls with no yield gets a round longer at each reversal.
    constexpr std::size_t most_times_longer = 256;
    if (depth_ > tree_.longest) tree_.longest = depth_, ++tree_.times_longer;
    covered.grows = covered.grows || tree_.times_longer > most_times_longer;
    if (is_coasting_ || !step_) return;
    is_partial_ = is_partial_ || !has_ended_;
    const waypoint last = path_[*step_];
    end_step();
    if (has_ended_) return;
    for (branch& other : last.at->branches()) want(other);
    allowed_.expect(last.way().by.thread, {}, 0);
    reverse_for_the_waiters();
  }

  void gather(const footprint& done) {
    for (const touch& one : done.touches) {
      if (one.how != touch::enables) objects_ = std::max(objects_, one.what);
      touches_.push_back(one);
    }
    is_partial_ = is_partial_ || done.is_partial;
  }

  /// What the running thread does next, and those whose waits it has changed.
  void note_events(const decision& now) {
    const auto note = [&](unsigned thread, std::uint32_t visit) {
      allowed_.expect(thread, *events_[thread], visit);
      objects_ = std::max(objects_, events_[thread]->object);
    };
    events_.resize(std::max<std::size_t>(events_.size(), now.at.thread + 1));
    events_[now.at.thread] = now.next;
    note(now.at.thread, now.at.landmark.visit);
    for (const touch& one : touches_) {
      const bool has_waited = one.how == touch::enables && one.what < events_.size();
      if (has_waited && events_[one.what] != nullptr) note(one.what, 0);
    }
    touches_.clear();
    is_partial_ = false;
  }

  bool is_on_the_path(const position& now, std::uint64_t count) {
    if (!is_coasting_ && path_[depth_].at->fingerprint != mix(now.fingerprint, count)) {
      is_coasting_ = covered.diverged = true;
    }
    return !is_coasting_;
  }

  std::uint64_t value(const position& now, std::uint64_t count) {
    if (depth_ == path_.size())
      tree_.take(path_, tree_.new_node(mix(now.fingerprint, count), count), 0);
    if (step_) path_[*step_].way().has_values = true;
    return is_on_the_path(now, count) ? path_[depth_++].choice : 0;
  }

  void end_step() {
    if (!step_) return;
    branch& taken = path_[*step_].way();
    const event begun = allowed_.next_of(taken.by.thread);
    allowed_.end_step(taken.by.thread, touches_);
    order_.add(taken.by, {touches_, is_partial_}, taken.is_barrier);
    nodes_of_steps_.push_back(path_[*step_].at);
    if (depth_ < replayed_) return;
    for (touch one : touches_) {
      one.found = 0;
      if (std::ranges::count(taken.touches, one) == 0) taken.touches.push_back(one);
    }
    taken.is_partial = taken.is_partial || is_partial_ || taken.is_barrier;
    taken.has_run = true;
    if (!covered.reduced) return;
    for (const std::size_t earlier : order_.rivals_of_latest(begun))
      reverse(order_.reverse(earlier));
  }

  /// A step that still waits might have come before whatever it waits for.
  void reverse_for_the_waiters() {
    for (std::uint16_t thread = 0; covered.reduced && thread < allowed_.threads(); ++thread) {
      const event waits = allowed_.next_of(thread);
      if (waits.blocked_by == 0) continue;
      for (const std::size_t earlier : order_.rivals_of_waiting({thread, move::run}, waits)) {
        reverse(order_.reverse(earlier));
      }
    }
  }

  void reverse(const reversal& pair) {
    node& before = *nodes_of_steps_[pair.earlier];
    const auto is_searched = [&](turn start) {
      const branch* const one = branch_like(before, start);
      return one != nullptr && one->is != state::unwanted;
    };
    if (std::ranges::any_of(pair.starts, is_searched)) return;
    branch* const first = branch_like(before, pair.way.front());
    if (pair.way.size() > 1) {
      if (first != nullptr) return want(*first, std::span(pair.way).subspan(1));
      for (branch& any : before.branches()) want(any);
      return;
    }
    // Ahead of the earlier step, the later one may touch more than it did here, or have to wait.
    const auto depends_on = [&](unsigned thread, const footprint& done) {
      return depends(*first->sleeps_as, thread, done);
    };
    if (first != nullptr && (first->is != state::asleep || !order_.any_taken_first(depends_on))) {
      return want(*first);
    }
    if (pair.starts.empty()) return;
    if (branch* const other = branch_like(before, pair.starts.front())) want(*other);
  }

  /// If no thread has work, one that has used up its retries goes on, or else time passes.
  std::size_t forced_option(const decision& now) {
    if (now.options[now.usual].how == move::expire) return now.usual;
    const auto distance = [&](const option& one) {
      return std::pair(one.how != move::run, std::uint16_t(one.thread - last_forced_ - 1));
    };
    return std::ranges::min_element(now.options, {}, distance) - now.options.begin();
  }

  /// The first option from the usual one on whose thread has work.
  std::optional<std::size_t> option_with_work(const decision& now) {
    for (std::size_t offset = 0; offset < now.options.size(); ++offset) {
      const std::size_t index = (now.usual + offset) % now.options.size();
      const option& one = now.options[index];
      const bool runs = one.how == move::run && allowed_.next_of(one.thread).code != op::quiet;
      if (runs && !allowed_.is_spent(one)) return index;
    }
    return std::nullopt;
  }

  /// A schedule that can show nothing new still keeps to the allowances.
  std::size_t finish_by_any(const decision& now) {
    const std::optional<std::size_t> with_work = option_with_work(now);
    const std::size_t index = with_work ? *with_work : forced_option(now);
    const option& taken = now.options[index];
    if (!with_work) last_forced_ = taken.thread;
    finisher_ = taken.thread;
    allowed_.begin_step({taken.thread, taken.how}, touches_);
    return index;
  }

  std::size_t pick_to_finish(const decision& now) {
    gather(now.done);
    if (now.options[now.usual].how == move::notify) return now.usual;
    allowed_.end_step(finisher_.value_or(0), touches_);
    note_events(now);
    return finish_by_any(now);
  }

  void add_branches(const decision& now, node& made) {
    const bool is_quiet = !option_with_work(now);
    const std::size_t forced = is_quiet ? forced_option(now) : now.options.size();
    for (std::size_t index = 0; index < now.options.size(); ++index) {
      const option& one = now.options[index];
      const turn by{one.thread, one.how};
      const bool is_spent = allowed_.is_spent(one);
      const bool is_due = is_quiet && one.how == move::expire && !one.preempts;
      if (!is_spent || index == forced || is_due) {
        branch& added = tree_.add_branch(made, by, index);
        added.is_barrier = is_spent || allowed_.next_of(one.thread).code == op::quiet;
        added.known_objects = objects_;
      } else {
        (one.how == move::run      ? covered.limited_retries
         : one.how == move::expire ? covered.limited_timeouts
                                   : covered.limited_wake_ups) = true;
      }
    }
  }

  /// Puts to sleep what the last step has left as it was, and wants before that step what it has
  /// kept from happening.
  void compare_with_the_last_node(node& made) {
    branch& last = path_[*step_].way();
    for (branch& other : path_[*step_].at->branches()) {
      if (other.by.thread == last.by.thread) {
        want(other);  // Its wait could have ended in another way.
        continue;
      }
      branch* const same = branch_for(made, other.by);
      const touch affects{touch::enables, 0, other.by.thread};
      if (same == nullptr || std::ranges::count(last.touches, affects) > 0) {
        want(other);
        if (std::ranges::count(last.touches, affects) == 0) last.touches.push_back(affects);
        continue;
      }
      const bool was_searched =
          other.is == state::taken && other.order < last.order && other.is_known();
      const branch* const known = other.is == state::asleep ? other.sleeps_as
                                  : was_searched            ? &other
                                                            : nullptr;
      if (known == nullptr || depends(*known, last.by.thread, last.done())) continue;
      same->is = state::asleep;
      same->sleeps_as = known;
    }
  }

  /// The way to the rivals that are being reversed, or else the usual thread, or else any that
  /// runs.
  branch* likeliest(const decision& now, node& made) {
    const auto is_awake = [](const branch* one) {
      return one != nullptr && one->is != state::asleep;
    };
    if (followed_ < way_.size()) {
      if (branch* const next = branch_like(made, way_[followed_++]); is_awake(next)) return next;
      followed_ = way_.size();
    }
    const auto rank = [&](const branch& one) {
      return std::tuple(!is_awake(&one), one.by.how != move::run && !one.is_barrier,
                        one.option != now.usual);
    };
    branch* const best = &*std::ranges::min_element(made.branches(), {}, rank);
    return is_awake(best) ? best : nullptr;
  }

  void branch_out(const decision& now) {
    constexpr std::size_t deepest = 200'000;
    if (depth_ == deepest) return void(is_coasting_ = covered.grows = true);
    node& made = tree_.new_node(mix(now.fingerprint, now.options.size()), 0);
    add_branches(now, made);
    if (step_ && covered.reduced) compare_with_the_last_node(made);
    branch* const first = likeliest(now, made);
    if (first == nullptr) {  // A schedule cannot be abandoned, so it runs to its end.
      tree_.discard(made);
      reverse_for_the_waiters();
      is_coasting_ = true;
      finisher_ = now.at.thread;
      return;
    }
    // A barrier has no rival, so what else could come in its place is wanted at once.
    const bool has_barrier = std::ranges::any_of(made.branches(), &branch::is_barrier);
    const bool spins_on = step_ && path_[*step_].way().is_barrier && first->is_barrier &&
                          first->by.how == move::run &&
                          allowed_.is_spent(now.options[first->option]);
    for (branch& other : made.branches()) {
      if (!covered.reduced || (has_barrier && !spins_on)) want(other);
    }
    tree_.take(path_, made, first - made.branches().data());
  }

  const bounds limits_;
  search_tree& tree_;
  const std::size_t job_;
  path& path_;
  rendezvous& shared_;
  bool has_begun_ = false;

  // Of this schedule.
  step_order order_;
  allowances allowed_;
  std::pmr::vector<node*> nodes_of_steps_;
  std::pmr::vector<const event*> events_;  // Where the engine keeps each thread's.
  std::size_t depth_ = 0, replayed_ = 0;
  object_number objects_ = 0;
  std::uint16_t last_forced_ = 0;
  bool is_coasting_ = false, has_ended_ = false;
  std::optional<unsigned> finisher_;  // The thread that runs, once every branch was asleep.

  // Of the step that is being taken.
  std::optional<std::size_t> step_;  // Its place on the path. The body's first has none.
  std::pmr::vector<touch> touches_;
  bool is_partial_ = false;

  std::pmr::vector<turn> way_;
  std::size_t followed_ = 0;
};

}  // namespace

std::vector<std::shared_ptr<exhaustive_chooser>> make_unbounded(const bounds& limits,
                                                                std::size_t jobs,
                                                                rendezvous& shared) {
  constexpr std::size_t heap_size = std::size_t{1} << 30;
  const auto tree = make_with_shared_heap<search_tree>(heap_size, jobs);
  std::vector<std::shared_ptr<exhaustive_chooser>> all;
  for (std::size_t job = 0; job < jobs; ++job) {
    const auto own = make_with_shared_heap<source_sets>(heap_size, limits, *tree, job, shared);
    all.emplace_back(own.get(), [tree, own](auto*) {});
  }
  return all;
}

}  // namespace tidypool::scheduler
