#include "sources/files/reading.hpp"

#include <duckdb/common/case_insensitive_map.hpp>
#include <duckdb/common/types/data_chunk.hpp>

#include <algorithm>
#include <format>
#include <ranges>

#include "sources/common/errors.hpp"
#include "sources/common/version.hpp"
#include "sources/files/csv_shape.hpp"
#include "sources/files/profile.hpp"
#include "sql/types.hpp"

namespace aques::sources::files {
namespace {

constexpr size_t max_json_object_bytes = size_t{64} << 20;

/// Files that one call of a reader can read, since their format, their header and their kind of folder agree.
struct Group {
  Files files;
  CsvShape shape;
};

/// The rows of a group, with text that may yet turn out to be numbers or dates.
struct Part {
  std::string query;
  std::vector<sql::Column> columns;
};

/// What reading all of a group's CSV showed.
struct Survey {
  bool forgiving = false;
  double rows = 0;
  bool has_empty_row = false;
  bool ends_with_total = false;
  bool is_malformed = false;
};

using duckdb::StringUtil;

/// What a spreadsheet has in the first cell of a row of totals.
constexpr auto total_words =
    std::to_array<const char*>({"total", "totals", "total:", "grand total", "subtotal", "sum", "summe", "gesamt"});

bool names_total(std::string_view cell) {
  cell = trimmed(cell);
  return !cell.empty() && cell[0] > '9' && std::ranges::any_of(total_words, [&](std::string_view word) {
    return word.size() == cell.size() && StringUtil::CIEquals(cell.data(), cell.size(), word.data(), word.size());
  });
}

std::string joined(const std::vector<std::string>& parts, const std::string& separator) {
  return StringUtil::Join(parts, parts.size(), separator, std::identity());
}

/// DuckDB's message gives the line and the fault; this adds our options that bear on it.
sql::Error with_csv_hint(sql::Error error) {
  const std::string_view message = error.what();
  if (!error.hint.empty()) return error;
  if (message.contains("unicode") || message.contains("encod")) {
    return sql::Error(
        std::string(message.substr(0, message.find("Original Line"))) + " is not in the expected encoding",
        "save it as UTF-8, or give the source the option encoding=latin-1 or encoding=utf-16");
  }
  if (message.contains("invalid state")) {
    error.hint = "mend its quotes and line endings, or give the source the option strict=false";
  } else if (message.contains("CSV")) {
    error.hint = "mend the line, or give the source the option separator, quote, escape or skip";
  }
  return error;
}

class Planner {
 public:
  Planner(Instance& instance, const Options& options, std::stop_token stop)
      : instance_(instance),
        options_(options),
        stop_(std::move(stop)),
        dates_(options.text("date_format")),
        null_(options.text("null")),
        totals_(options.text("totals")) {}

  Reading plan(const sql::TableName& name, Files files) {
    std::vector<std::string> queries;
    for (const auto& group : grouped(files)) {
      const Format format = group.files[0].format;
      const Part part = format == Format::csv    ? csv(group)
                        : format == Format::json ? json(group.files)
                                                 : parquet(group.files);
      queries.push_back("(" + part.query + ")");
      columns_ = part.columns;
    }
    if (queries.empty()) throw source_error(name.source, files[0].path.string() + " is empty");
    const std::string rows = joined(queries, " UNION ALL BY NAME ");
    if (queries.size() > 1) columns_ = instance_.columns(rows, stop_);

    sql::Table table{
        .name = name, .dialect = "duckdb", .from = identifier(name.text()), .columns = columns_, .rows = rows_};
    const std::string values = convert(table);
    table.version = version_of(table.columns);
    return {std::move(files), std::move(table), std::format("SELECT {} FROM ({})", values, rows)};
  }

