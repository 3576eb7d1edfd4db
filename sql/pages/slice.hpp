#pragma once

#include "sql/pages/columns.hpp"
#include "sql/pages/page.hpp"

namespace aques::sql {

/// At most `count` rows of `batches`, after the first `skip`. Only a batch that is cut in two is decoded.
Batches slice(Batches batches, const ResultColumns& columns, uint64_t skip, uint64_t count);

}  // namespace aques::sql
