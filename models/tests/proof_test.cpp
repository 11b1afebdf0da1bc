// How a failed proof is reported. `tidypool prove` has the test of the proof that succeeds.

#include <gmock/gmock.h>

#include <type_traits>

#include "models/proof/counted_state.hpp"
#include "models/proof/evidence.hpp"
#include "models/proof/fields.hpp"
#include "models/rules.hpp"

namespace tidypool::proof {
namespace {

using model::promise;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

static_assert(!std::is_constructible_v<bool, truth>, "an `if` on a term must not compile");

findings examine_quickly(const term_rulebook& on_terms,
                         const model::plain_rulebook& on_values = model::plain_rules()) {
  return examine({.bounds = {.workers = 1, .tasks = 2}}, on_terms, on_values);
}

strength strength_of(const findings& found, promise p) {
  return found.promises.at(std::size_t(p)).strength;
}

TEST(Proof, RefusesAStateWithAFieldThatIsNotListed) {
  struct grown : counted_state {
    truth paused;
  };
  EXPECT_THROW(unknowns<grown>("", for_each_field), std::logic_error);
  const auto listing_it_as = [](const char* name) {
    return [name](auto visit, grown& s) {
      for_each_field(visit, s);
      visit(name, s.paused);
    };
  };
  EXPECT_THROW(unknowns<grown>("", listing_it_as("bounded")), std::logic_error);
  EXPECT_NO_THROW(unknowns<grown>("", listing_it_as("paused")));
}

TEST(Proof, ACounterexampleComesWithAShortestRun) {
  term_rulebook book = term_rules();
  book.set_update(rule::remove,
                  [](counted_state& p, const auto& a) { p.drop(place::queue, a.task); });
  const findings found = examine_quickly(book);
  EXPECT_EQ(strength_of(found, promise::no_task_lost), strength::broken);
  EXPECT_THAT(found.counterexamples,
              ElementsAre(AllOf(HasSubstr("no_task_lost: "), HasSubstr("before  RUNNING"),
                                HasSubstr("task T is at queue, accepted"),
                                HasSubstr("rule    remove(T)"), HasSubstr("task T is nowhere"),
                                testing::ContainsRegex("by:\n(    [^\n]+\n){3}$"))));
}

TEST(Proof, NothingIsProvedOnceAnInvariantFalls) {
  term_rulebook book = term_rules();
  book.set_update(rule::terminate, [](counted_state& p) { p.state = run_state::terminated; });
  const findings found = examine_quickly(book);
  EXPECT_EQ(strength_of(found, promise::terminated_once), strength::broken);
  EXPECT_EQ(strength_of(found, promise::within_capacity), strength::unknown);
  EXPECT_LT(found.discharged, found.obligations);
}

TEST(Proof, FindsAFaultAtASizeThatNoShortRunReaches) {
  term_rulebook book = term_rules();
  book.set_guard(rule::wait_idle, [](const counted_state& p) {
    return p.busy == 0 && (model::queued(p) == 0 || model::queued(p) == 1'000'000);
  });
  const findings found = examine_quickly(book);
  EXPECT_THAT(found.counterexamples,
              ElementsAre(AllOf(HasSubstr("idle_means_no_tasks: "), HasSubstr("1000000 queued"),
                                HasSubstr("No run of up to 6 steps"))));
  EXPECT_EQ(strength_of(found, promise::no_task_lost), strength::proved);
}

TEST(Proof, ARuleThatCannotFireIsReported) {
  term_rulebook book = term_rules();
  book.set_guard(rule::retire_expired, [](const counted_state&) { return false; });
  EXPECT_THAT(examine_quickly(book).counterexamples,
              Contains(HasSubstr("a sample run fires retire_expired")));
}

TEST(Proof, TheSearchFindsATaskTakenOutOfTurn) {
  model::plain_rulebook book = model::plain_rules();
  book.set_update(rule::take, [](model::plain_state& p) {
    p.idle -= 1;
    p.busy += 1;
    model::move_task(p, model::task{p.queue.back()}, place::queue, place::running);
  });
  const findings found = examine_quickly(term_rules(), book);
  EXPECT_EQ(strength_of(found, promise::fifo), strength::broken);
  EXPECT_THAT(found.counterexamples, ElementsAre(testing::EndsWith("by:\n"
                                                                   "    prestart\n"
                                                                   "    started_idle\n"
                                                                   "    submit_queues(1)\n"
                                                                   "    submit_queues(2)\n"
                                                                   "    take\n")));
}

}  // namespace
}  // namespace tidypool::proof
