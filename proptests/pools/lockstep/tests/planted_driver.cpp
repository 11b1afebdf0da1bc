// A driver for the model, to test `conform` with. Each argument names a fault to plant in the
// rules, or a manner in which to reply.
#include <algorithm>
#include <iostream>

#include "proptests/pools/lockstep/model_executor.hpp"
#include "proptests/pools/lockstep/serve.hpp"

namespace tidypool::harness {
namespace {

using model::place;
using model::rule;
using model::run_state;
using state = model::plain_state;
using book = model::plain_rulebook;

void as_usual(rule which, state& p, const model::arguments& a) {
  model::plain_rules().update(which, p, a);
}

// Runs `Change` after the rule's own update.
template <rule Which, class Change>
void after(book& rules, Change /*change*/) {
  rules.set_update(Which, [](state& p, const model::arguments& a) {
    as_usual(Which, p, a);
    Change{}(p);
  });
}

// Runs `Change` before it.
template <rule Which, class Change>
void before(book& rules, Change /*change*/) {
  rules.set_update(Which, [](state& p, const model::arguments& a) {
    Change{}(p);
    as_usual(Which, p, a);
  });
}

template <rule Which>
void never(book& rules) {
  rules.set_guard(Which, [](const state&) { return false; });
}

void newest_first(state& p) {
  if (!p.queue.empty()) std::rotate(p.queue.begin(), p.queue.end() - 1, p.queue.end());
}

// clang-format off
const std::map<std::string_view, void (*)(book&)> faults{
    {"dropped_queue", [](book& b) { after<rule::shutdown>(b, [](state& p) { p.queue.clear(); }); }},
    {"lifo", [](book& b) { before<rule::take>(b, [](state& p) { newest_first(p); }); }},
    {"lifo_when_long", [](book& b) {
       before<rule::take>(b, [](state& p) { if (p.queue.size() > 5) newest_first(p); });
     }},
    {"early_termination", [](book& b) {
       b.set_guard(rule::tidy, [](const state& p) {
         return (p.state == run_state::shutdown || p.state == run_state::stop) && p.queue.empty();
       });
     }},
    {"never_terminates", never<rule::tidy>},
    {"hook_twice", [](book& b) { after<rule::terminate>(b, [](state& p) { ++p.terminated_calls; }); }},
    {"short_list", [](book& b) {
       before<rule::shutdown_now>(b, [](state& p) { if (!p.queue.empty()) p.queue.pop_back(); });
     }},
    {"reversed_list", [](book& b) {
       before<rule::shutdown_now>(b, [](state& p) { std::ranges::reverse(p.queue); });
     }},
    {"shutdown_interrupts", [](book& b) {
       after<rule::shutdown>(b, [](state& p) { p.interrupt_all(place::running); });
     }},
    {"no_interrupt", [](book& b) {
       after<rule::shutdown_now>(b, [](state& p) { p.interrupted.clear(); });
     }},
    {"state_goes_back", [](book& b) {
       b.set_guard(rule::shutdown, [](const state& p) { return p.state <= run_state::stop; });
     }},
    {"late_admission", [](book& b) {
       b.set_update(rule::late_reject, [](state& p, const model::arguments& a) {
         as_usual(rule::submit_queues, p, a);
       });
     }},
    {"over_capacity", [](book& b) {
       b.set_update(rule::policy_abort, [](state& p, const model::arguments& a) {
         as_usual(rule::submit_queues, p, a);
       });
     }},
    {"over_max_size", [](book& b) {
       b.set_update(rule::policy_abort, [](state& p, const model::arguments& a) {
         as_usual(rule::submit_starts_extra, p, a);
       });
     }},
    {"runs_refused", [](book& b) {
       b.set_update(rule::late_reject, [](state& p, const model::arguments& a) {
         as_usual(rule::late_reject, p, a);
         if (p.state == run_state::shutdown) p.add(place::running, a.task);
       });
     }},
    {"runs_removed", [](book& b) {
       b.set_update(rule::remove, [](state& p, const model::arguments& a) {
         as_usual(rule::remove, p, a);
         p.add(place::running, a.task);
       });
     }},
    {"sleeping_worker", never<rule::take>},
    {"evicts_newest", [](book& b) {
       before<rule::policy_discard_oldest>(b, [](state& p) { newest_first(p); });
     }},
    {"remove_keeps_task", [](book& b) { b.set_update(rule::remove, [](state&) {}); }},
    {"never_expires", never<rule::retire_expired>},
    {"resize_starts_none", [](book& b) { after<rule::resize>(b, [](state& p) { p.starting = 0; }); }},
};
// clang-format on

class mannered_executor : public model_executor {
 public:
  mannered_executor(const book& rules, abilities can, const name_set& manners)
      : model_executor(rules, std::move(can)),
        lags_(manners.contains("lagging")),
        is_terse_(manners.contains("terse")) {}

  reply perform(const step& next) override {
    reply stale = observe();
    reply answer = model_executor::perform(next);
    if (!lags_) return shown(std::move(answer));
    stale.seen.insert(answer.seen.extract(field::result));
    return stale;
  }

  reply observe() override { return shown(model_executor::observe()); }

 private:
  reply shown(reply answer) const {
    std::erase_if(answer.seen, [&](const auto& entry) {
      return is_terse_ && entry.first != field::result && entry.first != field::running;
    });
    answer.settled = !lags_;
    return answer;
  }

  bool lags_;      // The first reply to a step shows the pool as it was before.
  bool is_terse_;  // Shows only the fields that are required.
};

}  // namespace
}  // namespace tidypool::harness

int main(int argc, char** argv) {
  using namespace tidypool::harness;
  const name_set words(argv + 1, argv + argc);
  book rules = tidypool::model::plain_rules();
  for (const std::string& word : words) {
    if (word != "lagging" && word != "terse" && word != "simple") faults.at(word)(rules);
  }
  abilities can = abilities::standard("planted");
  if (words.contains("simple")) {
    can.ops = {"submit", "finish", "shutdown"};
    can.policies = {"abort"};
    can.queues = {"unbounded"};
    can.elastic = false;
  }
  mannered_executor subject(rules, can, words);
  tidypool::jsonl::reader requests("-");
  serve(subject, requests, std::cout);
}
