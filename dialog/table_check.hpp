#pragma once

#include "dialog/transition.hpp"

namespace aques::table_check {

// A constant expression cannot format a message. Reading past the end of one of these arrays makes the compiler
// print its name, which says what is wrong, and the subscript, which is the row's number counted from 1.
inline constexpr bool this_row_repeats_an_earlier_row[1]{};
inline constexpr bool the_state_of_this_row_is_unreachable[1]{};
inline constexpr bool this_row_leads_to_a_state_that_cannot_finish[1]{};

/// Whether some run of rows leads from one state to the other.
template <std::size_t Rows>
consteval bool leads(const std::array<Transition, Rows>& rows, const State& from, const State& to) {
  std::array<State, 4 * Rows + 1> found{from};
  std::size_t count = 1;
  for (std::size_t i = 0; i < count; ++i) {
    if (found[i] == to) return true;
    if (found[i] == finish) continue;
    for (const Transition& row : rows) {
      if (row.state != found[i] && (row.state != any_state || find_row(rows, found[i], row.trigger) != &row)) continue;
      for (const State& successor : row.successors.states()) {
        bool known = successor == stay;
        for (std::size_t j = 0; j < count; ++j) known = known || found[j] == successor;
        if (!known) found[count++] = successor;
      }
    }
  }
  return false;
}

/// Fails to compile if the table has a duplicate row, an unreachable state or a state that cannot finish.
template <std::size_t Rows>
consteval bool check(const std::array<Transition, Rows>& rows) {
  for (std::size_t i = 0; i < Rows; ++i) {
    const Transition& row = rows[i];
    for (std::size_t j = 0; j < i; ++j) {
      if (rows[j].state == row.state && rows[j].trigger == row.trigger) return this_row_repeats_an_earlier_row[i + 1];
    }
    if (row.state == finish || (row.state != any_state && !leads(rows, start, row.state))) {
      return the_state_of_this_row_is_unreachable[i + 1];
    }
  }
  for (std::size_t i = 0; i < Rows; ++i) {
    for (const State& successor : rows[i].successors.states()) {
      const State& target = successor == stay ? rows[i].state : successor;
      if (target != any_state && !leads(rows, target, finish)) {
        return this_row_leads_to_a_state_that_cannot_finish[i + 1];
      }
    }
  }
  return true;
}

}  // namespace aques::table_check
