#include "sql/packed_keys.hpp"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/execution/expression_executor_state.hpp>

#include <algorithm>
#include <bit>
#include <format>
#include <unordered_set>

#include "sql/error.hpp"

namespace aques::sql {
namespace {

constexpr const char* function_name = "among_keys";
/// Counts that agree in so many leading bits share a plan.
constexpr int count_bits = 2;

void append(std::string& packed, std::string_view text) {
  for (const char letter : text) {
    if (letter == ',' || letter == '\\') packed += '\\';
    packed += letter;
  }
  packed += ',';
}

struct KeySet : FunctionLocalState {
  std::optional<std::string> packed;
  std::unordered_set<std::string> rows;
};

void test_rows(DataChunk& arguments, ExpressionState& state, Vector& result) {
  auto& known = ExecuteFunctionState::GetFunctionState(state)->Cast<KeySet>();
  const auto types = arguments.GetTypes();
  if (types.size() <= first_packed_column || arguments.data[packed_keys].GetVectorType() != VectorType::CONSTANT_VECTOR)
    throw InvalidInputException("among_keys needs constant keys, and a column");
  const Value packed = arguments.GetValue(packed_keys, 0);
  if (packed.IsNull()) return result.Reference(Value(LogicalType::BOOLEAN));
  if (known.packed != StringValue::Get(packed)) {
    known.packed = StringValue::Get(packed);
    known.rows.clear();
    for (const auto& key : unpack_keys(*known.packed, {types.begin() + first_packed_column, types.end()}).rows) {
      std::string text;
      for (const auto& value : key) append(text, value.ToString());
      known.rows.insert(std::move(text));
    }
  }
  for (idx_t row = 0; row < arguments.size(); ++row) {
    std::string text;
    bool has_null = false;
    for (idx_t column = first_packed_column; column < types.size(); ++column) {
      const Value value = arguments.GetValue(column, row);
      has_null = has_null || value.IsNull();
      append(text, value.ToString());
    }
    result.SetValue(row, has_null ? Value(LogicalType::BOOLEAN) : Value::BOOLEAN(known.rows.contains(text)));
  }
  if (arguments.AllConstant()) result.SetVectorType(VectorType::CONSTANT_VECTOR);
}

}  // namespace

std::string call_among_keys(const std::vector<std::string>& columns, const KeyList& keys, bool indexed) {
  std::string packed;
  for (const auto& key : keys.rows) {
    for (const auto& value : key) append(packed, value.ToString());
  }
  packed.pop_back();
  const int dropped = std::max(std::bit_width(keys.rows.size()) - count_bits, 0);
  std::string call = std::format("{}({}, {}, {}", function_name, quoted(packed, '\''),
                                 keys.rows.size() >> dropped << dropped, indexed);
  for (const auto& column : columns) call += ", " + column;
  return call + ")";
}

bool is_among_keys(const Expression& expr) {
  return expr.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION &&
         expr.Cast<BoundFunctionExpression>().function.name == function_name &&
         expr.Cast<BoundFunctionExpression>().children.size() > first_packed_column;
}

ScalarFunction among_keys_function() {
  ScalarFunction function(function_name, {LogicalType::VARCHAR, LogicalType::INTEGER, LogicalType::BOOLEAN},
                          LogicalType::BOOLEAN, test_rows);
  function.varargs = LogicalType::ANY;
  function.init_local_state = [](ExpressionState& /*state*/, const BoundFunctionExpression& /*call*/,
                                 FunctionData* /*data*/) -> unique_ptr<FunctionLocalState> {
    return make_uniq<KeySet>();
  };
  return function;
}

std::string pack(const std::vector<std::string>& texts) {
  std::string packed;
  for (const auto& text : texts) append(packed, text);
  packed.pop_back();
  return packed;
}

std::vector<std::string> unpack(std::string_view packed) {
  std::vector<std::string> texts(1);
  for (size_t at = 0; at < packed.size(); ++at) {
    if (packed[at] == ',') {
      texts.emplace_back();
    } else {
      texts.back() += packed[packed[at] == '\\' && at + 1 < packed.size() ? ++at : at];
    }
  }
  return texts;
}

KeyList unpack_keys(std::string_view packed, std::vector<LogicalType> types) {
  const auto texts = unpack(packed);
  const size_t width = types.size();
  if (texts.size() % width != 0) throw Error("among_keys has a key with too few values");
  KeyList keys{std::move(types), std::vector<std::vector<Value>>(texts.size() / width)};
  for (size_t first = 0; first < keys.rows.size(); first += STANDARD_VECTOR_SIZE) {
    const size_t count = std::min<size_t>(keys.rows.size() - first, STANDARD_VECTOR_SIZE);
    for (size_t column = 0; column < width; ++column) {
      Vector written(LogicalType::VARCHAR, count);
      for (size_t row = 0; row < count; ++row)
        FlatVector::GetData<string_t>(written)[row] = texts[(first + row) * width + column];
      Vector values(keys.types[column], count);
      VectorOperations::DefaultCast(written, values, count);
      for (size_t row = 0; row < count; ++row) keys.rows[first + row].push_back(values.GetValue(row));
    }
  }
  return keys;
}

}  // namespace aques::sql
