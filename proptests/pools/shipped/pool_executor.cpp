#include "proptests/pools/shipped/pool_executor.hpp"

#include <system_error>

#include "proptests/pools/shipped/pool_calls.hpp"

namespace tidypool::harness {
namespace {

// What happens on a submitter's thread during its call, for a future has no receipt to say it.
struct submit_scope {
  explicit submit_scope(task of) : which(of), outer(std::exchange(innermost, this)) {}
  submit_scope(const submit_scope&) = delete;
  ~submit_scope() { innermost = outer; }

  static inline thread_local submit_scope* innermost = nullptr;
  task which;
  submit_scope* outer;
  bool ran = false, handled = false;
  task_id discarded = 0;
};

void run_leftover(const tidypool::task& leftover) {
  try {
    leftover();
  } catch (const planned_error&) {  // NOLINT(bugprone-empty-catch): some tasks are meant to throw.
  }
}

}  // namespace

const abilities pool_executor::everything = [] {
  abilities all = abilities::extended("the shipped pool");
  for (const call_info& each : calls) all.add(each.id);
  return all;
}();

bool pool_executor::is_submitting() { return submit_scope::innermost != nullptr; }

reply pool_executor::start(const config& settings) {
  config_ = settings;
  options chosen = hooks_;
  configure(chosen, settings, [this](const tidypool::task& refused) {
    submit_scope::innermost->handled = true;
    if (config_.runs_leftovers) run_leftover(refused);
  });
  chosen.on_discard = [this](const tidypool::task& lost) {
    host_.dropped(static_cast<task>(submit_scope::innermost->discarded = lost.id()));
  };
  chosen.on_terminated = [this] {
    host_.terminated(static_cast<count>(pool_->stats().workers));
    if (hooks_.on_terminated) hooks_.on_terminated();
  };
  owned_ = std::make_unique<thread_pool>(std::move(chosen));
  pool_ = owned_.get();
  return {};
}

reply pool_executor::perform(const step& next) {
  try {
    return call(next);
  } catch (const rejected&) {
    return answer(result::rejected);
  } catch (const std::system_error&) {  // No thread, or a wait on the pool's own worker.
    return answer(result::error);
  } catch (const std::invalid_argument&) {  // Another thread has changed the other size.
    return answer(result::error);
  }
}

reply pool_executor::call(const step& next) {
  switch (next.op) {
    case op::submit:
    case op::try_submit:
      return answer(submit(next));
    case op::remove:
      return answer(pool_->remove(ticket_of(next.task).id));
    case op::cancel:
    case op::interrupt: {
      future<void>* const aim = future_of(next.task);
      return answer(aim != nullptr && (next.op == op::cancel ? aim->cancel() : aim->interrupt()));
    }
    case op::shutdown_now:
      return hand_back(pool_->shutdown_now());
    case op::shutdown_within:
      return hand_back(pool_->shutdown_within(as_timeout(next.limit)));
    default:
      return control(*pool_, next);
  }
}

result pool_executor::submit(const step& next) {
  submit_scope scope(next.task);
  auto body = [which = next.task, run = host_.body_of(next)] {
    if (is_submitting() && submit_scope::innermost->which == which)
      submit_scope::innermost->ran = true;
    run();
  };
  receipt given{admission::accepted, 0};
  future<void> promised;
  if (next.op == op::submit && (config_.futures || next.handle != handle::receipt)) {
    promised = pool_->submit(std::move(body));
    given.id = promised.id();
    if (scope.ran) given.outcome = admission::ran_in_caller;
    if (scope.discarded == given.id) given.outcome = admission::discarded;
    if (scope.handled) given.outcome = admission::rejected;
  } else {
    try {
      given = next.op == op::submit ? pool_->execute(std::move(body))
                                    : pool_->try_execute(std::move(body));
    } catch (const planned_error&) {
      return result::ran_in_caller;
    }
    if (!scope.handled && scope.ran != (given.outcome == admission::ran_in_caller)) {
      throw std::logic_error("the receipt is wrong about who ran the task");
    }
  }
  const bool keeps = promised.valid() && next.handle != handle::dropped_future;
  where_.exclusively([&] {
    tickets_[next.task] = {given.id, keeps ? &futures_.emplace_back(std::move(promised)) : nullptr};
    if (given.outcome == admission::accepted) tasks_[given.id] = next.task;
  });
  constexpr std::array results{result::accepted, result::ran_in_caller, result::discarded,
                               result::rejected};
  return results.at(static_cast<std::size_t>(given.outcome));
}

reply pool_executor::hand_back(std::vector<tidypool::task> unrun) const {
  tasks ids;
  for (const tidypool::task& each : unrun) ids.push_back(static_cast<task>(each.id()));
  reply given = answer(std::move(ids));
  given.leftovers = [this, all = std::make_shared<decltype(unrun)>(std::move(unrun))] {
    if (config_.runs_leftovers) std::ranges::for_each(*all, run_leftover);
  };
  return given;
}

pool_executor::ticket pool_executor::ticket_of(task which) {
  return where_.exclusively([&] { return tickets_[which]; });
}

std::optional<task> pool_executor::task_with_id(task id) {
  return where_.exclusively([&] {
    const auto found = tasks_.find(id);
    return found != tasks_.end() ? std::optional(found->second) : std::nullopt;
  });
}

void pool_executor::forget_tasks() {
  std::deque<future<void>> last;  // Destroyed in a sanitizer's sight, since workers share them.
  where_.exclusively([&] { tickets_.clear(), tasks_.clear(), last.swap(futures_); });
}

}  // namespace tidypool::harness
