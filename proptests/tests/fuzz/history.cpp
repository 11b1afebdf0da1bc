#include "proptests/histories/page/page.hpp"
#include "proptests/histories/read.hpp"
#include "proptests/histories/write.hpp"
#include "proptests/tests/fuzz/readers.hpp"

namespace tidypool::fuzz {
namespace {

history::record history_in(std::string_view text) {
  jsonl::reader lines("history", text);
  return history::read_jsonl(lines);
}

}  // namespace

void read_history(std::string_view text) {
  const history::record log = history_in(text);
  history::judgement found;
  try {
    found = judge(log, {.strict = log.config.has_value(), .budget = 200});
  } catch (const history::malformed& fault) {
    require(fault.index < log.events.size(), "a refusal names an event");
    return;
  }
  require_printable(explain(log, found));
  require(html_page(log, found, "history").find("<script") == std::string::npos,
          "a page has no script");
}

void read_planted(std::string_view text) {
  std::vector<int> seen_with_workers(2);
  for (const history::event& each : history_in(text).events) {
    if (each.kind != history::kind::terminated) continue;
    ++seen_with_workers[std::clamp(each.value, 0, 2)];
  }
}

}  // namespace tidypool::fuzz
