#pragma once

#include "protocols/store.hpp"
#include "sources/store/store.hpp"

namespace aques::agents {

/// The actions by which a dap changes the node's own tables. It collects all of a write's rows before it begins, so a
/// slow source holds up no other writer.
class Writer {
 public:
  struct Change {
    sql::Write write;
    std::unique_ptr<sql::Input> rows;
    sql::BatchJoiner joiner;
    protocols::Totals totals;
  };

  Writer(std::shared_ptr<sources::Store> store, std::filesystem::path spill_folder)
      : store_(std::move(store)), spill_folder_(std::move(spill_folder)) {}

  void begin_write(Dialog& dialog, const Message& message, Change& change) const;
  static void ask_for_rows(Dialog& dialog, const Message& message);
  static void collect(Dialog& dialog, const Message& message, Change& change);
  void commit(Dialog& dialog, const Message& message, Change& change) const;
  static void tell_registry(Dialog& dialog, const Message& message, Change& change);
  static void confirm(Dialog& dialog, const Message& message, Change& change);

 private:
  std::shared_ptr<sources::Store> store_;
  std::filesystem::path spill_folder_;
};

}  // namespace aques::agents
