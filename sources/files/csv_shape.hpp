#pragma once

#include "sources/duckdb/instance.hpp"
#include "sources/files/layout.hpp"

namespace aques::sources::files {

/// How a CSV file is laid out, which its first rows show.
struct CsvShape {
  std::string separator;
  size_t skipped_lines = 0;  ///< Those above the header: a title, say.
  bool has_header = true;
  std::vector<std::string> columns;  ///< None if the file is empty.
  /// The file's bytes to the end of its header. Another file that starts with them has the same shape.
  std::string opening;
  bool spaced = false;        ///< Whether a space follows each separator.
  bool ends_unnamed = false;  ///< Whether the last column may be only a separator at the end of each line.
};

/// The first bytes of a file, uncompressed.
std::string first_bytes(Instance& instance, const File& file);

/// Finds the shape of `file`, which starts with `start`. Throws if it could be read in two ways.
CsvShape find_shape(Instance& instance, const File& file, const std::string& start, const Options& options,
                    const std::stop_token& stop);

/// A call of DuckDB's reader that gives the files' columns as text. Where it is `forgiving`, it accepts mixed line
/// endings and rows of any width, and has NULL only for the values that a short row lacks.
std::string read_as_text(const Files& files, const CsvShape& shape, bool forgiving, const Options& options);

}  // namespace aques::sources::files
