#include <csignal>
#include <filesystem>
#include <thread>

#include "graph_engine/serving/testing.h"
#include "tests/e2e/program.h"

namespace sluice::serving {
namespace {

using ::testing::HasSubstr;

class ServeTest : public testing::Test {
 protected:
  void Start(std::vector<std::string> flags) {
    const std::string out = TestDirectory() + "/out";
    flags.insert(flags.begin(),
                 {"serve", model_, "--port=0", "--grpc_port=off", "--metrics_port=0"});
    process_.emplace(flags, ProgramOptions{.stdout_path = out});
    std::string text;
    Await([&] { return (text = ReadFile(out).value_or("")).ends_with("/metrics\n"); });
    const auto url = [&](size_t at) { return text.substr(at, text.find('\n', at) - at); };
    url_ = url(text.find("http://"));
    metrics_ = url(text.rfind("http://"));
  }

  static void Await(const std::function<bool()>& is_so) {
    while (!is_so()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

  Json Infer(const std::string& id, const std::vector<float>& x) const {
    const Json input = {
        {"name", "x"}, {"datatype", "FP32"}, {"shape", {x.size() / 2, 2}}, {"data", x}};
    const Json request = {{"id", id}, {"inputs", {input}}};
    return Json::parse(net::Fetch(url_ + "/v2/models/model/infer", {request.dump()})
                           .value()
                           .body)["outputs"][0]["data"];
  }

  Outcome Stop(int signal) {
    process_->Signal(signal);
    return process_->Wait();
  }

  Json Replay(const std::string& model, int exit_code, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"replay", model, "--data", capture_, "--json"});
    const Outcome outcome = RunSluice(flags);
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
    return Json::parse(outcome.out);
  }

  const std::string model_ = WriteOnnxGraph(Scaling(2));
  const std::string capture_ = TestDirectory() + "/capture";
  std::optional<SluiceProcess> process_;
  std::string url_;
  std::string metrics_;
};

TEST_F(ServeTest, ServesALoneModelReloadsItAndProfiles) {
  const std::string trace = TestDirectory() + "/trace.json";
  Start({"--profile", trace});
  EXPECT_EQ(Infer("", {1, 2}), Json({2, 4}));
  std::filesystem::rename(WriteOnnxGraph(Scaling(3)), model_);
  process_->Signal(SIGHUP);
  Await([&] { return Infer("", {1, 2}) == Json({3, 6}); });
  EXPECT_EQ(Stop(SIGTERM).exit_code, 0);
  for (const char* name : {"\"batch\"", "\"decode\"", "requests waiting"}) {
    EXPECT_THAT(ReadFile(trace).value(), HasSubstr(name));
  }
}

TEST_F(ServeTest, ACaptureOutlivesAKillAndIsReplayed) {
  Start({"--capture", capture_, "--capture_rate=0.5"});
  for (const float x : {0, 0, 1, 0, 100, 0}) Infer(absl::StrCat("r", x), {x, 1});
  Await([&] {
    return net::Fetch(metrics_).value().body.find("\nsluice_capture_written 3") !=
           std::string::npos;
  });
  Stop(SIGKILL);
  EXPECT_EQ(RunSluice({"record", "verify", capture_}).exit_code, 0);
  EXPECT_THAT(RunSluice({"record", "cat", capture_, "--columns=id"}).out, HasSubstr("r100"));
  EXPECT_EQ(Replay(model_, 0)["identical"], 3);

  // It differs by 1e-5, 2e-5 and 2e-3.
  const std::string nudged = WriteOnnxGraph(
      "g (float[n,2] x) => (float[n,2] y) <float k = {2.0}, float e = {0.00002}> "
      "{ a = Mul(x, k) b = Mul(x, x) c = Mul(b, e) y = Add(a, c) }");
  const Json report = Replay(nudged, 1);
  EXPECT_EQ(report["different"], 3);
  EXPECT_EQ(report["worst"][0]["id"], "r100");
  EXPECT_NEAR(report["worst"][0]["relative_error"].get<double>(), 1e-3, 1e-5);
  EXPECT_EQ(Replay(nudged, 0, {"--tolerance=0.01"})["within_tolerance"], 3);
  const Json changed = Replay(nudged, 1, {"--option=sluice.disable_passes=all"});
  EXPECT_EQ(changed["within_tolerance"], 2);
  EXPECT_THAT(changed["changes"].dump(), HasSubstr("options: none, now sluice.disable_passes=all"));
  EXPECT_EQ(
      Replay(WriteOnnxGraph("g (float[n,2] z) => (float[n,2] y) { y = Neg(z) }"), 1)["failed"], 3);
}

TEST_F(ServeTest, ACaptureKeepsToItsRoomAndItsOptionsAcrossRestarts) {
  for (int run = 0; run < 2; ++run) {
    Start({"--capture", capture_, "--capture_mib=1", "--precision=mixed"});
    EXPECT_THAT(RunSluice({"serve", model_, "--port=0", "--capture", capture_}),
                FailsWith(1, "another server"));
    for (int i = 0; i < 12; ++i) Infer(absl::StrCat(run, ".", i), std::vector<float>(10'000, 1));
    Infer("too large", std::vector<float>(100'000, 1));
    EXPECT_THAT(Stop(SIGINT).err, HasSubstr("too large"));
  }
  uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(capture_)) bytes += file.file_size();
  EXPECT_LE(bytes, 1 << 20);
  const std::string ids = RunSluice({"record", "cat", capture_, "--columns=id"}).out;
  EXPECT_THAT(ids, testing::AllOf(HasSubstr("1.11"), testing::Not(HasSubstr("0.0"))));
  EXPECT_EQ(Replay(model_, 0)["changes"], Json::array());
  EXPECT_EQ(Replay(model_, 0, {"--precision=fp32"})["tolerance"], 5e-3);
}

TEST_F(ServeTest, RefusesWhatItCannotDo) {
  const std::string folder = std::filesystem::path(model_).parent_path();
  EXPECT_THAT(RunSluice({"serve", model_ + "x"}), FailsWith(1, "cannot open"));
  EXPECT_THAT(RunSluice({"serve", model_, "--port=70000"}), FailsWith(2, "--port"));
  EXPECT_THAT(RunSluice({"serve", folder, "--max_batch_size=2"}), FailsWith(2, "config.pbtxt"));
  EXPECT_THAT(RunSluice({"serve", model_, "--state=h=y"}), FailsWith(1, "no input 'h'"));
  EXPECT_THAT(RunSluice({"serve", model_, "--capture", folder}),
              FailsWith(1, "found model.onnx there"));
  EXPECT_THAT(RunSluice({"replay", model_, "--data", folder}), FailsWith(1, folder));
}

}  // namespace

}  // namespace sluice::serving
