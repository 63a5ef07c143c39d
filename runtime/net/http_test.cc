#include <future>
#include <list>
#include <mutex>

#include "runtime/base/file.h"
#include "runtime/net/compression.h"
#include "runtime/net/http_client.h"
#include "runtime/net/http_server.h"
#include "runtime/net/testing.h"
#include "runtime/testing/test.h"

namespace sluice::net {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::StartsWith;

TEST(HttpTest, DecodesAnAddress) {
  const HttpRequest request = {.target = "/a%2Fb/c+d/%zz%4?x=1+2%26&y&x=3"};
  EXPECT_THAT(request.Path(), ElementsAre("a/b", "c+d", "%zz%4"));
  EXPECT_THAT(request.Query(), ElementsAre(Pair("x", "1 2&"), Pair("y", "")));
}

TEST(AccessTest, KnowsItsTokenAndLoopback) {
  const Access access = {.token = "secret"};
  EXPECT_TRUE(access.Admits("bearer secret"));
  for (const char* wrong : {"", "secret", "Bearer ", "Bearer secreT", "Bearer secrets"}) {
    EXPECT_FALSE(access.Admits(wrong)) << wrong;
  }
  for (const char* host : {"127.0.0.1", "127.9.9.9", "LOCALHOST", "::1"})
    EXPECT_TRUE(IsLoopback(host));
  for (const char* host : {"0.0.0.0", "127.0.0.1.example", ""}) EXPECT_FALSE(IsLoopback(host));
}

TEST(CompressionTest, RoundTripsAndStopsAtTheLimit) {
  std::string text;
  for (int64_t i = 0; i < 500'000; ++i) absl::StrAppend(&text, i * 7919 % 100'003);
  for (const Coding coding : {Coding::kGzip, Coding::kDeflate}) {
    const std::string packed = Compress(text, coding);
    EXPECT_TRUE(Decompress(packed, std::ssize(text)).value() == text);
    EXPECT_THAT(Decompress(packed, std::ssize(text) - 1), IsError("expands"));
    EXPECT_THAT(Decompress(packed.substr(0, 999), 1 << 30), IsError("cut off"));
    EXPECT_THAT(Decompress(packed + "x", 1 << 30), IsError("bytes follow"));
    EXPECT_EQ(Decompress(Compress("", coding), 0).value(), "");
  }
  EXPECT_EQ(AcceptedCoding("br, gzip;q=0.5, Deflate"), Coding::kDeflate);
  EXPECT_EQ(AcceptedCoding("gzip; q=0, identity"), std::nullopt);
}

class HttpServerTest : public testing::Test {
 protected:
  using Held = std::pair<HttpRequest, HttpReply>;

  // It echoes, but leaves "/hold" to the test.
  void Start(HttpOptions options = {}) {
    options.threads = 2;
    options.handle = [this](HttpRequest request, HttpReply reply) {
      if (request.target == "/hold") return held_.set_value({std::move(request), std::move(reply)});
      HttpResponse response = {.body = "<" + request.body + ">"};
      if (request.target == "/long") {
        response.more_bytes = 3'000'000;
        response.more = [] { return std::string(1'000'000, 'x'); };
      }
      std::move(reply)(std::move(response));
    };
    options.screen = [](const HttpRequest& request) {
      return request.target == "/private" ? std::optional(HttpResponse{401}) : std::nullopt;
    };
    options.refuse = [](int status, std::string_view text) {
      return HttpResponse{.status = status, .body = std::string(text)};
    };
    server_ = HttpServer::Start(std::move(options)).value();
  }

  std::string Exchange(std::string_view bytes) const {
    const RawClient client(server_->port());
    client.Send(bytes);
    return client.ReadUntil();
  }

  static std::string Post(std::string_view body, std::string_view target = "/") {
    return absl::StrCat("POST ", target, " HTTP/1.1\r\nContent-Length: ", body.size(), "\r\n\r\n",
                        body);
  }

  std::string Url(std::string_view scheme = "http") const {
    return absl::StrCat(scheme, "://127.0.0.1:", server_->port());
  }

