#include "sources/sqlite/values.hpp"

#include <duckdb/common/string_util.hpp>

#include <bit>
#include <cmath>
#include <format>

#include "sources/common/parse.hpp"
#include "sources/common/row_buffer.hpp"
#include "sql/dialects/rules.hpp"

namespace aques::sources::sqlite {
namespace {

using duckdb::LogicalTypeId;

/// Flipped, so that the bytes of negative numbers sort first.
constexpr Wide sign_bit = std::numeric_limits<Wide>::min();

Wide reversed(Wide count) {
  const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(count);
  return std::bit_cast<Wide>(std::array{std::byteswap(high), std::byteswap(low)});
}

std::string text_of(sqlite3_value* value) {
  if (sqlite3_value_type(value) == SQLITE_FLOAT) return std::format("{}", sqlite3_value_double(value));
  return std::string(bytes_of(value));
}

[[noreturn]] void refuse(sqlite3_value* value, LogicalTypeId wanted) {
  const int stored = sqlite3_value_type(value);
  const std::string text = text_of(value);
  if (stored == SQLITE_INTEGER) throw Unreadable{text, "BIGINT"};
  if (stored == SQLITE_FLOAT) throw Unreadable{text, "DOUBLE"};
  if (!duckdb::Value::StringIsValid(text) || stored == SQLITE_BLOB) throw Unreadable{text, "BLOB"};
  const bool has_time = wanted == LogicalTypeId::DATE && parse_moment(text, LogicalTypeId::TIMESTAMP);
  throw Unreadable{text, has_time ? "TIMESTAMP" : "VARCHAR"};
}

/// SQLite keeps a decimal as a float, of which it promises 15 digits.
std::optional<Wide> scaled_float(double value, int scale) {
  std::array<char, 64> digits{};
  auto written = std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed);
  if (written.ec != std::errc{}) return {};
  if (const auto exact = parse_scaled({digits.data(), written.ptr}, scale)) return exact;
  const double units = value * static_cast<double>(power_of_ten(static_cast<size_t>(scale)));
  if (scale == 0 || !(std::abs(units) < 1e14 && std::abs(units - std::round(units)) <= std::abs(units) * 1e-15))
    return {};
  return std::llround(units);
}

std::optional<double> real_in(sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_FLOAT: return sqlite3_value_double(value);
    case SQLITE_INTEGER: {
      const double real = sqlite3_value_double(value);
      return static_cast<Wide>(real) == sqlite3_value_int64(value) ? std::optional(real) : std::nullopt;
    }
    case SQLITE_TEXT: {
      const auto real = parse_double(bytes_of(value));
      return real && std::isfinite(*real) ? real : std::nullopt;
    }
    default: return {};
  }
}

}  // namespace

std::string_view bytes_of(sqlite3_value* value) {
  const void* bytes = sqlite3_value_type(value) == SQLITE_BLOB ? sqlite3_value_blob(value) : sqlite3_value_text(value);
  return {bytes != nullptr ? static_cast<const char*>(bytes) : "", static_cast<size_t>(sqlite3_value_bytes(value))};
}

Wide count_of(sqlite3_value* value) {
  if (sqlite3_value_type(value) == SQLITE_INTEGER) return sqlite3_value_int64(value);
  Wide count = 0;
  if (sqlite3_value_type(value) != SQLITE_BLOB || sqlite3_value_bytes(value) != sizeof count) refuse(value, {});
  std::memcpy(&count, sqlite3_value_blob(value), sizeof count);
  return reversed(count) ^ sign_bit;
}

void give_wide(sqlite3_context* result, Wide count) {
  const auto bytes = reversed(count ^ sign_bit);
  sqlite3_result_blob(result, &bytes, sizeof bytes, SQLITE_TRANSIENT);
}

bool Form::exists(const duckdb::LogicalType& type) { return sql::sqlite_dialect().type_name(type).has_value(); }

Form::Form(const duckdb::LogicalType& type) : id_(type.id()), shape_(Shape::moment) {
  const sql::Kinds kind = sql::kind_of(type);
  if (kind == sql::kind::float64) shape_ = Shape::real;
  if (kind == sql::kind::text) shape_ = Shape::text;
  if (kind == sql::kind::blob) shape_ = Shape::blob;
  if ((kind & (sql::kind::exact | sql::kind::boolean)) != 0) {
    shape_ = Shape::count;
    wide_ = sql::sqlite_dialect().type_name(type) == "BLOB";
    scale_ = sql::scale_of(type);
    std::tie(least_, most_) = count_range(type);
  }
}

std::optional<Wide> Form::count_in(sqlite3_value* value) const {
  const int stored = sqlite3_value_type(value);
  if (shape_ == Shape::moment) {
    // A number could count days, seconds or milliseconds.
    if (stored != SQLITE_TEXT) return {};
    return parse_moment(bytes_of(value), id_);
  }
  if (Wide count = sqlite3_value_int64(value); stored == SQLITE_INTEGER) {
    if (scale_ > 0 && __builtin_mul_overflow(count, power_of_ten(static_cast<size_t>(scale_)), &count)) return {};
    return count;
  }
  if (stored == SQLITE_FLOAT) return scaled_float(sqlite3_value_double(value), scale_);
  if (stored != SQLITE_TEXT) return {};
  if (id_ == LogicalTypeId::BOOLEAN) {
    const std::string word = duckdb::StringUtil::Lower(text_of(value));
    if (word == "true" || word == "t") return 1;
    if (word == "false" || word == "f") return 0;
  }
  return parse_scaled(bytes_of(value), scale_);
}

void Form::convert(sqlite3_value* value, sqlite3_context* result) const {
  const int stored = sqlite3_value_type(value);
  if (stored == SQLITE_NULL) return;
  if (shape_ == Shape::real) {
    const auto real = real_in(value);
    if (!real) refuse(value, id_);
    return sqlite3_result_double(result, *real);
  }
  if (shape_ == Shape::count || shape_ == Shape::moment) {
    const auto count = count_in(value);
    if (!count || *count < least_ || *count > most_) refuse(value, id_);
    return wide_ ? give_wide(result, *count) : sqlite3_result_int64(result, static_cast<int64_t>(*count));
  }
  const std::string number = stored == SQLITE_FLOAT ? text_of(value) : "";
  const std::string_view bytes = stored == SQLITE_FLOAT ? number : bytes_of(value);
  if (shape_ == Shape::blob) return sqlite3_result_blob64(result, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
  if (stored == SQLITE_BLOB || !duckdb::Value::StringIsValid(bytes.data(), bytes.size())) refuse(value, id_);
  sqlite3_result_text64(result, bytes.data(), bytes.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

size_t Form::store(sqlite3_value* value, duckdb::Vector& vector, duckdb::idx_t row) const {
  if (sqlite3_value_type(value) == SQLITE_NULL) {
    duckdb::FlatVector::SetNull(vector, row, true);
    return 1;
  }
  if (shape_ == Shape::text || shape_ == Shape::blob) {
    const std::string_view bytes = bytes_of(value);
    store_bytes(vector, row, bytes);
    return bytes.size();
  }
  if (shape_ == Shape::real) {
    sources::store(vector, row, sqlite3_value_double(value));
  } else {
    const Wide count = count_of(value);
    if (count < least_ || count > most_) refuse(value, id_);
    store_count(vector, row, count);
  }
  return sizeof(int64_t);
}

}  // namespace aques::sources::sqlite
