#include "proptests/lockstep/driver_executor.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "proptests/lockstep/decode.hpp"
#include "proptests/lockstep/encode.hpp"
#include "proptests/report/text.hpp"

namespace tidypool::lockstep {
namespace {

// A name that means nothing is refused: a slip of the pen would otherwise narrow the check unseen.
void narrow(name_set& allowed, const jsonl::value& hello, std::string_view key,
            std::span<const std::string_view> known, const name_set& also_fine = {}) {
  const std::optional<jsonl::value> list = hello.find(key);
  if (!list || list->is_null()) return;
  allowed.clear();
  for (const jsonl::value& element : list->elements()) {
    if (!also_fine.contains(element.string())) allowed.emplace(known[element.one_of(known)]);
  }
}

abilities decode_hello(const jsonl::value& hello) {
  hello["format"].integer();
  hello.check_format();
  abilities can = abilities::standard(text::clipped(text::printable(hello["name"].string()), 60));
  if (const auto list = hello.find("extensions"); list && !list->is_null()) {
    for (const jsonl::value& element : list->elements()) can.extensions.insert(element.string());
  }
  name_set other_ops = can.extensions;
  other_ops.insert({"hello", "new", "observe"});
  narrow(can.ops, hello, "ops", op_names, other_ops);
  narrow(can.policies, hello, "policies", model::policy_names, can.extensions);
  narrow(can.endings, hello, "endings", ending_names, can.extensions);
  narrow(can.queues, hello, "queues", queue_names, can.extensions);
  if (const auto elastic = hello.find("elastic")) can.elastic = elastic->boolean();
  if (const auto interrupts = hello.find("interrupts")) can.interrupts = interrupts->boolean();
  return can;
}

reply decode_reply(const jsonl::value& object) {
  object["running"].elements();
  const std::optional<jsonl::value> settled = object.find("settled");
  return {decode_observation(object), settled && !settled->is_null() && settled->boolean()};
}

std::string quoted_errors(const std::string& last_words) {
  if (last_words.empty()) return "";
  std::string quote = "\nthe end of its standard error:";
  std::istringstream lines(last_words);
  for (std::string line; std::getline(lines, line);) quote += "\n| " + text::printable(line);
  return quote;
}

}  // namespace

template <class Decode>
auto driver_executor::ask(const std::string& request, seconds limit, Decode decode) {
  std::string line;
  try {
    line = process_->ask(request, limit);
    const auto object = jsonl::value::parse(line, "the driver's reply is bad");
    if (const auto error = object.find("error"); error && !error->is_null()) {
      const std::string why = error->is_string() ? error->string() : error->raw().dump();
      throw breakdown("exception", "the driver replied with an error: " +
                                       text::clipped(text::printable(why), 400));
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
    throw jsonl::input_error(std::string("no good hello from the driver: ") + error.what());
  }
}

driver_executor::~driver_executor() {
  if (process_) process_->finish(std::min(hello_timeout_, seconds(2)));
}

abilities driver_executor::launch() {
  process_.emplace(command_);
  return ask(R"({"op":"hello","format":1})", hello_timeout_, decode_hello);
}

reply driver_executor::start(const config& settings) {
  if (!process_) launch();
  return ask(R"({"op":"new","config":)" + encode(settings).dump() + "}", timeout_, decode_reply);
}

reply driver_executor::perform(const step& next) {
  return ask(encode(next).dump(), timeout_, [&](const jsonl::value& object) {
    reply answer = decode_reply(object);
    decode_result(object, next.op, answer.seen);
    if (has_result(next.op) && !answer.seen.contains(field::result)) {
      object["result"].fail("must not be null");
    }
    return answer;
  });
}

reply driver_executor::observe() { return ask(R"({"op":"observe"})", timeout_, decode_reply); }

}  // namespace tidypool::lockstep
