#include "sources/postgres/decoder.hpp"

#include <duckdb/common/string_util.hpp>
#include <duckdb/common/types/interval.hpp>

#include <bit>
#include <cstring>
#include <format>
#include <span>

#include "sources/common/errors.hpp"
#include "sources/common/wide.hpp"

namespace aques::sources::postgres {
namespace {

using duckdb::idx_t;
using duckdb::LogicalTypeId;
using duckdb::PhysicalType;
using Target = CopyDecoder::Target;

// PostgreSQL counts from 2000, and DuckDB from 1970.
constexpr int32_t epoch_days = 10957;
constexpr int64_t epoch_microseconds = epoch_days * duckdb::Interval::MICROS_PER_DAY;
constexpr size_t signature_and_flags_bytes = 15;

[[noreturn, gnu::cold]] void malformed() { throw Unreadable{"(in an unexpected binary form)"}; }

std::string_view take(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) malformed();
  const std::string_view taken(bytes.begin(), bytes.begin() + count);
  bytes.remove_prefix(count);
  return taken;
}

template <class T>
T next(std::string_view& bytes) {
  T value;
  const std::string_view taken = take(bytes, sizeof value);
  std::memcpy(&value, taken.data(), taken.size());
  return std::byteswap(value);
}

template <class T>
T whole(std::string_view bytes) {
  if (bytes.size() != sizeof(T)) malformed();
  return next<T>(bytes);
}

/// A length, which is negative for NULL, and then the value.
[[gnu::always_inline]] inline void field(std::string_view& bytes, const Target& target, idx_t row) {
  const auto length = next<int32_t>(bytes);
  if (length < 0) return duckdb::FlatVector::SetNull(*target.vector, row, true);
  target.decode(take(bytes, static_cast<size_t>(length)), target, row);
}

/// Those whose bytes differ from DuckDB's only in their order.
template <class Bits>
void plain(std::string_view bytes, const Target& target, idx_t row) {
  store(*target.vector, row, whole<Bits>(bytes));
}

template <class T>
void integer(std::string_view bytes, const Target& target, idx_t row) {
  const int64_t value = bytes.size() == 4   ? whole<int32_t>(bytes)
                        : bytes.size() == 8 ? whole<int64_t>(bytes)
                                            : whole<int16_t>(bytes);
  if (!std::in_range<T>(value)) throw Unreadable{std::to_string(value), "BIGINT"};
  store(*target.vector, row, static_cast<T>(value));
}

/// A NUMERIC: digits in base 10,000, of which the first counts 10,000 to the power `weight`.
struct Numeric {
  static constexpr uint16_t negative = 0x4000;
  static constexpr uint16_t nan = 0xC000;
  static constexpr uint16_t infinity = 0xD000;

  explicit Numeric(std::string_view bytes)
      : count(next<uint16_t>(bytes)), weight(next<int16_t>(bytes)), sign(next<uint16_t>(bytes)) {
    take(bytes, sizeof(uint16_t));
    digits = take(bytes, count * sizeof(uint16_t)).data();
  }

  int digit(int position) const {
    return static_cast<uint8_t>(digits[2 * position]) << 8 | static_cast<uint8_t>(digits[2 * position + 1]);
  }

  [[noreturn, gnu::cold]] void refuse() const {
    if (sign >= nan) throw Unreadable{sign == nan ? "NaN" : sign == infinity ? "Infinity" : "-Infinity", "DOUBLE"};
    std::string text = sign == negative ? "-" : "";
    for (int position = std::min(0, weight); position < std::max(count, weight + 1); ++position) {
      const int value = position >= 0 && position < count ? digit(position) : 0;
      if (position == std::min(0, weight))
        text += weight < 0 ? "0" : std::to_string(value);
      else
        text += std::format("{}{:04}", position == weight + 1 ? "." : "", value);
    }
    if (count > weight + 1) text.erase(text.find_last_not_of('0') + 1);
    throw Unreadable{text, "DOUBLE (or VARCHAR, or another DECIMAL)"};
  }

