#include "proptests/pools/lockstep/campaign.hpp"
#include "proptests/pools/lockstep/decode.hpp"
#include "proptests/pools/lockstep/encode.hpp"
#include "proptests/pools/lockstep/model_executor.hpp"
#include "proptests/tests/fuzz/readers.hpp"

namespace tidypool::fuzz {
namespace {

using namespace harness;

// A driver whose replies are the lines of a text.
class scripted_driver : public executor {
 public:
  explicit scripted_driver(std::string_view text)
      : lines_("replies", text), can_(decode_hello(next())) {}

  const abilities& can() const override { return can_; }
  reply start(const config&) override { return observe(); }
  reply perform(const step& request) override { return decode_reply(next(), request.op); }
  reply observe() override { return decode_reply(next()); }

 private:
  jsonl::value next() {
    if (auto line = lines_.next()) return *line;
    throw jsonl::input_error("no more replies");
  }

  jsonl::reader lines_;
  abilities can_;
};

std::vector<scenario> scenarios_in(std::string_view text, const name_set& extensions) {
  jsonl::reader lines("scenarios", text);
  return read_scenarios(lines, extensions);
}

void run_and_report(const std::vector<scenario>& all, executor& subject) {
  require_printable(
      report_of(run_scenarios(all, subject, {.settle = seconds(0)}), "the input").text);
}

}  // namespace

void read_scenario(std::string_view text) {
  const name_set foreign{"other"};
  const std::vector<scenario> all = scenarios_in(text, foreign);
  model_executor model;
  run_and_report(all, model);
  for (const scenario& each : all) {
    const std::string line = to_line(each);
    try {
      require(to_line(scenarios_in(line, foreign).at(0)) == line, "a saved scenario is the same");
    } catch (const jsonl::input_error& refusal) {
      require(false, refusal.what());
    }
  }
}

void read_driver(std::string_view text) {
  const std::size_t first_line = std::min(text.find('\n'), text.size());
  scripted_driver driver(text.substr(first_line));
  run_and_report(scenarios_in(text.substr(0, first_line), driver.can().extensions), driver);
}

}  // namespace tidypool::fuzz
