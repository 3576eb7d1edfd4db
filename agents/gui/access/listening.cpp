#include "agents/gui/access/listening.hpp"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <format>

#include "agents/gui/access/secrets.hpp"
#include "sources/common/handle.hpp"
#include "sql/error.hpp"
#include "sql/output/whole_file.hpp"

namespace aques::access {
namespace {

namespace fs = std::filesystem;
using sources::Handle;

constexpr long seconds_per_day = 86400;
constexpr long valid_days = 825;  // The most that every browser accepts.
constexpr long renewal_days = 30;

bool is_ip_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 || inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

void check(bool succeeded) {
  if (!succeeded) throw sql::Error(std::format("cannot make a certificate: {}", ERR_error_string(ERR_get_error(), {})));
}

bool still_serves(const Certificate& files, const std::vector<std::string>& names) {
  const Handle<BIO, BIO_free> file(BIO_new_file(files.chain.c_str(), "r"));
  const Handle<X509, X509_free> certificate(file ? PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr) : nullptr);
  time_t soon = time(nullptr) + renewal_days * seconds_per_day;
  const auto is_named = [&](const std::string& name) {
    return (is_ip_address(name) ? X509_check_ip_asc(certificate.get(), name.c_str(), 0)
                                : X509_check_host(certificate.get(), name.data(), name.size(), 0, nullptr)) == 1;
  };
  return certificate && fs::exists(files.key) && X509_cmp_time(X509_get0_notAfter(certificate.get()), &soon) > 0 &&
         std::ranges::all_of(names, is_named);
}

void add_extension(X509* certificate, int kind, const std::string& value) {
  const Handle<X509_EXTENSION, X509_EXTENSION_free> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str()));
  check(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

void save(const fs::path& path, const auto& write_pem) {
  const Handle<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  check(write_pem(memory.get()) == 1);
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  sql::WholeFile file(path, fs::perms::owner_read | fs::perms::owner_write);
  file.write(text);
  file.commit();
}

void make(const Certificate& files, const std::vector<std::string>& names) {
  const Handle<EVP_PKEY, EVP_PKEY_free> key(EVP_EC_gen("P-256"));
  const Handle<X509, X509_free> owned(X509_new());
  X509* certificate = owned.get();
  check(key && certificate != nullptr);
  uint64_t serial = 0;
  random_bytes(sizeof serial).copy(reinterpret_cast<char*>(&serial), sizeof serial);
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -seconds_per_day);
  X509_gmtime_adj(X509_getm_notAfter(certificate), (valid_days - 1) * seconds_per_day);
  X509_NAME* subject = X509_get_subject_name(certificate);
  X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("AQuES"), -1, -1, 0);
  X509_set_issuer_name(certificate, subject);
  X509_set_pubkey(certificate, key.get());
  std::string list;
  for (const auto& name : names) {
    list += std::format("{}{}:{}", list.empty() ? "" : ",", is_ip_address(name) ? "IP" : "DNS", name);
  }
  add_extension(certificate, NID_subject_alt_name, list);
  add_extension(certificate, NID_ext_key_usage, "serverAuth");
  check(X509_sign(certificate, key.get(), EVP_sha256()) > 0);

  fs::remove(files.chain);  // A crash must not leave the old certificate beside the new key.
  save(files.key, [&](BIO* out) { return PEM_write_bio_PrivateKey(out, key.get(), {}, {}, 0, {}, {}); });
  save(files.chain, [&](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

}  // namespace

std::string Listening::address() const {
  const std::string& name = names.empty() ? host : names.front();
  return name.contains(':') ? std::format("[{}]:{}", name, port) : std::format("{}:{}", name, port);
}

bool is_loopback(const std::string& host) {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_ip_address(host));
}

Certificate own_certificate(const fs::path& folder, const std::vector<std::string>& names) {
  Certificate files{folder / "tls.crt", folder / "tls.key"};
  if (!still_serves(files, names)) make(files, names);
  return files;
}

}  // namespace aques::access
