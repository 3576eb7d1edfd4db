// DuckDB's own sniffer drops the rows that do not suit its guess, takes a title for the header, and a row that starts
// with # for a comment. So its reader splits the first rows at each likely separator, and the choice is made here.
#include "sources/files/csv_shape.hpp"

#include <duckdb/common/file_system.hpp>
#include <duckdb/common/string_util.hpp>
#include <duckdb/main/database.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <ranges>
#include <set>

#include "sources/common/errors.hpp"
#include "sources/common/parse.hpp"
#include "sources/files/profile.hpp"

namespace aques::sources::files {
namespace {

using duckdb::StringUtil;
using Row = std::vector<std::string>;

constexpr size_t sample_rows = 100;
constexpr size_t sample_bytes = size_t{256} << 10;
constexpr size_t max_columns = 10'000;
constexpr size_t max_line_bytes = size_t{16} << 20;

/// The lines of `text`, each with its ending.
std::vector<std::string_view> lines_of(std::string_view text) {
  const char ending = text.contains('\n') ? '\n' : '\r';
  std::vector<std::string_view> lines;
  for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = std::min(text.find(ending), text.size() - 1) + 1;
    lines.push_back(text.substr(0, length));
  }
  return lines;
}

bool blank(std::string_view line) {
  return line.find_first_not_of(std::string_view("\r\n\0\xEF\xBB\xBF", 6)) == std::string_view::npos;
}

size_t filled(const Row& row) { return row.size() - static_cast<size_t>(std::ranges::count(row, "")); }

/// One reading of the first rows.
struct Sample {
  std::string separator;
  std::vector<Row> rows;
  size_t width = 1;    ///< That of most rows.
  size_t fitting = 0;  ///< How many have it.
};

Sample take_sample(Instance& instance, File file, const std::vector<std::string_view>& lines, const CsvShape& known,
                   const Options& options, const std::stop_token& stop) {
  size_t most_fields = 1;
  for (const auto& line : lines)
    most_fields = std::max(most_fields, 1 + static_cast<size_t>(std::ranges::count(line, known.separator[0])));
  CsvShape trial{known.separator, known.skipped_lines, false};
  // A quoted line break spreads a row's fields over several lines.
  for (size_t i = 0; i < std::min(2 * most_fields + 16, max_columns); ++i) trial.columns.push_back(std::to_string(i));
  file.partitioned = false;

  Sample sample{known.separator};
  std::map<size_t, size_t> widths;
  const std::string reader = read_as_text({file}, trial, true, options);
  for (const auto& values : instance.rows(std::format("FROM {} LIMIT {}", reader, sample_rows), stop)) {
    Row& row = sample.rows.emplace_back();
    for (const auto& value : values) {
      if (!value.IsNull()) row.emplace_back(trimmed(duckdb::StringValue::Get(value)));
    }
    if (filled(row) > 0) ++widths[row.size()];
  }
  for (const auto& [width, count] : widths) {
    if (count >= sample.fitting) std::tie(sample.width, sample.fitting) = std::pair(width, count);
  }
  return sample;
}

/// The separator that gives the most rows of one width. Commas come last, since numbers hold them too.
Sample best_sample(Instance& instance, const File& file, const std::vector<std::string_view>& lines, CsvShape known,
                   const Options& options, const std::stop_token& stop) {
  if (const auto chosen = options.text("separator")) {
    known.separator = *chosen == "tab" || *chosen == "\\t" ? "\t" : *chosen;
    if (known.separator.empty()) options.reject("separator", "a character, or tab");
    return take_sample(instance, file, lines, known, options, stop);
  }
  std::optional<Sample> best;
  for (const char* separator : {"\t", ";", "|", ","}) {
    const bool last_resort = !best && *separator == ',';
    if (!last_resort && std::ranges::none_of(lines, [&](auto line) { return line.contains(separator); })) continue;
    known.separator = separator;
    Sample sample = take_sample(instance, file, lines, known, options, stop);
    if (last_resort || (sample.width > 1 && (!best || sample.fitting > best->fitting))) best = std::move(sample);
  }
  return *best;
}

/// How many rows at the top are a title: they fill few cells, starting from the left.
size_t title_rows(const Sample& sample) {
  size_t fullest = 0;
  for (const auto& row : sample.rows) fullest = std::max(fullest, filled(row));
  const auto header = std::ranges::find_if(sample.rows, [&](const Row& row) {
    if (filled(row) == 0) return false;
    if (row.size() + 1 < sample.width) return false;
    // A short row is still a header if the others only end with a separator.
    if (row.size() < sample.width) return filled(row) >= fullest;
    return 2 * filled(row) > fullest || (row.size() == 2 && row[0].empty());
  });
  return header == sample.rows.end() ? 0 : static_cast<size_t>(header - sample.rows.begin());
}

bool is_missing(const std::string& cell, const Options& options) {
  constexpr std::array words{"", "-", "?", "na", "n/a", "#n/a", "null", "none"};
  return cell == options.text("null") || std::ranges::contains(words, StringUtil::Lower(cell));
}

/// Whether the rows after `position` have numbers or dates in `column`, and nothing else.
bool only_values_below(const Sample& sample, size_t position, size_t column, const Options& options) {
  auto below = sample.rows | std::views::drop(position + 1) | std::views::filter([&](const Row& row) {
                 return column < row.size() && !is_missing(row[column], options);
               });
  return !below.empty() && std::ranges::all_of(below, [&](const Row& row) { return is_value(row[column]); });
}

/// The first unit, if the row may give its columns' units: it has no value, and has words above columns of values.
std::optional<std::string> unit_in(const Sample& sample, size_t position, const Options& options) {
  if (position >= sample.rows.size() || std::ranges::any_of(sample.rows[position], is_value)) return {};
  const Row& row = sample.rows[position];
  for (size_t i = 0; i < row.size(); ++i) {
    if (!is_missing(row[i], options) && only_values_below(sample, position, i, options)) return row[i];
  }
  return {};
}

/// A header is text, except that it may name years.
bool is_header(const Sample& sample, size_t position, const Options& options, const std::function<void()>& ambiguous) {
  const Row& first = sample.rows[position];
  size_t values = 0;
  size_t years = 0;
  for (size_t i = 0; i < first.size(); ++i) {
    if (first[i].empty()) continue;
    if (is_value(first[i])) {
      ++values;
      const auto number = parse_scaled(first[i], 0);
      if (number && *number >= 1900 && *number <= 2100) ++years;
      continue;
    }
    if (only_values_below(sample, position, i, options)) return true;
  }
  if (values > 0 && (years == values || position > 0)) ambiguous();
  return values == 0;
}

/// As DuckDB names them: column0 where there is no name, and a_1 for a second a.
std::vector<std::string> column_names(const Row& header) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const auto& cell : header) {
    const std::string base = cell.empty() ? std::format("column{}", names.size()) : cell;
    std::string name = base;
    for (int copy = 1; !taken.insert(StringUtil::Lower(name)).second; ++copy) name = std::format("{}_{}", base, copy);
    names.push_back(name);
  }
  return names;
}

}  // namespace

