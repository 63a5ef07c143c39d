#include "runtime/net/testing.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "openssl/pem.h"
#include "openssl/x509v3.h"

namespace sluice::net {
namespace {

template <typename Write>
std::string Pem(Write write) {
  BIO* memory = BIO_new(BIO_s_mem());
  write(memory);
  char* data = nullptr;
  const size_t size = BIO_ctrl(memory, BIO_CTRL_INFO, 0, static_cast<void*>(&data));
  std::string text(data, size);
  BIO_free(memory);
  return text;
}

}  // namespace

RawClient::RawClient(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  is_connected_ =
      connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
}

RawClient::~RawClient() { close(socket_); }

void RawClient::Send(std::string_view bytes) const {
  send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void RawClient::CloseOwnHalf() const { shutdown(socket_, SHUT_WR); }

std::string RawClient::ReadUntil(std::string_view text) const {
  std::string all;
  char piece[4096];
  while (text.empty() || all.find(text) == all.npos) {
    const ssize_t count = read(socket_, piece, sizeof(piece));
    if (count <= 0) break;
    all.append(piece, count);
  }
  return all;
}

Access SelfSignedAccess() {
  EVP_PKEY* key = EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256");
  X509* certificate = X509_new();
  X509_set_version(certificate, X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
  X509_set_pubkey(certificate, key);
  X509_NAME* name = X509_get_subject_name(certificate);
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const uint8_t*>("test"), -1,
                             -1, 0);
  X509_set_issuer_name(certificate, name);
  X509_EXTENSION* address =
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "IP:127.0.0.1");
  X509_add_ext(certificate, address, -1);
  X509_sign(certificate, key, EVP_sha256());
  Access access = {
      .certificate_chain = Pem([&](BIO* out) { PEM_write_bio_X509(out, certificate); }),
      .private_key = Pem([&](BIO* out) {
        PEM_write_bio_PrivateKey(out, key, nullptr, nullptr, 0, nullptr, nullptr);
      })};
  X509_EXTENSION_free(address);
  X509_free(certificate);
  EVP_PKEY_free(key);
  return access;
}

}  // namespace sluice::net
