#include <gtest/gtest.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "proptests/base/jsonl/reader.hpp"

namespace tidypool::jsonl {
namespace {

using namespace std::string_literals;

std::vector<std::int64_t> numbers_in(std::string_view text) {
  reader lines("in", text);
  std::vector<std::int64_t> numbers;
  while (const auto line = lines.next()) {
    line->check_format();
    numbers.push_back((*line)["n"].integer());
  }
  return numbers;
}

std::string refusal(const std::function<void()>& read) {
  try {
    read();
  } catch (const input_error& error) {
    return error.what();
  }
  return "nothing was refused";
}

std::string refusal_of(std::string_view text) {
  return refusal([&] { numbers_in(text); });
}

TEST(Reader, ReadsAFileAsEditorsSaveIt) {
  const std::vector<std::int64_t> both{1, 2};
  EXPECT_EQ(numbers_in("{\"n\":1}\n{\"n\":2}\n"), both);
  EXPECT_EQ(numbers_in("\xEF\xBB\xBF{\"n\":1}\r\n\r\n \t\n{\"x\":[],\"n\":2.0}"), both);
  EXPECT_TRUE(numbers_in("").empty());
}

TEST(Reader, ReadsLinesThatSpanItsBuffer) {
  reader lines(TIDYPOOL_SOURCE_DIR "/models/recordings/jdk.jsonl");
  std::size_t steps = 0;
  while (const auto line = lines.next()) steps += (*line)["steps"].elements().size();
  EXPECT_EQ(steps, 6501U);
}

TEST(Reader, NamesTheCauseOfWhatItCannotRead) {
  EXPECT_EQ(refusal_of("\xFF\xFE{\0"s), "in:1: the text is UTF-16; save it as UTF-8");
  EXPECT_EQ(refusal_of("{\"n\":1}\r{\"n\":2}\r"), "in:1: lines end in CR; use LF or CRLF");
  EXPECT_EQ(refusal_of("{\"n\":1}\0rest"s), "in:1: not UTF-8 text: it has a NUL byte");
  EXPECT_EQ(refusal_of("\n[1]"), "in:2: expected a JSON object, found [1]");
  EXPECT_TRUE(refusal_of("{\"n\":").starts_with("in:1: not one JSON object on one line"));
  EXPECT_EQ(refusal([] { reader("/no/such/file"); }),
            "/no/such/file: cannot open: No such file or directory");
  EXPECT_EQ(refusal([] { reader("/").next(); }), "/: cannot read: Is a directory");
}

TEST(Reader, RefusesPastItsLimits) {
  const auto nested = [](std::size_t depth) {
    return R"({"n":1,"s":"[[\"[","x":)" + std::string(depth, '[') + std::string(depth, ']') + "}";
  };
  EXPECT_EQ(numbers_in(nested(max_nesting - 1)).size(), 1U);
  EXPECT_EQ(refusal_of(nested(max_nesting)), "in:1: nested more than 128 levels deep");
  EXPECT_EQ(refusal([] { reader("/dev/zero").next(); }),
            "/dev/zero:1: the line is longer than 64 MiB");
}

TEST(Value, ErrorsNameTheLineAndTheField) {
  EXPECT_EQ(refusal_of("{\"n\":1}\n\n{}"), "in:3: n: missing");
  EXPECT_EQ(refusal_of(R"({"N":1})"), R"(in:1: N: wrong letter case; write "n")");
  EXPECT_EQ(refusal_of(R"({"n":9223372036854775808})"),
            "in:1: n: expected an integer that fits 64 bits, found 9223372036854775808");
  const value line = value::parse(R"({"steps":[{},{"task":"x"}]})", "in", 7);
  EXPECT_EQ(refusal([&] { line["steps"].elements()[1]["task"].integer(); }),
            R"(in:7: steps[1].task: expected an integer, found "x")");
}

// Puts a value together again from the parts that it gives.
nlohmann::json rebuilt(const value& whole) {
  if (whole.is_string()) return whole.string();
  if (whole.is_boolean()) return whole.boolean();
  if (whole.is_integer()) return whole.integer();
  nlohmann::json made = whole.is_array() ? nlohmann::json::array() : nlohmann::json::object();
  if (whole.is_array()) {
    for (const value& element : whole.elements()) made.push_back(rebuilt(element));
  } else if (whole.is_object()) {
    for (const std::string& key : whole.keys()) made[key] = rebuilt(whole[key]);
  } else {
    made = whole.raw();
  }
  return made;
}

TEST(Value, FindsThePartsThatTheLibraryDoes) {
  for (const std::string text :
       {"{}", R"({"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9,"a":10})",
        "\xEF\xBB\xBF \t{ \"a\" : [ ] ,\r\"\" : { } } ", R"({"a":1,"b":null,"a":[2,-0,3e2,0.5]})",
        R"({"\u006e":"\\","q\"}":"],:\"{","e":[[[true]],{"f":[false,"\n"]},""]})"}) {
    EXPECT_EQ(rebuilt(value::parse(text, "in")), nlohmann::json::parse(text)) << text;
  }
}

TEST(Value, RefusesANewerFormat) {
  EXPECT_EQ(refusal_of(R"({"format":2,"n":1})"),
            "in:1: format: format 2 is newer than this tidypool, which reads format 1");
}

}  // namespace
}  // namespace tidypool::jsonl