 private:
  std::vector<Group> grouped(const Files& files) {
    std::vector<Group> groups;
    for (const auto& file : files) {
      check(stop_);
      if (std::filesystem::is_empty(file.path)) continue;
      const std::string start = file.format == Format::csv ? first_bytes(instance_, file) : "";
      const auto alike = [&](const Group& group) {
        const File& other = group.files[0];
        return other.format == file.format && other.compression == file.compression &&
               other.partitioned == file.partitioned;
      };
      auto group = std::ranges::find_if(groups, [&](const Group& known) {
        const std::string& opening = known.shape.opening;
        return alike(known) && start.starts_with(opening) && (opening.empty() || opening.ends_with('\n'));
      });
      if (group == groups.end()) {
        CsvShape shape = shape_of(file, start);
        if (shape.columns.empty()) continue;
        group = std::ranges::find_if(groups, [&](const Group& known) {
          return alike(known) && shape.spaced == known.shape.spaced &&
                 std::tie(shape.separator, shape.skipped_lines, shape.has_header, shape.columns) ==
                     std::tie(known.shape.separator, known.shape.skipped_lines, known.shape.has_header,
                              known.shape.columns);
        });
        if (group == groups.end()) group = groups.insert(group, {{}, std::move(shape)});
      }
      group->files.push_back(file);
    }
    return groups;
  }

  CsvShape shape_of(const File& file, const std::string& start) try {
    return file.format == Format::csv ? find_shape(instance_, file, start, options_, stop_) : CsvShape{.columns = {""}};
  } catch (const sql::Error& error) {
    throw with_csv_hint(error);
  }

  Part parquet(const Files& files) {
    const std::string query = std::format("FROM read_parquet({}, union_by_name = true)", reader_arguments(files));
    rows_ += instance_.rows("SELECT count(*) " + query, stop_)[0][0].GetValue<double>();
    auto columns = instance_.columns(query, stop_);
    // A file's bounds may leave out NaN, and its Bloom filters tell 0 from -0. No filter on a product consults them.
    std::vector<std::string> products;
    for (const auto& column : columns) {
      if (column.type == "FLOAT" || column.type == "DOUBLE")
        products.push_back(std::format("{0} * 1 AS {0}", identifier(column.name)));
    }
    if (products.empty()) return {query, std::move(columns)};
    return {std::format("SELECT * REPLACE ({}) {}", joined(products, ", "), query), std::move(columns)};
  }

  Part json(const Files& files) {
    const auto reader = [&](const Files& some, const std::string& more) {
      return std::format("FROM read_json({}, maximum_object_size = {}, {})", reader_arguments(some),
                         max_json_object_bytes, more);
    };
    // Dates stay text here, whose spelling is settled as for CSV.
    const std::string detect =
        "sample_size = -1, maximum_sample_files = -1, union_by_name = true, dateformat = 'iso', timestampformat = "
        "'iso'";
    Files unpartitioned = files;
    unpartitioned[0].partitioned = false;
    const auto detected = instance_.columns(reader(unpartitioned, detect), stop_);
    std::vector<std::string> types;
    types.reserve(detected.size());
    for (const auto& column : detected) types.push_back(literal(column.name) + ": " + literal(column.type));
    const bool records = detected.size() > 1 || detected[0].name != "json";
    std::string query =
        reader(files, std::format("format = 'auto', records = {}, columns = {{{}}}", records, joined(types, ", ")));
    // After a byte order mark, DuckDB takes an array of records for one value.
    if (!records && detected[0].type.starts_with("STRUCT") && detected[0].type.ends_with(")[]")) {
      query =
          std::format("SELECT unnest(json), * EXCLUDE (json) FROM (SELECT * REPLACE (unnest(json) AS json) {})", query);
    }
    Part part{query, instance_.columns(query, stop_)};
    std::vector<std::string> texts{"NULL"};
    std::vector<Profile*> profiles{nullptr};
    for (const auto& column : part.columns) {
      if (column.type != "VARCHAR") continue;
      texts.push_back(identifier(column.name));
      profiles.push_back(&profile(column.name, false));
    }
    const auto take_in = [&](duckdb::DataChunk& chunk) {
      rows_ += static_cast<double>(chunk.size());
      for (size_t i = 1; i < profiles.size(); ++i) add_values(chunk, i, *profiles[i]);
    };
    instance_.stream(std::format("SELECT {} FROM ({})", joined(texts, ", "), query), take_in, stop_);
    return part;
  }

