#include "sql/postgres_wire/binary_forms.hpp"

#include <algorithm>
#include <format>
#include <limits>
#include <utility>
#include <vector>

#include "sql/postgres_wire/bytes.hpp"
#include "sql/postgres_wire/text_forms.hpp"

namespace aques::sql::pg {
namespace {

// A numeric has digits in base 10,000, the power of the first, a sign, and the count of its decimal places.
constexpr uint16_t negative = 0x4000;
constexpr uint16_t not_a_number = 0xC000;
constexpr uint16_t plus_infinity = 0xD000;
constexpr uint16_t minus_infinity = 0xF000;
constexpr int max_numeric_places = 400;  // More than a double has on either side of its point.

std::string numeric_text(Fields& fields) {
  std::vector<uint16_t> groups(fields.next<uint16_t>());
  const int weight = fields.next<int16_t>();
  const auto sign = fields.next<uint16_t>();
  const int places = fields.next<uint16_t>();
  for (auto& group : groups) group = fields.next<uint16_t>();
  if (sign == not_a_number) return "NaN";
  if (sign == plus_infinity || sign == minus_infinity) return sign == plus_infinity ? "Infinity" : "-Infinity";
  if (std::max(4 * weight, places) > max_numeric_places) throw Error("a numeric parameter is out of range");
  const auto group_at = [&](int power) {
    const int index = weight - power;
    return index >= 0 && std::cmp_less(index, groups.size()) ? groups[index] : 0;
  };
  std::string text = std::format("{}{}", sign == negative ? "-" : "", group_at(std::max(weight, 0)));
  for (int power = weight - 1; power >= 0; --power) text += std::format("{:04}", group_at(power));
  if (places == 0) return text;
  const size_t length = (text += '.').size() + places;
  for (int power = -1; text.size() < length; --power) text += std::format("{:04}", group_at(power));
  return text.substr(0, length);
}

/// Moves a count from PostgreSQL's epoch to ours, and its infinities too.
template <class T>
T since_1970(T count, T epoch) {
  constexpr T most = std::numeric_limits<T>::max();
  if (count == most || count < -most) return count > 0 ? most : -most;
  if (count >= most - epoch) throw Error("a date or time parameter is out of range");
  return count + epoch;
}

std::string uuid_text(std::string_view bytes) {
  std::string text;
  append_bytes(text, bytes);
  for (const size_t place : {22, 18, 14, 10}) text.insert(place, "-");
  return text.substr(2);
}

std::string array_text(Oid element, Fields& fields) {
  const auto dimensions = fields.next<int32_t>();
  fields.take(2 * sizeof(int32_t));  // Whether it has NULLs, and the elements' type.
  if (dimensions == 0) return "{}";
  if (dimensions != 1) throw Error("an array parameter of more than one dimension is not supported");
  const auto count = fields.next<uint32_t>();
  fields.take(sizeof(int32_t));  // The first index.
  std::string text = "{";
  for (uint32_t i = 0; i < count; ++i) {
    if (i > 0) text += ',';
    if (const auto value = fields.value()) {
      append_element(text, binary_to_text(element, *value));
    } else {
      text += "NULL";
    }
  }
  return text + '}';
}

std::string scalar_text(Oid type, Fields& fields) {
  std::string text;
  const Zone utc;
  switch (type) {
    case Oid::boolean: return fields.next<uint8_t>() != 0 ? "t" : "f";
    case Oid::int2: return std::to_string(fields.next<int16_t>());
    case Oid::int4: return std::to_string(fields.next<int32_t>());
    case Oid::int8: return std::to_string(fields.next<int64_t>());
    case Oid::oid: return std::to_string(fields.next<uint32_t>());
    case Oid::numeric: return numeric_text(fields);
    case Oid::uuid: return uuid_text(fields.take(16));
    case Oid::jsonb: return fields.take(1), std::string(fields.rest());
    case Oid::float4: append_real(text, std::bit_cast<float>(fields.next<uint32_t>())); break;
    case Oid::float8: append_real(text, std::bit_cast<double>(fields.next<uint64_t>())); break;
    case Oid::bytea: append_bytes(text, fields.rest()); break;
    case Oid::date: append_date(text, since_1970(fields.next<int32_t>(), epoch_days)); break;
    case Oid::time:
    case Oid::timetz:
      append_time(text, fields.next<int64_t>());
      if (type == Oid::timetz) append_offset(text, static_cast<int32_t>(-fields.next<uint32_t>()));
      break;
    case Oid::timestamp:
    case Oid::timestamptz:
      append_timestamp(text, since_1970(fields.next<int64_t>(), epoch_microseconds),
                       type == Oid::timestamptz ? &utc : nullptr);
      break;
    case Oid::interval: {
      const auto microseconds = fields.next<int64_t>();
      const auto days = fields.next<int32_t>();
      return std::format("{} months {} days {} microseconds", fields.next<int32_t>(), days, microseconds);
    }
    default: return std::string(fields.rest());
  }
  return text;
}

}  // namespace

void append_binary_numeric(std::string& out, std::string_view digits) {
  const bool is_negative = digits.starts_with('-');
  digits.remove_prefix(is_negative ? 1 : 0);
  const size_t whole = std::min(digits.find('.'), digits.size());
  const size_t places = digits.size() - std::min(whole + 1, digits.size());
  const size_t start = out.size();
  constexpr size_t head_bytes = 4 * sizeof(uint16_t);
  out.append(head_bytes, '\0');

  auto weight = static_cast<int16_t>((whole + 3) / 4 - 1);
  size_t end = out.size();  // Without the groups of zeros that trail.
  unsigned group = 0;
  size_t filled = (4 - whole % 4) % 4;
  const auto add = [&](int digit) {
    group = 10 * group + digit;
    if (++filled % 4 != 0) return;
    if (group == 0 && out.size() == start + head_bytes) {
      --weight;
      return;
    }
    put<uint16_t>(out, group);
    if (std::exchange(group, 0) != 0) end = out.size();
  };
  for (const char c : digits) {
    if (c != '.') add(c - '0');
  }
  while (filled % 4 != 0) add(0);
  out.resize(end);
  const auto groups = static_cast<uint16_t>((end - start - head_bytes) / sizeof(uint16_t));
  put_at(&out[start], groups);
  put_at<int16_t>(&out[start + 2], groups == 0 ? int16_t{0} : weight);
  put_at<uint16_t>(&out[start + 4], is_negative ? negative : 0);
  put_at(&out[start + 6], static_cast<uint16_t>(places));
}

std::string binary_to_text(Oid type, std::string_view bytes) {
  const Type* known = find_type(type);
  if (known == nullptr) {
    throw Error(std::format("a binary parameter of type {} is not supported", std::to_underlying(type)),
                "send it as text");
  }
  try {
    Fields fields(bytes);
    std::string text = known->array == type ? array_text(known->oid, fields) : scalar_text(type, fields);
    fields.finish();
    return text;
  } catch (const Malformed&) {
    throw Error(std::format("a parameter is not in the binary format of {}", known->sql_name));
  }
}

}  // namespace aques::sql::pg
