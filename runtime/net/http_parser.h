// Beast's parser, filling in an HttpRequest.
#ifndef SLUICE_RUNTIME_NET_HTTP_PARSER_H_
#define SLUICE_RUNTIME_NET_HTTP_PARSER_H_

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "boost/beast/http/basic_parser.hpp"
#include "runtime/net/http.h"

namespace sluice::net {

class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  HttpRequest request;

 private:
  using Error = boost::beast::error_code;
  using Text = boost::beast::string_view;
  using Field = boost::beast::http::field;

  // A length may be a lie, so little is set aside on its word.
  static constexpr uint64_t kMostReserved = 4 << 20;

  void on_request_impl(boost::beast::http::verb, Text method, Text target, int, Error&) override {
    request.method = method;
    request.target = target;
  }
  void on_field_impl(Field, Text name, Text value, Error&) override {
    request.headers.emplace_back(name, value);
  }
  void on_body_init_impl(const boost::optional<uint64_t>& length, Error&) override {
    request.body.reserve(std::min(length.value_or(0), kMostReserved));
  }
  size_t on_body_impl(Text bytes, Error&) override {
    request.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text bytes, Error& error) override {
    return on_body_impl(bytes, error);
  }
  void on_response_impl(int, Text, int, Error&) override {}
  void on_trailer_field_impl(Field, Text, Text, Error&) override {}
  void on_header_impl(Error&) override {}
  void on_chunk_header_impl(uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}
};

}  // namespace sluice::net

#endif  // SLUICE_RUNTIME_NET_HTTP_PARSER_H_
