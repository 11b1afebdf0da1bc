#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/logs/page/page.hpp"
#include "proptests/pools/logs/read.hpp"
#include "proptests/tests/fuzz/readers.hpp"

namespace tidypool::fuzz {
namespace {

history::record history_in(std::string_view text) {
  jsonl::reader lines("history", text);
  return history::read_jsonl(lines);
}

void judge_and_show(const history::record& log) {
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

}  // namespace

// As a slice first, since that refuses less.
void read_history(std::string_view text) {
  jsonl::reader lines("slice", text);
  judge_and_show(history::read_slice(lines));
  judge_and_show(history_in(text));
}

void read_planted(std::string_view text) {
  std::vector<int> seen_with_value(2);
  for (const history::event& each : history_in(text).events) {
    ++seen_with_value[std::clamp(each.value, 0, 2)];
  }
}

}  // namespace tidypool::fuzz
