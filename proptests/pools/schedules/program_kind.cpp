#include "proptests/pools/schedules/program_kind.hpp"

#include <set>

#include "proptests/base/text.hpp"
#include "proptests/pools/program/shrink.hpp"

namespace tidypool::harness {
namespace {

// The bytes of a token: a count, that many ignored promises, and a program.
struct contents {
  explicit contents(std::string_view bytes) {
    const std::size_t count = bytes.empty() ? 0 : static_cast<unsigned char>(bytes.front());
    heading = bytes.substr(0, 1 + count);
    program = bytes.substr(heading.size());
    for (std::size_t at = 1; at < heading.size(); ++at) {
      ignored.emplace_back(promise_numbered(static_cast<unsigned char>(heading[at])));
    }
  }

  std::string heading;
  promise_names ignored;
  std::string_view program;
};

std::string heading_for(const promise_names& ignored) {
  std::set<char> bytes;
  for (const std::string& name : ignored) {
    if (std::ranges::count(scheduler::waivable_failures, name) != 0) continue;
    const std::optional<unsigned> known = number_of_promise(name);
    if (!known) {
      throw std::invalid_argument("cannot ignore \"" + text::printable(name) +
                                  "\": no such promise");
    }
    bytes.insert(static_cast<char>(*known));
  }
  return static_cast<char>(bytes.size()) + std::string(bytes.begin(), bytes.end());
}

scheduler::job job_of(const program_kind& kind, const check::settings& how) {
  const auto body = [kind, also = how.replay.empty() ? promise_names()
                                                     : how.ignore](std::string_view bytes) {
    contents asked(bytes);
    const std::optional<program> decoded = kind.decode(asked.program);
    if (!decoded) {
      scheduler::give_up(reports::reason::diverged,
                         "the token's program is not one for this subject");
    }
    asked.ignored.insert(asked.ignored.end(), also.begin(), also.end());
    kind.run(*decoded, asked.ignored);
  };
  const auto complete = [kind](std::uint64_t number, std::string_view bytes) {
    const contents known(bytes);
    if (!known.program.empty()) return std::string(bytes);
    return heading_for(known.ignored) + kind.encode(kind.generate(number, known.ignored));
  };
  const auto describe = [kind](std::string_view bytes) {
    const std::optional<program> decoded = kind.decode(contents(bytes).program);
    return decoded ? kind.describe(*decoded) : "";
  };
  return {
      .body = body,
      .generate =
          [kind, ignored = how.ignore, heading = heading_for(how.ignore)](std::uint64_t number) {
            return heading + kind.encode(kind.generate(number, ignored));
          },
      .schedules_per_program = kind.schedules_per_program,
      .complete = complete,
      .describe = describe,
      .unnamed = "worker"};
}

}  // namespace

search::program_space space_of(const program_kind& kind, const check::settings& how) {
  const auto cut = [kind](const std::string& bytes, const search::cut_judge<std::string>& take) {
    const contents whole(bytes);
    return any_cut(kind.decode(whole.program).value(), [&](const program& less) {
      std::string smaller = whole.heading + kind.encode(less);
      return kind.decode(contents(smaller).program) && take(smaller);
    });
  };
  // The schedules of a long burst are slow, and much alike.
  const auto schedules_for = [kind](const std::string& bytes) -> std::uint64_t {
    const program less = kind.decode(contents(bytes).program).value();
    count tasks = 0;
    for (const step& s : less.steps) tasks += s.kind == task_kind::burst ? s.value : 0;
    return tasks <= 16 ? 600 : 2 + 1600 / tasks;
  };
  search::program_space space{job_of(kind, how), cut, schedules_for};
  for (const program& each : kind.small_programs) {
    space.small_programs.push_back(heading_for(how.ignore) + kind.encode(each));
  }
  return space;
}

bool fails_alike(const program_kind& kind, const program& p, const reports::finding& failure,
                 check::settings how) {
  search::program_space space = space_of(kind, how);
  space.work.program = contents(failure.program).heading + kind.encode(p);
  space.work.generate = nullptr;
  space.work.shows_places = how.shrink = how.keep_going = false;
  how.schedules = space.schedules_for_a_cut(space.work.program);
  how.strategy = check::strategy::mixed;
  how.shard = {};
  how.replay.clear();
  return std::ranges::count(scheduler::search(space.work, how).broken(), failure.broken.front()) >
         0;
}

std::optional<program> program_of(const program_kind& kind, const reports::finding& found) {
  return found.token.empty() ? std::nullopt : kind.decode(contents(found.program).program);
}

}  // namespace tidypool::harness
