// The words that every form of a report shares.

#include <fstream>
#include <ostream>

#include "proptests/base/render.hpp"
#include "proptests/base/text.hpp"

namespace tidypool::reports {

std::string_view name(reason why) {
  constexpr auto names = std::to_array<std::string_view>(
      {"", "bad_setting", "budget", "diverged", "not_deterministic", "too_many_values",
       "step_limit", "outside", "out_of_sight", "unsupported", "no_second_thread", "untested",
       "incomplete", "resources", "interrupted"});
  return names.at(static_cast<std::size_t>(why));
}

audience this_programs_author() {
  std::ifstream arguments("/proc/self/cmdline");
  std::vector<std::string> words;
  for (std::string word; std::getline(arguments, word, '\0');) words.push_back(word);
  return {"TIDYPOOL_REPLAY=", ' ' + text::for_shell(words), false};
}

std::string headline(const finding& one) {
  return (one.is_failure() ? "FAIL " + text::joined(one.broken) : "UNDECIDED") + ": " + one.what;
}

std::string headline(const result& found) {
  return found.passed() ? "PASS: " + found.summary : headline(found.findings.front());
}

std::string in_words(const origin& from) {
  if (from.schedule == 0) return "replayed";
  std::string words = "schedule " + text::grouped(from.schedule);
  if (from.seed) words += " of seed " + std::to_string(*from.seed);
  if (!from.recurs) {
    return words +
           "; it did not fail again alone, so the body depends on more than its schedule, and the "
           "token may not replay it";
  }
  if (from.choices_left >= from.choices_found) return words;
  return words + ", shrunk from " + text::counted(from.choices_found, "choice") + " to " +
         std::to_string(from.choices_left);
}

std::string in_words(advice what, const audience& reader) {
  const auto setting = [&](const char* field, const char* option) {
    return (reader.has_options ? option : "settings." + std::string(field)) + '.';
  };
  const auto sequentially = [&](const char* outcome) {
    return "This schedule rests on weak memory: an old value, or a weak exchange that fails for no "
           "reason. With " +
           std::string(reader.has_options ? "--sequential" : "memory_model::sequential") +
           ", the same search " + outcome;
  };
  switch (what) {
    case advice::allow_background_threads:
      return "If that is meant, set settings.background_threads.";
    case advice::raise_step_limit:
      return "If the schedule is only long, raise " + setting("step_limit", "--step-limit");
    case advice::raise_patience:
      return "If it only takes long, raise " + setting("patience", "--patience");
    case advice::show_the_spin:
      return "If it waits for another thread, yield in the loop, or build it with "
             "tidypool_instrument.";
    case advice::needs_no_preemption:
      return "It fails without any preemption. Before you hunt for a race, see whether it also "
             "fails without tidypool.";
    case advice::build_with_lines:
      return "For files and lines, build with -g.";
    case advice::install_a_symbolizer:
      return "Files and lines also take binutils' addr2line.";
    case advice::fails_sequentially_too:
      return sequentially("also fails, so the fault can happen on any processor.");
    case advice::passes_sequentially:
      return sequentially("passes, so the fault takes a processor or a compiler that reorders.");
    case advice::is_undecided_sequentially:
      return sequentially("is undecided.");
    case advice::was_not_tried_sequentially:
      return sequentially("would show whether it can fail without that.");
  }
  return "";
}

check::report as_report(const result& found, const audience& reader) {
  return {.verdict = found.verdict(),
          .broken = found.broken(),
          .checked = found.checked,
          .token = found.token(),
          .schedules = found.schedules,
          .text = as_text(found, reader),
          .unseen = found.unseen};
}

std::ostream& operator<<(std::ostream& out, const result& found) {
  return out << as_text(found, this_programs_author());
}

}  // namespace tidypool::reports
