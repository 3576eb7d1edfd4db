#include "dialog/standard.hpp"

namespace aques::standard {
namespace {

constexpr int answers_per_run = 128;
constexpr std::chrono::milliseconds pause_for_slow_asker{2};

}  // namespace

bool send_next(Dialog& dialog, Answers& answers) {
  const std::optional<nlohmann::json> answer = answers.draw();
  if (answer) {
    dialog.send(tell, *answer);
  } else {
    dialog.send(eos);
    dialog.go(finish);
  }
  return answer.has_value();
}

void send_run(Dialog& dialog, const Message&, Answers& answers) {
  for (int sent = 0; sent < answers_per_run; ++sent) {
    if (dialog.backlog_bytes(dialog.initiator()) > 0) return dialog.after(pause_for_slow_asker, next);
    if (!send_next(dialog, answers)) return;
  }
  dialog.after({}, next);
}

void send_first(Dialog& dialog, const Message&, Answers& answers) {
  const std::optional<nlohmann::json> answer = answers.draw();
  if (!answer) throw Failure("there is no answer");
  dialog.send(tell, *answer);
}

void send_list(Dialog& dialog, const Message&, Answers& answers) {
  std::string list = "[";
  while (const std::optional<nlohmann::json> answer = answers.draw()) {
    list += (list.size() == 1 ? "" : ",") + answer->dump();
    if (list.size() >= max_content_bytes) throw Failure("the answers do not fit in one message", "use stream-all");
  }
  dialog.send(tell, bytes(list + "]", json_language));
}

}  // namespace aques::standard
