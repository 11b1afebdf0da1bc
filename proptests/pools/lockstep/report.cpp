#include "proptests/pools/lockstep/campaign.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "proptests/base/render.hpp"
#include "proptests/base/table.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"
#include "proptests/pools/lockstep/encode.hpp"

namespace tidypool::harness {
namespace {

constexpr std::size_t most_steps_shown = 25;
constexpr std::size_t most_failures_in_full = 3;
constexpr std::size_t most_failures_named = 20;

std::string shown(const json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return value.dump();
  std::vector<std::string> elements;
  for (const json& element : value) elements.push_back(element.dump());
  return "[" + text::joined(elements) + "]";
}

std::string shown(const observation& seen, field which, const std::string& otherwise = "") {
  return seen.contains(which) ? shown(encode(seen.at(which))) : otherwise;
}

std::string call_of(const step& taken) {
  const json request = encode(taken);
  std::vector<std::string> arguments;
  for (const auto& item : request.items()) {
    if (item.key() == "op") continue;
    arguments.push_back((item.key() == "parent" ? "from task " : "") + shown(item.value()));
  }
  return shown(request["op"]) + "(" + text::joined(arguments) + ")";
}

std::string paragraph(const std::string& words, std::string_view first_indent = "") {
  return text::paragraph(words, first_indent, "  ");
}

std::string title_of(const scenario& whole) {
  std::string name = text::clipped(text::printable(whole.name), 80);
  if (whole.origin.empty()) return name;
  return name.empty() ? whole.origin : name + " (" + whole.origin + ")";
}

std::string headline_of(const finding& found) {
  const failure& fault = found.fault;
  const std::string place = fault.step_number == 0
                                ? "in a new pool"
                                : "at step " + std::to_string(fault.step_number) + ", " +
                                      call_of(found.scenario.steps[fault.step_number - 1]);
  std::string what = fault.trouble.substr(0, fault.trouble.find('\n'));
  if (what.empty()) {
    const field first = differences(fault.expected, fault.seen).front();
    what = std::string(name(first)) + " is " + text::clipped(shown(fault.seen, first), 40) +
           ", expected " + text::clipped(shown(fault.expected, first), 40);
  }
  return text::joined(fault.broken) + ": " + place + ", " + what;
}

std::string config_line(const config& settings) {
  const json options = encode(settings);
  std::vector<std::string> parts;
  for (const auto& item : options.items()) {
    parts.push_back(item.key() + " " +
                    (item.value().is_null() ? "unbounded" : shown(item.value())));
  }
  return text::joined(parts);
}

std::string steps_table(const finding& found) {
  const std::size_t last = found.fault.step_number;
  if (last == 0) return "";
  constexpr std::array columns{field::result, field::state, field::workers, field::running,
                               field::queued};
  std::vector<text::row> rows{{"step", "call"}};
  for (const field column : columns) rows.front().emplace_back(name(column));
  const std::size_t first = last > most_steps_shown ? last - most_steps_shown + 1 : 1;
  if (first > 1) rows.push_back({"...", text::counted(first - 1, "step") + " agreed"});
  for (std::size_t number = first; number <= last; ++number) {
    const step& taken = found.scenario.steps[number - 1];
    text::row& cells = rows.emplace_back(text::row{std::to_string(number), call_of(taken)});
    if (number == last) break;
    for (const field column : columns)
      cells.push_back(text::clipped(shown(taken.expect, column), 60));
  }
  rows.back().emplace_back("fails");
  return "\n" + text::table(std::move(rows));
}

std::string side_by_side(const failure& fault) {
  const std::vector<field> differing = differences(fault.expected, fault.seen);
  std::vector<text::row> rows{{"field", "expected", "seen"}};
  for (const auto& entry : fault.expected) {
    const field which = entry.first;
    if (!fault.seen.contains(which)) continue;
    rows.push_back({std::string(name(which)), shown(fault.expected, which),
                    shown(fault.seen, which),
                    std::ranges::count(differing, which) > 0 ? "<- differs" : ""});
  }
  return "\n" + text::table(std::move(rows));
}

std::string in_full(const finding& found) {
  const failure& fault = found.fault;
  const std::string note = found.note.empty() ? "" : ", " + found.note;
  std::string page = paragraph("FAIL " + headline_of(found)) + "\n" +
                     paragraph("scenario " + title_of(found.scenario) + note + "\n" +
                                   config_line(found.scenario.config),
                               "  ") +
                     steps_table(found);
  if (fault.trouble.empty()) return page + side_by_side(fault);
  const std::size_t more = fault.trouble.find('\n');
  if (more == std::string::npos) return page;
  return page + "\n" + paragraph(fault.trouble.substr(more + 1), "  ");
}

std::string list_of(const std::vector<finding>& failures) {
  std::string page;
  for (std::size_t i = 0; i < std::min(failures.size(), most_failures_named); ++i) {
    page +=
        i < most_failures_in_full
            ? in_full(failures[i]) + "\n"
            : paragraph("FAIL " + title_of(failures[i].scenario) + ": " + headline_of(failures[i]));
  }
  if (failures.size() > most_failures_named) {
    page += "... and " + text::grouped(failures.size() - most_failures_named) + " more\n";
  }
  return failures.size() > most_failures_in_full ? page + "\n" : page;
}

std::string reservations(const tally& total) {
  std::string page;
  const auto mention = [&](std::uint64_t how_many, const std::string& what) {
    if (how_many > 0) page += "  " + text::grouped(how_many) + " " + what + "\n";
  };
  mention(total.skipped, "skipped, as beyond what the driver says that it can do");
  mention(total.cut, "cut short at a step that the driver excludes");
  mention(total.waived, "cut short where an ignored promise was broken");
  mention(total.not_reached,
          total.shortage ? "not run: " + *total.shortage
                         : "not run, since the failures were slow; --keep-going runs them all");
  std::size_t named = 0;
  for (const auto& [key, place] : total.unknown_fields) {
    if (++named > most_failures_named) break;
    page += paragraph("no such field, so not compared: " + text::printable(text::clipped(key, 40)) +
                          " (" + place + ")",
                      "  ");
  }
  std::vector<std::string> fields;
  fields.reserve(total.unobserved.size());
  for (const field missing : total.unobserved) fields.emplace_back(name(missing));
  if (fields.empty()) return page;
  return page +
         paragraph("not shown by the driver, so not compared: " + text::joined(fields), "  ");
}

}  // namespace

reports::result result_of(const tally& total, const std::string& source,
                          const std::vector<std::string>& ignored) {
  reports::result all{.summary = total.executor_name + " agrees with " + source + " on " +
                                 text::grouped(total.agreed) + " of " +
                                 text::counted(total.scenarios, "scenario") + " (" +
                                 text::counted(total.steps, "step") + ")"};
  std::vector<std::string> broken;
  for (const finding& found : total.failures) text::add_new(broken, found.fault.broken);
  for (const auto& entry : total.tested) {
    const std::string_view promise = name(entry.first);
    if (std::ranges::count(broken, promise) + std::ranges::count(ignored, promise) == 0) {
      all.checked.emplace_back(promise);
    }
  }
  const auto untested = [&](std::string what) {
    all.add({.why = reports::reason::untested, .what = std::move(what)});
  };
  if (!total.failures.empty()) {
    all.add({.broken = broken, .what = all.summary});
  } else if (total.was_interrupted) {
    all.add(reports::interrupted_after(total.scenarios, "scenario"));
  } else if (!total.hollow_step.empty()) {
    untested(total.hollow_step + " expects no field that can be compared");
  } else if (total.agreed == 0) {
    untested("no scenario ran against " + total.executor_name);
  } else if (total.fields_compared == 0) {
    untested("no field was compared in " + text::counted(total.agreed, "scenario"));
  }
  return all;
}

check::report report_of(const tally& total, const std::string& source,
                        const std::vector<std::string>& ignored) {
  const reports::result all = result_of(total, source, ignored);
  const std::string verdict = total.failures.empty()
                                  ? paragraph(reports::headline(all))
                                  : list_of(total.failures) + paragraph("FAIL: " + all.summary);
  return {.verdict = all.verdict(),
          .broken = all.broken(),
          .checked = all.checked,
          .text = verdict + reservations(total)};
}

}  // namespace tidypool::harness
