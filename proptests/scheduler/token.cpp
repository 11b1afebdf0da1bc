#include "proptests/scheduler/token.hpp"

#include <cctype>
#include <limits>

namespace tidypool::scheduler {
namespace {

// A number is written four bits a character, low bits first. The first sixteen characters end it.
constexpr std::string_view format_prefix = "1:";
constexpr std::string_view digits = "0123456789abcdefghjkmnpqrstvwxyz";
constexpr unsigned digit_base = 16;

std::uint64_t checksum(std::span<const std::uint64_t> numbers) {
  std::uint64_t sum = 0;
  for (const std::uint64_t number : numbers) sum = mix(sum, number);
  return sum & 0xffff;
}

std::optional<std::vector<std::uint64_t>> read_numbers(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  std::uint64_t number = 0;
  unsigned shift = 0;
  for (const unsigned char character : text) {
    const std::size_t digit = digits.find(static_cast<char>(std::tolower(character)));
    if (digit == std::string_view::npos || shift == 64) return std::nullopt;
    number |= std::uint64_t{digit % digit_base} << shift;
    shift += 4;
    if (digit >= digit_base) continue;
    numbers.push_back(number);
    number = shift = 0;
  }
  if (shift != 0) return std::nullopt;
  return numbers;
}

/// Takes fields from the front, and remembers whether any was missing or too large.
struct field_reader {
  template <class T>
  T take() {
    valid = valid && !rest.empty() && rest.front() <= std::numeric_limits<T>::max();
    if (!valid) return 0;
    const auto field = static_cast<T>(rest.front());
    rest = rest.subspan(1);
    return field;
  }

  std::span<const std::uint64_t> rest;
  bool valid = true;
};

}  // namespace

std::string to_string(const token& schedule) {
  const std::string& payload = schedule.variant.payload;
  std::vector<std::uint64_t> numbers{schedule.steps, schedule.fingerprint, schedule.variant.number,
                                     payload.size() * 2 + (schedule.warm ? 1 : 0)};
  for (const unsigned char byte : payload) numbers.push_back(byte);
  for (const deviation& next : schedule.deviations) {
    const unsigned choice = next.thread * 4U + static_cast<unsigned>(next.how);
    numbers.insert(numbers.end(), {next.at_thread, next.at_ordinal, choice});
  }
  numbers.push_back(checksum(numbers));

  std::string text(format_prefix);
  for (std::uint64_t number : numbers) {
    for (; number >= digit_base; number /= digit_base) {
      text += digits[digit_base + number % digit_base];
    }
    text += digits[number];
  }
  return text;
}

std::optional<token> parse_token(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  text.remove_prefix(text.empty() ? 0 : text.find_first_not_of(blanks));
  if (!text.starts_with(format_prefix)) return std::nullopt;
  const auto numbers = read_numbers(text.substr(format_prefix.size()));
  if (!numbers || numbers->empty()) return std::nullopt;
  field_reader fields{std::span(*numbers).first(numbers->size() - 1)};
  if (checksum(fields.rest) != numbers->back()) return std::nullopt;

  token schedule;
  schedule.steps = fields.take<std::uint64_t>();
  schedule.fingerprint = fields.take<std::uint16_t>();
  schedule.variant.number = fields.take<std::uint64_t>();
  const auto size_and_warmth = fields.take<std::uint32_t>();
  schedule.warm = size_and_warmth % 2 == 1;
  while (fields.valid && schedule.variant.payload.size() < size_and_warmth / 2) {
    schedule.variant.payload += static_cast<char>(fields.take<unsigned char>());
  }
  while (fields.valid && !fields.rest.empty()) {
    const auto at_thread = fields.take<std::uint16_t>();
    const auto at_ordinal = fields.take<std::uint32_t>();
    const auto choice = fields.take<std::uint16_t>();
    schedule.deviations.push_back({at_thread, at_ordinal, static_cast<std::uint16_t>(choice / 4),
                                   static_cast<move>(choice % 4)});
  }
  if (!fields.valid) return std::nullopt;
  return schedule;
}

bool is_token(std::string_view text) { return parse_token(text).has_value(); }

}  // namespace tidypool::scheduler
