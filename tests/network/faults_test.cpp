// Five nodes answer steady queries while they are killed, their links cut and their disks filled.
// AQUES_FAULTS and AQUES_SEED set the length and the order of the run.
#include <sys/mount.h>

#include <csignal>
#include <deque>
#include <format>
#include <fstream>
#include <random>
#include <ranges>
#include <regex>
#include <set>

#include "facilitator/federation.hpp"
#include "tests/network/network.hpp"
#include "tests/support/reference.hpp"

namespace aques::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr size_t node_count = 5;
constexpr size_t client_count = 4;
constexpr int batch_rows = 500;

unsigned setting(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoul(text) : otherwise;
}

/// A small disk of a node's own.
class Disk {
 public:
  explicit Disk(fs::path folder) : folder_(std::move(folder)) {
    const TempFolder kept;
    fs::copy(folder_, kept.path());
    if (mount("tmpfs", folder_.c_str(), "tmpfs", 0, "size=64m,mode=700") != 0) {
      throw std::runtime_error("cannot mount a disk: run this test under `unshare --user --map-root-user --mount`");
    }
    fs::copy(kept.path(), folder_);
  }
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk() { umount2(folder_.c_str(), MNT_DETACH); }

  void fill() const {
    std::ofstream ballast(folder_ / "ballast");
    for (const std::string block(4096, 'x'); ballast << block << std::flush;) {
    }
  }
  void free() const { fs::remove(folder_ / "ballast"); }

 private:
  fs::path folder_;
};

std::string sorted_lines(const std::string& text) {
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(text, '\n')) lines.emplace_back(line);
  std::ranges::sort(lines);
  std::string sorted;
  for (const auto line : lines) sorted.append(line).push_back('\n');
  return sorted;
}

/// A ring with two chords. Node 0 has no data and is never killed, so whatever it leaks adds up.
struct World {
  World() {
    reference.execute(R"(
      CREATE TABLE east AS SELECT i AS id, i % 50 AS customer, 'item ' || i * 7 % 1013 AS item FROM range(10000) t(i);
      CREATE TABLE west AS SELECT i AS id, i % 50 AS customer, 'item ' || i * 7 % 1013 AS item FROM range(10000, 30000) t(i);
      CREATE TABLE customers AS SELECT i AS id, 'city ' || i % 7 AS city FROM range(50) t(i);
      CREATE VIEW orders AS FROM east UNION ALL FROM west)");
    for (size_t i = 0; i < node_count; ++i) disks.emplace_back(nodes.emplace_back("n" + std::to_string(i)).folder());
    const auto add_file = [&](size_t node, const std::string& source, const std::string& table) {
      reference.copy_to_sqlite(table, data.path() / (source + ".db"));
      nodes[node].add_source(source, data.path() / (source + ".db"), {"--share-onward"});
    };
    add_file(1, "e", "east");
    reference.copy("west", postgres(), database);
    nodes[2].add_source("w", postgres().url(database), {"--share-onward"});
    add_file(3, "spare", "west");
    add_file(4, "crm", "customers");
    nodes[0].edit(R"("lend_processors": false)", R"("lend_processors": true)");
    for (const auto& [one, other] : {std::pair(0, 1), {1, 2}, {2, 3}, {3, 4}, {4, 0}, {0, 2}, {1, 3}})
      cables.emplace_back(nodes[one], nodes[other]);
    for (size_t i = 0; i < node_count; ++i) start(i);
    await_all();
    for (const TestNode& node : nodes) {
      node.csv(
          "CREATE VIEW orders AS FROM e.east WHERE id < 10000 UNION ALL FROM replicas(w.west, spare.west) WHERE id >= "
          "10000");
      node.csv("CREATE TABLE journal (batch INTEGER, id BIGINT)");
    }
    for (const std::string& sql : queries) {
      const std::string ordered = "FROM (" + sql + ") ORDER BY ALL";
      const std::string answer = nodes[0].csv(ordered);
      REQUIRE(reference.difference(ordered, answer) == "");
      answers.push_back(sorted_lines(answer));
    }
  }

  void start(size_t node) { nodes[node].start({}, {.environment = {"AQUES_LOG=off"}}); }

