#include "sql/postgres_wire/data_rows.hpp"

#include <duckdb/common/string_util.hpp>
#include <duckdb/common/types/uuid.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/function/cast_rules.hpp>

#include <functional>
#include <utility>

#include "sql/output/caster.hpp"
#include "sql/pages/page.hpp"
#include "sql/postgres_wire/binary_forms.hpp"
#include "sql/postgres_wire/bytes.hpp"
#include "sql/types.hpp"

namespace aques::sql::pg {
namespace {

using namespace duckdb;

/// Appends the value at a row, which is not NULL.
using Writer = std::function<void(std::string& out, idx_t row)>;

/// A column of one batch, ready to be written.
struct Column {
  ValidityMask validity;
  Writer write;

  /// Appends a value after its length.
  void write_counted(std::string& out, idx_t row) const {
    put<int32_t>(out, -1);
    if (!validity.RowIsValid(row)) return;
    const size_t start = out.size();
    write(out, row);
    put_at(&out[start - sizeof(int32_t)], static_cast<int32_t>(out.size() - start));
  }
};

std::string_view view(const string_t& text) { return {text.GetData(), text.GetSize()}; }

/// Moves a count from our epoch to PostgreSQL's, and its infinities too.
template <class T>
T since_2000(T count, T epoch) {
  constexpr T most = std::numeric_limits<T>::max();
  if (count == most || count == -most) return count > 0 ? most : -most - 1;
  if (count < epoch - most) throw Error("a date is out of range for PostgreSQL's binary format");
  return count - epoch;
}

/// Makes the writers of one form for one batch.
class ColumnMaker {
 public:
  ColumnMaker(Caster& caster, Form form, const Zone& zone)
      : caster_(caster), is_text_(form == Form::text), zone_(zone) {}

  Column make(Vector& values, idx_t count, Oid oid) {
    const Type& type = *find_type(oid);
    if (type.array == oid) return array(values, count, type.oid);
    if (oid == Oid::numeric) return numeric(values, count);
    if (oid == Oid::json && values.GetType().IsNested()) {
      Vector json(LogicalType::JSON(), std::max<idx_t>(count, 1));
      VectorOperations::Cast(caster_.context(), values, json, count);
      json.Flatten(count);
      return scalar(json, oid);
    }
    const bool is_string = oid == Oid::text || oid == Oid::json;
    Vector plain = caster_.cast(values, count, is_string ? LogicalType::VARCHAR : parse_type(engine_type(oid)));
    return scalar(plain, oid);
  }

 private:
  template <class T>
  static Column over(Vector& values, const auto& write) {
    auto owner = std::make_shared<Vector>(values);
    const T* data = FlatVector::GetData<T>(values);
    return {FlatVector::Validity(values),
            [owner, data, write = write](std::string& out, idx_t row) { write(out, data[row]); }};
  }

  template <class T>
  Column either(Vector& values, const auto& as_text, const auto& as_binary) const {
    return is_text_ ? over<T>(values, as_text) : over<T>(values, as_binary);
  }

  template <class T>
  Column integer(Vector& values) const {
    return either<T>(values, append_integer, [](std::string& out, T value) { put<T>(out, value); });
  }

  template <class T, class Bits>
  Column real(Vector& values) const {
    return either<T>(
        values, [](std::string& out, T value) { append_real(out, value); },
        [](std::string& out, T value) { put<Bits>(out, std::bit_cast<Bits>(value)); });
  }

  Column timestamp(Vector& values, const Zone* zone) const {
    return either<timestamp_t>(
        values, [zone](std::string& out, timestamp_t value) { append_timestamp(out, value.value, zone); },
        [](std::string& out, timestamp_t value) { put<int64_t>(out, since_2000(value.value, epoch_microseconds)); });
  }

