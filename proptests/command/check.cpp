#include <chrono>

#include "proptests/base/progress.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"
#include "proptests/command/history_report.hpp"
#include "proptests/command/subcommand.hpp"
#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/lockstep/shortage.hpp"
#include "proptests/pools/logs/page/page.hpp"
#include "proptests/pools/logs/read.hpp"

namespace tidypool::command {
namespace {

// Takes one file's outcome into that of them all. The page is that of the first of the worst.
void absorb(outcome& all, outcome one) {
  const check::verdict worst = text::worse(all.found.verdict(), one.found.verdict());
  if (all.files.empty() || worst != all.found.verdict()) all.files = std::move(one.files);
  for (const reports::finding& each : one.found.findings) all.found.add(each);
  text::add_new(all.found.checked, one.found.checked);
  all.text += "\n" + text::printable(one.subject) + ":\n" + one.text;
  all.fields["events"] =
      all.fields["events"].get<std::size_t>() + one.fields["events"].get<std::size_t>();
  for (const char* const list : {"findings", "open"}) {
    for (nlohmann::json& each : one.fields[list]) {
      each["file"] = one.subject;
      all.fields[list].push_back(std::move(each));
    }
  }
  all.fields["files"].push_back({{"file", one.subject},
                                 {"verdict", to_string(one.found.verdict())},
                                 {"broken", one.found.broken()},
                                 {"checked", one.found.checked}});
}

class check_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return {{.name = "FILE",
             .target = &files_,
             .help = "Each is a history; - is standard input",
             .required = true,
             .is_input = true},
            {"--partial", &partial_, "The log may begin and end anywhere in a longer run"},
            {"--strict", &how_.strict, "Also ask for one order of the calls that the model allows"},
            {.name = "--budget",
             .target = &how_.budget,
             .help = "Dead ends after which --strict says undecided",
             .placeholder = "N",
             .least = 1},
            output_option("--html", file_format::page, html_,
                          "Draw the history as one self-contained page")};
  }

  outcome run(const shared_options& shared) override {
    how_.ignore = shared.ignore;
    outcome told = files_.size() == 1 ? one_file(files_.front()) : every_file();
    if (told.found.passed()) told.text += scope_of(told.found);
    return told;
  }

 private:
  // A file that cannot be read does not cost the findings in the others.
  outcome every_file() const {
    const nlohmann::json none = nlohmann::json::array();
    outcome all{{}, {{"events", 0}, {"findings", none}, {"open", none}, {"files", none}}};
    text::progress progress("histories");
    for (const std::string& file : files_) {
      progress.update(all.parts.size(), files_.size());
      const auto began = std::chrono::steady_clock::now();
      try {
        outcome one = one_file(file);
        const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
        one.seconds = took.count();
        all.parts.push_back(static_cast<const account&>(one));
        absorb(all, std::move(one));
      } catch (const input_error& error) {
        account& unread =
            all.parts.emplace_back(no_verdict(reports::reason::incomplete, error.what()));
        unread.subject = file;
        unread.is_bad_input = true;
        all.found.add(unread.found.findings.front());
      }
    }
    const auto passed = std::ranges::count_if(all.parts, &reports::result::passed, &account::found);
    all.text = text::verdict_word(all.found.verdict()) + ": " + text::grouped(passed) + " of " +
               text::grouped(files_.size()) + " histories pass\n" + all.text;
    return all;
  }

  // Nor does one that is too large.
  outcome one_file(const std::string& file) const {
    outcome told;
    const auto lack = harness::shortage_in([&] { told = judged_file(file); });
    if (!lack) return told;
    const nlohmann::json none = nlohmann::json::array();
    told = {no_verdict(reports::reason::resources,
                       *lack + "; --partial can judge a long log in slices"),
            {{"events", 0}, {"findings", none}, {"open", none}}};
    told.subject = file == "-" ? "<stdin>" : file;
    return told;
  }

  outcome judged_file(const std::string& file) const {
    jsonl::reader input(file);
    const history::record log = partial_ ? history::read_slice(input) : history::read_jsonl(input);
    const history::judgement found = judged(log, input.name());
    outcome told{{{.checked = {found.checked.begin(), found.checked.end()}}, explain(log, found)}};
    add_findings(found, told.found);
    if (found.verdict == check::verdict::pass && found.states > 0) {
      told.text += "  the model allows an order of its calls\n";
    }
    told.subject = input.name();
    told.fields["events"] = log.events.size() - log.inferred;
    told.fields["findings"] = findings_json(log, found.broken.empty() ? found.owed : found.broken);
    told.fields["open"] = findings_json(log, found.open);
    if (!html_.empty())
      told.files.push_back(
          {html_, file_format::page, history::html_page(log, found, input.name())});
    return told;
  }

  history::judgement judged(const history::record& log, const std::string& source) const {
    if (how_.strict && !log.config && !partial_) {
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

  std::vector<std::string> files_;
  std::string html_;
  bool partial_ = false;
  history::settings how_;
};

const registration<check_command> check_registration(
    {.name = "check",
     .summary = "Judge histories that any executor logged",
     .example = "tidypool check run.jsonl --strict --html run.html\n"
                "tail -n 100000 service.jsonl | tidypool check --partial -"});

}  // namespace
}  // namespace tidypool::command
