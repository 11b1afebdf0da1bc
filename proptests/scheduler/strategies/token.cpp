#include "proptests/scheduler/strategies/token.hpp"

#include <cctype>
#include <limits>

namespace tidypool::scheduler {
namespace {

// A number is written four bits a character, low bits first. The first sixteen characters end it.
constexpr std::string_view digits = "0123456789abcdefghjkmnpqrstvwxyz";
constexpr unsigned digit_base = 16;
constexpr unsigned current_version = 3;

// One number tells a choice's kind: the moves come first, and then the other topics.
constexpr unsigned moves = 4, kinds_of_choice = 16;

std::uint64_t checksum(std::span<const std::uint64_t> numbers, unsigned version) {
  std::uint64_t sum = version < 3 ? 0 : version;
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
  const unsigned kinds = version == 1 ? moves : kinds_of_choice;
  const auto both = fields.take<std::uint32_t>();
  made.thread = static_cast<std::uint16_t>(both / kinds);
  if (both % kinds < moves) {
    made.how = static_cast<move>(both % kinds);
    return made;
  }
  made.about = static_cast<topic>(both % kinds - moves + 1);
  fields.valid = fields.valid && made.about <= last_topic;
  made.value = fields.take<std::uint64_t>();
  return made;
}

void put_choice(std::vector<std::uint64_t>& numbers, const choice& made) {
  const site& at = made.at;
  numbers.insert(numbers.end(),
                 {at.thread, std::uint64_t{at.ordinal} * 2 + (at.minor != 0 ? 1 : 0)});
  if (at.minor != 0) numbers.push_back(at.minor);
  const bool is_of_a_value = made.about != topic::thread;
  const unsigned kind = is_of_a_value ? moves - 1 + static_cast<unsigned>(made.about)
                                      : static_cast<unsigned>(made.how);
  numbers.push_back(made.thread * kinds_of_choice + kind);
  if (is_of_a_value) numbers.push_back(made.value);
}

}  // namespace

std::string to_string(const token& schedule) {
  std::vector<std::uint64_t> numbers{schedule.steps, schedule.fingerprint,
                                     schedule.program.size() * 2 + (schedule.epochs ? 1 : 0)};
  for (const unsigned char byte : schedule.program) numbers.push_back(byte);
  numbers.push_back(schedule.modes);
  if (schedule.epochs)
    numbers.insert(numbers.end(), schedule.epochs->begin(), schedule.epochs->end());
  for (const choice& made : schedule.choices) put_choice(numbers, made);
  numbers.push_back(checksum(numbers, current_version));

  std::string text = std::to_string(current_version) + ':';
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
  const unsigned version = text.size() > 2 && text[1] == ':' ? text[0] - '0' : 0;
  if (version < 1 || version > current_version) return std::nullopt;
  const auto numbers = read_numbers(text.substr(2));
  if (!numbers || numbers->empty()) return std::nullopt;
  field_reader fields{std::span(*numbers).first(numbers->size() - 1)};
  if (checksum(fields.rest, version) != numbers->back()) return std::nullopt;

  token schedule;
  schedule.steps = fields.take<std::uint64_t>();
  schedule.fingerprint = fields.take<std::uint16_t>();
  if (version < current_version) schedule.old_number = fields.take<std::uint64_t>();
  const auto size_and_flag = fields.take<std::uint32_t>();
  while (fields.valid && schedule.program.size() < size_and_flag / 2) {
    schedule.program += static_cast<char>(fields.take<unsigned char>());
  }
  if (version > 1) {
    schedule.modes = fields.take<std::uint8_t>();
    if (size_and_flag % 2 == 1) {
      for (std::uint32_t& epoch : schedule.epochs.emplace()) epoch = fields.take<std::uint32_t>();
    }
  }
  while (fields.valid && !fields.rest.empty()) {
    schedule.choices.push_back(take_choice(fields, version));
  }
  if (!fields.valid) return std::nullopt;
  return schedule;
}

}  // namespace tidypool::scheduler
