#pragma once

#include <string>
#include <string_view>

namespace aques::sql {

/// A page in fewer bytes, for a client to whom bytes cost more than time.
std::string compress_page(std::string_view page);
/// The page again. Throws Error if these bytes are not a compressed page.
std::string expand_page(std::string_view compressed);

}  // namespace aques::sql
