#include "proptests/pools/schedules/explore.hpp"

#include <algorithm>
#include <iostream>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/text.hpp"
#include "proptests/command/search_options.hpp"
#include "proptests/pools/logs/page/page.hpp"
#include "proptests/pools/logs/read.hpp"
#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::command {
namespace {

constexpr std::string_view shipped_pool = "tidypool";

outcome list_subjects() {
  outcome listed;
  const auto add = [&](std::string_view name, std::string_view summary, std::string_view breaks) {
    constexpr std::size_t name_width = 20;
    std::string line(name);
    line.resize(std::max(name_width, name.size() + 1), ' ');
    line += summary;
    if (!breaks.empty()) line.append(" (fails: ").append(breaks).append(")");
    listed.text += line + '\n';
    listed.fields["subjects"].push_back({{"name", name}, {"summary", summary}, {"breaks", breaks}});
  };
  add(shipped_pool, "The shipped pool, under programs that use all of its interface", "");
  for (const auto& one : subjects::bundled()) add(one.name, one.summary, one.breaks);
  return listed;
}

class explore_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return search_.after({{"--subject", &subject_, "The executor to explore", "NAME"},
                          {"--list", &list_, "Name the subjects"},
                          output_option("--save", file_format::json_lines, save_,
                                        "Write a failure as a history, for `tidypool check`")});
  }

  outcome run(const shared_options& shared) override {
    if (list_) return list_subjects();
    const check::settings how = with_budget(search_.settings(shared), harness::exhaustive_budget);
    std::optional<reports::interrupt_catcher> catcher;  // Also between the parts of the search.
    if (how.replay.empty()) catcher.emplace();
    const scheduler::result found = search(how);
    const std::string command =
        subject_ == shipped_pool ? "tidypool explore" : "tidypool explore --subject " + subject_;
    outcome told = outcome_of(found, search_.audience(command), subject_);
    if (found.verdict() == check::verdict::fail) keep_history(found.findings.front(), shared, told);
    return told;
  }

 private:
  scheduler::result search(const check::settings& how) const {
    if (subject_ == shipped_pool) return harness::explore_pool(how);
    const auto& known = subjects::bundled();
    const auto found = std::ranges::find(known, subject_, &subjects::bundled_subject::name);
    if (found == known.end()) {
      throw input_error("--subject: this build has none named \"" + text::printable(subject_) +
                        "\"; `tidypool explore --list` names them");
    }
    return harness::explore_subject(found->subject, how);
  }

  void keep_history(const reports::finding& found, const shared_options& shared,
                    outcome& told) const {
    if (save_.empty() && search_.html.empty()) return;
    if (found.attachment.empty()) {
      std::cerr << "tidypool: this failure left no history, so none is written\n";
      return;
    }
    if (!save_.empty()) told.files.push_back({save_, file_format::json_lines, found.attachment});
    if (search_.html.empty()) return;
    jsonl::reader lines("the failure's history", found.attachment);
    const history::record log = history::read_jsonl(lines);
    history::judgement judged = history::judge(log, {.ignore = shared.ignore});
    // The scheduler also knows what no log can show, such as that every worker is asleep.
    const std::string& first = found.broken.front();
    if (std::ranges::count(judged.broken, first, &history::finding::promise) == 0) {
      judged.verdict = check::verdict::fail;
      judged.owed.clear();
      judged.broken.insert(judged.broken.begin(), {first, found.what, {}});
    }
    told.files.push_back(
        {search_.html, file_format::page, history::html_page(log, judged, subject_)});
  }

  std::string subject_{shipped_pool};
  bool list_ = false;
  search_options search_;
  std::string save_;
};

const registration<explore_command> explore_registration(
    {.name = "explore",
     .summary = "Search the interleavings of the shipped pool or a bundled subject",
     .example = "tidypool explore --schedules 100000 --jobs 0\n"
                "tidypool explore --subject undone_reservation --html failure.html",
     .seeded = true,
     .has_schedules = true});

}  // namespace
}  // namespace tidypool::command
