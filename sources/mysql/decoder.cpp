#include "sources/mysql/decoder.hpp"

#include "sources/common/parse.hpp"
#include "sql/dialects/rules.hpp"

namespace aques::sources::mysql {

using duckdb::LogicalTypeId;

RowDecoder::RowDecoder(const std::string& source, const sql::ResultColumns& columns, const sql::PageSink& sink)
    : source_(source), columns_(columns), rows_(columns, sink), counts_(columns.size()) {
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto& type = rows_.column(i).GetType();
    if ((sql::kind_of(type) & (sql::kind::exact | sql::kind::boolean)) != 0)
      counts_[i] = {sql::scale_of(type), count_range(type)};
  }
}

void RowDecoder::add(std::span<char* const> values, const unsigned long* lengths) {
  if (values.size() != columns_.size()) throw source_error(source_, "a row has the wrong number of values");
  size_t bytes = values.size();
  for (size_t i = 0; i < values.size(); ++i) {
    bytes += lengths[i];
    try {
      if (values[i] == nullptr) {
        duckdb::FlatVector::SetNull(rows_.column(i), rows_.row(), true);
      } else {
        decode({values[i], lengths[i]}, i);
      }
    } catch (const Unreadable& problem) {
      throw unreadable_error(source_, columns_[i], problem);
    }
  }
  rows_.end_row(bytes);
}

void RowDecoder::decode(std::string_view text, size_t position) {
  duckdb::Vector& vector = rows_.column(position);
  const duckdb::idx_t row = rows_.row();
  const auto require = [&](bool readable, const char* better_type = "VARCHAR") {
    if (!readable) throw Unreadable{std::string(text), better_type};
  };
  switch (const LogicalTypeId id = vector.GetType().id()) {
    case LogicalTypeId::VARCHAR:
      require(duckdb::Value::StringIsValid(text.data(), text.size()), "BLOB");
      [[fallthrough]];
    case LogicalTypeId::BLOB: return store_bytes(vector, row, text);
    case LogicalTypeId::ENUM: return store_label(vector, row, text);
    case LogicalTypeId::FLOAT:
    case LogicalTypeId::DOUBLE: {
      const auto number = parse_double(text);
      require(number.has_value());
      return id == LogicalTypeId::FLOAT ? store(vector, row, static_cast<float>(*number)) : store(vector, row, *number);
    }
    case LogicalTypeId::DATE:
    case LogicalTypeId::TIME:
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ: {
      const auto count = parse_moment(text, id);
      require(count.has_value(), id == LogicalTypeId::TIME ? "INTERVAL" : "VARCHAR");
      return store_count(vector, row, *count);
    }
    default: break;
  }
  if (const auto& [scale, range] = counts_[position]; range.second != 0) {
    const auto count = parse_scaled(text, scale);
    require(count && *count >= range.first && *count <= range.second);
    return store_count(vector, row, *count);
  }
  // Only an override gives a column another type.
  require(duckdb::Value::StringIsValid(text.data(), text.size()), "BLOB");
  duckdb::Value value{std::string(text)};
  require(value.DefaultTryCastAs(vector.GetType()));
  vector.SetValue(row, value);
}

}  // namespace aques::sources::mysql
