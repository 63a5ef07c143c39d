#include "tests/e2e/debugging/debug_server.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

constexpr char kSessions[] = "/v1/mindinsight/debugger/sessions";

bool Eventually(absl::FunctionRef<bool()> is_so) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (!is_so()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace

bool Holds(const nlohmann::json& whole, const nlohmann::json& part) {
  if (!part.is_object()) return whole == part;
  for (const auto& [key, value] : part.items()) {
    if (!whole.contains(key) || !Holds(whole[key], value)) return false;
  }
  return true;
}

DebugServer::DebugServer(std::vector<std::string> arguments) {
  const std::string out = TestDirectory() + "/out";
  arguments.insert(arguments.begin(), {"debug", "serve", "--port=0"});
  process_.emplace(arguments, ProgramOptions{.stdout_path = out});
  std::string text;
  EXPECT_TRUE(Eventually([&] { return (text = ReadFile(out).value_or("")).ends_with('\n'); }));
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty());
  url_ = words.at(1);
  grpc_address_ = words.back();
}

net::HttpResponse DebugServer::Send(const std::string& method, const std::string& path,
                                    const Json& fields, net::Headers headers) const {
  std::string url =
      url_ + (path.starts_with('/') ? path : absl::StrCat(kSessions, "/", session_, "/", path));
  if (method == "POST") return net::Fetch(url, {fields.dump(), std::move(headers)}).value();
  const char* separator = "?";
  for (const auto& [key, value] : fields.items()) {
    absl::StrAppend(&url, std::exchange(separator, "&"), key, "=");
    for (const unsigned char c : value.is_string() ? value.get<std::string>() : value.dump()) {
      absl::StrAppendFormat(&url, "%%%02X", c);
    }
  }
  return net::Fetch(url, {.headers = std::move(headers)}).value();
}

DebugServer::Json DebugServer::Parse(const net::HttpResponse& response) {
  return Json::parse(absl::StrReplaceAll(response.body, {{"\"NaN\"", "\"NaN\""},
                                                         {"NaN", "\"NaN\""},
                                                         {"\"Infinity\"", "\"Infinity\""},
                                                         {"Infinity", "\"Infinity\""},
                                                         {"\"-Infinity\"", "\"-Infinity\""},
                                                         {"-Infinity", "\"-Infinity\""}}));
}

DebugServer::Json DebugServer::OpenDump(const std::string& folder) {
  Json answer = Post(kSessions, {{"session_type", "OFFLINE"}, {"dump_dir", folder}});
  if (answer.is_string()) session_ = answer;
  return answer;
}

bool DebugServer::Wait(const Json& fields) const {
  int in_a_row = 0;
  return Eventually([&] {
    in_a_row = Holds(Post("retrieve", {{"mode", "all"}})["metadata"], fields) ? in_a_row + 1 : 0;
    return in_a_row == 2;
  });
}

bool DebugServer::PollUntil(const Json& fields) const {
  Json position = "0";
  return Eventually([&] {
    Json event = Get("poll-data", {{"pos", position}});
    position = event["metadata"]["pos"];
    return Holds(event, fields);
  });
}

}  // namespace sluice
