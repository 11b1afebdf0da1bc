#include "proptests/subjects/program_search.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "models/promise.hpp"
#include "proptests/report/text.hpp"
#include "proptests/scheduler/driver/verdict.hpp"

namespace tidypool::subjects {
namespace {

// A cut is given up if this many schedules of the smaller program do not fail in the same way.
constexpr std::uint64_t schedules_per_cut = 600;
constexpr std::size_t most_cuts_tried = 200;

/// What a variant stands for. Its payload is a count, that many ignored promises, and a program.
/// With no program there, the variant's number says which one to generate.
struct contents {
  contents(const program_space& space, const scheduler::variant& chosen) {
    std::string_view rest = chosen.payload;
    const auto take = [&]() -> std::size_t {
      if (rest.empty()) return 0;
      const auto byte = static_cast<unsigned char>(rest.front());
      rest.remove_prefix(1);
      return byte;
    };
    for (std::size_t count = take(); count > 0; --count) {
      ignored.emplace_back(model::promises[take() % model::promises.size()].name);
    }
    program = rest.empty() ? space.generate(chosen.number, ignored) : std::string(rest);
  }

  promise_names ignored;
  std::string program;
};

std::string encode_ignored(const promise_names& ignored) {
  for (const std::string& name : ignored) {
    if (model::promise_named(name)) continue;
    throw std::invalid_argument("cannot ignore \"" + text::printable(name) + "\": no such promise");
  }
  std::string bytes;
  for (const model::promise_text& promise : model::promises) {
    if (std::ranges::count(ignored, promise.name) != 0) bytes += static_cast<char>(promise.id);
  }
  return static_cast<char>(bytes.size()) + bytes;
}

std::string paragraph_of(const std::string& line) {
  return "  " + text::joined(text::wrapped(line, text::page_width - 4), "\n    ") + '\n';
}

class searcher {
 public:
  searcher(const program_space& space, const check::settings& how)
      : space_(space), how_(how), ignored_(encode_ignored(how.ignore)) {}

  scheduler::result run() const {
    scheduler::result found;
    if (!how_.replay.empty()) {
      found = scheduler::search(job_for({}), how_);
    } else if (how_.strategy == check::strategy::exhaustive) {
      found = exhaust();
    } else {
      found = sample();
    }
    const std::size_t last_line = found.report.text.rfind("  replay: ");
    if (!found.report.token.empty() && last_line != std::string::npos) {
      const std::string program = space_.describe(contents(space_, found.variant).program);
      if (!program.empty())
        found.report.text.insert(last_line, paragraph_of("program: " + program));
    }
    return found;
  }

 private:
  scheduler::job job_for(const std::string& program) const {
    const auto body = [this](const scheduler::variant& chosen) {
      contents asked(space_, chosen);
      if (!how_.replay.empty()) {
        asked.ignored.insert(asked.ignored.end(), how_.ignore.begin(), how_.ignore.end());
      }
      space_.run(asked.program, asked.ignored);
    };
    return {.body = body,
            .first = {.payload = ignored_ + program},
            .replay_command = space_.replay_command,
            .unnamed = "worker"};
  }

  scheduler::result sample() const {
    scheduler::job work = job_for({});
    // Each seed has programs of its own.
    work.first.number = space_.first_number + ((how_.seed - 1) << 32 >> 8);
    work.schedules_per_variant = space_.schedules_per_program;
    check::settings unshrunk = how_;
    unshrunk.shrink = false;
    scheduler::result found = scheduler::search(work, unshrunk);
    if (!how_.shrink || found.report.verdict != check::verdict::fail) return found;

    check::settings retry = unshrunk;
    retry.schedules = schedules_per_cut;
    retry.jobs = 1;
    retry.shard = {};
    const std::string original = contents(space_, found.variant).program;
    const std::string least = shrink(original, found.report.broken.front(), retry);

    // The search that last failed is made again, and this time its schedule is shrunk.
    retry.shrink = true;
    if (least != original) work = job_for(least);
    work.origin = "schedule " + text::grouped(space_.schedules_spent + found.report.schedules) +
                  " of seed " + std::to_string(how_.seed);
    scheduler::result shrunk = scheduler::search(work, least != original ? retry : how_);
    if (shrunk.report.verdict != check::verdict::fail) return found;  // It is not deterministic.
    shrunk.report.schedules = found.report.schedules;
    shrunk.marks |= found.marks;
    return shrunk;
  }

  // A cut that did not keep the failure is not tried again until the others have had their turn.
  std::string shrink(std::string program, const std::string& promise,
                     const check::settings& retry) const {
    std::vector<std::string> cuts = space_.smaller(program);
    std::size_t next = 0;
    for (std::size_t tried = 0, in_vain = 0; in_vain < cuts.size() && tried < most_cuts_tried;
         ++tried) {
      next %= cuts.size();
      const check::report report = scheduler::search(job_for(cuts[next]), retry).report;
      if (report.verdict == check::verdict::fail && report.broken.front() == promise) {
        program = std::move(cuts[next]);
        cuts = space_.smaller(program);
        in_vain = 0;
      } else {
        ++in_vain, ++next;
      }
    }
    return program;
  }

  scheduler::result exhaust() const {
    check::settings rest = how_;
    std::uint64_t ran = 0, marks = 0;
    std::string lines, caveat;
    for (const std::string& program : space_.small_programs) {
      rest.schedules = how_.schedules - std::min(ran, how_.schedules);
      scheduler::result found = scheduler::search(job_for(program), rest);
      ran += found.report.schedules;
      marks |= found.marks;
      lines += paragraph_of(space_.describe(program) + " (" +
                            (found.exhausted ? "exhausted by " : "not exhausted by ") +
                            text::counted(found.report.schedules, "schedule") + ")");
      if (found.message.find('\n') != std::string::npos) {
        caveat = found.message.substr(found.message.find('\n'));
      }
      if (found.exhausted) continue;
      if (found.report.token.empty()) found.report.text += '\n' + lines;
      found.report.schedules = ran;
      found.marks = marks;
      return found;
    }
    scheduler::result all = scheduler::plain_result(
        check::verdict::pass, text::counted(space_.small_programs.size(), "small program") +
                                  " exhausted within " +
                                  text::counted(how_.preemptions, "preemption") + " by " +
                                  text::counted(ran, "schedule") + caveat);
    all.report.text += '\n' + lines;
    all.report.schedules = ran;
    all.exhausted = true;
    all.marks = marks;
    return all;
  }

  const program_space& space_;
  const check::settings& how_;
  std::string ignored_;
};

}  // namespace

scheduler::result search_programs(const program_space& space, const check::settings& how) {
  return searcher(space, how).run();
}

}  // namespace tidypool::subjects