  Part csv(const Group& group) try {
    conventions_.semicolons |= group.shape.separator == ";";
    try {
      return csv(group, survey(group, false));
    } catch (const sql::Error& error) {
      // The fast reader stops at a line of nothing but spaces, and where the line endings change.
      const std::string_view message = error.what();
      if (!message.contains("Expected Number of Columns") && !message.contains("invalid state")) throw;
      const Survey found = survey(group, true);
      if (found.is_malformed) throw;
      return csv(group, found);
    }
  } catch (const sql::Error& error) {
    throw with_csv_hint(error);
  }

  /// Reads all the rows, for the columns' profiles.
  Survey survey(const Group& group, bool forgiving) {
    CsvShape shape = group.shape;
    const size_t width = shape.columns.size();
    std::vector<Profile*> profiles;
    profiles.reserve(width);
    for (const auto& name : shape.columns) profiles.push_back(&profile(name, true));
    if (forgiving) shape.columns.emplace_back("\x01");  // It catches what a long row has beyond the others.

    Survey found{.forgiving = forgiving};
    const auto take_in = [&](duckdb::DataChunk& chunk) {
      chunk.Flatten();
      std::vector<bool> left_out(chunk.size());
      for (duckdb::idx_t row = 0; row < chunk.size(); ++row) {
        const auto is_blank = [&](size_t column) { return trimmed(text_at(chunk, column, row)).empty(); };
        const auto columns = std::views::iota(size_t{0}, shape.columns.size());
        if (std::ranges::all_of(columns, is_blank)) {
          found.has_empty_row = true;
          continue;
        }
        const bool is_total = names_total(text_at(chunk, 0, row));
        found.ends_with_total = is_total && std::ranges::any_of(columns | std::views::take(width), is_blank);
        left_out[row] = is_total && totals_ == "drop";
        found.rows += left_out[row] ? 0 : 1;
        if (!forgiving) continue;
        // A quote that is never closed takes in the rest of the file.
        found.is_malformed |= duckdb::FlatVector::IsNull(chunk.data[width - 1], row) || !is_blank(width) ||
                              text_at(chunk, width - 1, row).contains('\n');
      }
      for (size_t i = 0; i < width; ++i) add_values(chunk, i, *profiles[i], left_out);
    };
    instance_.stream("FROM " + read_as_text(group.files, shape, forgiving, options_), take_in, stop_);
    return found;
  }

  Part csv(const Group& group, const Survey& found) {
    if (found.ends_with_total && !totals_) {
      throw source_error(options_.source(),
                         group.files.back().path.string() + " ends with what looks like a row of totals",
                         "give the source the option totals=drop or totals=keep");
    }
    rows_ += found.rows;
    const auto& names = group.shape.columns;
    std::vector<std::string> values;
    std::vector<std::string> filled;
    for (const auto& name : names) {
      std::string value = identifier(name);
      filled.push_back("trim(" + value + ", ' ') <> ''");
      if (group.shape.spaced) value = "ltrim(" + value + ", ' ')";
      if (found.forgiving || group.shape.spaced) value = "nullif(" + value + ", '')";
      if (null_) value = std::format("nullif({}, {})", value, literal(*null_));
      values.push_back(value + " AS " + identifier(name));
    }
    std::string rows = "FROM " + read_as_text(group.files, group.shape, found.forgiving, options_) + " WHERE true";
    if (found.has_empty_row) rows += " AND (" + joined(filled, " OR ") + ")";
    if (totals_ == "drop") {
      rows += std::format(" AND coalesce(lower(trim({}, ' ')), '') NOT IN ('{}')", identifier(names[0]),
                          joined({total_words.begin(), total_words.end()}, "', '"));
    }
    const bool drops_last = group.shape.ends_unnamed && profiles_.at(names.back()).empty();
    if (drops_last) values.pop_back();
    const std::string query =
        std::format("SELECT * {} REPLACE ({}) FROM ({})",
                    drops_last ? "EXCLUDE (" + identifier(names.back()) + ")" : "", joined(values, ", "), rows);
    return {query, instance_.columns(query, stop_)};
  }

