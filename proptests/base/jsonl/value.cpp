#include "proptests/base/jsonl/value.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "proptests/base/jsonl/outline.hpp"

namespace tidypool::jsonl {

using nlohmann::json;

struct value::document {
  std::string source;
  std::uint64_t line = 0;
  std::string text;
  std::vector<outline> first_fields;  // Most lines are asked for several of their few fields.

  [[noreturn]] void fail(const std::string& problem) const {
    throw input_error(source + (line > 0 ? ":" + std::to_string(line) : "") + ": " + problem);
  }
};

namespace {

std::string excerpt(std::string_view text, std::size_t limit) {
  return std::string(text.substr(0, limit)) + (text.size() > limit ? "..." : "");
}

// The library's message, without its error number and its own idea of the line.
std::string reason_of(const json::exception& error) {
  const std::string_view message = error.what();
  const std::size_t dash = message.find(" - ");
  return excerpt(message.substr(dash != std::string::npos ? dash + 3 : message.find(' ') + 1), 120);
}

// Of a text that the library does not accept. It is told to keep nothing.
std::string why_not_json(std::string_view text) {
  try {
    std::ignore = json::parse(text, [](int, json::parse_event_t, json&) { return false; });
  } catch (const json::parse_error& error) {
    return "not one JSON object on one line: at column " + std::to_string(error.byte) + ", " +
           reason_of(error);
  } catch (const json::exception& error) {
    return reason_of(error);
  }
  return "not JSON";
}

// What a string's text stands for. Only one with an escape needs the storage.
std::string_view unquoted(std::string_view quoted, std::string& storage) {
  if (quoted.find('\\') == std::string_view::npos) return quoted.substr(1, quoted.size() - 2);
  return storage = json::parse(quoted).get<std::string>();
}

// Found by search when there is an error to report, so that reading good input pays nothing.
std::string path_to(std::string_view target, std::string_view from) {
  if (from.data() == target.data()) return "";
  std::size_t index = 0;
  outline parts(from);
  while (parts.next() && parts.content.data() + parts.content.size() <= target.data()) ++index;
  std::string storage;
  return (parts.key.empty() ? "[" + std::to_string(index) + "]"
                            : "." + excerpt(unquoted(parts.key, storage), 40)) +
         path_to(target, parts.content);
}

bool same_but_for_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  });
}

std::optional<std::int64_t> whole_number(std::string_view number) {
  std::int64_t plain = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), plain);
  if (error == std::errc() && end == number.data() + number.size()) return plain;
  const auto real = json::parse(number).get<double>();  // Some languages can only write 3 as 3.0.
  if (std::abs(real) >= 0x1p53 || std::trunc(real) != real) return std::nullopt;
  return static_cast<std::int64_t>(real);
}

}  // namespace

value::value(std::shared_ptr<const document> whole, std::string_view text)
    : document_(std::move(whole)), text_(text) {}

value value::parse(std::string_view text, std::string_view source, std::uint64_t line) {
  const auto whole = std::make_shared<document>();
  whole->source = source;
  whole->line = line;
  if (nests_deeper_than(max_nesting, text)) {
    whole->fail("nested more than " + std::to_string(max_nesting) + " levels deep");
  }
  // The parser would take a NUL for the end of the line, and drop the rest unseen.
  if (text.find('\0') != std::string_view::npos) whole->fail("not UTF-8 text: it has a NUL byte");
  if (!json::accept(text)) whole->fail(why_not_json(text));
  whole->text = trimmed(text);
  value root(whole, whole->text);
  root.expect(root.is_object(), "a JSON object");
  constexpr std::size_t most_kept = 8;
  whole->first_fields.reserve(most_kept);
  for (outline fields(whole->text); whole->first_fields.size() < most_kept && fields.next();) {
    whole->first_fields.push_back(fields);
  }
  return root;
}

