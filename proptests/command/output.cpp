#include "proptests/command/output.hpp"

#include <algorithm>
#include <iomanip>
#include <span>
#include <sstream>
#include <utility>

#include "proptests/base/render.hpp"
#include "proptests/base/text.hpp"

namespace tidypool::command {
namespace {

std::string coloured(std::string line) {
  constexpr std::pair<std::string_view, std::string_view> colours[] = {
      {"PASS", "\x1b[1;32m"}, {"FAIL", "\x1b[1;31m"}, {"UNDECIDED", "\x1b[1;33m"}};
  for (const auto& [word, colour] : colours) {
    if (line.starts_with(word)) line.insert(word.size(), "\x1b[0m").insert(0, colour);
  }
  return line;
}

std::string xml_escaped(std::string_view raw) { return text::as_html(raw, "<>&\""); }

enum class junit_mark { none, failure, error, skipped };

struct junit_case {
  std::string name;
  junit_mark mark;
  const account* told;
  double seconds = 0;
};

junit_case case_of(const account& told, std::string name) {
  const junit_mark mark = !told.skipped.empty()                          ? junit_mark::skipped
                          : told.found.passed()                          ? junit_mark::none
                          : told.found.verdict() == check::verdict::fail ? junit_mark::failure
                                                                         : junit_mark::error;
  return {std::move(name), mark, &told, told.seconds};
}

// A run that failed or gave up stopped early, so it vouches for none of the other promises.
std::vector<junit_case> promises_as_cases(const account& told, const std::string& whole) {
  std::vector<junit_case> cases{case_of(told, whole)};
  for (const std::string& name : told.found.passed() ? told.found.checked : told.found.broken()) {
    cases.push_back({name, cases.front().mark, &told});
  }
  return cases;
}

// A suite may be undecided though none of its tests is, as when it is interrupted.
std::vector<junit_case> tests_as_cases(const outcome& suite, const std::string& whole) {
  std::vector<junit_case> cases;
  cases.reserve(suite.tests.size() + 1);
  for (const account& test : suite.tests) cases.push_back(case_of(test, test.subject));
  const junit_case all = case_of(suite, whole);
  if (all.mark == junit_mark::error &&
      std::ranges::count(cases, all.mark, &junit_case::mark) == 0) {
    cases.push_back({whole, all.mark, &suite});
  }
  return cases;
}

void write_case(std::ostream& xml, const junit_case& one, const std::string& title) {
  constexpr const char* tags[] = {"", "failure", "error", "skipped"};
  xml << "    <testcase classname=\"" << title << "\" name=\""
      << xml_escaped(text::printable(one.name)) << "\" time=\"" << one.seconds << "\">";
  if (one.mark != junit_mark::none) {
    const char* const tag = tags[static_cast<int>(one.mark)];
    const std::string message =
        one.mark == junit_mark::skipped ? one.told->skipped : headline(one.told->found);
    xml << '<' << tag << " message=\"" << xml_escaped(text::printable(message)) << "\">"
        << xml_escaped(one.told->text) << "</" << tag << '>';
  }
  xml << "</testcase>\n";
}

void write_suite(std::ostream& xml, const account& told, const std::vector<junit_case>& cases,
                 const std::string& subcommand_name) {
  const std::string subject = told.subject.empty() ? "" : '.' + text::printable(told.subject);
  const std::string title = xml_escaped("tidypool." + subcommand_name + subject);
  const auto count = [&](junit_mark mark) {
    return std::ranges::count(cases, mark, &junit_case::mark);
  };
  xml << "  <testsuite name=\"" << title << "\" tests=\"" << cases.size() << "\" failures=\""
      << count(junit_mark::failure) << "\" errors=\"" << count(junit_mark::error) << "\" skipped=\""
      << count(junit_mark::skipped) << "\" time=\"" << told.seconds << "\">\n";
  for (const junit_case& one : cases) write_case(xml, one, title);
  xml << "    <system-out>" << xml_escaped(told.text) << "</system-out>\n  </testsuite>\n";
}

nlohmann::json json_of(const reports::frame& one) {
  return {{"function", one.function}, {"file", one.file}, {"line", one.line}};
}

nlohmann::json json_of(const reports::finding& one) {
  nlohmann::json threads = nlohmann::json::array();
  for (const auto& [stance, deed] : one.trace.ending) {
    nlohmann::json calls = nlohmann::json::array();
    for (const reports::frame& each : one.trace.stack_of(deed)) calls.push_back(json_of(each));
    threads.push_back({{"thread", one.trace.threads.at(deed.thread)},
                       {"at_fault", stance == reports::stance::at_fault},
                       {"what", deed.text},
                       {"stack", calls}});
  }
  nlohmann::json all{
      {"broken", one.broken}, {"what", one.what}, {"token", one.token}, {"threads", threads}};
  if (one.assertion) all["assertion"] = json_of(*one.assertion);
  if (!one.is_failure()) all["reason"] = name(one.why);
  return all;
}

}  // namespace

nlohmann::json json_fields(const reports::result& found) {
  nlohmann::json fields{{"schedules", found.schedules},
                        {"exhausted", found.exhausted},
                        {"token", found.token()},
                        {"unseen", found.unseen},
                        {"findings", nlohmann::json::array()}};
  for (const reports::finding& one : found.findings) fields["findings"].push_back(json_of(one));
  return fields;
}

std::string for_terminal(const std::string& text, bool colour) {
  std::istringstream lines(text::printable_lines(text));
  std::string page;
  for (std::string line; std::getline(lines, line);) {
    page.append(colour ? coloured(line) : line).append("\n");
  }
  return page;
}

std::string as_plain_page(const account& told) {
  return std::string(page_opening).append(to_string(told.found.verdict())) + "</title>\n<pre>" +
         text::as_html(told.text) + "</pre>\n</html>\n";
}

std::string as_json(const outcome& result) {
  nlohmann::json object = result.fields;
  object["verdict"] = to_string(result.found.verdict());
  object["broken"] = result.found.broken();
  object["checked"] = result.found.checked;
  object["text"] = result.text;
  if (result.found.verdict() == check::verdict::undecided)
    object["reason"] = name(result.found.why());
  return object.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
}

std::string as_junit(const outcome& result, const std::string& subcommand_name) {
  std::ostringstream xml;
  xml << std::fixed << std::setprecision(3)
      << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  const account& alone = result;
  const auto parts = result.parts.empty() ? std::span(&alone, 1) : std::span(result.parts);
  for (const account& one : parts) {
    const std::string whole = subcommand_name + (one.subject.empty() ? "" : ' ' + one.subject);
    write_suite(
        xml, one,
        result.tests.empty() ? promises_as_cases(one, whole) : tests_as_cases(result, whole),
        subcommand_name);
  }
  xml << "</testsuites>\n";
  return xml.str();
}

}  // namespace tidypool::command