  Profile& profile(const std::string& column, bool numbers) {
    return profiles_.try_emplace(column, dates_, numbers).first->second;
  }

  /// Empty for NULL. The chunk must be flat.
  static std::string_view text_at(duckdb::DataChunk& chunk, size_t column, duckdb::idx_t row) {
    auto& vector = chunk.data[column];
    if (duckdb::FlatVector::IsNull(vector, row)) return {};
    const auto& text = reinterpret_cast<const duckdb::string_t*>(vector.GetData())[row];
    return {text.GetData(), text.GetSize()};
  }

  void add_values(duckdb::DataChunk& chunk, size_t column, Profile& profile,
                  const std::vector<bool>& left_out = {}) const {
    chunk.data[column].Flatten(chunk.size());
    for (duckdb::idx_t row = 0; row < chunk.size() && !profile.settled(); ++row) {
      if (!left_out.empty() && left_out[row]) continue;
      if (const auto text = text_at(chunk, column, row); text != null_) profile.add(text);
    }
  }

  /// Gives the table's columns their final types, and returns the select list that yields them.
  std::string convert(sql::Table& table) {
    for (const auto& [name, profile] : profiles_) profile.testify(conventions_);
    if (const auto mark = options_.text("decimal_separator")) conventions_.decimal_marks = {mark->front()};
    const auto overrides = options_.overrides(table.name, names_of(table.columns));
    std::vector<std::string> values;
    for (auto& column : table.columns) {
      const auto wanted = overrides.contains(values.size()) ? std::optional(overrides.at(values.size())) : std::nullopt;
      const std::string name = identifier(column.name);
      Conversion conversion{column.type, name};
      std::string stored = name;
      if (column.type == "VARCHAR" && profiles_.contains(column.name)) {
        conversion =
            profiles_.at(column.name)
                .conversion(name, conventions_, wanted, table.name.source, table.name.text() + "." + column.name);
        stored = "nullif(trim(" + name + "), '')";
      } else if (wanted) {
        conversion = {sql::type_text(*wanted), std::format("TRY_CAST({} AS {})", name, sql::type_text(*wanted))};
      }
      column.type = conversion.type;
      values.push_back((conversion.sql == name ? name : checked(stored, conversion.sql, table.name, column)) + " AS " +
                       name);
    }
    return joined(values, ", ");
  }

  Instance& instance_;
  const Options& options_;
  std::stop_token stop_;
  DateSpellings dates_;
  std::optional<std::string> null_;
  std::optional<std::string> totals_;
  duckdb::case_insensitive_map_t<Profile> profiles_;
  Conventions conventions_;
  std::vector<sql::Column> columns_;
  double rows_ = 0;
};

}  // namespace

void check_values(const Options& options) {
  options.flag("header");
  options.flag("strict");
  options.number("skip", 0);
  for (const char* rows : {"totals", "units"}) {
    if (const auto fate = options.text(rows); fate && fate != "drop" && fate != "keep")
      options.reject(rows, "drop or keep");
  }
  if (const auto mark = options.text("decimal_separator"); mark && mark != "." && mark != ",") {
    options.reject("decimal_separator", "a point or a comma");
  }
  try {
    const DateSpellings spellings(options.text("date_format"));
    if (spellings.chosen() && !spellings.chosen()->contains('%')) throw sql::Error("it has no fields");
  } catch (const sql::Error&) {
    options.reject("date_format", "a format for strptime, such as %d/%m/%Y");
  }
}

Reading plan_reading(Instance& instance, const sql::TableName& name, Files files, const Options& options,
                     const std::stop_token& stop) {
  return Planner(instance, options, stop).plan(name, std::move(files));
}

}  // namespace aques::sources::files
