#include "proptests/base/jsonl/value.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>

namespace tidypool::jsonl {

using nlohmann::json;

struct value::document {
  std::string source;
  std::uint64_t line = 0;
  json root;

  [[noreturn]] void fail(const std::string& problem) const {
    throw input_error(source + (line > 0 ? ":" + std::to_string(line) : "") + ": " + problem);
  }
};

namespace {

// Checked on the text, so that nothing too deep for a recursive walk is ever built.
bool nests_too_deeply(std::string_view text) {
  std::size_t depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size() && depth <= max_nesting; ++i) {
    const char next = text[i];
    if (next == '"') quoted = !quoted;
    if (quoted && next == '\\') ++i;
    if (!quoted && (next == '[' || next == '{')) ++depth;
    if (!quoted && (next == ']' || next == '}') && depth > 0) --depth;
  }
  return depth > max_nesting;
}

std::string excerpt(std::string text, std::size_t limit) {
  if (text.size() > limit) text.replace(limit, std::string::npos, "...");
  return text;
}

// The library's message, without its error number and its own idea of the line.
std::string reason_of(const json::exception& error) {
  const std::string message = error.what();
  const std::size_t dash = message.find(" - ");
  return excerpt(message.substr(dash != std::string::npos ? dash + 3 : message.find(' ') + 1), 120);
}

// Found by search when there is an error to report, so that reading good input pays nothing.
std::optional<std::string> path_to(const json& target, const json& from) {
  if (&from == &target) return "";
  if (!from.is_structured()) return std::nullopt;
  for (const auto& item : from.items()) {
    if (const auto rest = path_to(target, item.value())) {
      return (from.is_array() ? "[" + item.key() + "]" : "." + excerpt(item.key(), 40)) + *rest;
    }
  }
  return std::nullopt;
}

bool same_but_for_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  });
}

}  // namespace

value::value(std::shared_ptr<const document> whole, const json& node)
    : document_(std::move(whole)), node_(&node) {}

value value::parse(std::string_view text, std::string_view source, std::uint64_t line) {
  const auto whole = std::make_shared<document>();
  whole->source = source;
  whole->line = line;
  if (nests_too_deeply(text)) {
    whole->fail("nested more than " + std::to_string(max_nesting) + " levels deep");
  }
  // The parser would take a NUL for the end of the line, and drop the rest unseen.
  if (text.find('\0') != std::string_view::npos) whole->fail("not UTF-8 text: it has a NUL byte");
  try {
    whole->root = json::parse(text);
  } catch (const json::parse_error& error) {
    whole->fail("not one JSON object on one line: at column " + std::to_string(error.byte) + ", " +
                reason_of(error));
  } catch (const json::exception& error) {
    whole->fail(reason_of(error));
  }
  value root(whole, whole->root);
  root.expect(whole->root.is_object(), "a JSON object");
  return root;
}

value value::operator[](std::string_view key) const {
  std::optional<value> field = find(key);
  if (!field) fail_at(key, "missing");
  return std::move(*field);
}

std::optional<value> value::find(std::string_view key) const {
  expect(node_->is_object(), "an object");
  const auto& fields = node_->get_ref<const json::object_t&>();
  if (const auto field = fields.find(key); field != fields.end()) {
    return value(document_, field->second);
  }
  // Passed over as an unknown field, "Expect" would turn a failing check into a passing one.
  for (const auto& field : fields) {
    if (same_but_for_case(field.first, key)) {
      fail_at(field.first, "wrong letter case; write \"" + std::string(key) + '"');
    }
  }
  return std::nullopt;
}

std::vector<std::string> value::keys() const {
  expect(node_->is_object(), "an object");
  std::vector<std::string> names;
  for (const auto& item : node_->items()) names.push_back(item.key());
  return names;
}

bool value::is_null() const { return node_->is_null(); }
bool value::is_boolean() const { return node_->is_boolean(); }
bool value::is_string() const { return node_->is_string(); }
bool value::is_array() const { return node_->is_array(); }

bool value::is_integer() const {
  if (node_->is_number_unsigned()) return node_->get<std::uint64_t>() <= INT64_MAX;
  if (!node_->is_number_float()) return node_->is_number_integer();
  const auto number = node_->get<double>();  // Some languages can only write 3 as 3.0.
  return std::abs(number) < 0x1p53 && std::trunc(number) == number;
}

bool value::boolean() const {
  expect(is_boolean(), "true or false");
  return node_->get<bool>();
}

std::int64_t value::integer() const {
  expect(is_integer(), node_->is_number() ? "an integer that fits 64 bits" : "an integer");
  return node_->get<std::int64_t>();
}

std::int64_t value::integer(std::int64_t least, std::int64_t most) const {
  const std::int64_t number = integer();
  if (number < least) expect(false, "at least " + std::to_string(least));
  if (number > most) expect(false, "at most " + std::to_string(most));
  return number;
}

const std::string& value::string() const {
  expect(is_string(), "a string");
  return node_->get_ref<const std::string&>();
}

std::vector<value> value::elements() const {
  expect(is_array(), "an array");
  std::vector<value> all;
  all.reserve(node_->size());
  for (const json& element : *node_) all.push_back(value(document_, element));
  return all;
}

std::size_t value::one_of(std::span<const std::string_view> names) const {
  const auto found = is_string() ? std::ranges::find(names, string()) : names.end();
  if (found == names.end()) {
    std::string choices;
    for (const std::string_view name : names) {
      choices.append(choices.empty() ? "one of " : ", ").append(name);
    }
    expect(false, choices);
  }
  return static_cast<std::size_t>(found - names.begin());
}

void value::check_format() const {
  const std::optional<value> format = find("format");
  if (format && format->integer(1) > format_version) {
    format->fail("format " + std::to_string(format->integer()) +
                 " is newer than this tidypool, which reads format " +
                 std::to_string(format_version));
  }
}

std::uint64_t value::line() const { return document_->line; }

void value::expect(bool holds, std::string_view what) const {
  if (!holds) fail("expected " + std::string(what) + ", found " + excerpt(node_->dump(), 60));
}

void value::fail(std::string_view problem) const { fail_at("", problem); }

void value::fail_at(std::string_view key, std::string_view problem) const {
  std::string path = path_to(*node_, document_->root).value();
  if (!key.empty()) path.append(".").append(key);
  document_->fail((path.empty() ? "" : path.substr(1) + ": ").append(problem));
}

}  // namespace tidypool::jsonl
