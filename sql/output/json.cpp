// DuckDB's own to_json writes NaN, which is not JSON, and passes decimals through doubles. Here a number keeps its
// digits, and NaN and the infinities are strings.
#include <format>

#include "sql/output/encoder.hpp"
#include "sql/output/json_rows.hpp"
#include "sql/pages/page.hpp"
#include "sql/types.hpp"

namespace aques::sql {
namespace {

using duckdb::FlatVector;
using duckdb::LogicalTypeId;
using duckdb::Vector;

void append_string(std::string& out, std::string_view text) {
  out += '"';
  size_t plain = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    if (c >= ' ' && c != '"' && c != '\\') continue;
    out += text.substr(plain, at - plain);
    plain = at + 1;
    switch (c) {
      case '\n': out += "\\n"; break;
      case '\t': out += "\\t"; break;
      case '"': out += "\\\""; break;
      case '\\': out += "\\\\"; break;
      default: out += std::format("\\u{:04x}", c);
    }
  }
  out.append(text.substr(plain)) += '"';
}

/// Appends the value in one row of a column.
using Appender = std::function<void(std::string& out, size_t row)>;

Appender make_appender(Caster& caster, Vector& values, size_t count);

/// Appends `count` items between brackets.
void append_all(std::string& out, std::string_view brackets, size_t count, auto append_item) {
  out += brackets[0];
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) out += ',';
    append_item(i);
  }
  out += brackets[1];
}

Appender object(const std::vector<std::string>& names, std::vector<Appender> fields) {
  std::vector<std::string> keys(names.size());
  for (size_t i = 0; i < names.size(); ++i) append_string(keys[i], names[i]);
  return [keys, fields = std::move(fields)](std::string& out, size_t row) {
    append_all(out, "{}", keys.size(), [&](size_t i) { fields[i](out.append(keys[i]) += ':', row); });
  };
}

Appender struct_appender(Caster& caster, Vector& values, size_t count) {
  std::vector<std::string> names;
  std::vector<Appender> fields;
  for (auto& field : duckdb::StructVector::GetEntries(values)) {
    names.push_back(duckdb::StructType::GetChildName(values.GetType(), names.size()));
    fields.push_back(make_appender(caster, *field, count));
  }
  return object(names, std::move(fields));
}

/// An object whose one key names the member that is set.
Appender union_appender(Caster& caster, Vector& values, size_t count) {
  std::vector<Appender> members(duckdb::UnionType::GetMemberCount(values.GetType()));
  for (size_t i = 0; i < members.size(); ++i) {
    members[i] = object({duckdb::UnionType::GetMemberName(values.GetType(), i)},
                        {make_appender(caster, duckdb::UnionVector::GetMember(values, i), count)});
  }
  const auto* tags = FlatVector::GetData<duckdb::union_tag_t>(duckdb::UnionVector::GetTags(values));
  return [members, tags](std::string& out, size_t row) { members.at(tags[row])(out, row); };
}

Appender list_appender(Vector& values, std::string_view brackets, Appender item) {
  const auto* lists = FlatVector::GetData<duckdb::list_entry_t>(values);
  return [lists, brackets, item = std::move(item)](std::string& out, size_t row) {
    append_all(out, brackets, lists[row].length, [&](size_t i) { item(out, lists[row].offset + i); });
  };
}

Appender map_appender(Caster& caster, Vector& values) {
  const size_t count = duckdb::ListVector::GetListSize(values);
  auto keys = std::make_shared<TextColumn>(caster.text(duckdb::MapVector::GetKeys(values), count));
  auto value = make_appender(caster, duckdb::MapVector::GetValues(values), count);
  return list_appender(values, "{}", [keys, value](std::string& out, size_t entry) {
    append_string(out, (*keys)[entry]);
    value(out += ':', entry);
  });
}

Appender array_appender(Caster& caster, Vector& values, size_t count) {
  const size_t length = duckdb::ArrayType::GetSize(values.GetType());
  auto item = make_appender(caster, duckdb::ArrayVector::GetEntry(values), count * length);
  return [length, item](std::string& out, size_t row) {
    append_all(out, "[]", length, [&](size_t i) { item(out, row * length + i); });
  };
}

