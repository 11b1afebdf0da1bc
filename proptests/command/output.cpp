#include "proptests/command/output.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <utility>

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

struct junit_case {
  std::string name;
  check::verdict verdict;
};

std::vector<junit_case> cases_of(const check::report& report, const std::string& whole) {
  std::vector<junit_case> cases{{whole, report.verdict}};
  for (const std::string& name : report.broken) cases.push_back({name, check::verdict::fail});
  // A run that failed or gave up stopped early, so it vouches for none of the other promises.
  const auto others = report.passed() ? check::verdict::pass : check::verdict::undecided;
  for (const std::string& name : report.checked) {
    if (std::ranges::count(report.broken, name) == 0) cases.push_back({name, others});
  }
  return cases;
}

void write_suite(std::ostream& xml, const suite& one, const std::string& subcommand_name) {
  const std::string subject = text::printable(one.subject);
  const std::string whole = subcommand_name + (subject.empty() ? "" : " " + subject);
  const std::string title =
      xml_escaped("tidypool." + subcommand_name + (subject.empty() ? "" : "." + subject));
  const std::vector<junit_case> cases = cases_of(one.report, whole);
  const auto count = [&](check::verdict kind) {
    return one.is_error ? 0 : std::ranges::count(cases, kind, &junit_case::verdict);
  };
  const std::string report_text = xml_escaped(one.report.text);
  const std::string headline = report_text.substr(0, report_text.find('\n'));

  xml << "  <testsuite name=\"" << title << "\" tests=\"" << cases.size() << "\" failures=\""
      << count(check::verdict::fail) << "\" errors=\"" << (one.is_error ? 1 : 0) << "\" skipped=\""
      << count(check::verdict::undecided) << "\" time=\"" << one.seconds << "\">\n";
  double seconds = one.seconds;  // One run judges every promise, so the first case has it all.
  for (const auto& [name, verdict] : cases) {
    xml << "    <testcase classname=\"" << title << "\" name=\"" << xml_escaped(name)
        << "\" time=\"" << std::exchange(seconds, 0) << "\">";
    if (one.is_error) {
      xml << "<error message=\"" << headline << "\"/>";
    } else if (verdict == check::verdict::fail) {
      xml << "<failure message=\"" << headline << "\">" << report_text << "</failure>";
    } else if (verdict == check::verdict::undecided) {
      xml << "<skipped message=\"" << headline << "\"/>";
    }
    xml << "</testcase>\n";
  }
  xml << "    <system-out>" << report_text << "</system-out>\n  </testsuite>\n";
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
                        {"findings", nlohmann::json::array()}};
  for (const reports::finding& one : found.findings) fields["findings"].push_back(json_of(one));
  if (found.verdict() == check::verdict::undecided) fields["reason"] = name(found.why());
  return fields;
}

std::string as_text(const check::report& report, bool colour) {
  std::istringstream lines(text::printable_lines(report.text));
  std::string page;
  for (std::string line; std::getline(lines, line);) {
    page.append(colour ? coloured(line) : line).append("\n");
  }
  return page;
}

std::string as_plain_page(const check::report& report) {
  return std::string(page_opening).append(to_string(report.verdict)) + "</title>\n<pre>" +
         text::as_html(report.text) + "</pre>\n</html>\n";
}

std::string as_json(const outcome& result) {
  nlohmann::json object = result.fields;
  object["verdict"] = to_string(result.report.verdict);
  object["broken"] = result.report.broken;
  object["checked"] = result.report.checked;
  object["text"] = result.report.text;
  return object.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
}

std::string as_junit(const std::vector<suite>& suites, const std::string& subcommand_name) {
  std::ostringstream xml;
  xml << std::fixed << std::setprecision(3)
      << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (const suite& one : suites) write_suite(xml, one, subcommand_name);
  xml << "</testsuites>\n";
  return xml.str();
}

}  // namespace tidypool::command
