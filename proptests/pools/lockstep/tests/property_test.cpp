// The shipped pool against the model, under RapidCheck's state machines. For another seed or a
// larger sample, set RC_PARAMS, as in RC_PARAMS="seed=7 max_success=10000".
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>

#include "proptests/base/table.hpp"
#include "proptests/base/text.hpp"
#include "proptests/pools/lockstep/campaign.hpp"
#include "proptests/pools/lockstep/decode.hpp"
#include "proptests/pools/lockstep/encode.hpp"
#include "proptests/pools/lockstep/gated_executor.hpp"
#include "proptests/pools/lockstep/model_executor.hpp"
#include "proptests/pools/lockstep/scenarios.hpp"

namespace tidypool::harness {
namespace {

struct trial {
  executor& subject;
  scenario so_far;
};

class step_command : public rc::state::Command<oracle, trial> {
 public:
  explicit step_command(step next) : step_(std::move(next)) {}

  void checkPreconditions(const oracle& model) const override {
    RC_PRE(!model.objection_to(step_));
  }

  void apply(oracle& model) const override { model.take(step_); }

  void run(const oracle& before, trial& under_test) const override {
    step& taken = under_test.so_far.steps.emplace_back(step_);
    taken.expect = oracle(before).predict(step_);
    RC_ASSERT(encode(under_test.subject.perform(step_).seen).dump() == encode(taken.expect).dump());
  }

  void show(std::ostream& out) const override { out << encode(step_); }

 private:
  step step_;
};

count rapidcheck_dice(count sides) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<count>(0, sides));
}

struct property_result {
  std::string failure;  // Empty if the property held.
  std::string shrunk;   // The smallest failing scenario, as a line for `tidypool replay`.
  std::uint64_t scenarios = 0;
  model::rule_counts fired{};
};

property_result check_against_model(executor& subject) {
  const auto next_command = [&](const oracle& model) {
    return rc::gen::exec([&subject,
                          model]() -> std::shared_ptr<const rc::state::Command<oracle, trial>> {
      std::optional<step> next = draw_step(model, subject.can(), usual_weights, rapidcheck_dice);
      RC_PRE(next.has_value());
      return std::make_shared<step_command>(std::move(*next));
    });
  };
  property_result result;
  const auto property = [&] {
    const config settings = draw_config(subject.can(), rapidcheck_dice).value();
    oracle model(settings);
    const auto commands = *rc::gen::scale(0.5, rc::state::gen::commands(model, next_command));
    trial under_test{subject, {"shrunk", settings}};
    subject.start(settings);
    try {
      rc::state::runAll(commands, model, under_test);
    } catch (...) {
      result.shrunk = to_line(under_test.so_far);  // The last to fail is the smallest.
      throw;
    }
    rc::state::applyAll(commands, model);
    for (std::size_t i = 0; i < result.fired.size(); ++i)
      result.fired[i] += model.pool().fired()[i];
    ++result.scenarios;
  };
  setenv("RC_PARAMS", "seed=1 max_success=1000", /*overwrite=*/0);
  if (!rc::check(property)) result.failure = "save this line and replay it:\n" + result.shrunk;
  return result;
}

TEST(PoolProperty, AgreesWithTheModelAndEveryRuleFires) {
  gated_executor pool;
  const property_result result = check_against_model(pool);
  ASSERT_EQ(result.failure, "");
  std::vector<text::row> rows{{"rule", "fired in " + text::counted(result.scenarios, "scenario")}};
  for (const model::rule_label& rule : model::rules) {
    const std::uint64_t times = result.fired[static_cast<std::size_t>(rule.id)];
    rows.push_back({std::string(rule.name), text::grouped(times)});
    // A scenario has no destructor, no layer, and no submit while another is starting a worker.
    const bool is_out_of_reach = rule.id == model::rule::close ||
                                 rule.kind == model::rule_kind::line ||
                                 rule.id == model::rule::submit_waits;
    EXPECT_EQ(times == 0, is_out_of_reach) << rule.name << ": " << times;
  }
  std::cout << text::table(rows);
}

TEST(PoolProperty, APlantedFaultShrinksToAScenarioThatReplays) {
  model::plain_rulebook book = model::plain_rules();
  book.set_update(model::rule::shutdown, [](model::plain_state& p) {
    p.state = model::run_state::shutdown;
    p.queue.clear();
  });
  model_executor faulty(book);
  const property_result result = check_against_model(faulty);
  ASSERT_NE(result.failure, "");

  jsonl::reader lines("shrunk", result.shrunk);
  const std::vector<scenario> saved = read_scenarios(lines);
  EXPECT_LE(saved.at(0).steps.size(), 10U);
  EXPECT_EQ(report_of(run_scenarios(saved, faulty), "").broken,
            std::vector<std::string>{"no_task_lost"});
  gated_executor pool;
  EXPECT_EQ(run_scenarios(saved, pool).agreed, 1U);
}

}  // namespace
}  // namespace tidypool::harness
