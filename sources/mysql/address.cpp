#include "sources/mysql/address.hpp"

#include <duckdb/common/string_util.hpp>

#include <algorithm>
#include <regex>

#include "sources/common/errors.hpp"

namespace aques::sources::mysql {

using duckdb::StringUtil;

Address::Address(const std::string& source, const std::string& url) {
  static const std::regex form(
      R"(\w+://(?:([^:@/]*)(?::([^@]*))?@)?(?:\[([^\]]*)\]|([^:@/?]*))(?::(\d{1,5}))?(?:/([^@?]*))?(?:\?([^@]*))?)");
  constexpr size_t max_url_bytes = 4096;
  std::smatch parts;
  if (url.size() > max_url_bytes || !std::regex_match(url, parts, form)) {
    throw source_error(source, "its URL is malformed",
                       "write mysql://USER:PASSWORD@HOST:PORT/DATABASE, with @ and % in a password as %40 and %25");
  }
  user = StringUtil::URLDecode(parts[1]);
  password = StringUtil::URLDecode(parts[2]);
  host = parts[3].str() + parts[4].str();
  if (parts[5].matched) port = static_cast<unsigned>(std::stoul(parts[5]));
  database = StringUtil::URLDecode(parts[6]);

  const duckdb::vector<std::string> known{"socket", "ssl-mode", "ssl-ca", "ssl-capath", "ssl-cert", "ssl-key"};
  for (const auto& pair : StringUtil::Split(parts[7], '&')) {
    const size_t equals = std::min(pair.find('='), pair.size());
    const std::string key = StringUtil::Replace(pair.substr(0, equals), "_", "-");
    if (equals == pair.size() || !std::ranges::contains(known, key)) {
      throw source_error(source, "its URL has the unknown parameter \"" + key + "\"",
                         "the parameters are " + StringUtil::Join(known, ", "));
    }
    parameters[key] = StringUtil::URLDecode(pair.substr(equals + 1));
  }

  // As in MySQL's own client, naming an authority means checking against it.
  if (parameters.contains("ssl-ca") || parameters.contains("ssl-capath")) ssl_mode = "VERIFY_CA";
  if (const char* mode = parameter("ssl-mode")) ssl_mode = StringUtil::Upper(mode);
  const duckdb::vector<std::string> modes{"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"};
  if (!std::ranges::contains(modes, ssl_mode))
    throw source_error(source, "ssl-mode must be one of " + StringUtil::Join(modes, ", "));
}

std::string Address::location() const {
  const char* socket = parameter("socket");
  return "mysql://" + host + (port != 0 ? ":" + std::to_string(port) : "") + "/" + database +
         (socket != nullptr ? std::string("?socket=") + socket : "");
}

const char* Address::parameter(const std::string& key) const {
  const auto found = parameters.find(key);
  return found == parameters.end() ? nullptr : found->second.c_str();
}

}  // namespace aques::sources::mysql
