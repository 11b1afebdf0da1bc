#include "proptests/programs/explore.hpp"

#include <algorithm>

#include "models/promise.hpp"
#include "proptests/programs/generate.hpp"
#include "proptests/programs/performance.hpp"
#include "proptests/subjects/program_search.hpp"

namespace tidypool::programs {
namespace {

class scheduled_stage final : public stage {
 public:
  void exclusively(const std::function<void()>& update) override {
    const scheduler::bookkeeping scope(this);
    update();
  }

  void wait_until_quiet() override { scheduler::wait_until_quiet(); }

  void on_deadlock(std::function<void()> last_words) override {
    scheduler::on_quiet([last_words = std::move(last_words)](bool deadlock) {
      if (deadlock && last_words) last_words();
    });
  }

  void fail(const std::vector<std::string>& broken, const std::string& why,
            const std::string& history) override {
    scheduler::fail(broken, why, history);
  }
};

subjects::program_space pool_programs() {
  subjects::program_space space;
  space.generate = [](std::uint64_t number, const auto&) { return encode(generate(number)); };
  space.run = [](std::string_view bytes, const subjects::promise_names& ignored) {
    const std::optional<program> script = decode(bytes);
    if (!script) scheduler::give_up("the token holds no program for the shipped pool");
    scheduled_stage stage;
    scheduler::note_call("thread_pool()");
    performance show(*script, stage, ignored);
    scheduler::note_return();
    show.run();
  };
  space.smaller = [](std::string_view bytes) {
    std::vector<std::string> found;
    for (const program& each : smaller(decode(bytes).value())) found.push_back(encode(each));
    return found;
  };
  space.describe = [](std::string_view bytes) {
    const std::optional<program> script = decode(bytes);
    return script ? describe(*script) : "none";
  };
  // On two workers, and on one, behind which the second task queues.
  for (const setup& pool : {setup{.extra_workers = 1}, setup{}}) {
    for (const action closing : {action::shutdown, action::shutdown_now}) {
      space.small_programs.push_back(encode(two_task_race(closing, pool)));
    }
  }
  space.schedules_per_program = 1;
  return space;
}

scheduler::result search_space(const subjects::program_space& space, const check::settings& how) {
  scheduler::result found = subjects::search_programs(space, how);
  for (const model::promise_text& each : model::promises) {
    if (std::ranges::count(how.ignore, each.name) == 0)
      found.report.checked.emplace_back(each.name);
  }
  return found;
}

}  // namespace

scheduler::result explore(const check::settings& how, std::string replay_command) {
  subjects::program_space space = pool_programs();
  space.replay_command = std::move(replay_command);
  return search_space(space, how);
}

scheduler::result explore(const program& only, const check::settings& how) {
  subjects::program_space space = pool_programs();
  space.generate = [bytes = encode(only)](std::uint64_t, const auto&) { return bytes; };
  space.small_programs = {encode(only)};
  return search_space(space, how);
}

}  // namespace tidypool::programs
