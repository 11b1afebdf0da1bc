#include "proptests/command/search_options.hpp"

#include <algorithm>
#include <limits>

#include "proptests/base/text.hpp"
#include "proptests/command/output.hpp"

namespace tidypool::command {
namespace {

unsigned clamped(std::uint64_t number) {
  return static_cast<unsigned>(std::min<std::uint64_t>(number, std::numeric_limits<int>::max()));
}

constexpr std::uint64_t endless = std::uint64_t{1} << 48;

}  // namespace

std::chrono::milliseconds time_option::value(const shared_options& shared) const {
  std::chrono::milliseconds time{};
  if (shared.given.contains("--time") && !scheduler::read_time(text_, time)) {
    throw input_error("--time: expected a number of seconds, such as 600 or 0.5, found " +
                      text::printable(text_));
  }
  return time;
}

std::uint64_t time_option::most(std::uint64_t count, const std::string& count_option,
                                const shared_options& shared) const {
  return value(shared).count() > 0 && !shared.given.contains(count_option) ? endless : count;
}

std::vector<argument> search_options::after(std::vector<argument> own) {
  own.insert(
      own.end(),
      {{.name = "--schedules",
        .target = &schedules_,
        .help = "The budget (default: 10,000, more for an exhaustive search, and none with --time)",
        .least = 1},
       time_.argument(),
       {.name = "--strategy",
        .target = &strategy_,
        .help = "mixed, random, pct, conflicts or exhaustive",
        .placeholder = "S",
        .choices = {scheduler::strategy_names.begin(), scheduler::strategy_names.end()}},
       {"--preemptions", &preemptions_, "The bound of an exhaustive search, or `all` for none",
        "N"},
       {"--replay", &replay_, "Run the one schedule that a report's token names", "TOKEN"},
       {"--jobs", &jobs_, "Processes that search at once; 0 is one a core"},
       {"--shard", &shard_, "Run only part I of a search that is split N ways", "I/N"},
       {"--keep-going", &keep_going_, "Spend the whole budget, and report each distinct failure"},
       {.name = "--step-limit",
        .target = &step_limit_,
        .help = "The most steps in one schedule",
        .least = 1},
       {.name = "--patience",
        .target = &patience_,
        .help = "Seconds that a thread may block or compute unseen",
        .least = 1},
       {"--no-inline-atomics", &no_inline_atomics_, "Do not patch locked instructions and spins"},
       output_option("--html", file_format::page, html, "Draw a failure as a web page")});
  return own;
}

check::settings search_options::settings(const shared_options& shared) const {
  if (!replay_.empty() && !scheduler::is_token(replay_)) {
    throw input_error("--replay: \"" + text::printable(text::clipped(replay_, 40)) +
                      "\" is not a token; copy all of it from a report's last line");
  }
  constexpr std::uint64_t longest_patience = 86'400;
  const auto& names = scheduler::strategy_names;
  check::settings how{
      .seed = shared.seed,
      .schedules = schedules_,
      .strategy = check::strategy(std::ranges::find(names, strategy_) - names.begin()),
      .replay = replay_,
      .ignore = shared.ignore,
      .jobs = clamped(jobs_),
      .step_limit = step_limit_,
      .patience = std::chrono::seconds(std::min(patience_, longest_patience)),
      .keep_going = keep_going_};
  how.inline_atomics = !no_inline_atomics_;
  if (!scheduler::read_shard(shard_, how.shard)) {
    throw input_error("--shard: expected I/N with I from 1 to N, such as 2/8, found " +
                      text::printable(shard_));
  }
  if (preemptions_ == "all") {
    how.preemptions = check::unbounded;
    if (!shared.given.contains("--strategy")) how.strategy = check::strategy::exhaustive;
  } else if (std::uint64_t bound = 0; text::read_number(preemptions_, bound)) {
    how.preemptions = clamped(bound);
  } else {
    throw input_error("--preemptions: expected a whole number or `all`, found " +
                      text::printable(preemptions_));
  }
  how.time = time_.value(shared);
  return how;
}

check::settings with_budget(check::settings how, std::uint64_t exhaustive_budget) {
  if (how.schedules != 0) return how;
  how.schedules = how.time.count() > 0                          ? endless
                  : how.strategy == check::strategy::exhaustive ? exhaustive_budget
                                                                : check::settings().schedules;
  return how;
}

// It repeats what a token does not carry.
reports::audience search_options::audience(std::string command, std::string after_token,
                                           std::uint64_t raised_step_limit) const {
  const std::uint64_t step_limit = std::max(step_limit_, raised_step_limit);
  if (step_limit != check::settings{}.step_limit)
    command += " --step-limit " + std::to_string(step_limit);
  if (patience_ != usual_patience_) command += " --patience " + std::to_string(patience_);
  return {command + " --replay ", std::move(after_token)};
}

outcome outcome_of(const scheduler::result& found, const reports::audience& reader,
                   const std::string& subject) {
  outcome told{{found, as_text(found, reader), subject}, json_fields(found)};
  told.fields["subject"] = subject;
  return told;
}

}  // namespace tidypool::command
