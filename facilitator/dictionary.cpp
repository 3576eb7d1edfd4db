#include "facilitator/dictionary.hpp"

#include <algorithm>
#include <format>

#include "kqml/failure.hpp"

namespace aques {

void Dictionary::add(DictionaryEntry entry) {
  latest_ = nullptr;
  if (entry.gateway) gateway_ = entry.status.name;
  const std::uint64_t key = hash_word(entry.status.name);
  by_name_.insert_or_assign(key, std::move(entry));
}

void Dictionary::remove(std::string_view name) {
  latest_ = nullptr;
  if (name == gateway_) gateway_.clear();
  by_name_.erase(hash_word(name));
}

const DictionaryEntry* Dictionary::find_local(std::string_view name) const {
  const auto found = by_name_.find(hash_word(name));
  return found != by_name_.end() && same_word(found->second.status.name, name) ? &found->second : nullptr;
}

const DictionaryEntry* Dictionary::look_up(std::string_view address) const {
  if (const DictionaryEntry* entry = find_local(address)) return entry;
  const std::size_t at = address.find('@');
  if (at == std::string_view::npos) return nullptr;
  return find_local(same_word(address.substr(at + 1), node_name_) ? address.substr(0, at) : gateway_);
}

std::vector<const DictionaryEntry*> Dictionary::entries() const {
  std::vector<const DictionaryEntry*> entries;
  for (const auto& [key, entry] : by_name_) entries.push_back(&entry);
  std::ranges::sort(entries, {}, [](const DictionaryEntry* entry) { return std::string_view(entry->status.name); });
  return entries;
}

void check_name(std::string_view name, std::string_view what) {
  const auto forbidden = [](char c) {
    return static_cast<unsigned char>(c) <= ' ' || std::string_view("@()\"'`,;|\\\x7f").contains(c);
  };
  if (name.empty() || name.size() > max_word_bytes || std::ranges::any_of(name, forbidden)) {
    throw Failure(std::format("\"{}\" cannot be the name of {}", name.substr(0, 2 * max_word_bytes), what),
                  std::format("use 1 to {} bytes, without spaces or any of @ ( ) \" ' ` , ; | \\", max_word_bytes));
  }
}

}  // namespace aques
