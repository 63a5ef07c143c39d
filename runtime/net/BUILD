package(default_visibility = ["//:runtime_users"])

cc_library(
    name = "access",
    srcs = ["access.cc"],
    hdrs = ["access.h"],
    implementation_deps = ["//third_party:openssl"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "http",
    srcs = [
        "compression.cc",
        "http.cc",
    ],
    hdrs = [
        "compression.h",
        "http.h",
    ],
    implementation_deps = [
        "//runtime/base:status",
        "//third_party:zlib",
    ],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "http_server",
    srcs = [
        "http_connection.h",
        "http_parser.h",
        "http_server.cc",
    ],
    hdrs = ["http_server.h"],
    implementation_deps = [
        "//runtime/base:status",
        "//third_party:beast",
        "//third_party:openssl",
    ],
    deps = [
        ":access",
        ":http",
        "//third_party:absl",
    ],
)

cc_library(
    name = "http_client",
    srcs = ["http_client.cc"],
    hdrs = ["http_client.h"],
    implementation_deps = ["//third_party:curl"],
    deps = [
        ":http",
        "//third_party:absl",
    ],
)

cc_library(
    name = "rpc",
    srcs = [
        "rpc_bytes.h",
        "rpc_client.cc",
        "rpc_server.cc",
    ],
    hdrs = [
        "rpc_client.h",
        "rpc_server.h",
    ],
    implementation_deps = ["//third_party:grpc"],
    deps = [
        ":access",
        ":http",
        "//third_party:absl",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    deps = [
        ":access",
        "//third_party:openssl",
    ],
)

cc_test(
    name = "http_test",
    size = "small",
    srcs = ["http_test.cc"],
    tags = ["threaded"],
    deps = [
        ":http",
        ":http_client",
        ":http_server",
        ":testing",
        "//runtime/base:file",
        "//runtime/testing:test",
    ],
)
