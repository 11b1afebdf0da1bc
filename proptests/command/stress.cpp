#include <sstream>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/jsonl/reader.hpp"
#include "proptests/base/render.hpp"
#include "proptests/base/text.hpp"
#include "proptests/command/history_report.hpp"
#include "proptests/command/lockstep_options.hpp"
#include "proptests/command/search_options.hpp"
#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/logs/page/page.hpp"
#include "proptests/pools/stress/campaign.hpp"
#include "proptests/pools/stress/generate.hpp"

namespace tidypool::command {
namespace {

using harness::round_result, harness::stress_tally;

// A history, which `check` reads too, with the request in its first line.
std::string saved_form(const round_result& shown, bool strict) {
  std::ostringstream lines;
  history::write_jsonl(lines, shown.log);
  std::string all = std::move(lines).str();
  return all.insert(all.find('\n') - 1, R"(,"race":)" + encode(shown.race).dump() +
                                            (strict ? R"(,"strict":true)" : ""));
}

// From that form, or from a request by itself. What took --strict to find takes it to find again.
harness::race saved_race(const std::string& path, const harness::abilities& can, bool& strict) {
  jsonl::reader lines(path);
  const std::optional<jsonl::value> first = lines.next();
  if (!first) throw input_error(lines.name() + ": there is no race in it");
  first->check_format();
  if (const auto flag = first->find("strict")) strict |= flag->boolean();
  harness::race saved = harness::decode_race(first->find("threads") ? *first : (*first)["race"]);
  if (!may_race(saved.program, can)) {
    first->fail("this race is empty, can make a size invalid, or is beyond the driver's hello");
  }
  return saved;
}

std::string story_of(const round_result& shown) {
  if (!shown.log.events.empty()) return explain(shown.log, shown.found);
  const history::finding& breakdown =
      (shown.failed() ? shown.found.broken : shown.found.owed).front();
  return (shown.failed() ? "FAIL " : "UNDECIDED ") + std::string(breakdown.promise) + ": " +
         breakdown.what + '\n';
}

std::string size_of(std::size_t calls, std::size_t delays) {
  return text::counted(calls, "call") + " and " + text::counted(delays, "delay");
}

std::string notes_on(const harness::race_failure& failure) {
  const harness::race& least = failure.shown.race;
  const std::string before = size_of(failure.calls_at_first, failure.delays_at_first);
  const std::string after = size_of(least.program.steps.size(), least.delays.size());
  std::string lines = before == after ? "" : "  shrunk from " + before + " to " + after + '\n';
  if (failure.shown.is_late) {
    lines += "  confirmed with a limit of " + text::grouped(least.limit.count()) + " ms\n";
  }
  if (failure.reruns == 0) return lines;
  return lines + "  it recurred in " + text::grouped(failure.recurred) + " of " +
         text::counted(failure.reruns, "further run") + '\n';
}

std::string reservations(const stress_tally& total) {
  std::string lines;
  if (total.points == 0 && total.rounds > 0 && !total.failure) {
    lines += text::paragraph(
        "the driver showed no pause points, so no delay was tried; rounds "
        "without delays miss most races, and this shows little");
  }
  if (total.slow > 0) {
    lines += text::paragraph(text::counted(total.slow, "round") +
                             " ran out of time, but not "
                             "when run again with more; the machine may be busy");
  }
  return lines;
}

class stress_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return {{.name = "--rounds", .target = &how_.rounds, .help = "How many to run", .least = 1},
            time_.argument(),
            {"--strict", &how_.judging.strict,
             "Also ask for one order of the calls that the model allows"},
            output_option("--save", file_format::json_lines, save_,
                          "Write a shrunk failure there, with its history"),
            {.name = "--replay",
             .target = &replay_,
             .help = "Run a saved failure again, in place of random programs",
             .placeholder = "FILE",
             .is_input = true},
            output_option("--html", file_format::page, html_, "Draw a failure as a web page"),
            options_.timeout()};
  }

