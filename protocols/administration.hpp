#pragma once
// What the commands that manage a running node ask of its admin agent.

#include <nlohmann/json.hpp>

#include "dialog/protocol.hpp"

namespace aques::protocols {

inline constexpr std::string_view admin_name = "admin";
inline constexpr std::string_view administration_protocol = "administration";

/// The answer to `ask-one`, whose content is a source's name.
struct SourceHealth {
  size_t tables = 0;
  std::string failure;  ///< Empty if the source answers.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SourceHealth, tables, failure)

inline constexpr State reloading{"reloading"}, probing{"probing", std::chrono::seconds(5)};

/// `achieve` makes the node run by what aques.json says now. `ask-one` tries a source as the node itself sees it.
template <class Admin>
constexpr auto administering =
    protocol<Admin>(administration_protocol, {
                                                 // clang-format off
    // state    message          action          new state
    {start,     achieve,         &Admin::reload, reloading},
    {reloading, from_self(tell), &Admin::answer, finish},
    {start,     ask_one,         &Admin::probe,  probing},
    {probing,   from_self(tell), &Admin::answer, finish},
    {probing,   timeout,         &Admin::give_up, finish},
                                                 // clang-format on
                                             });

}  // namespace aques::protocols
