#include "proptests/pools/lockstep/serve.hpp"

#include <nlohmann/json.hpp>
#include <ostream>

#include "proptests/pools/lockstep/decode.hpp"
#include "proptests/pools/lockstep/encode.hpp"
#include "proptests/pools/lockstep/oracle.hpp"
#include "proptests/pools/lockstep/shortage.hpp"

namespace tidypool::harness {
namespace {

json encode_hello(const abilities& can) {
  json hello;
  hello["format"] = jsonl::format_version;
  hello["name"] = can.name;
  const abilities all = abilities::standard("");
  if (can.ops != all.ops) hello["ops"] = can.ops;
  if (can.policies != all.policies) hello["policies"] = can.policies;
  if (can.endings != all.endings) hello["endings"] = can.endings;
  if (can.queues != all.queues) hello["queues"] = can.queues;
  if (!can.elastic) hello["elastic"] = false;
  if (!can.interrupts) hello["interrupts"] = false;
  if (!can.extensions.empty()) hello["extensions"] = can.extensions;
  return hello;
}

json encode_reply(const reply& answer) {
  json object = encode(answer.seen);
  object["settled"] = answer.settled;
  return object;
}

class server {
 public:
  server(executor& subject, std::function<json(const jsonl::value&)> race)
      : subject_(subject), race_(std::move(race)) {}

  json answer(const jsonl::value& request) {
    const std::string& kind = request["op"].string();
    if (kind == "hello") {
      request.check_format();
      abilities can = subject_.can();
      if (race_) can.extensions.emplace("race");
      return encode_hello(can);
    }
    if (kind == "race" && race_) return race_(request);
    if (kind == "new") {
      const config settings = decode_config(request["config"]);
      usher_.reset();
      const reply fresh = subject_.start(settings);
      usher_.emplace(settings);
      return encode_reply(fresh);
    }
    if (!usher_) request["op"].fail("there is no pool yet; send \"new\" first");
    if (kind == "observe") return encode_reply(subject_.observe());
    const step next = decode_step(request);
    if (const auto fault = usher_->objection_to(next)) request[fault->field].fail(fault->why);
    usher_->take(next);
    return encode_reply(subject_.perform(next));
  }

 private:
  executor& subject_;
  const std::function<json(const jsonl::value&)> race_;
  std::optional<oracle> usher_;  // Turns away steps that no scenario may have. It answers none.
};

}  // namespace

void serve(executor& subject, jsonl::reader& requests, std::ostream& replies,
           const std::function<json(const jsonl::value&)>& race) {
  server session(subject, race);
  while (replies) {
    const std::optional<std::string_view> line = requests.next_text();
    if (!line) return;
    json answer;
    try {
      const auto lack =
          shortage_in([&] { answer = session.answer(jsonl::value::parse(*line, "request")); });
      if (lack) answer = {{"error", *lack}, {"out_of_resources", true}};
    } catch (const std::runtime_error& error) {
      answer["error"] = error.what();
    }
    replies << answer.dump(-1, ' ', false, json::error_handler_t::replace) << '\n' << std::flush;
  }
}

}  // namespace tidypool::harness
