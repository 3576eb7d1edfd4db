#include <termios.h>
#include <unistd.h>

#include <format>
#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/errors.hpp"
#include "kqml/performative.hpp"
#include "sql/catalog/table.hpp"
#include "sql/output/text_table.hpp"

namespace aques::cli {
namespace {

struct Arguments : NodeArguments {
  access::User user;
  bool keeps_password = false;
};

/// The first line of standard input. A terminal does not show it.
std::string read_password() {
  termios shown{};
  const bool is_terminal = ::tcgetattr(STDIN_FILENO, &shown) == 0;
  if (is_terminal) {
    termios hidden = shown;
    hidden.c_lflag = (hidden.c_lflag & ~ECHO) | ECHONL;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
    std::cerr << "password: ";
  }
  std::string password;
  std::getline(std::cin, password);
  if (is_terminal) ::tcsetattr(STDIN_FILENO, TCSANOW, &shown);
  if (password.ends_with('\r')) password.pop_back();
  if (password.empty()) throw WrongCall("the password is empty", "give it as the first line of standard input");
  if (password.size() > access::max_password_bytes) {
    throw WrongCall(std::format("the password is longer than {} bytes", access::max_password_bytes));
  }
  return password;
}

std::string rights_of(const access::User& user) {
  if (user.administrator) return "everything, as the administrator";
  std::string names;
  for (const auto& grant : user.grants) names += (names.empty() ? "" : ", ") + grant;
  return names.empty() ? "no source" : names;
}

void add(const Arguments& arguments) {
  const Settings before = read_settings(arguments.folder);
  access::User user = arguments.user;
  const auto known = std::ranges::find(before.users, user.name, &access::User::name);
  if (arguments.keeps_password && known == before.users.end())
    throw sql::Error("there is no user \"" + user.name + "\"");
  user.verifier = arguments.keeps_password ? known->verifier : access::Verifier::of(read_password()).text();
  checking_call([&] { check_settings({.users = {user}}); });
  bool replaces = false;
  reconfigure(arguments.folder, [&](Settings& settings) {
    replaces = std::erase_if(settings.users, [&](const auto& other) { return other.name == user.name; }) > 0;
    settings.users.push_back(user);
  });
  std::cout << std::format("{} user \"{}\", who may read {}\n", replaces ? "replaced" : "added", user.name,
                           rights_of(user));
  for (const auto& grant : user.grants) {
    if (grant.contains('@') || same_word(grant, sql::store_source)) continue;
    if (std::ranges::any_of(before.sources, [&](const auto& source) { return same_word(source.name, grant); }))
      continue;
    std::cerr << std::format(
        "note: no source named \"{}\" was added here; the grant holds for a peer's, or a later one\n", grant);
  }
}

void list(const NodeArguments& node) {
  sql::TextTable table({"user", "may read"});
  for (const auto& user : read_settings(node.folder).users) table.add({user.name, rights_of(user)});
  std::cout << table.take();
}

void remove(const Arguments& arguments) {
  const std::string& name = arguments.user.name;
  reconfigure(arguments.folder, [&](Settings& settings) {
    if (std::erase_if(settings.users, [&](const auto& user) { return same_word(user.name, name); })) return;
    throw sql::Error("there is no user \"" + name + "\"", "see `aques user list " + arguments.folder + "`");
  });
  std::cout << "removed user \"" << name << "\"\n";
}

}  // namespace

void add_user_command(CLI::App& program) {
  const std::string examples =
      "  aques user add ~/office ana --grant crm --grant sales\n"
      "  aques user add ~/office grafana --grant sales < password.txt";
  CLI::App& user = *program.add_subcommand("user", "Add, list or remove those who may log in to a node");
  user.require_subcommand(1)->footer("EXAMPLES:\n" + examples);

  const auto [app, arguments] =
      add_node_command(user, "add", "Add or replace a user, with a password from standard input", examples, add);
  app.add_option("NAME", arguments.user.name, "What the user logs in as")->required()->type_name("");
  auto* grant = app.add_option("--grant", arguments.user.grants, "A source that the user may read, here or at a peer")
                    ->type_name("SOURCE")
                    ->allow_extra_args(false);
  app.add_flag("--administrator", arguments.user.administrator, "Let the user read and change everything")
      ->excludes(grant);
  app.add_flag("--keep-password", arguments.keeps_password, "Replace only the rights of a user who exists");

  add_node_command(user, "list", "List the users", "  aques user list ~/office", list);

  const auto removal = add_node_command(user, "remove", "Remove a user, and end their sessions",
                                        "  aques user remove ~/office ana", remove);
  removal.app.add_option("NAME", removal.arguments.user.name, "The user")->required()->type_name("");
}

}  // namespace aques::cli