Appender scalar_appender(Caster& caster, Vector& values, size_t count) {
  const auto& type = values.GetType();
  auto text = std::make_shared<TextColumn>(caster.text(values, count));
  if (type.IsFloating()) {
    return [text](std::string& out, size_t row) {
      const std::string_view number = (*text)[row];
      if (number.ends_with("nan")) {
        out += "\"NaN\"";
      } else if (number.ends_with("inf")) {
        out += number.starts_with('-') ? "\"-Infinity\"" : "\"Infinity\"";
      } else {
        out += number;
      }
    };
  }
  if (type.id() == LogicalTypeId::DECIMAL) {
    // DuckDB leaves the leading zero out where all of a type's digits follow the point.
    return [text](std::string& out, size_t row) {
      const std::string_view number = (*text)[row];
      const size_t sign = number.starts_with('-') ? 1 : 0;
      out.append(number.substr(0, sign)).append(number[sign] == '.' ? "0" : "").append(number.substr(sign));
    };
  }
  if (type.IsNumeric() || type.IsJSONType() || type.id() == LogicalTypeId::BOOLEAN ||
      type.id() == LogicalTypeId::BIGNUM) {
    return [text](std::string& out, size_t row) { out += (*text)[row]; };
  }
  return [text](std::string& out, size_t row) { append_string(out, (*text)[row]); };
}

Appender value_appender(Caster& caster, Vector& values, size_t count) {
  switch (values.GetType().id()) {
    case LogicalTypeId::STRUCT: return struct_appender(caster, values, count);
    case LogicalTypeId::UNION: return union_appender(caster, values, count);
    case LogicalTypeId::MAP: return map_appender(caster, values);
    case LogicalTypeId::ARRAY: return array_appender(caster, values, count);
    case LogicalTypeId::LIST:
      return list_appender(
          values, "[]",
          make_appender(caster, duckdb::ListVector::GetEntry(values), duckdb::ListVector::GetListSize(values)));
    default: return scalar_appender(caster, values, count);
  }
}

Appender make_appender(Caster& caster, Vector& values, size_t count) {
  Appender value = value_appender(caster, values, count);
  if (FlatVector::Validity(values).AllValid()) return value;
  return [&values, value = std::move(value)](std::string& out, size_t row) {
    if (FlatVector::IsNull(values, row)) {
      out += "null";
    } else {
      value(out, row);
    }
  };
}

/// Writes the rows of one array, a chunk at a time.
class ArrayWriter {
 public:
  ArrayWriter(Caster& caster, const ResultColumns& columns, std::string_view line_break)
      : caster_(caster), names_(distinct_names(columns)), line_break_(line_break) {}

  void append(std::string& out, duckdb::DataChunk& chunk) {
    std::vector<Appender> columns;
    for (auto& column : chunk.data) columns.push_back(make_appender(caster_, column, chunk.size()));
    const Appender append_row = object(names_, std::move(columns));
    for (size_t row = 0; row < chunk.size(); ++row) {
      append_row(out.append(std::exchange(is_open_, true) ? "," : "[").append(line_break_), row);
    }
  }

  void close(std::string& out) { out.append(std::exchange(is_open_, false) ? line_break_ : "[") += ']'; }

 private:
  Caster& caster_;
  std::vector<std::string> names_;
  std::string_view line_break_;
  bool is_open_ = false;
};

class JsonEncoder : public Encoder {
 public:
  explicit JsonEncoder(const Output& output) : array_(output.caster, output.columns, "\n"), sink_(output.sink) {}

  void write(duckdb::DataChunk& chunk) override {
    array_.append(pending_, chunk);
    sink_(pending_);
    pending_.clear();
  }

  void finish() override {
    array_.close(pending_);
    sink_(pending_ + '\n');
  }

 private:
  ArrayWriter array_;
  ByteSink sink_;
  std::string pending_;
};

}  // namespace

std::unique_ptr<Encoder> make_json_encoder(const Output& output) { return std::make_unique<JsonEncoder>(output); }

struct JsonRows::State {
  State(const Engine& engine, const ResultColumns& columns) : caster(columns, &engine), array(caster, columns, "") {
    chunk.Initialize(duckdb::Allocator::DefaultAllocator(), parse_types(columns));
  }

  Caster caster;
  ArrayWriter array;
  PageReader pages;
  duckdb::DataChunk chunk;
};

JsonRows::JsonRows(const Engine& engine, const ResultColumns& columns)
    : state_(std::make_unique<State>(engine, columns)) {}

JsonRows::~JsonRows() = default;

std::string JsonRows::convert(std::string_view page) {
  std::string out;
  state_->pages.add(page);
  while (state_->pages.read(state_->chunk)) state_->array.append(out, state_->chunk);
  state_->array.close(out);
  return out;
}

}  // namespace aques::sql
