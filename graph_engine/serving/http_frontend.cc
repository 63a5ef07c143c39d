#include "graph_engine/serving/http_frontend.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "graph_engine/serving/http_codec.h"
#include "graph_engine/serving/message_json.h"
#include "graph_engine/serving/translate.h"
#include "runtime/base/status.h"
#include "runtime/net/compression.h"
#include "runtime/spans/span.h"
#include "runtime/tensor/json.h"

namespace sluice::serving {
namespace {

using net::HttpReply;
using net::HttpRequest;
using net::HttpResponse;
using Path = std::span<const std::string>;

constexpr char kJson[] = "application/json";
// Decoding takes about a millisecond for this much JSON, and for sixteen times as much binary data.
constexpr size_t kInlineBytes = 256 << 10;

HttpResponse Refusal(int status, std::string_view message) {
  HttpResponse response = {status, kJson, R"({"error":)"};
  AppendJsonString(message, response.body);
  response.body += '}';
  if (status == 401) response.headers = {{"WWW-Authenticate", "Bearer"}};
  return response;
}

int HttpStatusOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kFailedPrecondition:
      return 400;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kResourceExhausted:
      return 413;
    case absl::StatusCode::kCancelled:
      return 499;
    case absl::StatusCode::kUnimplemented:
      return 501;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
      return 503;
    default:
      return 500;
  }
}

HttpResponse ResponseOf(const absl::Status& status) {
  return status.ok() ? HttpResponse() : Refusal(HttpStatusOf(status.code()), status.message());
}

template <typename Message>
HttpResponse ResponseOf(const absl::StatusOr<Message>& message) {
  return message.ok() ? HttpResponse{200, kJson, ToJson(*message)} : ResponseOf(message.status());
}

HttpResponse Readiness(const absl::Status& status) {
  return status.ok() ? HttpResponse() : Refusal(400, status.message());
}

HttpResponse InferenceResponse(const absl::StatusOr<InferResponse>& answer,
                               std::optional<net::Coding> coding) {
  SLUICE_SPAN("serving", "encode");
  absl::StatusOr<HttpBody> body = answer.ok() ? EncodeHttpResponse(*answer) : answer.status();
  if (!body.ok()) return ResponseOf(body.status());
  HttpResponse response = {200, body->json_length ? "application/octet-stream" : kJson,
                           std::move(body->bytes)};
  if (body->json_length)
    response.headers.emplace_back(kJsonLengthHeader, absl::StrCat(*body->json_length));
  if (coding) {
    response.body = net::Compress(response.body, *coding);
    response.headers.emplace_back("Content-Encoding", net::CodingName(*coding));
  }
  return response;
}

bool Is(Path path, std::initializer_list<std::string_view> segments) {
  return std::ranges::equal(
      path, segments, [](auto& found, auto wanted) { return wanted == "*" || found == wanted; });
}

// One request, on its way to its route.
class Exchange {
 public:
  Exchange(Service& service, int64_t max_body_bytes, HttpRequest request, HttpReply reply)
      : service_(service),
        max_body_bytes_(max_body_bytes),
        request_(std::move(request)),
        reply_(std::move(reply)) {}

  bool IsHeavy() const {
    size_t json = request_.body.size();
    if (!absl::SimpleAtoi(request_.Header(kJsonLengthHeader), &json)) json = request_.body.size();
    return json > kInlineBytes || request_.body.size() > 16 * kInlineBytes ||
           !request_.Header("Content-Encoding").empty() ||
           request_.target.starts_with("/v2/repository/");
  }

  void Route() {
    if (const absl::Status status = Decompress(); !status.ok()) return Send(ResponseOf(status));
    const std::vector<std::string> segments = request_.Path();
    const Path path = segments;
    if (std::ranges::count(path, "..") > 0) return Send(ResponseOf(CheckModelName("..")));
    if (Is(path, {"v2"}))
      return Get(ResponseOf(absl::StatusOr<wire::ServerMetadata>(Service::ServerMetadata())));
    if (Is(path, {"v2", "health", "live"})) return Get({});
    if (Is(path, {"v2", "health", "ready"})) {
      return Get(Readiness(service_.is_ready() ? absl::OkStatus()
                                               : absl::UnavailableError("it is stopping")));
    }
    if (Is(path, {"v2", "models", "stats"})) return Get(ResponseOf(service_.Statistics({})));
    if (Is(path, {"v2", "repository", "index"})) return Index();
    if (Is(path, {"v2", "repository", "models", "*", "load"}))
      return Control(Service::Change::kLoad, path[3]);
    if (Is(path, {"v2", "repository", "models", "*", "unload"}))
      return Control(Service::Change::kUnload, path[3]);
    if (path.size() >= 3 && Is(path.first(2), {"v2", "models"}))
      return RouteModel(path[2], path.subspan(3));
    // perf_analyzer begins by freeing any shared memory.
    if (path.size() == 3 && path[1].ends_with("sharedmemory") && path[2] == "unregister")
      return Send({});
    NoRoute();
  }

 private:
  void Send(HttpResponse response) { std::move(reply_)(std::move(response)); }

  bool Allows(std::string_view method) {
    if (request_.method == method || (method == "GET" && request_.method == "HEAD")) return true;
    HttpResponse response =
        Refusal(405, absl::StrCat("expected ", method, ", found ", Quote(request_.method)));
    response.headers.emplace_back("Allow", method);
    Send(std::move(response));
    return false;
  }

