#include "proptests/pools/stress/round.hpp"

#include <nlohmann/json.hpp>

#include "proptests/pools/logs/read.hpp"

namespace tidypool::harness {
namespace {

using history::event, history::kind;

// A driver that skips a call, or logs nothing, must not pass for that. A pool may lack a way to
// name a task that has gone, so a remove need not show.
void require_the_calls(const race& asked, const history::record& log, const jsonl::value& events) {
  std::map<op, count> unseen{{op::shutdown, 1}, {op::await_termination, 1}};
  for (const step& each : asked.program.steps) unseen[each.op] += each.op == op::remove ? 0 : 1;
  for (const event& e : log.events) {
    if (e.kind == kind::ret) --unseen[e.op];
    if (e.kind == kind::quiescent) events.fail("must not have \"quiescent\"");
  }
  for (const auto& [call, missing] : unseen) {
    if (missing > 0) events.fail("a return of " + std::string(name(call)) + " is missing");
  }
}

result closing_wait(const history::record& log) {
  return std::find_if(
             log.events.rbegin(), log.events.rend(),
             [](const event& e) { return e.kind == kind::ret && e.op == op::await_termination; })
      ->result;
}

void judge_reply(const jsonl::value& reply, const history::settings& how, round_result& into) {
  into.points = reply["points"].integer(0, INT32_MAX);
  into.log = history::read_events(reply["events"]);
  into.log.config = into.race.program.config;
  require_the_calls(into.race, into.log, reply["events"]);
  if (closing_wait(into.log) == result::error) reply["events"].fail("await_termination threw");
  try {
    into.found = judge(into.log, how);
    if (into.failed() || closing_wait(into.log) == result::yes) return;
    // If the wait was long enough, nothing more will happen.
    into.log.quiescent();
    into.found = judge(into.log, {.ignore = how.ignore});
  } catch (const history::malformed& error) {
    reply["events"].elements().at(error.index).fail(error.what());
  }
  into.is_late = true;
  if (into.failed() || how.waives("terminates")) return;
  into.found = {check::verdict::fail,
                {{"terminates",
                  "the pool was shut down, but the wait for its termination failed",
                  {into.log.events.size() - 2}}}};
}

}  // namespace

round_result run_round(const race& asked, driver_executor& driver, const history::settings& how,
                       seconds timeout) {
  round_result result{asked};
  try {
    driver.exchange(encode(asked).dump(), timeout + asked.limit + asked.sleeps(),
                    [&](const jsonl::value& reply) { judge_reply(reply, how, result); });
  } catch (const breakdown& error) {
    result = {asked, {}, {check::verdict::fail, {{error.kind(), error.what()}}}};
    result.is_late = result.breaks(history::hang);
  }
  if (result.failed() && result.log.events.empty()) driver.stop();
  return result;
}

}  // namespace tidypool::harness
