#include "sources/files/layout.hpp"

#include <fnmatch.h>

#include <duckdb/common/string_util.hpp>

#include <algorithm>
#include <format>

#include "sources/common/errors.hpp"
#include "sources/common/version.hpp"
#include "sources/duckdb/instance.hpp"

namespace aques::sources::files {
namespace {

namespace fs = std::filesystem;
using duckdb::StringUtil;

constexpr const char* glob_characters = "*?[";

std::string extension_of(const fs::path& path) { return StringUtil::Lower(path.extension().string()); }

std::string compression_of(const fs::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".gz" ? "gzip" : extension == ".zst" ? "zstd" : "uncompressed";
}

fs::path uncompressed(const fs::path& path) {
  return compression_of(path) == "uncompressed" ? path.filename() : path.stem();
}

std::optional<Format> format_named(const std::string& extension) {
  if (extension == ".csv" || extension == ".tsv" || extension == ".psv") return Format::csv;
  if (extension == ".parquet" || extension == ".pq") return Format::parquet;
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson") return Format::json;
  return {};
}

/// Editors, Spark and Excel leave such files beside the data.
bool hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || name.starts_with("~$") ||
         (name.starts_with('_') && !format_named(extension_of(path)));
}

/// Calls `visit` with each file under `folder`, until it returns false.
void walk(const fs::path& folder, const std::function<bool(const fs::path&)>& visit) {
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
       entry != end; ++entry) {
    if (hidden(entry->path())) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && !visit(entry->path())) {
      return;
    }
  }
}

/// Adds the files under `folder` that match the parts of a glob from `part` on. `**` is any number of folders.
void expand(const fs::path& folder, fs::path::iterator part, const fs::path::iterator& end,
            std::vector<fs::path>& found) {
  const auto next = std::next(part);
  const bool any_depth = *part == "**";
  if (any_depth && next != end) expand(folder, next, end, found);
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (fnmatch(part->c_str(), entry.path().filename().c_str(), FNM_PERIOD | FNM_NOESCAPE) != 0) continue;
    if (entry.is_directory() && (any_depth || next != end)) expand(entry.path(), any_depth ? part : next, end, found);
    if (entry.is_regular_file() && next == end && !hidden(entry.path())) found.push_back(entry.path());
  }
}

}  // namespace

Layout::Layout(const std::string& path, const Options& options)
    : source_(options.source()),
      path_(fs::absolute(path).lexically_normal()),
      is_glob_(path.find_first_of(glob_characters) != std::string::npos && !fs::exists(path_)) {
  if (const auto format = options.text("format")) {
    format_ = format_named("." + StringUtil::Lower(*format));
    if (!format_) options.reject("format", "csv, parquet or json");
  }
  root_ = path_;
  while (is_glob_ && root_.string().find_first_of(glob_characters) != std::string::npos && !fs::exists(root_))
    root_ = root_.parent_path();
  if (!is_glob_ && !fs::is_directory(root_)) root_ = root_.parent_path();
}

std::optional<File> Layout::file_at(const fs::path& path, bool named) const {
  const std::string extension = extension_of(uncompressed(path));
  auto format = format_named(extension);
  // In a folder, a text file is more likely a note than a table.
  if (named && (extension == ".txt" || extension == ".tab")) format = Format::csv;
  if (format_ && (named || !format)) format = format_;
  if (!format && named) {
    throw source_error(source_, "cannot tell the format of " + path.string() + " from its name",
                       "if it is CSV, Parquet or JSON, give the source the option format=csv, parquet or json");
  }
  if (!format) return {};
  return File{path, *format, compression_of(path), path.parent_path().lexically_relative(root_).string().contains('=')};
}

std::vector<fs::path> Layout::matches() const {
  std::vector<fs::path> found;
  const fs::path pattern = path_.lexically_relative(root_);
  if (fs::is_directory(root_)) expand(root_, pattern.begin(), pattern.end(), found);
  if (found.empty()) throw source_error(source_, "no file matches " + path_.string());
  return found;
}

bool Layout::holds_data(const fs::path& folder) const {
  bool found = false;
  walk(folder, [&](const fs::path& path) { return !(found = file_at(path, false).has_value()); });
  return found;
}

std::map<std::string, fs::path> Layout::entries() const {
  if (is_glob_) return {{source_, path_}};
  file_stamp(source_, path_);
  if (!fs::is_directory(path_)) return {{uncompressed(file_at(path_, true)->path).stem(), path_}};

  std::map<std::string, std::vector<fs::path>> by_name;
  for (const auto& entry : fs::directory_iterator(path_)) {
    const fs::path& path = entry.path();
    if (hidden(path) || !(entry.is_directory() ? holds_data(path) : file_at(path, false).has_value())) continue;
    if (entry.is_directory() && path.filename().string().contains('=')) return {{source_, path_}};
    // Spark writes a table as a folder called, say, sales.parquet.
    const bool plain_folder = entry.is_directory() && !format_named(extension_of(path));
    by_name[StringUtil::Lower((plain_folder ? path.filename() : uncompressed(path).stem()).string())].push_back(path);
  }
  std::map<std::string, fs::path> entries;
  for (const auto& [name, paths] : by_name) {
    for (const auto& path : paths) {
      const std::string whole = path.filename().string();
      entries[paths.size() == 1 ? whole.substr(0, name.size()) : StringUtil::Replace(whole, ".", "_")] = path;
    }
  }
  return entries;
}

std::vector<std::string> Layout::tables() const try {
  if (is_glob_) matches();
  std::vector<std::string> names;
  for (const auto& [name, path] : entries()) names.push_back(name);
  return names;
} catch (const fs::filesystem_error& error) {
  throw source_error(source_, error.what());
}

Files Layout::files(const std::string& table) const try {
  const auto all = entries();
  if (!all.contains(table)) return {};
  const fs::path& entry = all.at(table);
  Files files;
  const auto add = [&](const fs::path& path, bool named) {
    if (auto file = file_at(path, named)) files.push_back(std::move(*file));
    return true;
  };
  if (is_glob_) {
    for (const auto& path : matches()) add(path, true);
  } else if (fs::is_directory(entry)) {
    walk(entry, [&](const fs::path& path) { return add(path, false); });
  } else {
    add(entry, entry == path_);
  }
  std::ranges::sort(files, {}, &File::path);
  files.erase(std::ranges::unique(files).begin(), files.end());
  for (auto& file : files) file.stamp = file_stamp(source_, file.path);
  return files;
} catch (const fs::filesystem_error& error) {
  throw source_error(source_, error.what());
}

std::string reader_arguments(const Files& files) {
  std::string list;
  for (const auto& file : files) list += (list.empty() ? "" : ", ") + literal(glob_for(file.path.string()));
  const File& first = files.front();
  return std::format("[{}], hive_partitioning = {}{}", list, first.partitioned,
                     first.format == Format::parquet ? "" : ", compression = " + literal(first.compression));
}

}  // namespace aques::sources::files