  Column scalar(Vector& values, Oid oid) const {
    using Out = std::string&;
    const auto as_it_is = [](Out out, const string_t& value) { out += view(value); };
    switch (oid) {
      case Oid::boolean:
        return either<bool>(
            values, [](Out out, bool value) { out += value ? 't' : 'f'; },
            [](Out out, bool value) { out += value ? '\1' : '\0'; });
      case Oid::int2: return integer<int16_t>(values);
      case Oid::int4: return integer<int32_t>(values);
      case Oid::int8: return integer<int64_t>(values);
      case Oid::float4: return real<float, uint32_t>(values);
      case Oid::float8: return real<double, uint64_t>(values);
      case Oid::bytea:
        return either<string_t>(
            values, [](Out out, const string_t& value) { append_bytes(out, view(value)); }, as_it_is);
      case Oid::date:
        return either<int32_t>(values, append_date,
                               [](Out out, int32_t days) { put<int32_t>(out, since_2000(days, epoch_days)); });
      case Oid::time:
        return either<int64_t>(values, append_time, [](Out out, int64_t time) { put<int64_t>(out, time); });
      case Oid::timetz:
        return either<dtime_tz_t>(
            values,
            [](Out out, dtime_tz_t value) {
              append_time(out, value.time().micros), append_offset(out, value.offset());
            },
            [](Out out, dtime_tz_t value) {
              put<int64_t>(out, value.time().micros), put<int32_t>(out, -value.offset());
            });
      case Oid::timestamp: return timestamp(values, nullptr);
      case Oid::timestamptz: return timestamp(values, &zone_);
      case Oid::interval:
        return either<interval_t>(
            values, [](Out out, interval_t span) { append_interval(out, span.months, span.days, span.micros); },
            [](Out out, interval_t span) {
              put<int64_t>(out, span.micros), put<int32_t>(out, span.days), put<int32_t>(out, span.months);
            });
      case Oid::uuid:
        return either<hugeint_t>(
            values, [](Out out, hugeint_t value) { out += BaseUUID::ToString(value); },
            [](Out out, hugeint_t value) {
              const uhugeint_t bits = BaseUUID::ToUHugeint(value);
              put<uint64_t>(out, bits.upper), put<uint64_t>(out, bits.lower);
            });
      default: return over<string_t>(values, as_it_is);
    }
  }

  template <class T>
  Column decimal(Vector& values) const {
    const unsigned scale = DecimalType::GetScale(values.GetType());
    return either<T>(
        values, [scale](std::string& out, T value) { append_decimal(out, value, scale); },
        [scale](std::string& out, T value) {
          std::string digits;
          append_decimal(digits, value, scale);
          append_binary_numeric(out, digits);
        });
  }

  Column numeric(Vector& values, idx_t count) {
    if (values.GetType().id() == LogicalTypeId::DECIMAL) {
      switch (values.GetType().InternalType()) {
        case PhysicalType::INT16: return decimal<int16_t>(values);
        case PhysicalType::INT32: return decimal<int32_t>(values);
        case PhysicalType::INT64: return decimal<int64_t>(values);
        default: break;
      }
    }
    Vector digits = caster_.cast(values, count, LogicalType::VARCHAR);
    return either<string_t>(
        digits, [](std::string& out, const string_t& value) { out += view(value); },
        [](std::string& out, const string_t& value) { append_binary_numeric(out, view(value)); });
  }

  Column array(Vector& values, idx_t count, Oid oid) {
    const LogicalType& type = values.GetType();
    const bool is_fixed = type.id() == LogicalTypeId::ARRAY;
    Vector lists = caster_.cast(values, count, is_fixed ? LogicalType::LIST(ArrayType::GetChildType(type)) : type);
    const Column elements = make(ListVector::GetEntry(lists), ListVector::GetListSize(lists), oid);
    const auto as_text = [elements](std::string& out, list_entry_t list) {
      out += '{';
      std::string text;
      for (idx_t row = list.offset; row < list.offset + list.length; ++row, text.clear()) {
        if (row > list.offset) out += ',';
        if (elements.validity.RowIsValid(row)) {
          elements.write(text, row);
          append_element(out, text);
        } else {
          out += "NULL";
        }
      }
      out += '}';
    };
    const auto as_binary = [elements, oid](std::string& out, list_entry_t list) {
      put<int32_t>(out, list.length > 0);  // Dimensions.
      put<int32_t>(out, !elements.validity.CheckAllValid(list.offset + list.length, list.offset));
      put<uint32_t>(out, std::to_underlying(oid));
      if (list.length > 0) put<int32_t>(out, list.length), put<int32_t>(out, 1);
      for (idx_t row = list.offset; row < list.offset + list.length; ++row) elements.write_counted(out, row);
    };
    return either<list_entry_t>(lists, as_text, as_binary);
  }

