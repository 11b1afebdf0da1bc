// What judging a history costs beside only parsing its lines as JSON, in CPU time, at three sizes.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <nlohmann/json.hpp>
#include <sstream>

#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/logs/read.hpp"

namespace {

using namespace tidypool::history;

// Four submitters overlap, four workers lag behind them, and now and then somebody waits for idle.
std::string busy_log(std::size_t events) {
  constexpr id width = 4, batch = 64;
  record log{.config = {{.core_size = width, .max_size = width}}, .hook = true};
  for (id first = 0; log.events.size() < events; first += batch) {
    for (id task = first; task < first + batch; task += width) {
      for (id n = 0; n < width; ++n) log.call(n, op::submit, task + n);
      for (id n = width; n-- > 0;) log.ret(n, op::submit, result::accepted);
    }
    log.call(0, op::wait_idle);
    for (id task = first; task < first + batch; task += width) {
      for (id n = 0; n < width; ++n) log.start(width + n, task + n);
      for (id n = 0; n < width; ++n) log.end(width + n, task + n);
    }
    log.ret(0, op::wait_idle, result::yes);
  }
  log.call(0, op::shutdown);
  log.ret(0, op::shutdown);
  log.terminated(0);
  std::ostringstream text;
  write_jsonl(text, log);
  return std::move(text).str();
}

// The best of three, in nanoseconds an event. `work` returns how many events it handled.
template <class Work>
double cost_of(Work work) {
  double best = 1e18;
  for (int round = 0; round < 3; ++round) {
    const std::clock_t before = std::clock();
    const auto events = static_cast<double>(work());
    best =
        std::min(best, 1e9 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / events);
  }
  return best;
}

std::size_t only_parse(std::string_view text) {
  std::size_t objects = 0;
  for (std::size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
    objects += nlohmann::json::parse(text.substr(0, end)).is_object() ? 1 : 0;
  }
  return objects;
}

// All that `tidypool check` does.
std::size_t read_and_judge(std::string_view text, bool strict) {
  tidypool::jsonl::reader input("benchmark", text);
  const record log = read_jsonl(input);
  const std::string report_text = explain(log, judge(log, {.strict = strict}));
  if (!report_text.starts_with("PASS")) throw std::logic_error(report_text);
  return log.events.size();
}

}  // namespace

int main() {
  std::puts("CPU ns an event\n   events    parse    check  ratio   strict  ratio");
  for (const std::size_t events : {10'000, 100'000, 1'000'000}) {
    const std::string text = busy_log(events);
    const double parse = cost_of([&] { return only_parse(text); });
    const double check = cost_of([&] { return read_and_judge(text, false); });
    const double strict = cost_of([&] { return read_and_judge(text, true); });
    std::printf("%9zu %8.0f %8.0f %6.2f %8.0f %6.2f\n", events, parse, check, check / parse, strict,
                strict / parse);
  }
}