  void await_all() const {
    for (const TestNode& node : nodes) {
      for (const char* table : {"e.east", "w.west", "spare.west", "crm.customers"}) node.await(table);
    }
  }

  const std::vector<std::string> queries{
      "SELECT count(*) AS n, sum(id) AS total FROM orders",
      "SELECT city, count(DISTINCT item) AS items FROM orders o JOIN customers c ON c.id = o.customer GROUP BY 1",
      "FROM orders ORDER BY item DESC, id LIMIT 5",
      "FROM orders WHERE id = 12345",
      "SELECT count(*) AS n FROM orders a JOIN orders b ON a.id = b.id - 10000 AND a.item <> b.item",
      "FROM orders"};
  std::vector<std::string> answers;
  TempFolder data;
  Reference reference;
  std::string database = postgres().new_database();
  std::deque<TestNode> nodes;
  std::deque<Disk> disks;
  std::deque<Cable> cables;
};

/// What one client saw.
struct Diary {
  size_t answered = 0;
  size_t failed = 0;
  std::vector<std::string> wrongs;
  std::array<std::set<int>, node_count> written;  ///< The batches that each node said that it had.
};

/// Whether an error says which node or disk is at fault.
bool is_clear(const Outcome& outcome) {
  static const std::regex cause(
      R"(^error: .*((peer|node) "n\d"|"[a-z]+@n\d"|node (has )?stopped|is not running|node is (starting or )?stopping|node in .* does not answer|No space left|disk is full|table "[a-z.]+" (does not exist|is unknown)))");
  return outcome.status == 1 && std::regex_search(outcome.err, cause);
}

void run_client(const World& world, unsigned seed, int first_batch, Diary& diary, const std::stop_token& stop) {
  std::mt19937 random(seed);
  for (int batch = first_batch; !stop.stop_requested(); ++batch) {
    const size_t number = random() % node_count;
    const TestNode& node = world.nodes[number];
    const size_t query = random() % world.queries.size();
    const unsigned way = random() % 8;
    const std::string sql = way == 0
                                ? std::format("INSERT INTO journal SELECT {}, id FROM orders WHERE id % 60 = 0", batch)
                                : world.queries[query];
    try {
      Outcome outcome = way == 1 ? run_aques({"query", "--node", node.folder(), "--detach", sql}) : node.query(sql);
      if (way == 1 && outcome.status == 0) {
        const std::string id = outcome.out.substr(0, outcome.out.find('\n'));
        outcome = run_aques({"result", "fetch", node.folder(), id, "--format", "csv"});
        run_aques({"result", "cancel", node.folder(), id});
      }
      const bool is_right = way == 0 ? outcome.out == std::format("INSERT {}\n", batch_rows)
                                     : sorted_lines(outcome.out) == world.answers[query];
      if (outcome.status == 0 ? !is_right : !is_clear(outcome)) {
        diary.wrongs.push_back(std::format("n{}: {}: status {}: {}{}", number, sql, outcome.status, outcome.err,
                                           outcome.out.substr(0, 100)));
      }
      ++(outcome.status == 0 ? diary.answered : diary.failed);
      if (outcome.status == 0 && way == 0) diary.written[number].insert(batch);
    } catch (const std::exception& hang) {
      diary.wrongs.push_back(std::format("n{}: {}: {}", number, sql, hang.what()));
    }
    std::this_thread::sleep_for(20ms);
  }
}

