#pragma once
// A table's description as it leaves one node, and as it enters another.

#include "sql/catalog/names.hpp"

namespace aques::agents {

/// Takes out what says where and how the source stores it.
void prepare_for_peer(sql::Table& table);

/// What a peer said of `asked`, made safe to plan with: it is read through that peer, in the peer dialect.
sql::Table from_peer(sql::Table told, const sql::Listed& asked);

}  // namespace aques::agents