  /// The value times 10^scale. The caller's type must hold `limit`, and each step is checked against overflow.
  template <class Integer>
  Integer scaled(int scale, Integer limit) const {
    if (sign >= nan) refuse();
    if (count == 0) return 0;
    Integer value = 0;
    int exponent = 4 * (weight - count + 1) + scale;  // Of the last digit's unit.
    if (exponent < -3) refuse();
    for (int position = 0; position < count - 1; ++position) {
      if (__builtin_mul_overflow(value, 10000, &value) || __builtin_add_overflow(value, digit(position), &value))
        refuse();
    }
    int last = digit(count - 1);
    int base = 10000;
    for (; exponent < 0; ++exponent, last /= 10, base /= 10) {
      if (last % 10 != 0) refuse();
    }
    if (__builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, last, &value)) refuse();
    for (; exponent > 0; --exponent) {
      if (__builtin_mul_overflow(value, 10, &value)) refuse();
    }
    if (value > limit) refuse();
    return sign == negative ? -value : value;
  }

  int count;
  int weight;
  uint16_t sign;
  const char* digits;
};

template <class T>
void decimal(std::string_view bytes, const Target& target, idx_t row) {
  using Integer = std::conditional_t<sizeof(T) <= sizeof(int64_t), int64_t, Wide>;
  const auto limit = static_cast<Integer>(power_of_ten(target.width) - 1);
  store(*target.vector, row, static_cast<T>(Numeric(bytes).scaled(target.scale, limit)));
}

template <class T>
void huge_integer(std::string_view bytes, const Target& target, idx_t row) {
  const Numeric numeric(bytes);
  const Wide value = numeric.scaled<Wide>(0, std::numeric_limits<T>::max());
  if (value < 0 && std::is_unsigned_v<T>) numeric.refuse();
  store(*target.vector, row, static_cast<T>(value));
}

/// A date or a timestamp. Both engines keep the extremes for the infinities.
template <class T, T epoch>
void moment(std::string_view bytes, const Target& target, idx_t row) {
  constexpr T infinity = std::numeric_limits<T>::max();
  const T value = whole<T>(bytes);
  if (value == infinity) return store(*target.vector, row, infinity);
  if (value < -infinity) return store<T>(*target.vector, row, -infinity);
  if (value >= infinity - epoch) throw Unreadable{"(after the year 294246)"};
  store<T>(*target.vector, row, value + epoch);
}

void time_with_zone(std::string_view bytes, const Target& target, idx_t row) {
  const duckdb::dtime_t time(next<int64_t>(bytes));
  store(*target.vector, row, duckdb::dtime_tz_t(time, -whole<int32_t>(bytes)));
}

void interval(std::string_view bytes, const Target& target, idx_t row) {
  duckdb::interval_t value{};
  value.micros = next<int64_t>(bytes);
  value.days = next<int32_t>(bytes);
  value.months = whole<int32_t>(bytes);
  if (value.months == INT32_MAX && value.micros == INT64_MAX) throw Unreadable{"infinity"};
  if (value.months == INT32_MIN && value.micros == INT64_MIN) throw Unreadable{"-infinity"};
  store(*target.vector, row, value);
}

void uuid(std::string_view bytes, const Target& target, idx_t row) {
  // DuckDB flips the top bit, so that signed order is the order of the bytes.
  const int64_t upper = next<int64_t>(bytes) ^ INT64_MIN;
  store(*target.vector, row, duckdb::hugeint_t(upper, whole<uint64_t>(bytes)));
}

/// The server has checked that text is UTF-8.
void text(std::string_view bytes, const Target& target, idx_t row) { store_bytes(*target.vector, row, bytes); }

void label(std::string_view bytes, const Target& target, idx_t row) { store_label(*target.vector, row, bytes); }

struct Dimension {
  int32_t length;
  int32_t lower_bound;
};

void elements(std::string_view& bytes, std::span<const Dimension> dimensions, duckdb::Vector& lists, idx_t row) {
  const auto length = static_cast<idx_t>(dimensions.empty() ? 0 : dimensions.front().length);
  if (length > bytes.size()) malformed();
  const idx_t start = duckdb::ListVector::GetListSize(lists);
  duckdb::ListVector::Reserve(lists, start + length);
  duckdb::ListVector::SetListSize(lists, start + length);
  store(lists, row, duckdb::list_entry_t(start, length));
  const Target child(duckdb::ListVector::GetEntry(lists));
  for (idx_t i = start; i < start + length; ++i) {
    if (dimensions.size() > 1) {
      elements(bytes, dimensions.subspan(1), *child.vector, i);
    } else {
      field(bytes, child, i);
    }
  }
}

