#pragma once
// Tells queries, which go to the node, from the statements that concern only the session.

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace aques::wire {

inline constexpr uint64_t all_rows = std::numeric_limits<uint64_t>::max();

/// One statement.
struct Command {
  enum class Kind : uint8_t {
    empty,
    query,
    write,
    begin,
    commit,
    rollback,
    savepoint,
    release,
    rollback_to,
    set,
    reset_all,
    discard_all,
    prepare,
    execute,
    deallocate,
    declare,
    fetch,
    move,
    close,
    accepted,  ///< It has nothing to do here, like UNLISTEN.
  };

  Kind kind = Kind::empty;
  std::string tag;   ///< What CommandComplete calls it, without a count.
  std::string name;  ///< Of its cursor, savepoint or prepared statement. Empty for ALL.

  std::string sql;               ///< For the node: itself, the query of DECLARE or PREPARE, or EXECUTE's arguments.
  std::optional<size_t> offset;  ///< How many characters of the client's text come before `sql`, if it is there.
  size_t parameters = 0;
  bool needs_translation = false;

  std::vector<std::string> parameter_types;                                     ///< Of PREPARE.
  std::vector<std::pair<std::string, std::optional<std::string>>> assignments;  ///< Of SET and BEGIN.
  bool is_local = false;                                                        ///< SET LOCAL.
  bool chains = false;                                                          ///< AND CHAIN.
  bool is_held = false;                                                         ///< WITH HOLD.
  bool is_binary = false;
  bool is_absolute = false;
  uint64_t rows = 1;  ///< Of FETCH and MOVE.
};

/// The statements in a text: none if it has only comments. Throws Refusal.
std::vector<Command> parse_commands(std::string_view text);

/// PostgreSQL counts positions in these.
size_t count_characters(std::string_view text);

}  // namespace aques::wire
