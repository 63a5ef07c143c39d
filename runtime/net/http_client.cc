#include "runtime/net/http_client.h"

#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "absl/strings/str_cat.h"
#include "curl/curl.h"

namespace sluice::net {
namespace {

constexpr long kPatienceSeconds = 60;

// The library's own default lies in the folder where it was first installed.
std::string SystemAuthorities() {
  if (const char* file = std::getenv("SSL_CERT_FILE")) return file;
  constexpr char kRedHat[] = "/etc/pki/tls/certs/ca-bundle.crt";
  return access(kRedHat, R_OK) == 0 ? kRedHat : "/etc/ssl/certs/ca-certificates.crt";
}

size_t Append(char* bytes, size_t /*one*/, size_t count, void* body) {
  static_cast<std::string*>(body)->append(bytes, count);
  return count;
}

}  // namespace

absl::StatusOr<HttpResponse> Fetch(const std::string& url, const FetchOptions& options) {
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  for (const auto& [name, value] : options.headers) {
    headers.reset(curl_slist_append(headers.release(), absl::StrCat(name, ": ", value).c_str()));
  }
  HttpResponse response;
  char message[CURL_ERROR_SIZE] = "";
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kPatienceSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kPatienceSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, curl_off_t{options.max_bytes});
  curl_easy_setopt(
      curl, CURLOPT_CAINFO,
      (options.authorities.empty() ? SystemAuthorities() : options.authorities).c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, message);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  if (options.body) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t{std::ssize(*options.body)});
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, options.body->data());
  }
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    return absl::UnavailableError(
        absl::StrCat(url, ": ", *message ? message : curl_easy_strerror(code)));
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<int>(status);
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    response.headers.emplace_back(header->name, header->value);
  }
  response.content_type = FindHeader(response.headers, "Content-Type").value_or("");
  return response;
}

}  // namespace sluice::net
