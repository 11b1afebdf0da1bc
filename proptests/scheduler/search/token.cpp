#include "proptests/scheduler/search/token.hpp"

#include <cctype>
#include <limits>

namespace tidypool::scheduler {
namespace {

// A number is written four bits a character, low bits first. The first sixteen characters end it.
constexpr std::string_view digits = "0123456789abcdefghjkmnpqrstvwxyz";
constexpr unsigned digit_base = 16;
constexpr unsigned kinds_of_move = 16;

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

choice take_choice(field_reader& fields, unsigned version) {
  choice made{};
  made.at.thread = fields.take<std::uint16_t>();
  const auto ordinal = fields.take<std::uint64_t>();
  made.at.ordinal = static_cast<std::uint32_t>(version == 1 ? ordinal : ordinal / 2);
  if (version > 1 && ordinal % 2 == 1) made.at.minor = fields.take<std::uint32_t>();
  const unsigned kinds = version == 1 ? 4 : kinds_of_move;
  const auto both = fields.take<std::uint32_t>();
  made.kind = static_cast<move>(both % kinds);
  made.thread = static_cast<std::uint16_t>(both / kinds);
  fields.valid = fields.valid && made.kind <= last_move;
  if (is_of_a_value(made.kind)) made.value = fields.take<std::uint64_t>();
  return made;
}

}  // namespace

std::string to_string(const token& schedule) {
  const std::string& payload = schedule.variant.payload;
  std::vector<std::uint64_t> numbers{schedule.steps, schedule.fingerprint, schedule.variant.number,
                                     payload.size() * 2 + (schedule.epochs ? 1 : 0)};
  for (const unsigned char byte : payload) numbers.push_back(byte);
  numbers.push_back(schedule.modes);
  if (schedule.epochs)
    numbers.insert(numbers.end(), schedule.epochs->begin(), schedule.epochs->end());
  for (const auto& [kind, thread, value, at] : schedule.choices) {
    numbers.insert(numbers.end(),
                   {at.thread, std::uint64_t{at.ordinal} * 2 + (at.minor != 0 ? 1 : 0)});
    if (at.minor != 0) numbers.push_back(at.minor);
    numbers.push_back(thread * kinds_of_move + static_cast<unsigned>(kind));
    if (is_of_a_value(kind)) numbers.push_back(value);
  }
  numbers.push_back(checksum(numbers));

  std::string text = "2:";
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
  if (!text.starts_with("1:") && !text.starts_with("2:")) return std::nullopt;
  const auto numbers = read_numbers(text.substr(2));
  if (!numbers || numbers->empty()) return std::nullopt;
  field_reader fields{std::span(*numbers).first(numbers->size() - 1)};
  if (checksum(fields.rest) != numbers->back()) return std::nullopt;

  token schedule{.version = text[0] == '1' ? 1U : 2U};
  schedule.steps = fields.take<std::uint64_t>();
  schedule.fingerprint = fields.take<std::uint16_t>();
  schedule.variant.number = fields.take<std::uint64_t>();
  const auto size_and_flag = fields.take<std::uint32_t>();
  while (fields.valid && schedule.variant.payload.size() < size_and_flag / 2) {
    schedule.variant.payload += static_cast<char>(fields.take<unsigned char>());
  }
  if (schedule.version > 1) {
    schedule.modes = fields.take<std::uint8_t>();
    if (size_and_flag % 2 == 1) {
      for (std::uint32_t& epoch : schedule.epochs.emplace()) epoch = fields.take<std::uint32_t>();
    }
  }
  while (fields.valid && !fields.rest.empty()) {
    schedule.choices.push_back(take_choice(fields, schedule.version));
  }
  if (!fields.valid) return std::nullopt;
  return schedule;
}

bool is_token(std::string_view text) { return parse_token(text).has_value(); }

}  // namespace tidypool::scheduler
