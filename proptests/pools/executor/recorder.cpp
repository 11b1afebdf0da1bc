#include "proptests/pools/executor/recorder.hpp"

#include "proptests/base/text.hpp"

namespace tidypool::harness {
namespace {

using history::id;

result result_in(const reply& given) {
  if (const auto* yes = look<bool>(given.seen, field::result))
    return *yes ? result::yes : result::no;
  const auto* word = look<std::string>(given.seen, field::result);
  if (word == nullptr) return result::none;
  return static_cast<result>(std::ranges::find(result_names, *word) - result_names.begin());
}

template <class State>
State& entry_of(std::vector<State>& all, std::size_t number) {
  if (number >= all.size()) all.resize(number + 1);
  return all[number];
}

}  // namespace

recorder::thread_state& recorder::this_thread() {
  return entry_of(threads_, where_.thread_number());
}

result recorder::perform(const step& call) {
  if (!where_.reporting()) return logged(call, [&] { return pool_.perform(call); });
  where_.note_call(pool_.spelling(call));
  std::string list;
  const result outcome = logged(call, [&] {
    reply given = pool_.perform(call);
    if (const auto* ids = look<harness::tasks>(given.seen, field::result)) {
      std::vector<std::string> names;
      for (const task each : *ids) {
        const std::optional<task> known = pool_.task_with_id(each);
        names.push_back(known ? std::to_string(*known) : "?");
      }
      list = '[' + text::joined(names) + ']';
    }
    return given;
  });
  where_.note_return(list + std::string(name(outcome)));
  return outcome;
}

result recorder::logged(const step& call, const std::function<reply()>& make) {
  where_.exclusively([&] { open(call); });
  const reply given = make();
  const result outcome = where_.exclusively([&] { return close(call, given); });
  if (given.leftovers) {
    where_.exclusively([&] { ++this_thread().open_calls; });  // It runs them as no worker.
    given.leftovers();
    where_.exclusively([&] { --this_thread().open_calls; });
  }
  return outcome;
}

void recorder::open(const step& call) {
  const takes given = info(call.op).takes;
  log.call(where_.thread_number(), call.op, given == takes::task ? id(call.task) : history::nobody);
  if (given == takes::size || given == takes::flag || given == takes::sizes) {
    log.events.back().value = static_cast<std::int32_t>(call.value);
  }
  if (given == takes::sizes) log.events.back().max_size = static_cast<std::int32_t>(call.max_size);
  if (submits(call.op)) entry_of(tasks, call.task);
  closing = closing || shuts_down(call.op);
  ++this_thread().open_calls;
}

result recorder::close(const step& call, const reply& given) {
  const id thread = where_.thread_number();
  --this_thread().open_calls;
  if (const auto* ids = look<harness::tasks>(given.seen, field::result)) {
    log.hand_back(thread, {ids->begin(), ids->end()});
    return result::none;
  }
  result outcome = result_in(given);
  if (submits(call.op) && outcome == result::accepted) {
    if (tasks[call.task].runner == thread) outcome = result::ran_in_caller;
    tasks[call.task].accepted = outcome == result::accepted;
  }
  log.ret(thread, call.op, outcome);
  if (const auto* number = look<count>(given.seen, field::result)) {
    log.events.back().value = static_cast<std::int32_t>(*number);
  }
  return outcome;
}

void recorder::destroy(const work& last, op how) {
  where_.note_call("destructor");
  logged({op::await_termination}, [&] {
    logged({how}, [&] { return pool_.stop(), where_.exclusively(last), reply(); });
    return answer(true);
  });
  where_.note_return("");
}

bool recorder::started(task which) {
  if (where_.reporting()) where_.note_call("task " + std::to_string(which));
  return where_.exclusively([&] {
    log.start(tasks[which].runner = where_.thread_number(), id(which));
    if (!this_thread().outermost) this_thread().outermost = which;
    return this_thread().open_calls == 0;
  });
}

void recorder::ended(task which) {
  where_.exclusively([&] {
    log.end(where_.thread_number(), id(which));
    tasks[which].ended = true;
    if (this_thread().outermost == which) this_thread().outermost.reset();
  });
  where_.note_return("done");
}

history::record recorder::history() {
  return where_.exclusively([&] {
    history::record copy = log;
    const auto translate = [&](id& which) {
      which = id(pool_.task_with_id(which).value_or(history::nobody));
    };
    for (history::event& e : copy.events) {
      if (e.kind == history::kind::dropped) translate(e.task);
    }
    std::erase_if(copy.events, [](const history::event& e) {
      return e.kind == history::kind::dropped && e.task == history::nobody;
    });
    for (std::vector<id>& list : copy.lists) {
      std::ranges::for_each(list, translate);
      std::erase(list, history::nobody);
    }
    return copy;
  });
}

history::judgement recorder::judge(bool at_rest) {
  history::record whole = history();
  if (at_rest) whole.quiescent();
  history::judgement found = history::judge(whole, judging_);
  if (!found.broken.empty()) where_.fail(found.broken, whole);
  return found;
}

void recorder::report(std::vector<history::finding> found) {
  std::erase_if(found, [&](const history::finding& f) { return judging_.waives(f.promise); });
  if (!found.empty()) where_.fail({found.front()}, history());
}

}  // namespace tidypool::harness