  Caster& caster_;
  bool is_text_;
  const Zone& zone_;
};

/// A statement is described before its parameters' values are known, and its tables may change, so a column may turn
/// out to have another type. It can still be sent if nothing is lost.
bool fits(const LogicalType& type, Oid expected) {
  if (expected == Oid::text) return true;
  if (type.IsIntegral() && expected == Oid::numeric) return true;
  const LogicalType wanted = parse_type(engine_type(expected));
  return (type.IsIntegral() && wanted.IsIntegral()) ||
         (!type.IsNumeric() && !type.IsNested() && CastRules::ImplicitCast(type, wanted) >= 0);
}

}  // namespace

void RowShape::check() const {
  if (!std::in_range<int16_t>(fields.size())) throw Error("a result is past the limit of 32767 columns");
  if (forms.size() > 1 && forms.size() != fields.size())
    throw Malformed("the result formats are not one for each column");
}

struct DataRows::State {
  State(const Engine& engine, const ResultColumns& columns) : caster(columns, &engine) {}

  bool read_batch() {
    position = 0;
    if (!reader.read(batch)) return false;
    if (std::exchange(by_lines, false)) {
      const std::string whole = batch.GetValue(0, 0).ToString();
      const auto lines = whole.starts_with('{') ? vector<string>{whole} : StringUtil::Split(whole, '\n');
      batch.Destroy();
      batch.Initialize(Allocator::DefaultAllocator(), {LogicalType::VARCHAR}, std::max<idx_t>(lines.size(), 1));
      for (idx_t row = 0; row < lines.size(); ++row) batch.SetValue(0, row, lines[row]);
      batch.SetCardinality(lines.size());
    }
    return true;
  }

  Column column(size_t index, const RowShape& shape) {
    Vector& values = batch.data[index];
    const Field& field = shape.fields[index];
    if (field.type != natural[index] && !fits(values.GetType(), field.type)) {
      if (VectorOperations::HasNotNull(values, batch.size())) {
        throw Error("cached plan must not change result type", "prepare the statement again");
      }
      return {FlatVector::Validity(values), nullptr};
    }
    return ColumnMaker(caster, shape.form(index), shape.zone).make(values, batch.size(), field.type);
  }

  Caster caster;
  PageReader reader;
  DataChunk batch;
  std::vector<Oid> natural;
  idx_t position = 0;
  bool by_lines = false;
};

DataRows::DataRows(const Engine& engine, const ResultColumns& columns, bool by_lines)
    : state_(std::make_unique<State>(engine, columns)) {
  state_->batch.Initialize(Allocator::DefaultAllocator(), parse_types(columns));
  for (const auto& column : columns) state_->natural.push_back(field_of(column).type);
  state_->by_lines = by_lines;
}

DataRows::~DataRows() = default;

void DataRows::add(std::string_view page) { state_->reader.add(page); }

uint64_t DataRows::write(std::string& out, uint64_t most, const RowShape& shape) {
  State& state = *state_;
  if (state.position == state.batch.size() && !state.read_batch()) return 0;
  std::vector<Column> columns;
  columns.reserve(shape.fields.size());
  for (size_t index = 0; index < shape.fields.size(); ++index) columns.push_back(state.column(index, shape));
  std::string head = "D0000";
  put<uint16_t>(head, columns.size());

  const uint64_t count = std::min(most, state.batch.size() - state.position);
  for (const idx_t end = state.position + count; state.position < end; ++state.position) {
    const size_t start = out.size();
    try {
      out += head;
      for (const Column& column : columns) column.write_counted(out, state.position);
      if (!std::in_range<int32_t>(out.size() - start)) throw Error("a row is longer than the protocol's limit of 2 GB");
    } catch (...) {
      out.resize(start);  // Half a message would ruin the error that follows it.
      throw;
    }
    put_at(&out[start + 1], static_cast<int32_t>(out.size() - start - 1));
  }
  return count;
}

}  // namespace aques::sql::pg
