#include "proptests/run/explore.hpp"

#include <algorithm>
#include <charconv>
#include <iostream>
#include <limits>

#include "proptests/command/subcommand.hpp"
#include "proptests/histories/page/page.hpp"
#include "proptests/histories/read.hpp"
#include "proptests/report/text.hpp"
#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::command {
namespace {

constexpr std::string_view shipped_pool = "tidypool";

// In the order of check::strategy.
std::vector<std::string> strategy_names() { return {"mixed", "random", "pct", "exhaustive"}; }

unsigned clamped(std::uint64_t number) {
  return static_cast<unsigned>(std::min<std::uint64_t>(number, std::numeric_limits<int>::max()));
}

check::shard parse_shard(std::string_view word) {
  const auto read = [](std::string_view digits, unsigned& into) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), into);
    return error == std::errc() && end == digits.data() + digits.size();
  };
  const std::size_t slash = word.find('/');
  check::shard part;
  if (slash == std::string_view::npos || !read(word.substr(0, slash), part.index) ||
      !read(word.substr(slash + 1), part.count) || part.count == 0 || part.index > part.count) {
    throw input_error("--shard: expected I/N with I from 1 to N, such as 2/8, found " +
                      text::printable(word));
  }
  return part;
}

outcome list_subjects() {
  outcome listed{.report = {.verdict = check::verdict::pass}};
  const auto add = [&](std::string_view name, std::string_view summary, std::string_view breaks) {
    constexpr std::size_t name_width = 20;
    std::string line(name);
    line.resize(std::max(name_width, name.size() + 1), ' ');
    line += summary;
    if (!breaks.empty()) line.append(" (fails: ").append(breaks).append(")");
    listed.report.text += line + '\n';
    listed.fields["subjects"].push_back({{"name", name}, {"summary", summary}, {"breaks", breaks}});
  };
  add(shipped_pool, "The shipped pool, under programs that use all of its interface", "");
  for (const auto& one : subjects::bundled()) add(one.name, one.summary, one.breaks);
  return listed;
}

class explore_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return {
        {"--subject", &subject_, "The executor to explore", "NAME"},
        {"--list", &list_, "Name the subjects"},
        {.name = "--schedules",
         .target = &schedules_,
         .help = "The budget (default: 10,000, and more for an exhaustive search)",
         .least = 1},
        {.name = "--strategy",
         .target = &strategy_,
         .help = "mixed, random, pct or exhaustive",
         .placeholder = "S",
         .choices = strategy_names()},
        {"--preemptions", &preemptions_, "The bound of an exhaustive search"},
        {"--replay", &replay_, "Run the one schedule that a report's token names", "TOKEN"},
        {"--jobs", &jobs_, "Processes that search at once; 0 is one a core"},
        {"--shard", &shard_, "Run only part I of a search that is split N ways", "I/N"},
        {"--save", &save_, "Write a failure as a history, for `tidypool check`", "FILE"},
        {"--html", &html_, "Draw a failure as a web page", "OUT"},
    };
  }

  outcome run(const shared_options& shared) override {
    if (list_) return list_subjects();
    scheduler::result found = search(settings(shared));
    outcome told{found.report,
                 {{"subject", subject_},
                  {"seed", shared.seed},
                  {"schedules", found.report.schedules},
                  {"exhausted", found.exhausted},
                  {"token", found.report.token}},
                 subject_};
    if (found.report.verdict == check::verdict::fail) keep_history(found, shared, told);
    return told;
  }

 private:
  check::settings settings(const shared_options& shared) const {
    if (!replay_.empty() && !scheduler::is_token(replay_)) {
      throw input_error("--replay: \"" + text::printable(text::clipped(replay_, 40)) +
                        "\" is not a token; copy all of it from a report's last line");
    }
    const std::vector<std::string> names = strategy_names();
    check::settings how{
        .seed = shared.seed,
        .strategy = check::strategy(std::ranges::find(names, strategy_) - names.begin()),
        .replay = replay_,
        .ignore = shared.ignore,
        .preemptions = clamped(preemptions_),
        .jobs = clamped(jobs_),
        .shard = parse_shard(shard_)};
    if (how.strategy == check::strategy::exhaustive) how.schedules = harness::race_budget;
    if (schedules_ != 0) how.schedules = schedules_;
    return how;
  }

  scheduler::result search(const check::settings& how) const {
    if (subject_ == shipped_pool) return harness::explore_pool(how, "tidypool explore --replay");
    const auto& known = subjects::bundled();
    const auto found = std::ranges::find(known, subject_, &subjects::bundled_subject::name);
    if (found == known.end()) {
      throw input_error("--subject: this build has none named \"" + text::printable(subject_) +
                        "\"; `tidypool explore --list` names them");
    }
    return harness::explore_subject(found->subject, how,
                                    "tidypool explore --subject " + subject_ + " --replay");
  }

  void keep_history(const scheduler::result& found, const shared_options& shared,
                    outcome& told) const {
    if (save_.empty() && html_.empty()) return;
    if (found.attachment.empty()) {
      std::cerr << "tidypool: this failure left no history, so none is written\n";
      return;
    }
    if (!save_.empty()) told.files.emplace_back(save_, found.attachment);
    if (html_.empty()) return;
    jsonl::reader lines("the failure's history", found.attachment);
    const history::record log = history::read_jsonl(lines);
    history::judgement judged = history::judge(log, {.ignore = shared.ignore});
    // The scheduler also knows what no log can show, such as that every worker is asleep.
    const std::string& first = found.report.broken.front();
    if (std::ranges::count(judged.broken, first, &history::finding::promise) == 0) {
      judged.verdict = check::verdict::fail;
      judged.owed.clear();
      judged.broken.insert(judged.broken.begin(), {first, found.message, {}});
    }
    told.files.emplace_back(html_, history::html_page(log, judged, subject_));
  }

  std::string subject_{shipped_pool};
  bool list_ = false;
  std::uint64_t schedules_ = 0;
  std::string strategy_ = "mixed";
  std::uint64_t preemptions_ = check::settings{}.preemptions;
  std::string replay_;
  std::uint64_t jobs_ = 1;
  std::string shard_ = "1/1";
  std::string save_, html_;
};

const registration<explore_command> explore_registration(
    {.name = "explore",
     .summary = "Search the interleavings of the shipped pool or a bundled subject",
     .example = "tidypool explore --schedules 100000 --jobs 0\n"
                "tidypool explore --subject undone_reservation --html failure.html",
     .seeded = true});

}  // namespace
}  // namespace tidypool::command
