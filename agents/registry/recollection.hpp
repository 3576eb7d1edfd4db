#pragma once
// What a node has heard from its peers outlives a restart, as sources that are lost until they are heard of again. So a
// name does not pass to a namesake while its source's node is down, and an error can say where the source is.

#include <filesystem>

#include "agents/registry/resolution.hpp"

namespace aques::agents {

/// The text of the file.
std::string recollection_of(const Routes& routes, const TableLists& lists);

/// Adds what `file` says of the peers that `routes` still has. Throws Failure if a newer version wrote it.
void recollect(const std::filesystem::path& file, Routes& routes, TableLists& lists);

}  // namespace aques::agents
