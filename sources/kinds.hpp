#pragma once
// One maker for each kind of source. `make_source` chooses among them.

#include "sources/source.hpp"

namespace aques::sources {

std::unique_ptr<Source> make_postgres(const SourceSettings& settings);
std::unique_ptr<Source> make_mysql(const SourceSettings& settings);
std::unique_ptr<Source> make_sqlite(const SourceSettings& settings);
std::unique_ptr<Source> make_duckdb(const SourceSettings& settings, const sql::EngineSettings& limits);
std::unique_ptr<Source> make_files(const SourceSettings& settings, const sql::EngineSettings& limits);

}  // namespace aques::sources