  outcome run(const shared_options& shared) override {
    if (shared.driver.empty()) {
      throw input_error("stress needs a driver after --, as in: tidypool stress -- ./my-driver");
    }
    how_.seed = shared.seed;
    how_.timeout = options_.settings(shared).timeout;
    how_.judging.ignore = shared.ignore;
    how_.time = time_.value(shared);
    how_.rounds = time_.most(how_.rounds, "--rounds", shared);
    const reports::interrupt_catcher catcher;
    harness::driver_executor driver(shared.driver, how_.timeout);
    const harness::abilities& can = driver.can();
    if (!can.extensions.contains("race")) {
      throw input_error(can.name + R"( cannot be raced: its hello lacks "extensions":["race"])");
    }
    if (!can.has(harness::op::submit) || !can.has(harness::op::shutdown)) {
      throw input_error(can.name + " cannot be raced: its ops lack submit or shutdown");
    }
    if (replay_.empty()) return outcome_of(stress(driver, how_), can.name, shared);
    const harness::race saved = saved_race(replay_, can, how_.judging.strict);
    return outcome_of(stress(driver, how_, saved), can.name, shared);
  }

 private:
  outcome outcome_of(const stress_tally& total, const std::string& name,
                     const shared_options& shared) const {
    outcome told{
        {.found = {.checked = {total.checked.begin(), total.checked.end()}}, .subject = name},
        {{"executor", name},
         {"rounds", total.rounds},
         {"programs", total.programs},
         {"points", total.points},
         {"slow", total.slow},
         {"findings", nlohmann::json::array()}}};
    const auto untested = [&](const std::string& why) {
      told.found.add({.why = reports::reason::untested, .what = name + why});
      told.text = headline(told.found) + '\n';
    };
    const std::string rounds =
        text::counted(total.rounds, "round") + " of " + text::counted(total.programs, "program");
    const std::string source =
        replay_.empty() ? "  a random sample, from seed " + std::to_string(shared.seed) + '\n' : "";
    if (total.failure) {
      told.fields["reruns"] = total.failure->reruns;
      told.fields["recurred"] = total.failure->recurred;
      show(total.failure->shown, told);
      told.text += "\nFAIL: " + name + " failed in round " + text::grouped(total.rounds) + '\n' +
                   source + notes_on(*total.failure) + reservations(total) +
                   save(total.failure->shown, shared);
    } else if (total.undecided) {
      show(*total.undecided, told);
      told.text += "\nUNDECIDED: " + name + " broke no promise for certain in " + rounds + '\n' +
                   source + reservations(total) + save(*total.undecided, shared);
    } else if (reports::interrupted() != 0) {
      told.found.add(reports::interrupted_after(total.rounds, "round"));
      told.text = headline(told.found) + '\n' + source;
    } else if (total.rounds == 0) {
      untested(" allows no configuration");
    } else if (!total.accepted_a_task && replay_.empty()) {
      untested(" accepted no task in " + rounds);
      told.text += source;
    } else {
      told.text = "PASS: " + name + " broke no promise in " + rounds + ", with " +
                  text::counted(total.points, "pause point") + '\n' + source + reservations(total) +
                  scope_of(told.found);
    }
    return told;
  }

  void show(const round_result& shown, outcome& told) const {
    const history::judgement& found = shown.found;
    add_findings(found, told.found);
    told.text = story_of(shown) + '\n' + describe(shown.race);
    told.fields["race"] = nlohmann::json::parse(encode(shown.race).dump());
    told.fields["findings"] = findings_json(shown.log, shown.failed() ? found.broken : found.owed);
    if (!html_.empty())
      told.files.push_back(
          {html_, file_format::page, history::html_page(shown.log, found, told.subject)});
  }

  std::string save(const round_result& shown, const shared_options& shared) const {
    if (!replay_.empty() && save_.empty()) return "";
    std::vector<std::string> again{"tidypool", "stress"};
    if (how_.judging.strict) again.emplace_back("--strict");
    if (!shared.ignore.empty())
      again.insert(again.end(), {"--ignore", text::joined(shared.ignore, ",")});
    again.emplace_back("--replay");
    return save_failure(save_, saved_form(shown, how_.judging.strict), again, shared);
  }

  harness::stress_settings how_;
  time_option time_;
  std::string save_, replay_, html_;
  lockstep_options options_;
};

const registration<stress_command> stress_registration(
    {.name = "stress",
     .summary = "Race random programs on a driver's threads, with delays, and shrink a failure",
     .example = "tidypool stress --rounds 2000 --save race.jsonl -- ./my-driver\n"
                "tidypool stress --replay race.jsonl -- ./my-driver",
     .seeded = true,
     .takes_driver = true});

}  // namespace
}  // namespace tidypool::command
