#include "proptests/pools/stress/shipped_pool.hpp"

#include <future>
#include <latch>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <tidypool/logged_pool.hpp>

#include "proptests/pools/lockstep/shortage.hpp"
#include "proptests/pools/shipped/pool_calls.hpp"

namespace tidypool::harness {
namespace {

class pool_race {
 public:
  explicit pool_race(const race& asked) : race_(asked) {}

  // The log is whole only once the pool has gone. What its destructor adds is cut off.
  json run() {
    run_together();
    perform(afterwards);
    pool_->shutdown();
    pool_->await_termination(race_.limit);
    const count points = points_;
    pool_.reset();
    workers_.throw_if_it_ran_out();
    if (log_.bad()) throw std::bad_alloc();

    json events = json::array();
    std::string line;
    for (std::getline(log_, line); std::getline(log_, line);) {
      events.push_back(json::parse(line));
      if (events.back()["event"] == "return" && events.back()["op"] == "await_termination") break;
    }
    return {{"events", std::move(events)}, {"points", points}};
  }

 private:
  void run_together() {
    std::set<int> actors;
    for (const step& each : race_.program.steps) {
      if (each.actor < afterwards) actors.insert(each.actor);
    }
    std::latch ready(std::ssize(actors));
    std::vector<std::future<void>> threads;
    threads.reserve(actors.size());
    try {
      for (const int actor : actors) {
        threads.push_back(std::async(std::launch::async,
                                     [&, actor] { ready.arrive_and_wait(), perform(actor); }));
      }
    } catch (...) {  // The others must not wait for threads that never came.
      ready.count_down(std::ssize(actors) - std::ssize(threads));
      throw;
    }
    for (const auto& each : threads) each.wait();
    for (auto& each : threads) each.get();
  }

  void pause_point() {
    const auto delay = race_.delays.find(++points_);
    if (delay != race_.delays.end()) std::this_thread::sleep_for(delay->second);
  }

  options chosen() {
    const auto pause = [this](const auto&...) { pause_point(); };
    options all;
    configure(all, race_.program.config, pause);
    all.keep_alive = std::chrono::microseconds(200);  // So that workers time out in a round.
    all.thread_factory = [this](std::function<void()> body) {
      pause_point();
      return workers_.start(std::move(body));
    };
    all.on_thread_start = all.on_thread_exit = all.on_shutdown = all.on_terminated = pause;
    all.before_execute = pause;
    all.after_execute = pause;
    return all;
  }

  void perform(int actor) {
    for (const step& each : race_.program.steps) {
      if (each.actor != actor) continue;
      pause_point();
      try {
        call(each);
      } catch (const rejected&) {  // NOLINT(bugprone-empty-catch): both are in the log.
      } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch)
      }
    }
  }

  void call(const step& next) {
    if (next.op == op::submit) {
      const auto work = [length = *next.limit] { std::this_thread::sleep_for(length); };
      ids_.at(next.task) = pool_->execute(work, next.task).id;
    } else if (next.op == op::remove) {
      pool_->remove(ids_.at(next.task));
    } else if (next.op == op::shutdown_now) {
      pool_->shutdown_now();
    } else {
      control(*pool_, next);
    }
  }

  // Every entry is there before the threads start. 0 is no task's id.
  std::map<task, std::atomic<task_id>> unknown_ids() const {
    std::map<task, std::atomic<task_id>> ids;
    for (const step& each : race_.program.steps) ids[each.task];
    return ids;
  }

  const race& race_;
  std::map<task, std::atomic<task_id>> ids_ = unknown_ids();
  std::atomic<count> points_ = 0;
  thread_source workers_;
  std::stringstream log_;
  std::optional<logged_pool> pool_{std::in_place, chosen(), log_};
};

}  // namespace

json race_the_pool(const jsonl::value& request) {
  constexpr count most_workers = 1'000;
  const race asked = decode_race(request);
  count core_size = asked.program.config.core_size;
  for (const step& each : asked.program.steps) core_size = std::max(core_size, each.value);
  if (asked.program.has(op::prestart_all) && core_size > most_workers) {
    request.fail("prestart_all may start at most 1,000 workers in a race");
  }
  return pool_race(asked).run();
}

}  // namespace tidypool::harness
