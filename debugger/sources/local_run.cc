#include "debugger/sources/local_run.h"

#include <utility>

#include "debugger/sources/dump_source.h"
#include "debugger/sources/engine_source.h"
#include "debugger/sources/step_times.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

constexpr std::string_view kNoFurtherStep = "there is no further step";

// `move` serves a wish for the next step or for a jump.
template <typename Move>
std::jthread Drive(Subject subject, std::shared_ptr<Source> source, Session& session, Move move) {
  session.Reset(std::move(subject));
  // With its token set, this takes the session to step 0 and comes straight back.
  std::stop_source at_once;
  at_once.request_stop();
  session.Await({}, at_once.get_token()).IgnoreError();
  return std::jthread([source = std::move(source), &session,
                       move = std::move(move)](const std::stop_token& stop) mutable {
    Driver driver(*source, session, stop);
    for (Driver::Wish wish{};
         (wish = driver.AwaitStep().value_or(Driver::kExit)) != Driver::kExit;) {
      if (!move(wish, driver).ok()) break;
    }
    session.Reset();
  });
}

}  // namespace

absl::StatusOr<std::jthread> DebugModel(LiveModel live, Session& session) {
  auto source = std::make_shared<EngineSource>(live.model, live.source, live.threads);
  SLUICE_ASSIGN_OR_RETURN(auto tree, GraphTree::Build(source->graph()));
  Subject subject = {Dialect::k23, "CPU",        "2.3.0",    "0",
                     "localhost",  std::nullopt, {Device()}, {{0, std::move(tree)}}};
  subject.title = live.title;
  return Drive(std::move(subject), source, session,
               [source, &session, live = std::move(live)](Driver::Wish, Driver& driver) {
                 const auto note = [&](std::string_view text) {
                   live.note(text);
                   Session::Locked(session)->note = text;
                 };
                 absl::StatusOr<std::optional<std::vector<Tensor>>> inputs = live.next();
                 if (!inputs.ok() || !*inputs) {
                   note(inputs.ok() ? kNoFurtherStep : inputs.status().message());
                   return absl::OkStatus();
                 }
                 Session::Locked(session)->time_nodes =
                     [source, model = live.model, inputs = **inputs, threads = live.threads] {
                       return TimeNodes(model, source->names(), inputs, threads);
                     };
                 source->BeginStep(**std::move(inputs));
                 if (const absl::Status status = source->Run(); !status.ok())
                   note(absl::StrCat("step ", driver.step() + 1, ": ", status.message()));
                 return driver.Enter(driver.step() + 1);
               });
}

absl::StatusOr<std::jthread> DebugDump(const DumpRoot& root, const DumpRoot::Path& folder,
                                       Session& session) {
  SLUICE_ASSIGN_OR_RETURN(DumpSource opened, DumpSource::Open(root, folder));
  auto source = std::make_shared<DumpSource>(std::move(opened));
  Subject subject = source->layout().subject;
  subject.title = folder;
  return Drive(std::move(subject), source, session,
               [source, &session](Driver::Wish wish, Driver& driver) {
                 const int64_t step = driver.step() + (wish == Driver::kNextStep);
                 if (step > *source->layout().subject.steps) {
                   Session::Locked(session)->note = kNoFurtherStep;
                   return absl::OkStatus();
                 }
                 source->MoveTo(step);
                 return wish == Driver::kNextStep ? driver.Enter(step) : absl::OkStatus();
               });
}

}  // namespace sluice::debugger
