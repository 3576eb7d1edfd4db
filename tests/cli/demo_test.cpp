#include "tests/cli/checks.hpp"

namespace aques::testing {
namespace {

TEST_CASE("the demo shows an answer, its plan and the conversation, and leaves nothing behind") {
  const TempFolder scratch;
  const Outcome demo = Process({project_folder() / "examples/demo/run.sh"},
                               {.environment = {"TMPDIR=" + scratch.path().string(), "AQUES=" + command({}).front()}})
                           .wait();
  CHECK(demo.err == "");
  CHECK(demo.status == 0);
  for (const char* part :
       {"(5 rows)", "on node depot", "(evaluate ", "@depot", "(eos ", "keys for customer_id", "your own data"}) {
    CAPTURE(part);
    CHECK(demo.out.contains(part));
  }
  CHECK(count_entries(scratch.path()) == 0);
}

}  // namespace
}  // namespace aques::testing
