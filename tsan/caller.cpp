#include "tsan/caller.hpp"

#include <stdexcept>
#include <thread>
#include <tidypool/poll.hpp>

namespace tidypool::stress {
namespace {

using namespace std::chrono_literals;

constinit thread_local caller* this_caller = nullptr;  // Null on a worker.

// The values from `none` up do nothing.
enum class errand { fail, spawn, sleep, poll, interrupt_self, watch_stop, resize, shutdown, none };

struct count_destruction {
  void operator()(ticket* mine) const { ++mine->destructions; }
};

struct job {
  void operator()() const {
    if (this_caller != nullptr) {
      ++mine->runs_elsewhere;
      return;
    }
    mine->answer += mine->question;
    if (what == errand::fail) throw planned_failure();
    if (what == errand::spawn) spawn();
    if (what == errand::sleep) this_task::sleep_for(20us);
    if (what == errand::poll) this_task::poll({}, 0s);
    if (what == errand::interrupt_self) this_task::interrupt();
    if (what == errand::watch_stop) watch_stop();
    if (what == errand::resize) pool->resize(mine->question % 3, 3);
    if (what == errand::shutdown) pool->shutdown();
  }

  // With no policy, since a worker that blocks may be the only one.
  void spawn() const {
    child->question = mine->question;
    child->refused = true;
    const receipt given = pool->try_execute(job{pool, {child, {}}});
    child->id = given.id;
    child->refused = given.outcome != admission::accepted;
  }

  static void watch_stop() {
    const std::stop_callback watcher(this_task::stop_token(), [] {});
    if (this_task::is_interrupted()) this_task::clear_interrupt();
  }

  thread_pool* pool;
  std::unique_ptr<ticket, count_destruction> mine;
  ticket* child = nullptr;
  errand what = errand::none;
};

// Makes a call, and says whether it returned. Any exception but these ends the program.
template <class Call>
bool returns(Call call) {
  try {
    call();
    return true;
  } catch (const planned_failure&) {
    return false;
  } catch (const rejected&) {
    return false;
  } catch (const cancelled&) {
    return false;
  } catch (const interrupted&) {
    return false;
  }
}

void note_answer(ticket* over) {
  if (over != nullptr && !over->answer_after_wait) over->answer_after_wait = over->answer;
}

}  // namespace

caller::caller(thread_pool& pool, std::uint64_t seed, int calls, bool may_shut_down)
    : pool_(pool),
      roll_(seed),
      may_shut_down_(may_shut_down),
      tickets_(2 * static_cast<std::size_t>(calls)) {}

void caller::run() {
  this_caller = this;
  for (std::size_t next = 0; next < tickets_.size(); next += 2) {
    const std::size_t pick = roll_(20);
    if (pick < 12) submit(tickets_[next], tickets_[next + 1]);
    if (pick >= 12 && pick < 15 && future_.valid()) use_future();
    if (pick == 15) wait();
    if (pick == 16 || pick == 17) resize();
    if (pick == 18) remove();
    if (pick == 19) std::this_thread::sleep_for(moment());  // Workers may expire.
    // About once in a round, so that some rounds leave it to the destructor.
    if (may_shut_down_ && roll_(tickets_.size()) == 0) shut_down();
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is here to be destroyed.
void caller::give_up(task unwanted) { this_caller->given_up_.push_back(unwanted.id()); }

void caller::submit(ticket& mine, ticket& child) {
  latest_ = &mine;
  mine.question = 1 + roll_(1000);
  job work{&pool_, {&mine, {}}, &child, static_cast<errand>(roll_(24))};
  if (work.what == errand::shutdown && (!may_shut_down_ || roll_(20) != 0)) {
    work.what = errand::none;
  }

  const std::size_t how = roll_(5);
  const bool returned = returns([&] {
    if (how < 2) {
      mine.id = pool_.execute(std::move(work)).id;
    } else if (how < 4) {
      future_ = pool_.submit(std::move(work));
      promised_ = &mine;
      mine.id = future_.id();
    } else {
      const receipt given = pool_.try_execute(std::move(work));
      mine.id = given.id;
      mine.refused = given.outcome != admission::accepted;
    }
  });
  if (!returned) mine.refused = true;
}

void caller::use_future() {
  const std::size_t pick = roll_(6);
  if (pick == 0) returns([&] { future_.get(); });
  if (pick == 1) future_.wait();
  if (pick < 2) note_answer(promised_);
  if (pick == 2 && future_.wait_for(moment()) == std::future_status::ready) note_answer(promised_);
  if (pick == 3 && future_.cancel()) promised_->cancelled = true;
  if (pick == 4) future_.interrupt();
  if (pick == 5) future_ = {};
}

void caller::wait() {
  const std::size_t pick = roll_(4);
  if (pick == 0) pool_.wait_idle();
  if (pick == 0 || (pick == 1 && pool_.wait_idle(moment())) ||
      (pick == 2 && pool_.await_termination(moment())) ||
      (pick == 3 && pool_.state() == run_state::terminated)) {
    note_answer(latest_);
  }
}

void caller::resize() {
  const std::size_t pick = roll_(7);
  const std::size_t size = roll_(4);
  try {
    if (pick == 0) pool_.resize(size, size + 1);
    if (pick == 1) pool_.set_core_size(size);
    if (pick == 2) pool_.set_max_size(size);
  } catch (const std::invalid_argument&) {
    return;  // Another thread has the other size.
  }
  if (pick == 3) pool_.set_keep_alive(size == 0 ? timeout::max() : timeout(moment()));
  if (pick == 4) pool_.set_core_timeout(size < 2);
  if (pick == 5) returns([&] { pool_.prestart_one(); });
  if (pick == 6) returns([&] { pool_.prestart_all(); });
}

void caller::remove() {
  if (pool_.stats().queued == 0) return;
  const std::vector<task_id> queued = pool_.queued_ids();
  if (!queued.empty() && pool_.remove(queued.back())) given_up_.push_back(queued.back());
}

void caller::shut_down() {
  const std::size_t pick = roll_(3);
  if (pick == 0) pool_.shutdown();
  if (pick == 1) settle(pool_.shutdown_now());
  if (pick == 2) settle(pool_.shutdown_within(moment()));
  if (roll_(2) == 0) {
    pool_.await_termination();
    note_answer(latest_);
  }
}

void caller::settle(std::vector<task> handed_back) {
  for (task& each : handed_back) {
    if (each.id() % 2 == 0) {
      each();
    } else {
      give_up(std::move(each));
    }
  }
}

}  // namespace tidypool::stress
