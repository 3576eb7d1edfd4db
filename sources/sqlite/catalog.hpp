#pragma once

#include "sources/common/options.hpp"
#include "sources/sqlite/connection.hpp"

namespace aques::sources::sqlite {

std::vector<sql::TableName> list(Connection& connection, const std::string& source, const std::stop_token& stop);

/// The table's version; empty if it is gone.
std::string current_version(Connection& connection, const sql::TableName& name, const std::stop_token& stop);

sql::Table describe(Connection& connection, const sql::TableName& name, const Options& options,
                    const std::stop_token& stop);

}  // namespace aques::sources::sqlite