std::string first_bytes(Instance& instance, const File& file) try {
  const auto compression = duckdb::FileCompressionTypeFromString(file.compression);
  const auto handle = instance.database().GetFileSystem().OpenFile(file.path.string(),
                                                                   duckdb::FileFlags::FILE_FLAGS_READ | compression);
  std::string bytes(sample_bytes, '\0');
  bytes.resize(static_cast<size_t>(handle->Read(bytes.data(), bytes.size())));
  return bytes;
} catch (const duckdb::Exception& error) {
  throw source_error(instance.source(),
                     std::format("cannot read {}: {}", file.path.string(), sql::to_error(error).what()));
}

CsvShape find_shape(Instance& instance, const File& file, const std::string& start, const Options& options,
                    const std::stop_token& stop) {
  const auto lines = lines_of(start);
  CsvShape shape{.skipped_lines = options.number("skip", 0).value_or(0)};
  const Sample sample = best_sample(instance, file, lines, shape, options, stop);
  if (sample.fitting == 0) return shape;
  shape.separator = sample.separator;

  const size_t position = options.text("skip") || options.flag("header") == false ? 0 : title_rows(sample);
  const auto ambiguous = [&] {
    throw source_error(
        options.source(),
        std::format("cannot tell whether the row that starts with '{}' is the header of {}", sample.rows[position][0],
                    file.path.string()),
        "give the source the option header=true or header=false, skip=LINES for lines above it, or separator");
  };
  shape.has_header = options.flag("header") ? *options.flag("header") : is_header(sample, position, options, ambiguous);
  shape.columns = column_names(shape.has_header ? sample.rows[position] : Row(sample.width));

  const auto units = options.text("units");
  const auto unit = shape.has_header ? unit_in(sample, position + 1, options) : std::nullopt;
  if (unit && !units) {
    throw source_error(
        options.source(),
        std::format("{} has '{}' below its header, in what looks like a row of units", file.path.string(), *unit),
        "give the source the option units=drop or units=keep");
  }
  // The reader passes over a row of units as it does over a header. A source's other files may have none.
  const size_t last_above = position + (unit && units == "drop" ? 1 : 0);
  // It leaves blank lines out of its rows, but counts them among those to skip.
  for (size_t rows = 0; shape.skipped_lines < lines.size(); ++shape.skipped_lines) {
    if (!blank(lines[shape.skipped_lines]) && rows++ == last_above) break;
  }
  for (const auto& line : lines | std::views::take(shape.skipped_lines + 1)) shape.opening += line;
  shape.ends_unnamed = shape.columns.size() > 1 && (!shape.has_header || sample.rows[position].back().empty());
  if (shape.has_header && shape.skipped_lines < lines.size()) {
    const auto parts = StringUtil::Split(std::string(lines[shape.skipped_lines]), shape.separator + " ");
    shape.spaced = parts.size() > 1 && parts.size() == shape.columns.size();
  }
  return shape;
}

std::string read_as_text(const Files& files, const CsvShape& shape, bool forgiving, const Options& options) {
  std::string columns;
  for (const auto& name : shape.columns) columns += (columns.empty() ? "" : ", ") + literal(name) + ": 'VARCHAR'";
  const std::string quote = options.text("quote").value_or("\"");
  std::string call = std::format(
      "read_csv({}, auto_detect = false, columns = {{{}}}, delim = {}, quote = {}, escape = {}, skip = {}, header = "
      "{}, "
      "encoding = {}, max_line_size = {}, buffer_size = {}",
      reader_arguments(files), columns, literal(shape.separator), literal(quote),
      literal(options.text("escape").value_or(quote)), shape.skipped_lines, shape.has_header,
      literal(options.text("encoding").value_or("utf-8")), max_line_bytes, max_line_bytes);
  if (forgiving) return call + ", strict_mode = false, null_padding = true, parallel = false, nullstr = chr(1))";
  return call + std::format(", strict_mode = {})", options.flag("strict").value_or(true));
}

}  // namespace aques::sources::files