/// Breaks one thing after another, a few at a time, and mends each after a while.
void cause_faults(World& world, unsigned seed, unsigned count) {
  struct Fault {
    Clock::time_point ends;
    std::function<void()> mend;
  };
  std::map<std::string, Fault> faults;
  std::mt19937 random(seed);
  for (unsigned caused = 0; caused < count || !faults.empty();) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100 + random() % 700));
    std::erase_if(faults,
                  [](const auto& entry) { return entry.second.ends < Clock::now() && (entry.second.mend(), true); });
    const unsigned kind = random() % 6;
    const size_t node = kind < 2 ? 1 + random() % (node_count - 1) : random() % node_count;
    const size_t cable = random() % world.cables.size();
    // One in twelve outlasts the time after which a peer counts as dead.
    const Clock::time_point ends =
        Clock::now() + (random() % 12 == 0 ? 6500ms : std::chrono::milliseconds(random() % 800));
    const std::string victim = kind < 2   ? std::format("node {}", node)
                               : kind < 5 ? std::format("cable {}", cable)
                                          : std::format("disk {}", node);
    if (caused == count || faults.contains(victim)) continue;
    ++caused;
    if (kind < 2) {
      const Outcome end = world.nodes[node].stop(kind == 0 ? SIGKILL : SIGTERM);
      INFO(end.err);
      CHECK(end.status == (kind == 0 ? 128 + SIGKILL : 0));
      faults[victim] = {ends, [&world, node] { world.start(node); }};
    } else if (kind < 5) {
      world.cables[cable].each(kind == 2 ? &test::Relay::freeze : &test::Relay::cut);
      faults[victim] = {ends, [&world, cable] { world.cables[cable].each(&test::Relay::restore); }};
    } else {
      world.disks[node].fill();
      faults[victim] = {ends, [&world, node] { world.disks[node].free(); }};
    }
  }
}

size_t open_descriptors(const TestNode& node) {
  for (const auto& agent : Federation::join(node.folder()).status().agents) {
    if (agent.name == "registry") return count_entries("/proc/" + std::to_string(agent.process_id) + "/fd");
  }
  throw std::runtime_error("the node has no registry");
}

void check_journal(const TestNode& node, const std::set<int>& written) {
  CHECK(node.csv(std::format("SELECT batch FROM journal GROUP BY 1 HAVING count(*) <> {0} OR count(DISTINCT id) <> {0}",
                             batch_rows)) == "batch\n");
  const std::string stored = node.csv("SELECT DISTINCT batch FROM journal");
  for (const int batch : written) CHECK(stored.contains(std::format("\n{}\n", batch)));
}

TEST_CASE("under faults every query gives the right answer or a clear error, and nothing leaks") {
  const unsigned seed = setting("AQUES_SEED", 1);
  const unsigned faults = setting("AQUES_FAULTS", 30);
  World world;
  const size_t descriptors = open_descriptors(world.nodes[0]);
  std::array<Diary, client_count> diaries;
  {
    std::vector<std::jthread> clients;
    clients.reserve(client_count);
    for (unsigned i = 0; i < client_count; ++i) {
      clients.emplace_back([&, i](const std::stop_token& stop) {
        run_client(world, seed * 100 + i, static_cast<int>(i) * 1'000'000, diaries[i], stop);
      });
    }
    cause_faults(world, seed, faults);
  }
  Diary all;
  for (Diary& diary : diaries) {
    for (const std::string& wrong : diary.wrongs) FAIL_CHECK(wrong);
    all.answered += diary.answered;
    all.failed += diary.failed;
    for (size_t node = 0; node < node_count; ++node) all.written[node].merge(diary.written[node]);
  }
  MESSAGE(faults, " faults: ", all.answered, " right answers and ", all.failed, " errors");
  CHECK(all.answered > faults / 3);

  world.await_all();
  for (size_t number = 0; number < node_count; ++number) {
    CAPTURE(number);
    const TestNode& node = world.nodes[number];
    for (size_t query = 0; query < world.queries.size(); ++query) {
      CHECK(eventually([&] { return sorted_lines(node.query(world.queries[query]).out) == world.answers[query]; }));
    }
    check_journal(node, all.written[number]);
  }
  for (const TestNode& node : world.nodes) {
    CHECK(eventually([&] { return output_of({"status", node.folder()}).contains("no running queries"); }));
    CHECK(eventually(
        [&] { return Federation::join(node.folder()).status().blocks_in_use <= 2; }));  // The question's own.
  }
  CHECK(eventually([&] { return open_descriptors(world.nodes[0]) <= descriptors + 2; }));
  CHECK(eventually([&] {
    return postgres().execute(world.database, "SELECT count(*) FROM pg_stat_activity WHERE state LIKE 'idle in%'") ==
           "0";
  }));
}

}  // namespace
}  // namespace aques::testing
