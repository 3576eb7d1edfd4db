#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "sources/common/options.hpp"

namespace aques::sources::files {

enum class Format : uint8_t { csv, parquet, json };

struct File {
  std::filesystem::path path;
  Format format;
  std::string compression;  ///< DuckDB's name for it.
  bool partitioned;         ///< Whether it lies in `key=value` folders.
  std::string stamp;        ///< Changes when the file does.

  bool operator==(const File&) const = default;
};

using Files = std::vector<File>;

/// Which files make up which tables, for the path of a file, a glob or a folder.
class Layout {
 public:
  Layout(const std::string& path, const Options& options);

  const std::filesystem::path& path() const { return path_; }
  /// The one file, or else the folder, with a final slash, that holds them all.
  std::string fence() const { return std::filesystem::is_regular_file(path_) ? path_ : root_ / ""; }

  std::vector<std::string> tables() const;
  /// The table's files as they are now, in order; none if it is gone.
  Files files(const std::string& table) const;

 private:
  /// Each table's file, glob or folder.
  std::map<std::string, std::filesystem::path> entries() const;
  std::optional<File> file_at(const std::filesystem::path& path, bool named) const;
  std::vector<std::filesystem::path> matches() const;
  bool holds_data(const std::filesystem::path& folder) const;

  std::string source_;
  std::filesystem::path path_;
  std::filesystem::path root_;
  bool is_glob_;
  std::optional<Format> format_;
};

/// The files' paths as a list in DuckDB's SQL, with the options that every reader takes.
std::string reader_arguments(const Files& files);

}  // namespace aques::sources::files
