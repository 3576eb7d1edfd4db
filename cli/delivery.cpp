#include "cli/delivery.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <format>

#include "cli/errors.hpp"

namespace aques::cli {
namespace {

constexpr std::array<Profile, 4> profiles{{
    {.name = "unrestricted"},
    {.name = "power", .keeps = true, .idle_seconds = 0, .in_one_burst = true},
    {.name = "network", .keeps = true, .fewest_bytes = true},
    {.name = "intermittent", .keeps = true, .idle_seconds = 0},
}};

/// In a burst, so many pages are on their way that the client never waits for a round trip.
constexpr unsigned burst_credits = 32;

}  // namespace

protocols::Fetch Profile::fetch(const std::string& id) const {
  return {.id = id,
          .when_whole = in_one_burst,
          .compressed = fewest_bytes,
          .credits = in_one_burst ? burst_credits : protocols::default_credits};
}

void add_delivery_options(CLI::App& app, DeliveryArguments& arguments) {
  app.add_option("--format", arguments.format, "table, csv, json or parquet; by default as -o ends, or table")
      ->type_name("FORMAT");
  app.add_option("-o,--output", arguments.output, "Write the result to this file, whole or not at all")
      ->type_name("FILE");
  app.add_option("--profile", arguments.profile,
                 "This client is unrestricted, short of power or network, or intermittent")
      ->type_name("NAME");
}

sql::Format choose_format(const DeliveryArguments& arguments) {
  const std::string extension = std::filesystem::path(arguments.output).extension();
  const std::string name = arguments.format.empty() ? extension : "." + arguments.format;
  if (same_word(name, ".csv")) return sql::Format::csv;
  if (same_word(name, ".json")) return sql::Format::json;
  if (same_word(name, ".parquet")) {
    if (arguments.output.empty() && ::isatty(STDOUT_FILENO) != 0) throw WrongCall("Parquet needs -o FILE, or a pipe");
    return sql::Format::parquet;
  }
  // A table under such a name would pass for what it is not.
  constexpr std::array foreign{".gz", ".jsonl", ".ndjson", ".tsv", ".xls", ".xlsx", ".zip", ".zst"};
  const bool is_foreign = std::ranges::any_of(foreign, [&](const char* other) { return same_word(name, other); });
  if (same_word(name, ".table") || (arguments.format.empty() && !is_foreign)) return sql::Format::table;
  throw WrongCall("cannot write the format \"" + name.substr(1) + "\"", "--format takes table, csv, json or parquet");
}

Profile choose_profile(const DeliveryArguments& arguments) {
  for (const Profile& profile : profiles) {
    if (same_word(profile.name, arguments.profile)) return profile;
  }
  throw WrongCall("there is no profile \"" + arguments.profile + "\"",
                  "--profile takes unrestricted, power, network or intermittent");
}

void show_kept(const AgentHandle& gui, const std::string& folder, const protocols::Fetch& order,
               agents::ResultView& view, const std::stop_token& stop) {
  try {
    agents::fetch_result(gui, order, view, stop);
  } catch (const Failure&) {
    if (!stop.stop_requested()) throw;
    throw Failure("interrupted; the result is still kept",
                  std::format("`aques result fetch {0} {1}` gets it, and `aques result cancel {0} {1}` drops it",
                              folder, order.id));
  }
}

}  // namespace aques::cli
