#pragma once

#include <string>
#include <vector>

namespace aques::http {

/// What a browser says of where a request is going, and where it comes from. A header that is missing is empty.
struct Provenance {
  std::string host;
  std::string origin;
  std::string fetch_site;
  /// The user is opening the console's page, which a link on any site may lead to.
  bool opens_page = false;
};

/// Throws a Refusal unless the request calls the node by one of `names`, and comes from the console or a program.
void check_provenance(const Provenance& request, const std::vector<std::string>& names);

}  // namespace aques::http
