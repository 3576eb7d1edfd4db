#include <aques/agent.hpp>

struct Doubler {
  void answer(aques::Dialog& dialog, const aques::Message& question) {
    dialog.send(aques::tell, 2 * question.content<int>());
  }

  static constexpr auto protocol =
      aques::protocol<Doubler>("double", {{aques::start, aques::ask_one, &Doubler::answer, aques::finish}});
};

int main(int argc, char** argv) { return aques::run<Doubler>("doubler", argc, argv); }
