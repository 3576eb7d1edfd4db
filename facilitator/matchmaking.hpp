#pragma once

#include "dialog/dialog.hpp"
#include "kqml/text.hpp"

namespace aques {

/// Has the facilitator send the enclosed message to every agent with a matching subscription.
inline constexpr Performative publish{"publish"};

/// Tells the facilitator that this agent takes such messages, until it stops or says `unadvertise`.
inline void advertise_to_facilitator(Dialog& dialog, Performative performative, std::string_view protocol) {
  dialog.notify(facilitator_name, {}, advertise, enclose(performative, protocol));
}

}  // namespace aques
