#include "agents/keeper/shelf.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>
#include <random>

#include "agents/keeper/limits.hpp"

namespace aques::agents::keeping {
namespace {

namespace fs = std::filesystem;

std::string random_id() {
  std::random_device random;
  return std::format("{:06x}{:06x}", random() & 0xffffff, random() & 0xffffff);
}

std::string start_of(const std::string& sql) {
  if (sql.size() <= max_sql_bytes) return sql;
  size_t end = max_sql_bytes;
  while ((sql[end] & 0xc0) == 0x80) --end;  // Not within a character.
  return sql.substr(0, end) + "...";
}

}  // namespace

Shelf::Shelf(fs::path folder, protocols::KeeperSettings settings) : folder_(std::move(folder)), settings_(settings) {
  if (fs::exists(folder_)) {
    for (const auto& entry : fs::directory_iterator(folder_)) {
      if (entry.is_regular_file()) load(entry.path());
    }
  }
  configure(std::move(settings));
}

void Shelf::load(const fs::path& file) {
  if (!Result::is_result_file(file)) return;
  try {
    results_.emplace(file.stem(), std::make_shared<Result>(file, quota_));
  } catch (const std::exception& problem) {
    // Another version may be able to read it, so it stays for as long as any result.
    spdlog::warn("ignoring {}: {}", file.string(), problem.what());
    std::error_code ignored;
    const auto oldest = fs::file_time_type::clock::now() - std::chrono::milliseconds(lifetime_ms());
    if (fs::last_write_time(file, ignored) < oldest) fs::remove(file, ignored);
  }
}

void Shelf::configure(protocols::KeeperSettings settings) {
  settings_ = std::move(settings);
  quota_.limit_bytes = settings_.quota_bytes;
  std::erase_if(results_, [&](const auto& entry) {
    if (may_stay(entry.second->label())) return false;
    entry.second->remove(Failure("the result was removed, since its owner has lost a right"));
    return true;
  });
  expire();
}

bool Shelf::serves(const Principal& principal) const {
  const auto is_its = [&](const std::string& name) { return same_word(name, principal.name); };
  return principal.kind != Principal::Kind::peer || std::ranges::any_of(settings_.peers, is_its);
}

std::shared_ptr<Result> Shelf::add(const Principal& owner, const std::string& sql, Worker writer) {
  if (results_.size() >= max_results) {
    throw Failure(std::format("the keeper has {} results already", max_results),
                  "remove some with `aques result cancel`");
  }
  // If the folder cannot be made, making the file says why.
  if (std::error_code problem; fs::create_directory(folder_, problem)) fs::permissions(folder_, fs::perms::owner_all);
  std::string id = random_id();
  while (results_.contains(id)) id = random_id();
  Result::Label label{.owner = owner, .sql = start_of(sql), .started_ms = now_ms()};
  if (owner.kind == Principal::Kind::user) {
    const auto grants = settings_.grants.find(owner.name);
    if (grants == settings_.grants.end()) throw Failure("there is no user \"" + owner.name + "\"");
    label.grants = grants->second;
  }
  auto result = std::make_shared<Result>(folder_, id, std::move(label), quota_, std::move(writer));
  return results_[id] = std::move(result);
}

std::shared_ptr<Result> Shelf::find(const Principal& owner, const std::string& id) const {
  const auto found = results_.find(id);
  if (found != results_.end() && found->second->label().owner == owner) return found->second;
  throw Failure("there is no result \"" + id + "\"", "it may have expired; see `aques result list`");
}

std::vector<protocols::KeptResult> Shelf::list(const Principal& owner) const {
  std::vector<protocols::KeptResult> listed;
  for (const auto& [id, result] : results_) {
    if (result->label().owner == owner) listed.push_back(describe(*result));
  }
  std::ranges::sort(listed, std::greater(), &protocols::KeptResult::started_ms);
  return listed;
}

void Shelf::remove(const Principal& owner, const std::string& id) {
  find(owner, id)->remove(Failure("the result was cancelled"));
  results_.erase(id);
}

void Shelf::expire() {
  const int64_t oldest_ms = now_ms() - lifetime_ms();
  std::erase_if(results_, [&](const auto& entry) {
    Result& result = *entry.second;
    if (result.last_change_ms() > oldest_ms) return false;
    // A query that still runs fails, and stays to say so.
    const Failure too_long(std::format("the query ran past the {} s that a result is kept", settings_.lifetime_seconds),
                           "raise result_lifetime_seconds in the keeper's aques.json");
    if (result.stop(too_long)) return false;
    result.remove(Failure("the result has expired"));
    return true;
  });
}

bool Shelf::may_stay(const Result::Label& label) const {
  if (label.owner.kind != Principal::Kind::user) return serves(label.owner);
  const auto now = settings_.grants.find(label.owner.name);
  return now != settings_.grants.end() && std::ranges::all_of(label.grants, [&](const std::string& source) {
           return std::ranges::contains(now->second, source);
         });
}

int64_t Shelf::lifetime_ms() const {
  return static_cast<int64_t>(std::min(settings_.lifetime_seconds, max_seconds) * 1000);
}

}  // namespace aques::agents::keeping
