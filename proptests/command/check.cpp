#include "models/promise.hpp"
#include "proptests/command/subcommand.hpp"
#include "proptests/histories/page/page.hpp"
#include "proptests/histories/read.hpp"
#include "proptests/histories/write.hpp"
#include "proptests/judge/judge.hpp"
#include "proptests/report/text.hpp"

#include <filesystem>

namespace tidypool::command {
namespace {

nlohmann::json findings_json(const history::record& log, const std::vector<history::finding>& all) {
  nlohmann::json list = nlohmann::json::array();
  for (const history::finding& one : all) {
    std::vector<std::size_t> lines;
    lines.reserve(one.evidence.size());
    for (const std::size_t at : one.evidence) lines.push_back(log.line_of(at));
    list.push_back({{"promise", one.promise}, {"what", one.what}, {"lines", lines}});
  }
  return list;
}

std::string name_list(std::string_view heading, const std::vector<std::string>& names) {
  if (names.empty()) return "";
  std::string lines = "\n  " + std::string(heading) + '\n';
  for (const std::string& line : text::wrapped(text::joined(names), text::page_width - 4)) {
    lines.append("    ").append(line).append("\n");
  }
  return lines;
}

// A pass says what it does not cover.
std::string scope_of(const check::report& report, bool strict) {
  std::vector<std::string> unjudged;
  for (const model::promise_text& promise : model::promises) {
    if (std::ranges::count(report.checked, promise.name) == 0) unjudged.emplace_back(promise.name);
  }
  return name_list(
             strict ? "the model allows an order of its calls, and it was held to:" : "held to:",
             report.checked) +
         name_list(strict ? "not judged (waived, or this log cannot show it):"
                          : "not judged (waived, left to --strict, or this log cannot show it):",
                   unjudged);
}

class check_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return {{.name = "FILE",
             .target = &file_,
             .help = "The history; - is standard input",
             .required = true},
            {"--strict", &how_.strict, "Also ask for one order of the calls that the model allows"},
            {.name = "--budget",
             .target = &how_.budget,
             .help = "Dead ends after which --strict says undecided",
             .placeholder = "N",
             .least = 1},
            {"--html", &html_, "Draw the history as one self-contained page", "OUT"}};
  }

  outcome run(const shared_options& shared) override {
    if (std::error_code absent; std::filesystem::equivalent(file_, html_, absent)) {
      throw input_error("--html would overwrite the history " + file_);
    }
    jsonl::reader input(file_);
    const history::record log = history::read_jsonl(input);
    how_.ignore = shared.ignore;
    const history::judgement found = judged(log, input.name());
    if (!html_.empty()) write_file(html_, history::html_page(log, found, input.name()));

    outcome told{{.verdict = found.verdict,
                  .checked = {found.checked.begin(), found.checked.end()},
                  .text = explain(log, found)}};
    for (const history::finding& one : found.broken) told.report.broken.emplace_back(one.promise);
    if (told.report.passed()) told.report.text += scope_of(told.report, how_.strict);
    told.fields["events"] = log.events.size();
    told.fields["findings"] = findings_json(log, found.broken.empty() ? found.owed : found.broken);
    return told;
  }

 private:
  history::judgement judged(const history::record& log, const std::string& source) const {
    if (how_.strict && !log.config) {
      throw input_error(
          source +
          R"(:1: config: missing; --strict needs a first line {"format":1,"config":{...}})");
    }
    try {
      return judge(log, how_);
    } catch (const history::malformed& error) {
      throw input_error(source + ":" + std::to_string(log.line_of(error.index)) + ": " +
                        text::clipped(error.what(), 400));
    }
  }

  std::string file_, html_;
  history::settings how_;
};

const registration<check_command> check_registration(
    {.name = "check",
     .summary = "Judge a history that any executor logged",
     .example = "tidypool check run.jsonl\ntidypool check run.jsonl --strict --html run.html"});

}  // namespace
}  // namespace tidypool::command
