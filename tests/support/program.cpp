#include "tests/support/program.hpp"

#include <netinet/in.h>
#include <unistd.h>

#include <random>

#include "cli/read_file.hpp"

namespace aques::testing {
namespace {

constexpr uint16_t ports_per_node = 4;

bool is_free(uint16_t port) {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const bool bound = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(probe);
  return bound;
}

/// Below the ports that the system hands out by itself, so that none is taken before the node starts.
uint16_t free_ports() {
  std::random_device random;
  for (;;) {
    const auto first = static_cast<uint16_t>(10000 + random() % 5000 * ports_per_node);
    uint16_t count = 0;
    while (count < ports_per_node && is_free(first + count)) ++count;
    if (count == ports_per_node) return first;
  }
}

}  // namespace

std::filesystem::path project_folder() { return AQUES_PROJECT_FOLDER; }

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Words command(Words arguments) {
  arguments.insert(arguments.begin(), AQUES_PROGRAM);
  return arguments;
}

Outcome run_aques(const Words& arguments, const Launch& launch) { return Process(command(arguments), launch).wait(); }

std::string output_of(const Words& arguments, const Launch& launch) {
  const Outcome outcome = run_aques(arguments, launch);
  if (outcome.status == 0) return outcome.out;
  throw std::runtime_error("aques " + arguments.front() + " ... " + arguments.back() + " ended with status " +
                           std::to_string(outcome.status) + ":\n" + outcome.err);
}

TestNode::TestNode(const std::string& name) : port_(free_ports()) {
  output_of({"init", folder(), "--name", name, "--port", std::to_string(port_)});
}

void TestNode::add_source(const std::string& name, const std::string& url, const Words& more) const {
  output_of(Words{"source", "add", folder(), name, url} + more);
}

void TestNode::edit(const std::string& text, const std::string& replacement) const {
  std::string settings = cli::read_file(folder() + "/aques.json");
  parent_.write("node/aques.json", settings.replace(settings.find(text), text.size(), replacement));
}

void TestNode::start(const Words& more, const Launch& launch) {
  process_.emplace(command(Words{"serve", folder()} + more), launch);
  const Outcome& printed = process_->read_until([](const Outcome& so_far) { return so_far.out.contains('\n'); });
  if (!printed.out.starts_with("ready")) throw std::runtime_error("the node did not start: " + printed.err);
}

Outcome TestNode::stop(int signal) {
  process_->signal(signal);
  return process_->wait();
}

Words TestNode::asking(const std::string& sql) const { return {"query", "--node", folder(), "--format", "csv", sql}; }

void TestNode::await(const std::string& table) const {
  const std::string sql = "SELECT count(*) FROM " + table;
  if (!eventually([&] { return query(sql).status == 0; })) throw std::runtime_error(query(sql).err);
}

void link(const TestNode& one, const TestNode& other) {
  output_of({"peer", "add", one.folder(), output_of({"id", other.folder()})});
  output_of({"peer", "add", other.folder(), output_of({"id", one.folder()})});
}

}  // namespace aques::testing
