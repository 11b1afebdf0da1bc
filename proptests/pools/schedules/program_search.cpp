#include "proptests/pools/schedules/program_search.hpp"

#include <set>
#include <utility>

#include "proptests/base/text.hpp"
#include "proptests/pools/program/shrink.hpp"
#include "proptests/pools/schedules/scheduled.hpp"

namespace tidypool::harness {
namespace {

constexpr std::size_t most_cuts_tried = 200;

// A cut is given up if this many schedules of the smaller program do not fail in the same way.
// Those of a long burst are slow, and much alike.
std::uint64_t schedules_for(const program& p) {
  count tasks = 0;
  for (const step& s : p.steps) tasks += s.kind == task_kind::burst ? s.value : 0;
  return tasks <= 16 ? 600 : 2 + 1600 / tasks;
}

// What a variant stands for. Its payload is a count, that many ignored promises, and a program.
// With no program there, the variant's number says which one to generate.
struct contents {
  contents(const program_space& space, const scheduler::variant& chosen) {
    std::string_view rest = chosen.payload;
    const auto take = [&]() -> std::size_t {
      if (rest.empty()) return 0;
      const auto byte = static_cast<unsigned char>(rest.front());
      rest.remove_prefix(1);
      return byte;
    };
    for (std::size_t left = take(); left > 0; --left) {
      ignored.emplace_back(promise_numbered(take()));
    }
    program = rest.empty() ? space.generate(chosen.number, ignored) : space.decode(rest);
  }

  promise_names ignored;
  std::optional<harness::program> program;
};

std::string encode_ignored(const promise_names& ignored) {
  std::set<char> bytes;
  for (const std::string& name : ignored) {
    if (name == "data_race") continue;  // The scheduler's.
    const std::optional<unsigned> known = number_of_promise(name);
    if (!known) {
      throw std::invalid_argument("cannot ignore \"" + text::printable(name) +
                                  "\": no such promise");
    }
    bytes.insert(static_cast<char>(*known));
  }
  return static_cast<char>(bytes.size()) + std::string(bytes.begin(), bytes.end());
}

scheduler::job job_for(const program_space& space, const check::settings& how,
                       const std::string& program = {}) {
  const auto body = [&space, also = how.replay.empty() ? promise_names() : how.ignore](
                        const scheduler::variant& chosen) {
    contents asked(space, chosen);
    if (!asked.program) scheduler::give_up("the token's program is not one for this subject");
    asked.ignored.insert(asked.ignored.end(), also.begin(), also.end());
    space.run(*asked.program, asked.ignored);
  };
  const auto describe = [&space](const scheduler::variant& chosen) {
    const contents asked(space, chosen);
    return asked.program ? space.describe(*asked.program) : "";
  };
  return {.body = body,
          .first = {.payload = encode_ignored(how.ignore) + program},
          .replay_command = space.replay_command,
          .describe = describe,
          .unnamed = "worker"};
}

// A failure of another kind may come first, so a few seeds are tried. `how` keeps the last.
bool fails_with(const std::string& promise, const scheduler::job& work, check::settings& how) {
  for (int tries = 0; tries < 4; ++tries, ++how.seed) {
    const check::report again = scheduler::search(work, how).report;
    if (again.verdict != check::verdict::fail) return false;
    if (again.broken[0] == promise) return true;
  }
  return false;
}

// Adds what an earlier part of the same check has counted.
void count_on(scheduler::result& found, const scheduler::result& before) {
  found.report.schedules += before.report.schedules;
  found.marks |= before.marks;
  for (std::size_t i = 0; i < found.tallies.size(); ++i) found.tallies[i] += before.tallies[i];
}

scheduler::result completed(scheduler::result found) {
  for (const auto& tested : tested_in(found)) found.report.checked.push_back(tested.first);
  return found;
}

scheduler::result exhaust(const program_space& space, const check::settings& how) {
  check::settings rest = how;
  scheduler::result all;
  std::string lines, caveat;
  for (const program& each : space.small_programs) {
    rest.schedules = how.schedules - std::min(all.report.schedules, how.schedules);
    scheduler::result found = scheduler::search(job_for(space, how, space.encode(each)), rest);
    lines +=
        text::paragraph(space.describe(each) + (found.exhausted ? " (" : " (not ") +
                        "exhausted by " + text::counted(found.report.schedules, "schedule") + ")");
    if (!caveats_of(found).empty()) caveat = caveats_of(found);
    count_on(found, all);
    all = std::move(found);
    if (!all.exhausted) break;
  }
  if (all.exhausted) {
    const std::string summary = text::counted(space.small_programs.size(), "small program") +
                                " exhausted within " +
                                text::counted(how.preemptions, "preemption") + " by " +
                                text::counted(all.report.schedules, "schedule");
    all.report.text = scheduler::plain_result(check::verdict::pass, summary + caveat).report.text;
  }
  if (all.report.token.empty()) all.report.text += '\n' + lines;
  return all;
}

}  // namespace

std::string caveats_of(const scheduler::result& found) {
  return found.message.substr(std::min(found.message.find('\n'), found.message.size()));
}

std::optional<program> program_of(const program_space& space, const scheduler::result& found) {
  return found.report.token.empty() ? std::nullopt : contents(space, found.variant).program;
}

scheduler::result sample_programs(const program_space& space, check::settings how,
                                  std::uint64_t first_number, std::uint64_t schedules,
                                  const scheduler::result& before) {
  // Each of several failures has its own program, so only their schedules are shrunk.
  const bool shrinks = !how.keep_going && std::exchange(how.shrink, false);
  how.schedules = schedules;
  scheduler::job work = job_for(space, how);
  work.first.number = first_number + ((how.seed - 1) << 32 >> 8);  // Each seed has its own.
  work.schedules_per_variant = space.schedules_per_program;
  work.shows_places = !shrinks;
  scheduler::result found = scheduler::search(work, how);
  count_on(found, before);
  if (!shrinks || found.report.verdict != check::verdict::fail) return completed(std::move(found));

  const std::string origin =
      "schedule " + text::grouped(found.report.schedules) + " of seed " + std::to_string(how.seed);
  check::settings retry = how;
  retry.jobs = 1;
  retry.shard = {};
  const program original = *contents(space, found.variant).program;
  std::set<std::string> tried{space.encode(original)};
  shrink(original, [&](program& less) {
    const std::string bytes = space.encode(less);
    const std::optional<program> valid = space.decode(bytes);
    if (!valid || tried.size() > most_cuts_tried || !tried.insert(bytes).second) return false;
    retry.schedules = schedules_for(less);
    scheduler::job smaller = job_for(space, how, bytes);
    smaller.shows_places = false;
    if (!fails_with(found.report.broken[0], smaller, retry)) return false;
    work = smaller;
    how = retry;
    less = *valid;
    return true;
  });

  // The search that last failed is made again, and this time its schedule is shrunk.
  how.shrink = work.shows_places = true;
  work.origin = origin;
  scheduler::result shrunk = scheduler::search(work, how);
  if (shrunk.report.verdict != check::verdict::fail)
    return completed(std::move(found));  // Not deterministic.
  shrunk.report.schedules = found.report.schedules;
  shrunk.tallies = found.tallies;
  return completed(std::move(shrunk));
}

scheduler::result search_programs(const program_space& space, const check::settings& how) {
  if (!how.replay.empty()) return completed(scheduler::search(job_for(space, how), how));
  if (how.strategy == check::strategy::exhaustive) return completed(exhaust(space, how));
  return sample_programs(space, how, 0, how.schedules, {});
}

}  // namespace tidypool::harness