  std::promise<Held> held_;
  std::unique_ptr<HttpServer> server_;
};

TEST_F(HttpServerTest, AnswersPipelinedChunkedAndLargeRequests) {
  Start();
  const RawClient client(server_->port());
  client.Send(
      Post("one") + Post("two") +
      "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nth\r\n3\r\nree\r\n0\r\n\r\n");
  EXPECT_THAT(client.ReadUntil("<three>"), AllOf(HasSubstr("<one>HTTP"), HasSubstr("<two>HTTP")));
  client.Send("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  EXPECT_THAT(client.ReadUntil("\r\n\r\n"), StartsWith("HTTP/1.1 100"));
  client.Send("hi");
  EXPECT_THAT(client.ReadUntil(">"), EndsWith("<hi>"));
  const std::string large(9 << 20, 'a');
  EXPECT_TRUE(Fetch(Url(), {.body = large}).value().body == "<" + large + ">");
  EXPECT_EQ(Fetch(Url() + "/long").value().body.size(), 3'000'002);
  EXPECT_THAT(Fetch(Url() + "/long", {.max_bytes = 100}), IsError(Url()));
  EXPECT_THAT(Exchange("HEAD / HTTP/1.0\r\n\r\n"), EndsWith("close\r\n\r\n"));
}

TEST_F(HttpServerTest, RefusalsNameTheirCause) {
  Start({.max_body_bytes = 1 << 20, .max_buffered_bytes = 1 << 19, .transfer_timeout = 1ms});
  EXPECT_THAT(Exchange("hello\r\n\r\n"), AllOf(StartsWith("HTTP/1.1 400"), HasSubstr("not HTTP")));
  EXPECT_THAT(Exchange("POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n"),
              StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(Exchange("POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nshort"),
              StartsWith("HTTP/1.1 408"));
  Start({.max_body_bytes = 1 << 20, .max_buffered_bytes = 1 << 19});
  EXPECT_THAT(Exchange("GET /" + std::string(40'000, 'a')), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(Exchange(Post(std::string(1 << 20, 'a'))), StartsWith("HTTP/1.1 503"));
  EXPECT_THAT(Exchange(Post("x", "/private")), StartsWith("HTTP/1.1 401"));
  const RawClient client(server_->port());
  client.Send("POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nshort");
  client.CloseOwnHalf();
  EXPECT_THAT(client.ReadUntil(), HasSubstr("ends early"));
  EXPECT_EQ(Fetch(Url(), {.body = std::string(1 << 18, 'a')}).value().status, 200);
}

TEST_F(HttpServerTest, LimitsConnectionsAndEndsIdleOnes) {
  Start({.max_connections = 1});
  const RawClient first(server_->port());
  first.Send(Post("a"));
  first.ReadUntil("<a>");
  EXPECT_THAT(Exchange(""), StartsWith("HTTP/1.1 503"));
  Start({.idle_timeout = 1ms});
  EXPECT_EQ(Exchange(""), "");
}

TEST_F(HttpServerTest, TellsTheHandlerOfAHangUp) {
  Start();
  auto client = std::make_unique<RawClient>(server_->port());
  client->Send(Post("", "/hold"));
  auto [request, reply] = held_.get_future().get();
  EXPECT_FALSE(request.gone.stop_requested());
  std::promise<void> gone;
  const std::stop_callback callback(request.gone, [&] { gone.set_value(); });
  client.reset();
  gone.get_future().wait();
  std::move(reply)({});
}

TEST_F(HttpServerTest, DrainingAnswersWhatWasAcceptedAndClosesTheRest) {
  Start();
  const RawClient idle(server_->port()), busy(server_->port());
  busy.Send(Post("", "/hold"));
  auto [request, reply] = held_.get_future().get();
  server_->Drain();
  EXPECT_EQ(idle.ReadUntil(), "");
  EXPECT_FALSE(RawClient(server_->port()).is_connected());
  std::move(reply)({.body = "late", .headers = {{"Name", "a\r\nb"}}});
  EXPECT_THAT(busy.ReadUntil(),
              AllOf(HasSubstr("Connection: close"), EndsWith("Name: ab\r\n\r\nlate")));
}

TEST_F(HttpServerTest, SpeaksTls) {
  const Access access = SelfSignedAccess();
  const std::string authority = TestDirectory() + "/authority.pem";
  ASSERT_OK(WriteFileAtomically(authority, access.certificate_chain));
  Start({.access = access});
  const std::string large(1 << 20, 'a');
  EXPECT_TRUE(Fetch(Url("https"), {.body = large, .authorities = authority}).value().body ==
              "<" + large + ">");
  EXPECT_FALSE(Fetch(Url()).ok());
  EXPECT_THAT(HttpServer::Start({.access = {.certificate_chain = "junk"}}),
              IsError("TLS certificate"));
  EXPECT_THAT(HttpServer::Start({.port = server_->port()}), IsError("cannot listen on 127.0.0.1"));
}

}  // namespace

}  // namespace sluice::net
