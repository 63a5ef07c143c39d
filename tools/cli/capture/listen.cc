// `sluice profile listen`: acts as a target's profiler, and records what it sends.
#include <atomic>
#include <chrono>
#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "profiling/external/capture_file.h"
#include "profiling/external/counters.h"
#include "profiling/external/peer.h"
#include "profiling/external/socket_connection.h"
#include "runtime/base/status.h"
#include "tools/cli/capture/commands.h"
#include "tools/cli/output.h"

DEFINE_string(socket, "gatord_namespace", "The name to listen on, in Linux's abstract namespace");
DEFINE_string(counters, "all", "The counters to sample, by name or uid; or all, or none");
DEFINE_uint32(period_us, 10000, "Microseconds between samples; targets raise less to 10000");
DEFINE_bool(timeline, true, "Record networks, layers and inferences");

namespace sluice::cli {
namespace {

using external::CaptureFile;
using external::Packet;
using external::SocketConnection;
using Clock = std::chrono::steady_clock;

// For a signal that comes just before a wait, and so does not end it.
constexpr std::chrono::milliseconds kWait{100};
// For the target to confirm that it has stopped.
constexpr std::chrono::milliseconds kFarewell{500};

std::atomic<bool> interrupted = false;

void CatchSignals() {
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    const auto before = std::signal(number, [](int) { interrupted = true; });
    if (number == SIGHUP && before == SIG_IGN) std::signal(number, SIG_IGN);  // Under nohup.
  }
}

absl::StatusOr<external::PeerOptions> ReadFlags() {
  if (FLAGS_period_us == 0) return UsageError("--period_us: expected 1 or more, found 0");
  if (const absl::Status status = external::CheckSocketName(FLAGS_socket); !status.ok()) {
    return UsageError("--socket: ", status.message());
  }
  external::PeerOptions options = {.timeline = FLAGS_timeline, .period_us = FLAGS_period_us};
  if (FLAGS_counters == "all") return options;
  options.counters.emplace();
  if (FLAGS_counters == "none") return options;
  for (const std::string_view name : absl::StrSplit(FLAGS_counters, ',')) {
    options.counters->emplace_back(absl::StripAsciiWhitespace(name));
  }
  return options;
}

bool ConfirmsFarewell(const Packet& packet, std::endian order) {
  external::WireReader reader(packet.body, order);
  return packet.header == external::Header::kPeriodicSelection &&
         external::ReadPeriodicSelection(reader).uids.empty();
}

class Recording {
 public:
  Recording(external::Listener listener, CaptureFile file, external::PeerOptions options)
      : listener_(std::move(listener)), file_(std::move(file)), peer_(std::move(options)) {}

  // One that leaves without a word was no target.
  absl::Status RecordOneTarget() {
    while (!interrupted && packets_ == 0) {
      const auto target = listener_.Accept(kWait);
      if (absl::IsDeadlineExceeded(target.status())) continue;
      SLUICE_RETURN_IF_ERROR(target.status());
      SLUICE_RETURN_IF_ERROR(Record(**target));
    }
    return absl::OkStatus();
  }

  int64_t packets() const { return packets_; }
  int64_t bytes() const { return bytes_; }

 private:
  absl::Status Record(SocketConnection& target) {
    std::optional<Clock::time_point> deadline;
    while (!deadline || Clock::now() < *deadline) {
      if (interrupted && !deadline) {
        if (packets_ == 0) break;
        Send(target, peer_.Farewell(target.order()));
        deadline = Clock::now() + kFarewell;
      }
      const absl::StatusOr<Packet> packet = target.ReadPacket(kWait);
      if (absl::IsUnavailable(packet.status())) break;
      if (absl::IsDeadlineExceeded(packet.status())) continue;
      SLUICE_RETURN_IF_ERROR(Annotate(packet.status(), "the target"));
      if (packet->is_empty()) continue;
      const absl::StatusOr<std::string> answer = peer_.Answer(*packet, target.order());
      if (absl::IsInvalidArgument(answer.status())) {
        return UsageError("--counters: ", answer.status().message());
      }
      SLUICE_RETURN_IF_ERROR(Annotate(answer.status(), "the target"));
      if (!deadline) Send(target, *answer);
      SLUICE_RETURN_IF_ERROR(Save(Frame(packet->header, packet->body, target.order())));
      if (deadline && ConfirmsFarewell(*packet, target.order())) break;
    }
    return absl::OkStatus();
  }

  // A target that has left may have packets still to be read.
  static void Send(SocketConnection& target, std::string_view packets) {
    target.WritePacket(packets).IgnoreError();
  }

  absl::Status Save(std::string_view packet) {
    if (packets_++ == 0) {
      listener_.Close();
      SLUICE_RETURN_IF_ERROR(file_.Clear());
      PrintNote("recording, until the target leaves or you press Ctrl-C");
    }
    bytes_ += std::ssize(packet);
    return file_.Append(packet);
  }

  external::Listener listener_;
  CaptureFile file_;
  external::Peer peer_;
  int64_t packets_ = 0;
  int64_t bytes_ = 0;
};

absl::Status Listen(const Invocation& invocation) {
  if (!invocation.Has("output") || FLAGS_output == "-") return UsageError("expected --output=FILE");
  SLUICE_ASSIGN_OR_RETURN(external::PeerOptions options, ReadFlags());
  SLUICE_ASSIGN_OR_RETURN(external::Listener listener, external::Listener::Bind(FLAGS_socket));
  SLUICE_ASSIGN_OR_RETURN(CaptureFile file, CaptureFile::Open(FLAGS_output));
  SLUICE_RETURN_IF_ERROR(file.Claim());
  CatchSignals();
  PrintNote(absl::StrCat("listening on ", FLAGS_socket));
  Recording recording(std::move(listener), std::move(file), std::move(options));
  SLUICE_RETURN_IF_ERROR(recording.RecordOneTarget());
  PrintNote(recording.packets() == 0
                ? "no target came, and nothing was recorded"
                : absl::StrCat("recorded ", recording.packets(), " packets (",
                               FormatBytes(recording.bytes()), ") in ", FLAGS_output));
  return absl::OkStatus();
}

}  // namespace

Command ProfileListenCommand() {
  return {
      .name = "profile listen",
      .summary = "Record a running program's profiling stream",
      .description =
          "Waits for a program that speaks Arm NN's external profiling protocol: Sluice with the\n"
          "option sluice.external_profiling=1, or Arm NN itself. Records what it sends, until it\n"
          "leaves or you press Ctrl-C. \"sluice profile decode\" reads the result.",
      .examples = {"sluice profile listen --output=capture.bin"},
      .flags = {{"output", "FILE"},
                {"socket", "NAME"},
                {"counters", "NAME,..."},
                {"period_us", "N"},
                {"timeline"}},
      .run = Listen,
  };
}

}  // namespace sluice::cli
