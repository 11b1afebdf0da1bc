#include "proptests/pools/lockstep/driver_executor.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/text.hpp"
#include "proptests/pools/lockstep/decode.hpp"
#include "proptests/pools/lockstep/encode.hpp"
#include "proptests/pools/lockstep/shortage.hpp"

namespace tidypool::harness {
namespace {

std::string quoted_errors(const std::string& last_words) {
  if (last_words.empty()) return "";
  std::string quote = "\nthe end of its standard error:";
  std::istringstream lines(last_words);
  for (std::string line; std::getline(lines, line);) quote += "\n| " + text::printable(line);
  return quote;
}

reply decode_state(const jsonl::value& object) { return decode_reply(object); }

}  // namespace

template <class Decode>
auto driver_executor::ask(const std::string& request, seconds limit, const Decode& decode) {
  std::string line;
  try {
    line = process_->ask(request, limit);
    const auto object = jsonl::value::parse(line, "the driver's reply is bad");
    if (const auto error = object.find("error"); error && !error->is_null()) {
      const std::string why = text::clipped(
          text::printable(error->is_string() ? error->string() : std::string(error->text())), 400);
      if (const auto lack = object.find("out_of_resources");
          lack && !lack->is_null() && lack->boolean()) {
        throw shortage("the driver ran out of memory or threads: " + why);
      }
      throw breakdown("exception", "the driver replied with an error: " + why);
    }
    return decode(object);
  } catch (const jsonl::input_error& error) {
    throw breakdown("crash", text::printable(error.what()) +
                                 "\nit sent: " + text::printable(text::clipped(line, 200)) +
                                 quoted_errors(process_->last_words()));
  } catch (const breakdown& error) {
    throw breakdown(error.kind(), error.what() + quoted_errors(process_->last_words()));
  }
}

driver_executor::driver_executor(std::vector<std::string> command, seconds timeout)
    : command_(std::move(command)), hello_timeout_(timeout), timeout_(timeout) {
  try {
    can_ = launch();
  } catch (const breakdown& error) {
    if (reports::interrupted() != 0) throw std::runtime_error(error.what());
    throw jsonl::input_error(std::string("no good hello from the driver: ") + error.what());
  }
}

driver_executor::~driver_executor() {
  if (process_) shortage_in([&] { process_->finish(std::min(hello_timeout_, seconds(2))); });
}

abilities driver_executor::launch() {
  process_.emplace(command_);
  return ask(R"({"op":"hello","format":1})", hello_timeout_, decode_hello);
}

reply driver_executor::start(const config& settings) {
  if (!process_) launch();
  return ask(R"({"op":"new","config":)" + encode(settings).dump() + "}", timeout_, decode_state);
}

reply driver_executor::perform(const step& next) {
  return ask(encode(next).dump(), timeout_,
             [&](const jsonl::value& object) { return decode_reply(object, next.op); });
}

void driver_executor::exchange(const std::string& request, seconds limit,
                               const std::function<void(const jsonl::value&)>& read) {
  if (!process_) launch();
  ask(request, limit, read);
}

reply driver_executor::observe() { return ask(R"({"op":"observe"})", timeout_, decode_state); }

}  // namespace tidypool::harness