value value::operator[](std::string_view key) const {
  std::optional<value> field = find(key);
  if (!field) fail_at(key, "missing");
  return std::move(*field);
}

std::optional<value> value::find(std::string_view key) const {
  std::string other_case;
  std::optional<value> field = look_up(key, other_case);
  // Passed over as an unknown field, "Expect" would turn a failing check into a passing one.
  if (!field && !other_case.empty()) {
    fail_at(other_case, "wrong letter case; write \"" + std::string(key) + '"');
  }
  return field;
}

std::optional<value> value::find_exactly(std::string_view key) const {
  std::string other_case;
  return look_up(key, other_case);
}

// Of two fields with one key, the later counts.
std::optional<value> value::look_up(std::string_view key, std::string& other_case) const {
  expect(is_object(), "an object");
  std::string_view found;
  std::string storage;
  const auto consider = [&](const outline& field) {
    const std::string_view name = unquoted(field.key, storage);
    if (name == key) {
      found = field.content;
    } else if (same_but_for_case(name, key)) {
      other_case = name;
    }
  };
  outline rest(text_);
  if (text_.data() == document_->text.data()) {
    for (const outline& field : document_->first_fields) consider(rest = field);
  }
  while (rest.next()) consider(rest);
  if (found.empty()) return std::nullopt;
  return value(document_, found);
}

void value::for_each_field(const std::function<void(std::string_view, const value&)>& visit) const {
  expect(is_object(), "an object");
  std::string storage;
  for (outline fields(text_); fields.next();) {
    visit(unquoted(fields.key, storage), value(document_, fields.content));
  }
}

std::vector<std::string> value::keys() const {
  std::vector<std::string> names;
  for_each_field([&](std::string_view key, const value&) { names.emplace_back(key); });
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

bool value::is_null() const { return text_ == "null"; }
bool value::is_boolean() const { return text_ == "true" || text_ == "false"; }
bool value::is_number() const { return text_[0] == '-' || (text_[0] >= '0' && text_[0] <= '9'); }
bool value::is_integer() const { return is_number() && whole_number(text_); }
bool value::is_string() const { return text_[0] == '"'; }
bool value::is_array() const { return text_[0] == '['; }
bool value::is_object() const { return text_[0] == '{'; }

bool value::boolean() const {
  expect(is_boolean(), "true or false");
  return text_ == "true";
}

std::int64_t value::integer() const {
  expect(is_number(), "an integer");
  const std::optional<std::int64_t> number = whole_number(text_);
  expect(number.has_value(), "an integer that fits 64 bits");
  return *number;
}

std::int64_t value::integer(std::int64_t least, std::int64_t most) const {
  const std::int64_t number = integer();
  if (number < least) expect(false, "at least " + std::to_string(least));
  if (number > most) expect(false, "at most " + std::to_string(most));
  return number;
}

std::string value::string() const {
  expect(is_string(), "a string");
  std::string storage;
  return std::string(unquoted(text_, storage));
}

std::vector<value> value::elements() const {
  expect(is_array(), "an array");
  std::vector<value> all;
  for (outline each(text_); each.next();) all.push_back(value(document_, each.content));
  return all;
}

std::size_t value::one_of(std::span<const std::string_view> names) const {
  std::string storage;
  const auto found = is_string() ? std::ranges::find(names, unquoted(text_, storage)) : names.end();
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

json value::raw() const { return json::parse(text_); }

void value::expect(bool holds, std::string_view what) const {
  if (!holds) fail("expected " + std::string(what) + ", found " + excerpt(text_, 60));
}

void value::fail(std::string_view problem) const { fail_at("", problem); }

void value::fail_at(std::string_view key, std::string_view problem) const {
  std::string path = path_to(text_, document_->text);
  if (!key.empty()) path.append(".").append(key);
  document_->fail((path.empty() ? "" : path.substr(1) + ": ").append(problem));
}

}  // namespace tidypool::jsonl
