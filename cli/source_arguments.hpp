#pragma once
// Sources as the command line describes them. No error here repeats a URL or a value: it could hold a password.

#include <string>
#include <vector>

#include "sources/source.hpp"

namespace aques::cli {

/// The source that `source add` describes, with options as `KEY=VALUE`. Throws WrongCall.
sources::SourceSettings parse_source(const std::string& name, const std::string& url,
                                     const std::vector<std::string>& options);

/// The sources that `-s NAME=URL` and `--option NAME.KEY=VALUE` describe. Throws WrongCall.
std::vector<sources::SourceSettings> parse_sources(const std::vector<std::string>& sources,
                                                   const std::vector<std::string>& options);

/// Where a source is, for people: without its password.
std::string location(const sources::SourceSettings& source);

/// Who may read a source, as in "shared with depot".
std::string describe(const sources::Sharing& sharing);
/// The same for a column headed "shared".
std::string sharing_cell(const sources::Sharing& sharing);

}  // namespace aques::cli
