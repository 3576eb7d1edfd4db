#pragma once

#include <string>
#include <vector>

#include "dialog/dialog.hpp"
#include "sql/plan.hpp"

namespace aques::agents {

/// A snapshot of one source, or of what a query reads at one peer.
struct Reservation {
  sql::SourceUse use;
  std::string snapshot;       ///< Empty until the site has answered.
  unsigned lanes = 1;         ///< Wanted, and then granted.
  Child child = Child::none;  ///< The conversation that holds it, unless it is borrowed from a peer's hold.
};

/// The snapshots of one query, or of one peer's hold. They are opened one at a time, in an order that all nodes share,
/// so that no queries wait for each other's connections in a ring.
using Reservations = std::vector<Reservation>;

/// Puts `uses` in that order, on the node called `self`.
void sort_uses(std::vector<sql::SourceUse>& uses, const std::string& self);

/// Asks for the first snapshot that is missing. False if none is.
bool reserve_one(Dialog& dialog, Reservations& reservations, unsigned hops);

/// Takes a site's `ready`.
void note_reserved(const Dialog& dialog, const Message& message, Reservations& reservations);

/// A site's failure as the query's. It names a peer, and has the query tried again if there is another way.
/// `source` is the one at fault, if that is known.
Failure blame(const sql::SourceUse& use, const Failure& failure, const std::string& source);

}  // namespace aques::agents
