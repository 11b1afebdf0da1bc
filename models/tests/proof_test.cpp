// How a failed proof is reported. `tidypool prove` has the test of the proof that succeeds.

#include <gmock/gmock.h>

#include <type_traits>

#include "models/proof/counted_state.hpp"
#include "models/proof/evidence.hpp"
#include "models/proof/fields.hpp"
#include "models/proof/fine_obligations.hpp"
#include "models/proof/obligations.hpp"
#include "models/rules.hpp"

namespace tidypool::proof {
namespace {

using model::promise;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

static_assert(!std::is_constructible_v<bool, truth>, "an `if` on a term must not compile");

findings examine_rules(const term_rulebook& book) { return examine({}, rule_queries(book)); }

strength strength_of(const findings& found, promise p) {
  return found.promises.at(std::size_t(p)).strength;
}

strength strength_of(const findings& found, std::string_view lemma) {
  return std::ranges::find(found.lemmas, lemma, &evidence::subject)->strength;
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
  const findings found = examine_rules(book);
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
  const findings found = examine_rules(book);
  EXPECT_EQ(strength_of(found, promise::terminated_once), strength::broken);
  EXPECT_EQ(strength_of(found, promise::within_capacity), strength::unknown);
  EXPECT_LT(found.discharged, found.obligations);
}

TEST(Proof, FindsAFaultAtASizeThatNoShortRunReaches) {
  term_rulebook book = term_rules();
  book.set_guard(rule::wait_idle, [](const counted_state& p) {
    return p.busy == 0 && (model::queued(p) == 0 || model::queued(p) == 1'000'000);
  });
  const findings found = examine_rules(book);
  EXPECT_THAT(found.counterexamples,
              ElementsAre(AllOf(HasSubstr("idle_means_no_tasks: "), HasSubstr("1000000 queued"),
                                HasSubstr("No run of up to 6 steps"))));
  EXPECT_EQ(strength_of(found, promise::no_task_lost), strength::proved);
}

TEST(Proof, ARuleThatCannotFireIsReported) {
  term_rulebook book = term_rules();
  book.set_guard(rule::retire_expired, [](const counted_state&) { return false; });
  EXPECT_THAT(examine_rules(book).counterexamples,
              Contains(HasSubstr("a sample run fires retire_expired")));
}

TEST(Proof, APromiseWhoseCaseNeverArisesIsNotProved) {
  term_rulebook book = term_rules();
  book.set_guard(rule::wait_idle, [](const counted_state& p) { return p.workers() == 0; });
  const findings found = examine_rules(book);
  EXPECT_EQ(strength_of(found, promise::idle_means_no_tasks), strength::unknown);
  EXPECT_EQ(strength_of(found, promise::fifo), strength::proved);
}

TEST(Proof, FindsATaskTakenOutOfTurn) {
  term_rulebook book = term_rules();
  book.set_update(rule::take, [](counted_state& p) {
    const truth newest = p.here({place::queue}) > 0 && p.ahead + 1 == model::queued(p);
    p.idle -= 1;
    p.busy += 1;
    model::move_task(p, newest, place::queue, place::running);
  });
  const findings found = examine_rules(book);
  EXPECT_EQ(strength_of(found, promise::fifo), strength::broken);
  EXPECT_THAT(found.counterexamples, ElementsAre(AllOf(HasSubstr("task T is at queue behind 1"),
                                                       testing::EndsWith("_queues(T)\n"))));
}

TEST(Proof, ALostWakeUpIsShownAndLeavesThePromisesProved) {
  fine_steps steps = term_steps();
  model::step_named(steps, "terminate").wakes = [](auto&, const auto&) {};
  std::vector<query> all = rule_queries(term_rules());
  for (const query& q : fine_queries(steps)) all.push_back(q);
  const findings found = examine({}, all);
  EXPECT_EQ(strength_of(found, no_lost_wake_up), strength::broken);
  EXPECT_EQ(strength_of(found, shortcuts_refine_rules), strength::unknown);
  EXPECT_EQ(strength_of(found, promise::terminates), strength::proved);
  EXPECT_THAT(found.counterexamples,
              ElementsAre(AllOf(HasSubstr("by terminate"), HasSubstr("end_waiters "),
                                HasSubstr("state TIDYING -> TERMINATED"))));
}

TEST(Proof, AShortcutThatNeverAppliesIsReported) {
  fine_steps steps = term_steps();
  model::step_named(steps, "finish_and_take").guard = [](auto&, auto&) { return truth(false); };
  const findings found = examine({}, fine_queries(steps));
  EXPECT_THAT(found.counterexamples,
              ElementsAre(HasSubstr("a run of the finer model takes finish_and_take")));
  EXPECT_EQ(strength_of(found, shortcuts_refine_rules), strength::unknown);
  EXPECT_EQ(strength_of(found, no_lost_wake_up), strength::proved);
}

}  // namespace
}  // namespace tidypool::proof
