#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/exactness/client.hpp"

namespace aques::testing {

/// What the generator knows about a value.
enum class Sort : uint8_t { integer, decimal, real, text, date, timestamp, instant, time, boolean, label, blob };

/// A column of every generated table.
struct AwkwardColumn {
  std::string name;
  Sort sort;
  std::string type;  ///< In DuckDB.
  std::string postgres_type;
  std::string mysql_type;
  std::string sqlite_type;
  std::string sqlite_reads_as;      ///< Where that is not `type`.
  std::vector<std::string> values;  ///< As DuckDB casts them from text.
  bool is_extreme = false;          ///< Arithmetic on it would overflow, or depend on the order of a sum.
};

const std::vector<AwkwardColumn>& awkward_columns();

/// The tables of every source. Each has the key `id` and all the awkward columns.
inline const std::vector<std::string> world_tables{"t1", "t2", "t3"};
/// `far` is a PostgreSQL database behind a peer.
inline const std::vector<std::string> world_sources{"pg", "my", "lite", "duck", "files", "far"};

/// Sources of every kind that hold awkward rows, a node over them, and plain DuckDB with the same rows.
class World {
 public:
  explicit World(uint64_t seed);
  ~World();

  Client& client();
  /// Plain DuckDB's answer. Throws if it has none.
  Rows expected(const std::string& sql);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace aques::testing
