#include "facilitator/fixture.hpp"

#include "facilitator/parts.hpp"

namespace aques {

class Fixture::SteppedScheduler final : public Scheduler {
 public:
  Clock::time_point now() const override { return time; }
  bool has_threads() const override { return false; }
  void run(std::move_only_function<void()> task) override {
    router->post([task = std::move(task)](Router&) mutable { task(); });
  }

  Clock::time_point time;
  Router* router = nullptr;
};

Fixture::Fixture() : Federation(std::make_unique<Parts>(std::make_unique<SteppedScheduler>())) {
  parts_->hub = std::make_unique<Hub>(scheduler());
  scheduler().router = &hub().router();
  observation_ = observe([this](const TraceEvent& event) { messages_.push_back(event); });
  run();
}

Fixture::SteppedScheduler& Fixture::scheduler() const { return static_cast<SteppedScheduler&>(*parts_->scheduler); }

bool Fixture::step() { return hub().router().step(); }

void Fixture::run() {
  while (step()) {
  }
}

void Fixture::advance(Clock::duration duration) {
  Clock::time_point& time = scheduler().time;
  const Clock::time_point end = time + duration;
  for (run(); time < end; run()) time = std::clamp(hub().router().deadline(), time + Clock::duration(1), end);
}

}  // namespace aques