  void Get(HttpResponse response) {
    if (Allows("GET")) Send(std::move(response));
  }

  void NoRoute() { Send(Refusal(404, "there is no route " + Quote(request_.target))); }

  absl::Status Decompress() {
    const std::string coding = absl::AsciiStrToLower(request_.Header("Content-Encoding"));
    if (coding.empty() || coding == "identity") return absl::OkStatus();
    if (coding != "gzip" && coding != "deflate") {
      return InvalidArgument("Content-Encoding: expected gzip or deflate, found ", Quote(coding));
    }
    SLUICE_ASSIGN_OR_RETURN(request_.body, net::Decompress(request_.body, max_body_bytes_));
    return absl::OkStatus();
  }

  void RouteModel(const std::string& name, Path rest) {
    wire::ModelName model;
    model.set_name(name);
    if (rest.size() >= 2 && rest[0] == "versions") {
      model.set_version(rest[1]);
      rest = rest.subspan(2);
    }
    if (Is(rest, {"infer"})) return Infer(model);
    if (rest.empty()) return Get(ResponseOf(service_.ModelMetadata(model)));
    if (Is(rest, {"config"})) return Get(ResponseOf(service_.Config(model)));
    if (Is(rest, {"stats"})) return Get(ResponseOf(service_.Statistics(model)));
    if (Is(rest, {"ready"}))
      return Get(Readiness(service_.repository().Find(name, model.version()).status()));
    NoRoute();
  }

  void Index() {
    if (!Allows("POST")) return;
    const absl::StatusOr<wire::IndexRequest> asked = ParseIndexRequest(request_.body);
    Send(asked.ok() ? HttpResponse{200, kJson, ToJson(service_.Index(asked->ready()))}
                    : ResponseOf(asked.status()));
  }

  void Control(Service::Change change, const std::string& name) {
    if (!Allows("POST")) return;
    absl::StatusOr<wire::ControlRequest> asked = ParseControlRequest(request_.body);
    if (!asked.ok()) return Send(ResponseOf(asked.status()));
    asked->set_model_name(name);
    service_.Control(change, *std::move(asked),
                     [reply = std::move(reply_)](const absl::Status& status) mutable {
                       std::move(reply)(ResponseOf(status));
                     });
  }

  absl::StatusOr<InferRequest> Decode(const Contract& contract) const {
    SLUICE_SPAN("serving", "decode");
    const std::string_view body = request_.body;
    const std::optional<std::string_view> header =
        net::FindHeader(request_.headers, kJsonLengthHeader);
    size_t length = body.size();
    if (header && (!absl::SimpleAtoi(*header, &length) || length > body.size())) {
      return InvalidArgument(kJsonLengthHeader, ": expected at most the body's ", body.size(),
                             " bytes, found ", Quote(*header));
    }
    if (header && length == 0) return BareRequest(contract, body);
    return DecodeHttpRequest(body.substr(0, length), body.substr(length));
  }

  void Infer(const wire::ModelName& name) {
    if (!Allows("POST")) return;
    absl::StatusOr<ModelHandle> model = service_.repository().Find(name.name(), name.version());
    if (!model.ok()) return Send(ResponseOf(model.status()));
    absl::StatusOr<InferRequest> request = Decode((*model)->contract());
    if (!request.ok()) {
      (*model)->statistics().AddRequest(request.status(), nullptr, 0, {});
      return Send(ResponseOf(request.status()));
    }
    request->cancel = std::move(request_.gone);
    ServedModel::Infer(
        *std::move(model), *std::move(request),
        [coding = net::AcceptedCoding(request_.Header("Accept-Encoding")),
         reply = std::move(reply_)](const absl::StatusOr<InferResponse>& answer) mutable {
          std::move(reply)(InferenceResponse(answer, coding));
        });
  }

  Service& service_;
  int64_t max_body_bytes_;
  HttpRequest request_;
  HttpReply reply_;
};

net::HttpOptions WithGuard(net::HttpOptions options) {
  options.refuse = Refusal;
  options.screen = [access =
                        options.access](const HttpRequest& request) -> std::optional<HttpResponse> {
    // An orchestrator's probes have no token.
    if (request.target == "/v2/health/live" || request.target == "/v2/health/ready" ||
        access.Admits(request.Header("Authorization"))) {
      return std::nullopt;
    }
    return Refusal(401, net::kTokenNeeded);
  };
  return options;
}

}  // namespace

net::HttpOptions ServeHttp(Service& service, net::HttpOptions options) {
  options.handle = [&service, limit = options.max_body_bytes](HttpRequest request,
                                                              HttpReply reply) {
    Exchange exchange(service, limit, std::move(request), std::move(reply));
    if (!exchange.IsHeavy()) return exchange.Route();
    service.Offload([exchange = std::move(exchange)]() mutable { exchange.Route(); });
  };
  return WithGuard(std::move(options));
}

net::HttpOptions ServeMetrics(Metrics& metrics, net::HttpOptions options) {
  options.threads = 1;
  options.max_body_bytes = 0;
  options.handle = [&metrics](const HttpRequest& request, HttpReply reply) {
    std::move(reply)(
        Is(request.Path(), {"metrics"})
            ? HttpResponse{200, "text/plain; version=0.0.4; charset=utf-8", metrics.Text()}
            : Refusal(404, "the only route here is /metrics"));
  };
  return WithGuard(std::move(options));
}

}  // namespace sluice::serving
