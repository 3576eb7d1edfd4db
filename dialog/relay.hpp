#pragma once

#include "dialog/dialog.hpp"

namespace aques {

/// An action that ends the dialog once no child is left.
inline void finish_when_all_have(Dialog& dialog, const Message&) {
  if (dialog.open_children() == 0) dialog.go(finish);
}

/// An action that passes a child's message to the initiator, and ends the dialog with the last child.
inline void relay_reply(Dialog& dialog, const Message& message) {
  dialog.send(message.performative(), message);
  finish_when_all_have(dialog, message);
}

}  // namespace aques