void array(std::string_view bytes, const Target& target, idx_t row) {
  constexpr size_t max_dimensions = 6;
  const size_t count = next<uint32_t>(bytes);
  if (count > max_dimensions) malformed();
  take(bytes, 2 * sizeof(int32_t));  // Whether it has NULLs, and the elements' type.
  std::array<Dimension, max_dimensions> dimensions{};
  for (auto& dimension : std::span(dimensions).first(count)) dimension = {next<int32_t>(bytes), next<int32_t>(bytes)};

  // PostgreSQL does not hold a column to the dimensions that it declares.
  size_t depth = 0;
  const duckdb::LogicalType* leaf = &target.vector->GetType();
  for (; leaf->id() == LogicalTypeId::LIST; ++depth) leaf = &duckdb::ListType::GetChildType(*leaf);
  if (count != 0 && count != depth) {
    throw Unreadable{std::format("(an array of {} dimensions)", count),
                     sql::type_text(*leaf) + duckdb::StringUtil::Repeat("[]", count)};
  }
  elements(bytes, std::span(dimensions).first(count), *target.vector, row);
}

CopyDecoder::Decode decoder_for(const duckdb::LogicalType& type) {
  switch (type.id()) {
    case LogicalTypeId::BOOLEAN: return plain<uint8_t>;
    case LogicalTypeId::TINYINT: return integer<int8_t>;
    case LogicalTypeId::SMALLINT: return integer<int16_t>;
    case LogicalTypeId::INTEGER: return integer<int32_t>;
    case LogicalTypeId::BIGINT: return integer<int64_t>;
    case LogicalTypeId::UTINYINT: return integer<uint8_t>;
    case LogicalTypeId::USMALLINT: return integer<uint16_t>;
    case LogicalTypeId::UINTEGER: return integer<uint32_t>;
    case LogicalTypeId::UBIGINT: return huge_integer<uint64_t>;
    case LogicalTypeId::HUGEINT: return huge_integer<Wide>;
    case LogicalTypeId::FLOAT: return plain<uint32_t>;
    case LogicalTypeId::DOUBLE:
    case LogicalTypeId::TIME: return plain<uint64_t>;
    case LogicalTypeId::DECIMAL:
      switch (type.InternalType()) {
        case PhysicalType::INT16: return decimal<int16_t>;
        case PhysicalType::INT32: return decimal<int32_t>;
        case PhysicalType::INT64: return decimal<int64_t>;
        default: return decimal<Wide>;
      }
    case LogicalTypeId::DATE: return moment<int32_t, epoch_days>;
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ: return moment<int64_t, epoch_microseconds>;
    case LogicalTypeId::TIME_TZ: return time_with_zone;
    case LogicalTypeId::INTERVAL: return interval;
    case LogicalTypeId::UUID: return uuid;
    case LogicalTypeId::VARCHAR:
    case LogicalTypeId::BLOB: return text;
    case LogicalTypeId::ENUM: return label;
    case LogicalTypeId::LIST: return array;
    default: throw sql::Error("PostgreSQL cannot return a value of type " + type.ToString());
  }
}

}  // namespace

CopyDecoder::Target::Target(duckdb::Vector& vector) : vector(&vector), decode(decoder_for(vector.GetType())) {
  if (vector.GetType().id() == LogicalTypeId::DECIMAL) vector.GetType().GetDecimalProperties(width, scale);
}

CopyDecoder::CopyDecoder(const std::string& source, const sql::ResultColumns& columns, const sql::PageSink& sink)
    : source_(source), columns_(columns), rows_(columns, sink) {
  for (size_t i = 0; i < columns.size(); ++i) targets_.emplace_back(rows_.column(i));
}

void CopyDecoder::add(std::string_view message) {
  const size_t bytes = message.size();
  size_t position = 0;
  try {
    if (!std::exchange(started_, true)) {
      take(message, signature_and_flags_bytes);
      const auto extension_bytes = next<uint32_t>(message);
      take(message, extension_bytes);
      if (message.empty()) return;
    }
    const auto fields = next<int16_t>(message);
    if (fields < 0) return;
    if (std::cmp_not_equal(fields, targets_.size()))
      throw source_error(source_, "a row has the wrong number of values");
    const idx_t row = rows_.row();
    for (; position < targets_.size(); ++position) field(message, targets_[position], row);
  } catch (const Unreadable& problem) {
    refused_decimal_ = columns_.at(position).type.starts_with("DECIMAL");
    throw unreadable_error(source_, columns_.at(position), problem);
  }
  rows_.end_row(bytes);
}

}  // namespace aques::sources::postgres
