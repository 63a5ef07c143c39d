// `sluice profile listen`, with the test as its target.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "profiling/external/sampler.h"
#include "profiling/external/socket_connection.h"
#include "profiling/external/testing.h"
#include "runtime/base/file.h"
#include "tests/e2e/program.h"

namespace sluice::external {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class ListenTest : public testing::Test {
 protected:
  // Returns once it is listening.
  void Listen(std::vector<std::string> flags = {}) {
    const std::string pipe = folder + "/notes";
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    notes = Descriptor([&] { return open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); });
    flags.insert(flags.begin(), {"profile", "listen", "--output=" + path, "--socket=" + name});
    listener.emplace(flags, ProgramOptions{.stderr_path = pipe});
    fcntl(notes.get(), F_SETFL, 0);
    ASSERT_THAT(Notes(), HasSubstr("listening on " + name));
  }

  // What it has written since the last call. It waits for something.
  std::string Notes() const {
    std::string text(4096, '\0');
    text.resize(std::max<ssize_t>(read(notes.get(), text.data(), text.size()), 0));
    return text;
  }

  void Connect() { ASSERT_OK_AND_ASSIGN(target, SocketConnection::Connect(name)); }

  void Send(const std::string& packets) {
    EXPECT_OK(target->WritePacket(packets));
    sent += packets;
  }

  std::string Receive(int count) const {
    std::string packets;
    for (int i = 0; i < count; ++i) {
      const absl::StatusOr<Packet> packet = target->ReadPacket(60s);
      EXPECT_OK(packet);
      if (packet.ok()) packets += Frame(packet->header, packet->body);
    }
    return packets;
  }

  const std::string folder = TestDirectory();
  const std::string path = folder + "/capture.bin";
  const std::string name = NewSocketName();
  Descriptor notes;
  std::optional<SluiceProcess> listener;
  std::unique_ptr<SocketConnection> target;
  std::string sent;
};

TEST_F(ListenTest, ActivatesSelectsAllAndRecordsUntilTheTargetLeaves) {
  Listen();
  Connect();  // One that says nothing does not count.
  target.reset();
  Connect();
  Send(SampleStream());
  EXPECT_EQ(Receive(3), Frame(Header::kAck) + Frame(Header::kActivateTimeline) +
                            Encode(PeriodicSelection{10000, {0, 1, 2, 3, 4, 5}}));
  target.reset();
  EXPECT_EQ(listener->Wait().exit_code, 0);
  EXPECT_THAT(Notes(), HasSubstr("recorded 9 packets"));
  EXPECT_TRUE(*ReadFile(path) == sent);
}

TEST_F(ListenTest, CtrlCTellsTheTargetToStop) {
  Listen({"--timeline=false", "--counters=inferences run, 0", "--period_us=20000"});
  Connect();
  Send(Encode(Metadata{}) + Encode(BuiltInCounters()));
  EXPECT_EQ(Receive(3), Frame(Header::kAck) + Frame(Header::kDeactivateTimeline) +
                            Encode(PeriodicSelection{20000, {0, 4}}));
  listener->Signal(SIGINT);
  EXPECT_EQ(Receive(2), Frame(Header::kDeactivateTimeline) + Encode(PeriodicSelection{}));
  EXPECT_EQ(listener->Wait().exit_code, 0);
  EXPECT_TRUE(*ReadFile(path) == sent);
}

TEST_F(ListenTest, WithoutATargetAnOlderCaptureStays) {
  const std::string older = SampleStream();
  ASSERT_OK(WriteFileAtomically(path, older));
  Listen();
  EXPECT_THAT(RunSluice({"profile", "listen", "--output=" + path, "--socket=" + name}),
              FailsWith(1, "another program is listening"));
  listener->Signal(SIGTERM);
  EXPECT_EQ(listener->Wait().exit_code, 0);
  EXPECT_THAT(Notes(), HasSubstr("no target came"));
  EXPECT_TRUE(*ReadFile(path) == older);
}

TEST_F(ListenTest, ATargetThatLeavesInsideAPacketLeavesItsWholeOnes) {
  Listen();
  Connect();
  const std::string whole = SampleStream();
  Send(whole + "cut");
  target.reset();
  EXPECT_EQ(listener->Wait().exit_code, 1);
  EXPECT_THAT(Notes(), HasSubstr(absl::StrCat("offset ", whole.size(), ": truncated")));
  EXPECT_TRUE(*ReadFile(path) == whole);
}

TEST_F(ListenTest, NamesTheCountersWhenOneIsUnknown) {
  Listen({"--counters=Cycles"});
  Connect();
  Send(Encode(Metadata{}) + Encode(BuiltInCounters()));
  EXPECT_EQ(listener->Wait().exit_code, 2);
  EXPECT_THAT(Notes(), HasSubstr("Timeline records dropped), found \"Cycles\""));
}

TEST_F(ListenTest, ChecksItsFlagsBeforeItWaits) {
  const auto listen = [&](const std::string& output, const std::string& flag) {
    return RunSluice({"profile", "listen", "--socket=" + name, "--output=" + output, flag});
  };
  EXPECT_THAT(listen("-", "--timeline"), FailsWith(2, "expected --output=FILE"));
  EXPECT_THAT(listen(path, "--period_us=0"), FailsWith(2, "--period_us: expected 1 or more"));
  EXPECT_THAT(listen(folder, "--timeline"), FailsWith(1, "cannot write: Is a directory"));
}

}  // namespace
}  // namespace sluice::external
